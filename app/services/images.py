"""The images in questions, stored once each under their digest."""

from collections.abc import Collection, Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import NotFoundError
from app.models import StoredImage
from app.models.base import insert_for
from app.questions.images import Image


def store(session: Session, images: Iterable[Image]) -> None:
    rows = {
        image.digest: {"digest": image.digest, "media_type": image.media_type, "data": image.data}
        for image in images
    }
    if rows:
        statement = insert_for(session.connection(), StoredImage).on_conflict_do_nothing()
        session.execute(statement, list(rows.values()))


def absent(session: Session, digests: Collection[str]) -> set[str]:
    stored = select(StoredImage.digest).where(StoredImage.digest.in_(digests))
    return set(digests).difference(session.scalars(stored)) if digests else set()


def get_image(session: Session, digest: str) -> Image:
    if (stored := session.get(StoredImage, digest)) is None:
        raise NotFoundError("There is no such image.")
    return Image(data=stored.data, media_type=stored.media_type, digest=stored.digest)
