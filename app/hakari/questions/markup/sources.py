"""The two kinds of address that an image may have. Neither loads anything from elsewhere."""

import base64
import re

STORED_IMAGE = re.compile(r"/images/(?P<digest>[0-9a-f]{64})")
EMBEDDED_IMAGE = re.compile(
    r"data:image/(?:png|jpe?g|gif|webp);base64,(?P<base64>[A-Za-z0-9+/=%\s]++)", re.I | re.ASCII
)
_SIGNATURES = re.compile(
    b"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)", re.S
)


def data_address(data: bytes) -> str | None:
    """The address that embeds these bytes, if they begin as an image that can be shown does."""
    kind = _SIGNATURES.match(data)
    return kind and f"data:image/{kind.lastgroup};base64,{base64.b64encode(data).decode()}"


def is_own_image(source: str) -> bool:
    return bool(STORED_IMAGE.fullmatch(source) or EMBEDDED_IMAGE.fullmatch(source))
