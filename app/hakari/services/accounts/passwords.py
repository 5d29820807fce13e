"""Passwords. Hashing is slow on purpose, so do it outside a write transaction."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from hakari.errors import UnavailableError, field_error
from hakari.messages import Message
from hakari.services.secrets import new_secret

SHORTEST, LONGEST = 8, 256
_LEAST_GUESSES = 10_000
_ZXCVBN_LENGTH = 72  # the most characters that zxcvbn takes

_hasher = PasswordHasher()
# Each hash takes 64 MB, and each waiting request holds a thread that other pages need.
_hashing = threading.BoundedSemaphore(2)
_hashing_or_waiting = threading.BoundedSemaphore(20)


def hash_password(password: str, *, name: str = "") -> str:
    """Hash a new password for the user of this name. One that is easy to guess is refused."""
    from zxcvbn import zxcvbn  # its word lists take 50 ms to load, and are seldom needed

    if not SHORTEST <= len(password) <= LONGEST:
        why = Message("A password has {least} to {most} characters.", least=SHORTEST, most=LONGEST)
        raise field_error("password", why)
    with _hashing_slot():
        if zxcvbn(password[:_ZXCVBN_LENGTH], [name, "hakari"])["guesses"] < _LEAST_GUESSES:
            why = Message("This password is too easy to guess. Try a few unrelated words.")
            raise field_error("password", why)
        return _hasher.hash(_as_bytes(password))


def matches(password: str, password_hash: str | None) -> bool:
    """As slow without a hash as with one, so that the time says nothing of who has an account."""
    with _hashing_slot():
        if password_hash is None:
            _hasher.hash(new_secret())
            return False
        try:
            return _hasher.verify(password_hash, _as_bytes(password))
        except VerificationError:
            return False


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they compose é or が."""
    return unicodedata.normalize("NFC", password).encode(errors="replace")


@contextmanager
def _hashing_slot() -> Iterator[None]:
    if not _hashing_or_waiting.acquire(blocking=False):
        raise UnavailableError("Many people are signing in just now. Try again in a moment.")
    try:
        with _hashing:
            yield
    finally:
        _hashing_or_waiting.release()
