import struct

import pytest

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.archive import MAX_MEMBERS, MAX_UNPACKED_BYTES, Archive
from tests.support.quizzes import zipped


def stating_size(data, size):
    at = data.rindex(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def test_files_are_listed_without_folders():
    archive = Archive(zipped({"a/": "", "a\\b.txt": "one", "./c.txt": "two"}))
    assert {path: archive.read(path) for path in archive.paths} == {
        "a/b.txt": b"one",
        "c.txt": b"two",
    }


@pytest.mark.parametrize("path", ["../a", "a/../../b", "/a", "C:\\a", "a\\..\\..\\b"])
def test_a_path_that_leaves_the_archive_is_refused(path):
    with pytest.raises(InvalidError, match="leads out"):
        Archive(zipped({path: ""}))


def test_the_limits_hold_before_anything_is_unpacked():
    with pytest.raises(TooLargeError, match="unpacks to more"):
        Archive(stating_size(zipped({"a": "x"}), MAX_UNPACKED_BYTES + 1))
    with pytest.raises(TooLargeError, match="holds more"):
        Archive(b"PK\x03\x04" + b"PK\x01\x02" * (MAX_MEMBERS + 1))


def test_a_member_that_understates_its_size_is_refused():
    archive = Archive(stating_size(zipped({"a": "x" * 10**6}), 10))
    with pytest.raises(InvalidError, match="damaged"):
        archive.read("a")
    with pytest.raises(InvalidError, match="damaged"):
        archive.check_sizes()


def test_a_cut_archive_is_refused():
    with pytest.raises(InvalidError, match="cut short"):
        Archive(zipped({"a": "x"})[:-10])
