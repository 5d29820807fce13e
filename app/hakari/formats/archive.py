"""Zip files from strangers: checked before anything is unpacked, and never written to disk."""

import copy
import io
import re
import zipfile
import zlib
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
        # Listing the members takes memory, and the count that the file states may be a lie.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise TooLargeError(
                "The archive holds more than {limit} files. Split it into smaller ones.",
                limit=MAX_MEMBERS,
            )
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise _damaged() from error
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
        try:
            with self._zip.open(self._members[path]) as file:
                # With no size given, zipfile would inflate a member that understates its own.
                return file.read(min(self.size(path) + 1, limit))
        except _DAMAGE as error:
            raise _damaged() from error

    def check_sizes(self) -> None:
        """Refuse members that outgrow their stated size, before another library unpacks them."""
        try:
            for member in self._members.values():
                longer = copy.copy(member)  # zipfile stops at the stated size: look one byte on
                longer.file_size += 1
                with self._zip.open(longer) as file:
                    size = sum(map(len, iter(partial(file.read, 2**20), b"")))
                if size != member.file_size:
                    raise _damaged()
        except _DAMAGE as error:
            raise _damaged() from error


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


def _damaged() -> InvalidError:
    return InvalidError("The archive is damaged or cut short. Export the file again.")
