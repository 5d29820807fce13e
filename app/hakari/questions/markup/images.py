"""Images and sounds in items: checked, freed of metadata, and named by their digest."""

import base64
import hashlib
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, Protocol, Self, TypeVar
from urllib.parse import unquote

import PIL.Image
from PIL import ImageOps

from hakari.errors import InvalidError
from hakari.questions.markup.rendering import TextFormat, find_images, replace_images
from hakari.questions.markup.sounds import clean_sound
from hakari.questions.markup.sources import EMBEDDED_IMAGE, STORED_IMAGE, apparent_type, is_sound

MAX_IMAGE_BYTES = 5_000_000
MAX_IMAGE_PIXELS = 25_000_000  # over all the frames of an animation
MAX_FRAMES = 500

_ENDINGS = {"PNG": b"IEND\xaeB`\x82", "JPEG": b"\xff\xd9", "GIF": b";", "WEBP": b""}
# What Pillow reports that only says how to draw the image. Anything else may tell who made it,
# or where.
_DRAWING_INFO = """
    adobe adobe_transform aspect background bbox blend chromaticity default_image disposal dpi
    duration extension gamma icc_profile interlace jfif jfif_density jfif_unit jfif_version loop
    progression progressive srgb timestamp transparency version
"""
_HARMLESS = frozenset(_DRAWING_INFO.split())
# Pillow reports a damaged file in all of these ways.
_DAMAGED = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    TypeError,
    RuntimeError,
    struct.error,
)


class HasMarkup(Protocol):
    """An item's content, as far as its images go."""

    @property
    def texts(self) -> list[str]: ...
    @property
    def text_format(self) -> TextFormat: ...
    @property
    def passage(self) -> Any: ...
    def with_texts(self, texts: list[str]) -> Self: ...
    def model_copy(self, *, update: Mapping[str, Any]) -> Self: ...


ContentT = TypeVar("ContentT", bound=HasMarkup)


@dataclass(frozen=True)
class Image:
    data: bytes = field(repr=False)
    media_type: str
    digest: str  # SHA-256 of the data, in hexadecimal

    @property
    def address(self) -> str:
        return f"/{'sounds' if self.media_type.startswith('audio/') else 'images'}/{self.digest}"


def clean_media(data: bytes, *, sound: bool = False) -> Image:
    """An image or a sound, by its content. `sound` is what to take it for if it is neither."""
    kind = apparent_type(data)
    if not (kind.startswith("audio/") if kind else sound):
        return clean_image(data)
    data, media_type = clean_sound(data)
    return Image(data, media_type, hashlib.sha256(data).hexdigest())


def clean_image(data: bytes) -> Image:
    """The image as it is stored, or an InvalidError if it is no PNG, JPEG, GIF or WebP.

    A file with nothing to remove is kept byte for byte, so cleaning twice changes nothing.
    """
    _check_bytes(data)
    try:
        with PIL.Image.open(BytesIO(data), formats=list(_ENDINGS)) as picture:
            # A phone's JPEG opens as MPO when it has a second, hidden picture.
            kind = "JPEG" if picture.format == "MPO" else str(picture.format)
            frames = 1 if kind == "JPEG" else getattr(picture, "n_frames", 1)
            metadata = _decode_frames(picture, frames) - _HARMLESS
            if metadata or _has_trailer(data, kind):
                data = _encode_again(picture, kind, frames)
    except PIL.Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except _DAMAGED:
        raise _unreadable() from None
    _check_bytes(data)
    return Image(data, f"image/{kind.lower()}", hashlib.sha256(data).hexdigest())


def embedded_image(source: str) -> Image | None:
    """The cleaned image in a data: address, or None for an address of another kind."""
    embedded = EMBEDDED_IMAGE.fullmatch(source)
    if not embedded:
        return None
    try:
        data = base64.b64decode(unquote(embedded["base64"]) + "==")  # spare padding is ignored
    except ValueError:
        raise _unreadable() from None
    return clean_media(data, sound=is_sound(source))


def extract_images(content: ContentT) -> tuple[ContentT, list[Image]]:
    """The content with /images/DIGEST in place of each data: address, and those images."""
    images: dict[str, Image] = {}

    def store(source: str) -> str:
        image = embedded_image(source)
        if image is None:
            return source
        images[image.digest] = image
        return image.address

    if "data:" not in "".join(text for text, _ in _all_texts(content)).lower():
        return content, []
    return _replace_everywhere(content, store), list(images.values())


def image_digests(content: HasMarkup) -> set[str]:
    """The stored images that the content shows."""
    return {
        stored["digest"]
        for text, text_format in _all_texts(content)
        if "images" in text or "sounds" in text
        for source in find_images(text, text_format)
        if (stored := STORED_IMAGE.fullmatch(source))
    }


def inline_images(content: ContentT, images: Mapping[str, Image]) -> ContentT:
    """The content with a data: address for each stored image that is among those given."""

    def embed(source: str) -> str:
        stored = STORED_IMAGE.fullmatch(source)
        image = images.get(stored["digest"]) if stored else None
        if image is None:
            return source
        return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"

    return _replace_everywhere(content, embed)


def _all_texts(content: HasMarkup) -> list[tuple[str, TextFormat]]:
    texts = [(text, content.text_format) for text in content.texts]
    if (passage := content.passage) and passage.text:
        texts.append((passage.text, passage.text_format or content.text_format))
    return texts


def _replace_everywhere(content: ContentT, replace: Callable[[str], str]) -> ContentT:
    if (passage := content.passage) and passage.text:
        text = replace_images(passage.text, passage.text_format or content.text_format, replace)
        content = content.model_copy(update={"passage": passage.model_copy(update={"text": text})})
    before = content.texts
    after = [replace_images(text, content.text_format, replace) for text in before]
    if after == before:
        return content
    return content.with_texts(after)


def _decode_frames(picture: PIL.Image.Image, frames: int) -> set[object]:
    """Decode it all, to refuse a damaged file. Gives the names of what else the file holds."""
    names: set[object] = set()
    for frame in range(frames):
        picture.seek(frame)
        if frames > MAX_FRAMES or picture.width * picture.height * frames > MAX_IMAGE_PIXELS:
            raise _too_many_pixels()
        picture.load()
        names.update(picture.info)
    return names


def _has_trailer(data: bytes, kind: str) -> bool:
    if kind == "WEBP":
        return len(data) != 8 + int.from_bytes(data[4:8], "little")
    return not data.endswith(_ENDINGS[kind])


def _encode_again(picture: PIL.Image.Image, kind: str, frames: int) -> bytes:
    picture.seek(0)
    if frames == 1:
        ImageOps.exif_transpose(picture, in_place=True)  # the note of which way is up goes too
    output = BytesIO()
    profile = picture.info.get("icc_profile")
    picture.save(output, kind, save_all=frames > 1, quality=90, comment=b"", icc_profile=profile)
    return output.getvalue()


def _check_bytes(data: bytes) -> None:
    if len(data) > MAX_IMAGE_BYTES:
        raise InvalidError(
            "The image is larger than {limit} MB. Make it smaller.", limit=MAX_IMAGE_BYTES // 10**6
        )


def _too_many_pixels() -> InvalidError:
    return InvalidError(
        "The image has more than {limit} million pixels or {frames} frames. Make it smaller.",
        limit=MAX_IMAGE_PIXELS // 10**6,
        frames=MAX_FRAMES,
    )


def _unreadable() -> InvalidError:
    return InvalidError("The image cannot be read. Use a PNG, JPEG, GIF or WebP file.")
