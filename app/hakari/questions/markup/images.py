"""PNG, JPEG, GIF and WebP files: judged by their content, and freed of metadata."""

import struct
from io import BytesIO

import PIL.Image
from PIL import ImageOps

from hakari.errors import InvalidError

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


def clean_image(data: bytes) -> tuple[bytes, str]:
    """The image as it is stored, and its media type.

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
    return data, f"image/{kind.lower()}"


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
