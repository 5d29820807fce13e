"""The images and sounds in questions, stored once each under their digest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, delete, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.db.prepared import Prepared
from hakari.errors import NotFoundError
from hakari.models import BankItem, PassageText, Revision, StoredImage
from hakari.models.base import insert_for
from hakari.questions.markup.images import Image
from hakari.questions.markup.sources import STORED_IMAGE

_BYTES_A_TURN = 2_000_000
_DIGESTS_A_QUERY = 5000
_IMAGE = Prepared(
    select(StoredImage.data, StoredImage.media_type).filter_by(digest=bindparam("digest")),
    cached=True,
)


def store(session: Session, images: Iterable[Image]) -> None:
    rows = {
        image.digest: {"digest": image.digest, "media_type": image.media_type, "data": image.data}
        for image in images
    }
    if rows:
        statement = insert_for(session.connection(), StoredImage).on_conflict_do_nothing()
        session.execute(statement, list(rows.values()))


def store_in_turns(db: Database, images: Sequence[Image]) -> None:
    """In short writes. Nobody sees an image until a question names it."""
    sizes = accumulate(len(image.data) for image in images)
    for _, turn in groupby(zip(sizes, images, strict=True), lambda one: one[0] // _BYTES_A_TURN):
        with db.writing() as session:
            store(session, [image for _, image in turn])


def absent(session: Session, digests: Collection[str], *, hold: bool = False) -> set[str]:
    """With `hold`, those that are stored cannot be deleted until the transaction ends."""
    query = select(StoredImage.digest)
    if hold:
        query = query.with_for_update(read=True, key_share=True)
    return set(digests).difference(*(session.scalars(query.where(one)) for one in _among(digests)))


def shown_in(session: Session, bank_id: str) -> set[str]:
    """By any revision of any of the bank's items and passages."""
    return _named(session, bank_id)


def delete_unused(session: Session, digests: Collection[str]) -> None:
    """Those of the images that no revision in any bank shows."""
    if not digests:
        return
    for one in _among(digests):  # wait for whoever is saving a question with one of them
        session.execute(select(StoredImage.digest).where(one).with_for_update())
    for one in _among(set(digests) - _named(session)):
        session.execute(delete(StoredImage).where(one))


def _named(session: Session, bank_id: str | None = None) -> set[str]:
    content = cast(Revision.content, Text)
    items = select(content).where(content.contains("/images/") | content.contains("/sounds/"))
    passages = select(PassageText.text)
    if bank_id:
        items = items.where(Revision.item_pk.in_(select(BankItem.pk).filter_by(bank_id=bank_id)))
        passages = passages.filter_by(bank_id=bank_id)
    texts = session.scalars(items.union_all(passages))
    return {digest for text in texts for digest in STORED_IMAGE.findall(text)}


def get_images(session: Session, digests: Collection[str]) -> dict[str, Image]:
    return {
        stored.digest: Image(stored.data, stored.media_type, stored.digest)
        for one in _among(digests)
        for stored in session.scalars(select(StoredImage).where(one))
    }


def get_image(connection: Connection, digest: str) -> Image:
    if not (found := _IMAGE.run(connection, digest=digest)):
        raise NotFoundError("There is no such image.")
    [[data, media_type]] = found
    return Image(data, media_type, digest)


def _among(digests: Collection[str]) -> Iterator[ColumnElement[bool]]:
    """In parts, as a statement takes only so many values."""
    listed = sorted(digests)
    for start in range(0, len(listed), _DIGESTS_A_QUERY):
        yield StoredImage.digest.in_(listed[start : start + _DIGESTS_A_QUERY])
