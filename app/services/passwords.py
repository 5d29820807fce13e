"""Passwords. Hashing is slow on purpose, so do it outside a write transaction."""

from argon2 import PasswordHasher

from app.errors import field_error
from app.messages import Message

SHORTEST, LONGEST = 8, 256

_hasher = PasswordHasher()


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        why = Message("A password has {least} to {most} characters.", least=SHORTEST, most=LONGEST)
        raise field_error("password", why)
    return _hasher.hash(password.encode(errors="replace"))
