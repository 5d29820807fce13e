"""Random secrets, and the digests that are stored in their place."""

from hashlib import sha256
from secrets import token_hex


def new_secret() -> str:
    return token_hex(24)


def digest(secret: str) -> str:
    """A plain hash is enough: 192 random bits cannot be guessed."""
    return sha256(secret.encode(errors="replace")).hexdigest()
