"""The images and sounds in questions, stored once each under their digest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, delete, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.db.prepared import Prepared
from hakari.errors import NotFoundError
from hakari.models import BankItem, PassageText, Revision, StoredMedia
from hakari.models.base import insert_for
from hakari.questions.markup.media import Media
from hakari.questions.markup.sources import STORED_MEDIA

_BYTES_A_TURN = 2_000_000
_DIGESTS_A_QUERY = 5000
_FILE = Prepared(
    select(StoredMedia.data, StoredMedia.media_type).filter_by(digest=bindparam("digest")),
    cached=True,
)


def store(session: Session, files: Iterable[Media]) -> None:
    rows = {
        file.digest: {"digest": file.digest, "media_type": file.media_type, "data": file.data}
        for file in files
    }
    if rows:
        statement = insert_for(session.connection(), StoredMedia).on_conflict_do_nothing()
        session.execute(statement, list(rows.values()))


def store_in_turns(db: Database, files: Sequence[Media]) -> None:
    """In short writes. Nobody sees a file until a question names it."""
    sizes = accumulate(len(file.data) for file in files)
    for _, turn in groupby(zip(sizes, files, strict=True), lambda one: one[0] // _BYTES_A_TURN):
        with db.writing() as session:
            store(session, [file for _, file in turn])


def absent(session: Session, digests: Collection[str], *, hold: bool = False) -> set[str]:
    """With `hold`, those that are stored cannot be deleted until the transaction ends."""
    query = select(StoredMedia.digest)
    if hold:
        query = query.with_for_update(read=True, key_share=True)
    return set(digests).difference(*(session.scalars(query.where(one)) for one in _among(digests)))


def shown_in(session: Session, bank_id: str) -> set[str]:
    """By any revision of any of the bank's items and passages."""
    return _named(session, bank_id)


def delete_unused(session: Session, digests: Collection[str]) -> None:
    """Those of the files that no revision in any bank shows."""
    if not digests:
        return
    for one in _among(digests):  # wait for whoever is saving a question with one of them
        session.execute(select(StoredMedia.digest).where(one).with_for_update())
    for one in _among(set(digests) - _named(session)):
        session.execute(delete(StoredMedia).where(one))


def _named(session: Session, bank_id: str | None = None) -> set[str]:
    content = cast(Revision.content, Text)
    items = select(content).where(content.contains("/images/") | content.contains("/sounds/"))
    passages = select(PassageText.text)
    if bank_id:
        items = items.where(Revision.item_pk.in_(select(BankItem.pk).filter_by(bank_id=bank_id)))
        passages = passages.filter_by(bank_id=bank_id)
    texts = session.scalars(items.union_all(passages))
    return {digest for text in texts for digest in STORED_MEDIA.findall(text)}


def get_files(session: Session, digests: Collection[str]) -> dict[str, Media]:
    return {
        stored.digest: Media(stored.data, stored.media_type, stored.digest)
        for one in _among(digests)
        for stored in session.scalars(select(StoredMedia).where(one))
    }


def get_file(connection: Connection, digest: str) -> Media:
    if not (found := _FILE.run(connection, digest=digest)):
        raise NotFoundError("There is no such image.")
    [[data, media_type]] = found
    return Media(data, media_type, digest)


def _among(digests: Collection[str]) -> Iterator[ColumnElement[bool]]:
    """In parts, as a statement takes only so many values."""
    listed = sorted(digests)
    for start in range(0, len(listed), _DIGESTS_A_QUERY):
        yield StoredMedia.digest.in_(listed[start : start + _DIGESTS_A_QUERY])
