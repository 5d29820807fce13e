"""The settings of a test, as a teacher gives them."""

from datetime import UTC, datetime
from functools import cache
from itertools import pairwise, permutations
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    AwareDatetime,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from hakari.irt.adaptive.rules import CONFIDENCE, Selection
from hakari.messages import Message
from hakari.services.fields import Input, Name, Reference, parse

LONGEST_TEST = 500
LONGEST_TIME_LIMIT = 366 * 24 * 3600
MOST_ATTEMPTS = 100
MOST_LEVELS = 10
MOST_CLASSES = 100

Feedback = Literal["never", "score", "review", "each"]
Purpose = Literal["practice", "check", "grade", "pass_fail"]
SHOWS_KEYS = ("review", "each")
Count = Annotated[int, Field(ge=1, le=LONGEST_TEST)]
Score = Annotated[float, Field(ge=0, le=100)]


def _check_moment(moment: datetime) -> datetime:
    if not 2000 <= moment.year <= 2200:
        raise ValueError(Message("Enter a year from 2000 to 2200."))
    return moment.astimezone(UTC)


Moment = Annotated[AwareDatetime, AfterValidator(_check_moment)]
time_zones = cache(available_timezones)


def _check_zone(zone: str) -> str:
    if zone not in time_zones():
        raise ValueError(Message("Enter a time zone by its name, such as Asia/Tokyo."))
    return zone


TimeZone = Annotated[str, AfterValidator(_check_zone)]


class RuleSettings(Input):
    """How questions are chosen, and when an attempt stops."""

    length: Count = Field(default=5, description="The greatest number of scored questions.")
    selection: Selection = "nearest"
    min_length: Count | None = None
    target_se: float | None = Field(default=None, description="Stop once se is this small.")
    topic_shares: dict[str, float] | None = Field(default=None, description="Fractions, by topic.")
    exposure_limit: float | None = Field(
        default=None, description="The greatest fraction of attempts that may see one question."
    )
    top_k: Count = Field(default=1, description="Pick at random among this many best questions.")
    start_from_standing: bool = Field(
        default=False, description="Suit the first question to the student's earlier results."
    )
    pretest_count: int = Field(
        default=0, ge=0, le=LONGEST_TEST, description="Unscored extra questions."
    )
    form: list[str] = Field(
        default=[], max_length=LONGEST_TEST, description="A fixed test's item codes, in order."
    )
    topics: list[str] | None = Field(default=None, description="Draw only from these.")
    link_count: int = Field(
        default=0,
        ge=0,
        le=LONGEST_TEST,
        description="Unscored extra questions from earlier tests, to link the scales.",
    )
    pass_theta: float | None = Field(default=None, description="The least θ that passes.")
    pass_score: Score | None = Field(
        default=None, description="The least score that passes. pass_theta then follows from it."
    )
    confidence: float | None = Field(
        default=CONFIDENCE,
        description="Stop once this sure of a pass or a fail. With null, do not stop for that.",
    )

    @field_validator("topics")
    @classmethod
    def _sort_topics(cls, topics: list[str] | None) -> list[str] | None:
        return sorted(set(topics)) if topics else None


class Level(Input):
    name: Name
    min_theta: float | None = Field(
        default=None, description="Where it begins. The lowest has none."
    )
    min_score: Score | None = Field(
        default=None,
        exclude_if=lambda score: score is None,
        description="Where it begins, as a score. min_theta then follows from it.",
    )


class LinearScale(Input):
    """Pages show mean + sd × θ, in place of the score from 0 to 100."""

    mean: float = Field(ge=-10_000, le=10_000)
    sd: float = Field(ge=0.1, le=1000)


class Design(RuleSettings):
    """The settings that decide how well a test measures."""

    levels: list[Level] | None = Field(default=None, min_length=2, max_length=MOST_LEVELS)

    def implied(self) -> dict[str, Any]:
        """The settings that were left unsaid, and follow from the others."""
        of_form = {"selection": "fixed", "length": len(self.form)} if self.form else {}
        return {name: value for name, value in of_form.items() if name not in self.model_fields_set}

    def completed(self) -> Self:
        return self.model_copy(update=self.implied())

    @field_validator("levels")
    @classmethod
    def _check_levels(cls, levels: list[Level] | None) -> list[Level] | None:
        later = (levels or [])[1:]
        scores = [level.min_score for level in later if level.min_score is not None]
        cuts = scores or [level.min_theta for level in later if level.min_theta is not None]
        if len(cuts) < len(later) or any(low >= high for low, high in pairwise(cuts)):
            raise ValueError(Message("Each level must begin higher than the one before."))
        return levels


class ForClasses(Input):
    class_ids: list[Reference] = Field(default=[], max_length=MOST_CLASSES)
    class_id: Reference | None = Field(
        default=None, description="Short for class_ids with one class. Null if there are several."
    )

    @model_validator(mode="after")
    def _join_classes(self) -> Self:
        """class_ids wins over a null class_id, which a test with several is read with."""
        ids, said = list(dict.fromkeys(self.class_ids)), self.model_fields_set
        if self.class_id and ids and self.class_id not in ids:
            raise ValueError(Message("Give class_id or class_ids, and not both."))
        if said & {"class_id", "class_ids"}:
            ids = ids or ([self.class_id] if self.class_id else [])
            self.__dict__.update(class_ids=ids, class_id=ids[0] if len(ids) == 1 else None)
            said.add("class_ids")
        return self


class TestSettings(Design, ForClasses):
    """In a change, whatever is left out stays as it is."""

    title: Name = "Test"
    purpose: Purpose | None = Field(
        default=None, description="In a new test, it decides the settings that you leave out."
    )
    feedback: Feedback = "score"
    scale: LinearScale | None = None
    access: Literal["open", "roster", "lti"] = Field(
        default="open",
        description="With a class, it is roster unless you say otherwise. lti: only from an LMS.",
    )
    time_limit_seconds: int | None = Field(default=None, ge=1, le=LONGEST_TIME_LIMIT)
    opens_at: Moment | None = None
    closes_at: Moment | None = None
    time_zone: TimeZone = Field(
        default="UTC", description="The zone in which pages show this test's times."
    )
    max_attempts: int = Field(
        default=1, ge=1, le=MOST_ATTEMPTS, description="For each examinee of a roster."
    )
    counting: Literal["first", "last", "best"] = Field(
        default="first", description="Which of an examinee's attempts counts."
    )

    def implied(self) -> dict[str, Any]:
        given_to_class = self.class_ids and "access" not in self.model_fields_set
        return super().implied() | ({"access": "roster"} if given_to_class else {})


class NewTest(TestSettings):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"bank_id": "BANK_ID", "title": "Algebra check"}]}
    )

    bank_id: Reference
    title: Name


def with_change(before: TestSettings, change: TestSettings) -> TestSettings:
    named = {name: getattr(change, name) for name in change.model_fields_set - {"class_id"}}
    implied = change.implied()
    if set(before.class_ids) & set(change.class_ids) or before.access == "lti":
        implied.pop("access", None)
    changed = {k: value for k, value in (named | implied).items() if value != getattr(before, k)}
    return before.model_copy(update=changed | _superseded(before, named, changed))


def _superseded(
    before: TestSettings, named: dict[str, Any], changed: dict[str, Any]
) -> dict[str, Any]:
    """A cut that was set as a score has a θ too. A change to one alone drops the other."""

    def scores(levels: list[Level] | None) -> list[float | None]:
        return [level.min_score for level in levels or ()]

    dropped: dict[str, Any] = {}
    for one, other in permutations(("pass_score", "pass_theta")):
        is_kept = changed.get(one) is None and other in named
        if one in changed and other not in changed and not is_kept:
            dropped[other] = None
    levels = changed.get("levels")
    if levels and before.levels and scores(levels) == scores(before.levels):
        pairs = list(zip(levels, before.levels, strict=True))
        if any(new.min_theta not in (None, old.min_theta) for new, old in pairs):
            by_theta = [
                Level(name=new.name, min_theta=(old if new.min_theta is None else new).min_theta)
                for new, old in pairs
            ]
            dropped["levels"] = parse(TestSettings, {"levels": by_theta}).levels
    return dropped
