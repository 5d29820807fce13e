"""Finds the questions and images in a QTI package."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.archive import Archive
from hakari.formats.questions.xml_tree import decode_xml, entries, text_of
from hakari.questions.characters import excerpt
from hakari.questions.markup.images import MAX_IMAGE_BYTES

MAX_DOCUMENT_BYTES = 100 * 2**20

_DOCUMENTS = (".xml", ".qti", ".dat")
_FILE_BASE = re.compile(r"^\$IMS[-_]CC[-_]FILE_?BASE\$/?", re.I)
# Blackboard links to a file by an id, which it adds to the file's name in the package.
_BLACKBOARD_LINK = re.compile(r"bbcswebdav/(xid-[0-9_]+)")
_BLACKBOARD_FILE = re.compile(r"__(xid-[0-9_]+)\.\w+$")
_ELSEWHERE = re.compile(r"[a-z]+:|//", re.I)


class Package:
    def __init__(self, data: bytes) -> None:
        self.archive = Archive(data)
        self._paths = [path for path in self.archive.paths if "__MACOSX/" not in path]
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_ending: dict[str, str | None] = {}
        self._by_file_id: dict[str, str] = {}
        for path in self._paths:
            self._by_name[posixpath.basename(path).casefold()].append(path)
            if file_id := _BLACKBOARD_FILE.search(path):
                self._by_file_id[file_id[1]] = path

    def documents(self) -> Iterator[str]:
        """The files that may hold questions, in the manifest's order. Some may be missing."""
        manifests = self._by_name["imsmanifest.xml"]
        listed = [path for manifest in manifests for path in self._listed(manifest)]
        for path in dict.fromkeys(listed or self._paths):
            if path.lower().endswith(_DOCUMENTS) and not self._has_fuller_copy(path):
                yield path

    def document(self, path: str) -> bytes:
        if path not in self.archive.paths:
            raise InvalidError("The manifest lists this file, but the package lacks it.")
        if self.archive.size(path) > MAX_DOCUMENT_BYTES:
            raise TooLargeError(
                '"{path}" unpacks to more than {limit} MB. Export fewer questions at a time.',
                path=excerpt(path),
                limit=MAX_DOCUMENT_BYTES // 2**20,
            )
        return self.archive.read(path)

    def shuffled(self) -> Iterator[tuple[str, bool]]:
        """Whether each quiz shuffles its options, which Canvas says in a file beside it."""
        for path in self._by_name["assessment_meta.xml"]:
            with suppress(InvalidError):
                for quiz, _, _ in entries(decode_xml(self.document(path), None).text, {"quiz"}):
                    yield (
                        quiz.get("identifier", ""),
                        text_of(quiz.find("shuffle_answers")) == "true",
                    )

    def _listed(self, manifest: str) -> Iterator[str]:
        try:
            text = decode_xml(self.document(manifest), None).text
            for resource, _, _ in entries(text, {"resource"}):
                links = [resource, *resource.iter("file")]
                addresses = [one.get("href") or one.get("bb:file") or "" for one in links]
                for address in dict.fromkeys(filter(None, addresses)):
                    path = self.find(address, manifest)
                    if path or "qti" in resource.get("type", ""):
                        yield path or address
        except InvalidError as error:
            raise InvalidError("{file}: {why}", file=manifest, why=error.message) from error

    def _has_fuller_copy(self, path: str) -> bool:
        """Canvas writes a course's quizzes twice: whole, and cut down to Common Cartridge."""
        folder, name = posixpath.split(path)
        root, quiz = posixpath.split(folder)
        copy = posixpath.join(root, "non_cc_assessments", f"{quiz}.xml.qti")
        return name == "assessment_qti.xml" and copy in self.archive.paths

    def find(self, address: str, beside: str) -> str | None:
        """The file that an address names: from its document, from the root, or by its ending."""
        if file_id := _BLACKBOARD_LINK.search(address):
            return self._by_file_id.get(file_id[1])
        if _ELSEWHERE.match(address):
            return None
        for written in (address, unquote(address.partition("?")[0])):
            link = _FILE_BASE.sub("", written).replace("\\", "/").lstrip("/")
            for folder in (posixpath.dirname(beside), "", "web_resources"):
                path = posixpath.normpath(posixpath.join(folder, link))
                if path in self.archive.paths:
                    return path
        return self._ending_in(posixpath.normpath(link).casefold().replace("../", ""))

    def _ending_in(self, ending: str) -> str | None:
        if ending not in self._by_ending:
            named = self._by_name.get(posixpath.basename(ending), [])
            # With so many of one name, a search for every address would take quadratic time.
            named = named if len(named) <= 100 else []
            paths = [path for path in named if f"/{path.casefold()}".endswith(f"/{ending}")]
            self._by_ending[ending] = paths[0] if len(paths) == 1 else None
        return self._by_ending[ending]

    def file(self, beside: str, address: str) -> bytes | None:
        path = self.find(address, beside)
        if path is None:
            return None
        # One byte past the limit is enough to have an image refused.
        return self.archive.read(path, MAX_IMAGE_BYTES + 1)
