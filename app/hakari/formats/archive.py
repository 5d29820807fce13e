"""Uploaded zip files: checked before anything is unpacked, and never written to disk."""

import copy
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from hakari.errors import InvalidError, TooLargeError

MAX_UNPACKED_BYTES = 500 * 2**20
MAX_MEMBERS = 50_000

# Only these two unpack in steps of a bounded size.
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)
_LEAVES_ARCHIVE = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class Archive:
    """A zip file within the limits. `paths` has its files, with / between folders."""

    def __init__(self, data: bytes) -> None:
        # Listing the members takes memory, and the count that the file states may be false.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise TooLargeError(
                "The archive holds more than {limit} files. Split it into smaller ones.",
                limit=MAX_MEMBERS,
            )
        with _refusing_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        members = self._zip.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise TooLargeError(
                "The archive unpacks to more than {limit} MB. Split it into smaller ones.",
                limit=MAX_UNPACKED_BYTES // 2**20,
            )
        by_path = {_checked_path(member): member for member in members}
        self._members = {path: one for path, one in by_path.items() if not path.endswith("/")}
        self.paths = self._members.keys()

    def size(self, path: str) -> int:
        return self._members[path].file_size

    def read(self, path: str, limit: int = MAX_UNPACKED_BYTES) -> bytes:
        """The file, or its first `limit` bytes."""
        with _refusing_damage(), self._zip.open(self._members[path]) as file:
            # With no size given, zipfile would inflate a member that understates its own.
            return file.read(min(self.size(path) + 1, limit))

    def check_sizes(self) -> None:
        """Refuse members that outgrow their stated size, before another library unpacks them."""
        for member in self._members.values():
            longer = copy.copy(member)  # zipfile stops at the stated size: look one byte on
            longer.file_size += 1
            with _refusing_damage(), self._zip.open(longer) as file:
                if sum(map(len, iter(partial(file.read, 2**20), b""))) != member.file_size:
                    raise zipfile.BadZipFile


def _checked_path(member: zipfile.ZipInfo) -> str:
    path = member.filename.replace("\\", "/")
    if _LEAVES_ARCHIVE.search(path):
        raise InvalidError(
            'The path "{path}" leads out of the archive. Export the file again.', path=path
        )
    if member.flag_bits & 1:
        raise InvalidError("The archive has a password. Save it without one.")
    if member.compress_type not in _METHODS:
        raise InvalidError("The archive is compressed in an unusual way. Save it as a plain zip.")
    return path.removeprefix("./")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InvalidError("The archive is damaged or cut short. Export the file again.") from error
