"""A test's settings as its form holds them: in minutes, percentages and local times."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, NaiveDatetime
from starlette.datastructures import FormData

from hakari.errors import InvalidError, Problem, field_error
from hakari.irt.adaptive.rules import CONFIDENCE
from hakari.messages import Message
from hakari.services.fields import Input, invalid, parse
from hakari.services.tests.levels import DEFAULT_LEVELS, Levels, levels_of
from hakari.services.tests.settings import LONGEST_TIME_LIMIT, Design, TestSettings, TimeZone
from hakari.services.tests.tests import FIXED_ONCE_TAKEN
from hakari.web.http.staff import typed

# In place of a class: a roster test without one, at which only its owner starts attempts.
NOBODY = "nobody"

_DESIGN = (
    "length",
    "selection",
    "min_length",
    "target_se",
    "top_k",
    "pretest_count",
    "link_count",
    "pass_theta",
)
_DELIVERY = ("title", "feedback", "max_attempts", "counting", "time_zone")
_TIMES = ("opens_at", "closes_at")
_FIELDS = (
    *_DESIGN,
    *_DELIVERY,
    *_TIMES,
    "class_id",
    "by_name",
    "minutes",
    "exposure_limit",
    "confidence",
    "form",
)


class _Percentages(Input):
    exposure_limit: float | None = None
    confidence: float = 100 * CONFIDENCE  # 100 asks every question
    topic_shares: dict[str, float]


class _Times(Input):
    minutes: float | None = Field(default=None, ge=0.01, le=LONGEST_TIME_LIMIT // 60)
    time_zone: TimeZone = "UTC"
    opens_at: NaiveDatetime | None = None
    closes_at: NaiveDatetime | None = None


@dataclass(frozen=True)
class SettingsForm:
    """The form's fields as text. say gives a level's default name in the reader's language."""

    text: dict[str, str]
    topics: list[str]
    shares: dict[str, str]
    levels: list[tuple[str, str]]
    say: Callable[[str], str]

    @classmethod
    def of(cls, settings: TestSettings, say: Callable[[str], str]) -> Self:
        zone, is_open = ZoneInfo(settings.time_zone), settings.access == "open"
        own = settings.model_dump(include={*_DESIGN, *_DELIVERY}, exclude_none=True)
        text = {name: str(value) for name, value in own.items()} | {
            "class_id": settings.class_id or ("" if is_open else NOBODY),
            "by_name": "true" if settings.class_id and is_open else "",
            "minutes": _number(settings.time_limit_seconds, 1 / 60),
            "exposure_limit": _number(settings.exposure_limit, 100),
            "confidence": _number(settings.confidence or 1, 100),
            "form": "\n".join(settings.form),
            **{name: _local(getattr(settings, name), zone) for name in _TIMES},
        }
        shares = {name: _number(part, 100) for name, part in (settings.topic_shares or {}).items()}
        levels = _rows(levels_of(settings.model_dump()["levels"]), say)
        return cls(text, settings.topics or [], shares, levels, say)

    @classmethod
    def sent(cls, form: FormData, say: Callable[[str], str]) -> Self:
        def pairs(first: str, second: str) -> list[tuple[str, str]]:
            columns = (map(str, form.getlist(name)) for name in (first, second))
            return [(one, other.strip()) for one, other in zip_longest(*columns, fillvalue="")]

        return cls(
            typed(form, *_FIELDS),
            sorted(map(str, form.getlist("topics"))),
            {topic: share for topic, share in pairs("topic", "share") if share},
            [(name.strip(), cut) for name, cut in pairs("level", "cut") if name.strip() or cut],
            say,
        )

    def held(self) -> dict[str, Any]:
        """Every field by name, alike in all languages, for telling what has changed."""
        own_levels = [] if self.levels == _rows(DEFAULT_LEVELS, self.say) else self.levels
        text = {name: self.text.get(name, "").replace("\r\n", "\n") for name in _FIELDS}
        return text | {"topics": self.topics, "topic_shares": self.shares, "levels": own_levels}

    def holding(self, held: dict[str, Any]) -> Self:
        text = {name: held[name] for name in _FIELDS if held[name]}
        levels = held["levels"] or _rows(DEFAULT_LEVELS, self.say)
        return type(self)(text, held["topics"], held["topic_shares"], levels, self.say)

    def keeping_fixed(self, settings: TestSettings) -> Self:
        """Fill in the fields that are disabled once a test is taken: a browser leaves them out."""
        stored = self.of(settings, self.say)
        fixed = {*FIXED_ONCE_TAKEN, "by_name"}
        text = {name: value for name, value in self.text.items() if name not in fixed}
        text |= {name: value for name, value in stored.text.items() if name in fixed and value}
        return type(self)(text, stored.topics, stored.shares, self.levels, self.say)

    @property
    def roster_class_id(self) -> str | None:
        """The class, if it comes in with access codes."""
        class_id = self.text.get("class_id")
        return None if class_id == NOBODY or "by_name" in self.text else class_id

    def design(self) -> Design:
        percentages = self._pick("exposure_limit", "confidence")
        parts = parse(_Percentages, percentages | {"topic_shares": self.shares})
        codes = [line.strip() for line in self.text.get("form", "").splitlines() if line.strip()]
        raw = (
            {"length": ""}
            | self._pick(*_DESIGN)
            | {
                "exposure_limit": parts.exposure_limit and parts.exposure_limit / 100,
                "topic_shares": {name: part / 100 for name, part in parts.topic_shares.items()}
                or None,
                "confidence": None if parts.confidence == 100 else parts.confidence / 100,
                "topics": self.topics,
                "levels": self._own_levels(),
                "form": codes,
            }
        )
        of_form = {"selection": "fixed", "length": len(codes)} if codes else {}
        return parse(Design, raw | of_form)

    def settings(self, before: TestSettings, *, taken: bool) -> TestSettings:
        """All errors are collected, so that the form shows them at once."""
        class_id = self.text.get("class_id")
        raw: dict[str, Any] = {"title": ""} | self._pick(*_DELIVERY)
        raw["class_id"] = None if class_id == NOBODY else class_id
        raw["access"] = "roster" if class_id and "by_name" not in self.text else "open"
        problems: list[Problem] = []
        parts: list[Callable[[], Any]] = [self.design, lambda: self._times(before)]
        for part in parts:
            try:
                raw |= dict(part())
            except InvalidError as error:
                problems += error.problems
        free = {name: raw[name] for name in raw if not (taken and name in FIXED_ONCE_TAKEN)}
        try:
            settings = parse(TestSettings, free)
        except InvalidError as error:
            problems += error.problems
        if problems:
            raise invalid(problems)
        return settings

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: self.text[name] for name in names if self.text.get(name)}

    def _own_levels(self) -> list[dict[str, str | None]] | None:
        """None for the default ones, which each reader then gets in their own language."""
        if not self.levels or self.levels == _rows(DEFAULT_LEVELS, self.say):
            return None
        if len(self.levels) < 2:
            raise field_error("levels", Message("Name two levels or more."))
        return [
            {"name": name, "min_theta": cut if place and cut else None}
            for place, (name, cut) in enumerate(self.levels)
        ]

    def _times(self, before: TestSettings) -> dict[str, Any]:
        times = parse(_Times, self._pick("minutes", "time_zone", *_TIMES))
        zone = ZoneInfo(times.time_zone)
        found: dict[str, Any] = {"time_limit_seconds": times.minutes and round(times.minutes * 60)}
        for name in _TIMES:
            stored, local = getattr(before, name), getattr(times, name)
            # An untouched time keeps the seconds that the form does not show.
            is_kept = self.text.get(name, "") == _local(stored, zone)
            found[name] = stored if is_kept else local and _in_zone(local, zone, name)
        return found


def _in_zone(local: datetime, zone: ZoneInfo, field: str) -> datetime:
    """In an hour that comes twice, a test opens at the first and closes at the second."""
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if (first.utcoffset() or timedelta()) < (second.utcoffset() or timedelta()):
        why = Message("The clocks skip this time in {zone}. Choose another.", zone=zone.key)
        raise field_error(field, why)
    return first if field == "opens_at" else second


def _local(moment: datetime | None, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%dT%H:%M}" if moment else ""


def _number(value: float | None, factor: float = 1) -> str:
    return "" if value is None else f"{value * factor:.10g}"


def _rows(levels: Levels, say: Callable[[str], str]) -> list[tuple[str, str]]:
    return list(zip(map(say, levels.names), ["", *map(_number, levels.cuts)], strict=True))
