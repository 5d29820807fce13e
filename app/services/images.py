"""The images in questions, stored once each under their digest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from sqlalchemy import ColumnElement, Connection, bindparam, select
from sqlalchemy.orm import Session

from app.db.database import Database
from app.db.prepared import Call, Prepared
from app.errors import NotFoundError
from app.models import StoredImage
from app.models.base import insert_for
from app.questions.images import Image

_BYTES_A_TURN = 2_000_000
_DIGESTS_A_QUERY = 5000
_IMAGE = Prepared(
    select(StoredImage.data, StoredImage.media_type).filter_by(digest=bindparam("digest")),
    steady=True,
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


def absent(session: Session, digests: Collection[str]) -> set[str]:
    found = (session.scalars(select(StoredImage.digest).where(one)) for one in _among(digests))
    return set(digests).difference(*found)


def get_images(session: Session, digests: Collection[str]) -> dict[str, Image]:
    return {
        stored.digest: Image(stored.data, stored.media_type, stored.digest)
        for one in _among(digests)
        for stored in session.scalars(select(StoredImage).where(one))
    }


def image_read(digest: str) -> Call:
    return _IMAGE.given(digest=digest)


def get_image(connection: Connection, digest: str) -> Image:
    if not (found := image_read(digest).run(connection)):
        raise NotFoundError("There is no such image.")
    [[data, media_type]] = found
    return Image(data, media_type, digest)


def _among(digests: Collection[str]) -> Iterator[ColumnElement[bool]]:
    """In parts, as a statement takes only so many values."""
    listed = list(digests)
    for start in range(0, len(listed), _DIGESTS_A_QUERY):
        yield StoredImage.digest.in_(listed[start : start + _DIGESTS_A_QUERY])
