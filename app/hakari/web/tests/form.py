"""A test's settings as its form holds them: in minutes, percentages, scores and local times."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, NaiveDatetime
from starlette.datastructures import FormData

from hakari.errors import InvalidError, Problem, field_error
from hakari.irt.adaptive.rules import CONFIDENCE
from hakari.irt.curve import ScoreCurve
from hakari.messages import Message
from hakari.services.fields import Input, invalid, parse
from hakari.services.tests.levels import DEFAULT_LEVELS, Scale
from hakari.services.tests.purposes import SET_BY_PURPOSE
from hakari.services.tests.settings import (
    LONGEST_TIME_LIMIT,
    Design,
    Level,
    LinearScale,
    TestSettings,
    TimeZone,
)
from hakari.services.tests.tests import FIXED_ONCE_TAKEN
from hakari.web.http.staff import typed

_DESIGN = (
    "length",
    "selection",
    "min_length",
    "target_se",
    "top_k",
    "start_from_standing",
    "pretest_count",
    "link_count",
)
_TICKS = ("class_ids", "topics", "form")
_DELIVERY = ("title", "purpose", "feedback", "max_attempts", "counting", "time_zone")
_TIMES = ("opens_at", "closes_at")
_FIELDS = (
    *_DESIGN,
    *_DELIVERY,
    *_TIMES,
    "by_name",
    "minutes",
    "exposure_limit",
    "confidence",
    "pass_score",
    "mean",
    "sd",
    "search",
)


# Not validated, which would turn each name into plain text that cannot be translated.
_DEFAULT_LEVELS = [
    Level.model_construct(name=name, min_theta=cut)
    for name, cut in zip(DEFAULT_LEVELS.names, (None, *DEFAULT_LEVELS.cuts), strict=True)
]


class _Percentages(Input):
    exposure_limit: float | None = None
    confidence: float = 100 * CONFIDENCE  # 100 asks every question
    topic_shares: dict[str, float]


_Cut = tuple[float | None, float | None]  # as a score, and as θ
_Mark = Annotated[float, Field(ge=-100_000, le=100_000)]


class _Marks(Input):
    """On the scale that the test shows."""

    pass_score: _Mark | None = None
    levels: list[_Mark | None]


class _Times(Input):
    minutes: float | None = Field(default=None, ge=0.01, le=LONGEST_TIME_LIMIT // 60)
    time_zone: TimeZone = "UTC"
    opens_at: NaiveDatetime | None = None
    closes_at: NaiveDatetime | None = None


@dataclass(frozen=True)
class SettingsForm:
    """The form's fields as text. say gives a level's default name in the reader's language.

    before is the settings from which the form was filled in, and curve is their score curve.
    On a form that asks for a purpose, a setting that is left empty follows from that.
    """

    text: dict[str, str]
    ticks: dict[str, list[str]]
    shares: dict[str, str]
    levels: list[tuple[str, str]]
    say: Callable[[str], str]
    before: TestSettings
    curve: ScoreCurve
    asks_purpose: bool = False

    @classmethod
    def of(cls, settings: TestSettings, say: Callable[[str], str], curve: ScoreCurve) -> Self:
        scale = Scale(curve, settings.model_dump()["scale"])
        zone, is_open = ZoneInfo(settings.time_zone), settings.access == "open"
        own = settings.model_dump(include={*_DESIGN, *_DELIVERY}, exclude_none=True)
        text = {name: str(value) for name, value in own.items()} | {
            "by_name": "true" if settings.class_ids and is_open else "",
            "start_from_standing": "true" if settings.start_from_standing else "",
            "minutes": _number(settings.time_limit_seconds, 1 / 60),
            "exposure_limit": _number(settings.exposure_limit, 100),
            "confidence": _number(settings.confidence or 1, 100),
            "pass_score": _number(scale.mark(settings.pass_score, settings.pass_theta)),
            **{name: _number(value) for name, value in (scale.linear or {}).items()},
            **{name: _local(getattr(settings, name), zone) for name in _TIMES},
        }
        shares = {name: _number(part, 100) for name, part in (settings.topic_shares or {}).items()}
        levels = [
            (say(one.name), _number(scale.mark(one.min_score, one.min_theta)) if place else "")
            for place, one in enumerate(settings.levels or _DEFAULT_LEVELS)
        ]
        ticks = {name: getattr(settings, name) or [] for name in _TICKS}
        return cls(text, ticks, shares, levels, say, settings, curve)

    def blank(self) -> Self:
        """For a new test."""
        left = {*SET_BY_PURPOSE, "title", "link_count"}
        text = {name: value for name, value in self.text.items() if name not in left}
        return replace(self, text=text | {"purpose": "check"}, asks_purpose=True)

    def sent(self, form: FormData) -> Self:
        """This form as it came back."""

        def pairs(first: str, second: str) -> list[tuple[str, str]]:
            columns = (map(str, form.getlist(name)) for name in (first, second))
            return [(one, other.strip()) for one, other in zip_longest(*columns, fillvalue="")]

        def ticked(name: str) -> list[str]:
            """Those that were ticked before keep their order."""
            sent = dict.fromkeys(map(str, form.getlist(name)))
            return list(dict.fromkeys(one for one in self.ticks[name] if one in sent) | sent)

        levels = ((name.strip(), cut) for name, cut in pairs("level", "cut"))
        return replace(
            self,
            text=typed(form, *_FIELDS),
            ticks={name: ticked(name) for name in _TICKS},
            shares={topic: share for topic, share in pairs("topic", "share") if share},
            levels=[row for row in levels if any(row)],
        )

    def held(self) -> dict[str, Any]:
        """Every field by name, alike in all languages, for telling what has changed."""
        own_levels = [] if self.levels == self._default_rows() else self.levels
        text = {name: self.text.get(name, "") for name in _FIELDS}
        return text | self.ticks | {"topic_shares": self.shares, "levels": own_levels}

    def holding(self, held: dict[str, Any]) -> Self:
        text = {name: held[name] for name in _FIELDS if held[name]}
        levels = held["levels"] or self._default_rows()
        ticks = {name: held[name] for name in _TICKS}
        return replace(self, text=text, ticks=ticks, shares=held["topic_shares"], levels=levels)

    def keeping_fixed(self) -> Self:
        """Fill in the fields that are disabled once a test is taken: a browser leaves them out."""
        stored = self._opened()
        fixed = {*FIXED_ONCE_TAKEN, "by_name"}
        text = {name: value for name, value in self.text.items() if name not in fixed}
        text |= {name: value for name, value in stored.text.items() if name in fixed and value}
        ids = stored.ticks["class_ids"]  # more may join them
        ticks = stored.ticks | {
            "class_ids": ids and [*dict.fromkeys(ids + self.ticks["class_ids"])]
        }
        return replace(self, text=text, ticks=ticks, shares=stored.shares)

    def design(self) -> TestSettings:
        """Enough for a forecast, whatever is wrong with the rest."""
        return self._parsed(self._pick("purpose", "feedback") | self._audience() | self._design())

    def settings(self, *, taken: bool) -> TestSettings:
        """All errors are collected, so that the form shows them at once."""
        raw = {"title": ""} | self._pick(*_DELIVERY) | self._audience()
        problems: list[Problem] = []
        for part in self._design, self._times:
            try:
                raw |= part()
            except InvalidError as error:
                problems += error.problems
        raw["scale"] = None if problems else self._linear()
        fixed = FIXED_ONCE_TAKEN - {"class_ids"} if taken else ()
        try:
            settings = self._parsed({name: raw[name] for name in raw if name not in fixed})
        except InvalidError as error:
            problems += error.problems
        if problems:
            raise invalid(problems)
        return settings

    def _parsed(self, raw: dict[str, Any]) -> TestSettings:
        unsaid = SET_BY_PURPOSE - self.text.keys() if self.asks_purpose else ()
        return parse(TestSettings, {name: raw[name] for name in raw if name not in unsaid})

    def _audience(self) -> dict[str, Any]:
        ids, before = self.ticks["class_ids"], self.before
        # A test that had no class, or that an LMS starts, keeps its way in.
        is_kept = before.access != "open" and (bool(ids) or not before.class_ids)
        access = before.access if is_kept or before.access == "lti" else "roster" if ids else "open"
        return {"class_ids": ids, "access": "open" if "by_name" in self.text else access}

    def _design(self) -> dict[str, Any]:
        percentages = self._pick("exposure_limit", "confidence")
        parts = parse(_Percentages, percentages | {"topic_shares": self.shares})
        raw = (
            ({} if self.asks_purpose else {"length": ""})
            | self._pick(*_DESIGN)
            | {
                "exposure_limit": parts.exposure_limit and parts.exposure_limit / 100,
                "topic_shares": {name: part / 100 for name, part in parts.topic_shares.items()}
                or None,
                "confidence": None if parts.confidence == 100 else parts.confidence / 100,
                "topics": self.ticks["topics"],
                **self._cuts(),
            }
        )
        if codes := self.ticks["form"]:
            raw |= {"form": codes, "selection": "fixed", "length": len(codes)}
            raw |= dict.fromkeys(("topics", "topic_shares", "exposure_limit", "min_length"))
        return dict(parse(Design, raw))

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: self.text[name] for name in names if self.text.get(name)}

    def _opened(self) -> Self:
        return self.of(self.before, self.say, self.curve)

    def _default_rows(self) -> list[tuple[str, str]]:
        return self.of(TestSettings(scale=self.before.scale), self.say, self.curve).levels

    def _linear(self) -> dict[str, float] | None:
        if not (given := self._pick("mean", "sd")):
            return None
        return parse(LinearScale, {"mean": "", "sd": ""} | given).model_dump()

    def _cuts(self) -> dict[str, Any]:
        """The pass mark and the levels. Numbers left as they were keep their place on any scale."""
        scale, opened, before = Scale(self.curve, self._linear()), self._opened(), self.before
        cuts = [cut for _, cut in self.levels[1:]]
        marks = parse(_Marks, self._pick("pass_score") | {"levels": [cut or None for cut in cuts]})

        def placed(mark: float | None) -> _Cut:
            if scale.linear and mark is not None:
                return None, scale.cut_for(mark)
            return mark, None

        pass_score, pass_theta = placed(marks.pass_score)
        if self.text.get("pass_score", "") == opened.text["pass_score"]:
            pass_score, pass_theta = before.pass_score, before.pass_theta
        starts = list(map(placed, [None, *marks.levels]))
        if cuts == [cut for _, cut in opened.levels[1:]]:
            starts = [(one.min_score, one.min_theta) for one in before.levels or _DEFAULT_LEVELS]
        return {"pass_score": pass_score, "pass_theta": pass_theta, "levels": self._named(starts)}

    def _named(self, starts: list[_Cut]) -> list[dict[str, Any]] | None:
        """None for the default levels, which each reader then gets in their own language."""
        if not self.levels or self.levels == self._default_rows():
            return None
        if len(self.levels) < 2:
            raise field_error("levels", Message("Name two levels or more."))
        return [
            {"name": name, "min_score": score, "min_theta": theta}
            for (name, _), (score, theta) in zip(self.levels, starts, strict=True)
        ]

    def _times(self) -> dict[str, Any]:
        times = parse(_Times, self._pick("minutes", "time_zone", *_TIMES))
        zone = ZoneInfo(times.time_zone)
        found: dict[str, Any] = {"time_limit_seconds": times.minutes and round(times.minutes * 60)}
        for name in _TIMES:
            stored, local = getattr(self.before, name), getattr(times, name)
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
