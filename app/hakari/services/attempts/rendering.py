"""One revision of an item, rendered once and kept: a revision never changes."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from hakari.models import Revision
from hakari.questions.item import Content
from hakari.questions.marking import precision_hint
from hakari.questions.markup.mathml import allow_line_breaks
from hakari.questions.markup.rendering import render
from hakari.services.cache import Cache


@dataclass(frozen=True)
class Wording:
    content: Content
    stem_html: str
    options_html: list[str]  # in the author's order
    explanation_html: str
    hint: str | None


def word(content: Content) -> Wording:
    def html(text: str, *, inline: bool = False) -> str:
        return allow_line_breaks(render(text, content.text_format, inline=inline))

    return Wording(
        content,
        stem_html=html(content.stem),
        options_html=[html(option.text, inline=True) for option in content.options],
        explanation_html=html(content.explanation),
        hint=precision_hint(content),
    )


_wordings: Cache[Wording] = Cache(8192)


def get_wording(connection: Connection, bank_id: str, item_pk: int, revision: int) -> Wording:
    def load() -> Wording:
        query = select(Revision.content).filter_by(item_pk=item_pk, number=revision)
        return word(Content.model_validate(connection.execute(query).scalar_one()))

    # The bank is in the key because SQLite gives a deleted bank's pks to new items.
    return _wordings.get((bank_id, item_pk, revision), load)
