"""The two kinds of address that an image may have. Neither loads anything from elsewhere."""

import re

STORED_IMAGE = re.compile(r"/images/(?P<digest>[0-9a-f]{64})")
EMBEDDED_IMAGE = re.compile(
    r"data:image/(?:png|jpe?g|gif|webp);base64,(?P<base64>[A-Za-z0-9+/=%\s]++)", re.I | re.ASCII
)


def is_own_image(source: str) -> bool:
    return bool(STORED_IMAGE.fullmatch(source) or EMBEDDED_IMAGE.fullmatch(source))
