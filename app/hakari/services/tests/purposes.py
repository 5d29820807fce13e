"""What a test is for, and the settings that follow. docs/figures.md has their forecasts."""

import math
from dataclasses import dataclass
from typing import Any

from hakari.messages import Message
from hakari.services.tests.settings import MOST_ATTEMPTS, Purpose, TestSettings

_LEAST_EXPOSURE_LIMIT = 0.3


@dataclass(frozen=True)
class Preset:
    """room is the exposure limit, as a multiple of the least that the questions could meet.

    A limit near that least one forces badly aimed questions on people.
    """

    name: Message
    settings: dict[str, Any]
    room: float = math.inf


_GRADED = {"selection": "precise", "feedback": "score"}
PRESETS: dict[Purpose, Preset] = {
    "practice": Preset(
        Message("Practice"),
        {"length": 10, "feedback": "each", "max_attempts": MOST_ATTEMPTS, "counting": "last"},
    ),
    "check": Preset(Message("Weekly check"), _GRADED | {"length": 5}, room=3),
    "grade": Preset(Message("Graded test"), _GRADED | {"length": 20, "confidence": None}, room=2.5),
    "pass_fail": Preset(
        Message("Pass or fail"),
        _GRADED | {"length": 30, "min_length": 8, "pass_score": 60},
        room=1.5,
    ),
}
SET_BY_PURPOSE = {"exposure_limit"}.union(*(one.settings for one in PRESETS.values()))


def preset_for(settings: TestSettings, usable: int) -> dict[str, Any]:
    """The settings that were left unsaid, fitted to the number of questions that it can ask."""
    if settings.purpose is None:
        return {}
    preset, said = PRESETS[settings.purpose], settings.model_fields_set
    found = {name: value for name, value in preset.settings.items() if name not in said}
    length = settings.length
    if "length" in found:
        length = found["length"] = max(min(found["length"], usable - settings.pretest_count), 1)
    if "min_length" in found:
        found["min_length"] = min(found["min_length"], length)
    if settings.pass_theta is not None:
        found.pop("pass_score", None)
    limit = preset.room * (length + settings.pretest_count) / max(usable, 1)
    # With shares, one small topic may need far more than the whole does.
    if limit <= 0.95 and not ("exposure_limit" in said or settings.form or settings.topic_shares):
        found["exposure_limit"] = max(math.ceil(20 * limit - 1e-9) / 20, _LEAST_EXPOSURE_LIMIT)
    return found
