"""The two kinds of address that an image or a sound may have. Neither loads from elsewhere."""

import base64
import re

STORED_MEDIA = re.compile(r"/(?:images|sounds)/(?P<digest>[0-9a-f]{64})")
EMBEDDED_MEDIA = re.compile(
    r"data:(?:image/(?:png|jpe?g|gif|webp)|audio/(?:mpeg|mp3|ogg));base64,"
    r"(?P<base64>[A-Za-z0-9+/=%\s]++)",
    re.I | re.ASCII,
)
_SIGNATURES = re.compile(
    b"(?P<image_png>\x89PNG)|(?P<image_jpeg>\xff\xd8\xff)|(?P<image_gif>GIF8)"
    b"|(?P<image_webp>RIFF....WEBP)|(?P<audio_mpeg>ID3|\xff[\xe2-\xfb])|(?P<audio_ogg>OggS)",
    re.S,
)


def apparent_type(data: bytes) -> str:
    """The media type that these bytes begin as, or "" if it is none that a question can hold."""
    kind = _SIGNATURES.match(data)
    return str(kind.lastgroup).replace("_", "/") if kind else ""


def data_address(data: bytes) -> str | None:
    """The address that embeds these bytes, if they begin as an image or a sound does."""
    kind = apparent_type(data)
    return f"data:{kind};base64,{base64.b64encode(data).decode()}" if kind else None


def is_own_media(source: str) -> bool:
    return bool(STORED_MEDIA.fullmatch(source) or EMBEDDED_MEDIA.fullmatch(source))


def is_sound(source: str) -> bool:
    return source[:11].lower().startswith(("/sounds/", "data:audio/"))


def media_html(source: str, label: str) -> str:
    """Of one of our own addresses. Both are escaped already."""
    if not is_sound(source):
        return f'<img src="{source}" alt="{label}">'
    named = f' aria-label="{label}"' if label else ""
    return f'<audio controls preload="metadata" src="{source}"{named}></audio>'
