"""A bank's passages. Each text is stored once, and a revision names it by code and number.

A new text gives each of the passage's questions a new revision. So an attempt's steps lead to the
text that was shown, and the present revisions all name the latest.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, func, insert, select
from sqlalchemy.orm import Session

from hakari.errors import Problem
from hakari.messages import Message
from hakari.models import BankItem, PassageText
from hakari.questions.content import Json
from hakari.questions.item import Content, Item, TextFormat
from hakari.questions.passage import Passage

ContentT = TypeVar("ContentT", bound=Content)

_MAX_CODES_IN_QUERY = 1000


class Version(NamedTuple):
    code: str
    number: int
    text: str
    text_format: TextFormat

    def within(self, text_format: str) -> Passage:
        """As part of an item that has this format."""
        own = None if self.text_format == text_format else self.text_format
        return Passage(code=self.code, text=self.text, text_format=own)


def _versions(connection: Connection, bank_id: str, codes: Collection[str]) -> list[Version]:
    """Oldest first."""
    if not codes:
        return []
    query = select(*(PassageText.__table__.c[name] for name in Version._fields))
    query = query.filter_by(bank_id=bank_id).order_by(PassageText.number)
    if len(codes) <= _MAX_CODES_IN_QUERY:
        query = query.where(PassageText.code.in_(codes))
    return list(map(Version._make, connection.execute(query)))


def latest(session: Session, bank_id: str, codes: Collection[str]) -> dict[str, Version]:
    return {one.code: one for one in _versions(session.connection(), bank_id, codes)}


def with_texts(connection: Connection, bank_id: str, contents: Sequence[Json]) -> list[Json]:
    """Revisions' contents, each with the text of its passage in place of the number."""
    codes = {content["passage"]["code"] for content in contents if "passage" in content}
    versions = {(one.code, one.number): one for one in _versions(connection, bank_id, codes)}

    def whole(content: Json) -> Json:
        version = versions[content["passage"]["code"], content["passage"]["number"]]
        passage = version.within(content.get("text_format", "markdown"))
        return {**content, "passage": passage.model_dump()}

    return [whole(content) if "passage" in content else content for content in contents]


def question_counts(session: Session, bank_id: str) -> dict[str, int]:
    """By the code of each passage that a question has."""
    query = select(BankItem.passage, func.count()).filter_by(bank_id=bank_id)
    query = query.where(BankItem.passage != "").group_by(BankItem.passage)
    return dict(session.execute(query).all())


def codes_of(items: Sequence[Item]) -> set[str]:
    return {item.passage.code for item in items if item.passage}


def new_versions(items: Sequence[Item], held: dict[str, Version]) -> dict[str, Version]:
    """The texts among these items that are not the bank's, by code."""
    new = {}
    for code, item in _first_with_text(items).items():
        assert item.passage and item.passage.text  # as _first_with_text chose it
        text, text_format = item.passage.text, item.passage.text_format or item.text_format
        old = held.get(code)
        if old is None or (old.text, old.text_format) != (text, text_format):
            new[code] = Version(code, old.number + 1 if old else 1, text, text_format)
    return new


def problems(items: Sequence[Item], held: Collection[str]) -> Iterator[Problem]:
    """By item code: a second text under one code, and a code that has no text."""
    first = _first_with_text(items)
    for item in items:
        if not (passage := item.passage):
            continue
        other = first.get(passage.code)
        if other is None and passage.code not in held:
            why = Message(
                'The bank has no passage "{code}". Give its text, or correct the code.',
                code=passage.code,
            )
            yield Problem(item.code, why)
        elif other and other.passage and passage.text not in (None, other.passage.text):
            why = Message(
                '"{first}" and "{second}" give different texts for the passage "{code}". Give the '
                "text once, or give each text its own code.",
                first=other.code,
                second=item.code,
                code=passage.code,
            )
            yield Problem(item.code, why)


def _first_with_text(items: Sequence[Item]) -> dict[str, Item]:
    return {one.passage.code: one for one in reversed(items) if one.passage and one.passage.text}


def text_once(items: Sequence[Item]) -> list[Item]:
    """With each passage's text in the first of its items alone."""
    first = _first_with_text(items)
    return [
        item.model_copy(update={"passage": Passage(code=item.passage.code)})
        if item.passage and first[item.passage.code] is not item
        else item
        for item in items
    ]


def on(item: ContentT, versions: dict[str, Version]) -> ContentT:
    """With the text that its passage has among these."""
    if not item.passage:
        return item
    return item.model_copy(update={"passage": versions[item.passage.code].within(item.text_format)})


def as_shown(session: Session, bank_id: str, content: ContentT) -> ContentT:
    """For a preview: a passage that is given by its code alone gets the bank's text."""
    if not content.passage or content.passage.text is not None:
        return content
    held = latest(session, bank_id, [content.passage.code])
    return on(content, held) if held else content


def store(session: Session, bank_id: str, versions: Collection[Version]) -> None:
    if versions:
        rows = [one._asdict() for one in versions]
        session.connection().execute(insert(PassageText).values(bank_id=bank_id), rows)
