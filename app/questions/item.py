"""An item as it is uploaded, stored and exported."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["choice", "multi", "number", "text"]
TextFormat = Literal["markdown", "plain", "html"]
Difficulty = Literal["easy", "medium", "hard"]


class Option(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str
    correct: bool = False


class Content(BaseModel):
    """What an examinee is shown and how it is marked. A change to it makes a new revision."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    stem: str
    text_format: TextFormat = "markdown"
    options: list[Option] = []
    shuffle: bool = True
    answers: list[str] = []
    tolerance: float = 0.0
    case_sensitive: bool = False
    explanation: str = ""


class Item(Content):
    code: str
    topic: str = ""
    a: float | None = None
    b: float | None = None
    c: float | None = None
    se_a: float | None = None
    se_b: float | None = None
    difficulty: Difficulty | None = None
    provisional: bool | None = None


def parse_item(raw: Mapping[str, Any]) -> Item:
    """A checked item, or an InvalidError with a problem for each faulty field."""
    return Item.model_validate(raw)
