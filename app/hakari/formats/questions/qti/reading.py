"""Reads QTI of any version, as one XML file or as a package."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.archive import Archive, is_zip
from hakari.formats.questions import drafts
from hakari.formats.questions.collector import place
from hakari.formats.questions.drafts import Draft
from hakari.formats.questions.markup import Files, Text, no_files
from hakari.formats.questions.qti import v1, v2
from hakari.formats.questions.quiz import Quiz
from hakari.formats.questions.types import ItemOptions, ReadItems, UnusableError
from hakari.formats.questions.xml_tree import Entry, decode_xml, entries, root_name, text_of
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.markup.images import MAX_IMAGE_BYTES
from hakari.questions.markup.sounds import MAX_SOUND_BYTES

ROOTS = ("questestinterop", "assessmentItem", "assessmentTest")

_LINKS = ("sourcebank_ref", "itemref", "bankentry_item", "assessmentItemRef")

MAX_DOCUMENT_BYTES = 100 * 2**20

_DOCUMENTS = (".xml", ".qti", ".dat")
_FILE_BASE = re.compile(r"^\$IMS[-_]CC[-_]FILE_?BASE\$/?", re.I)
# Blackboard links to a file by an id, which it adds to the file's name in the package.
_BLACKBOARD_LINK = re.compile(r"bbcswebdav/(xid-[0-9_]+)")
_BLACKBOARD_FILE = re.compile(r"__(xid-[0-9_]+)\.\w+$")
_ELSEWHERE = re.compile(r"[a-z]+:|//", re.I)


def read_qti(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    if not is_zip(data):
        text, encoding = decode_xml(data, options.encoding)
        reader = _Reader(Quiz("qti", encoding), None)
        reader.read_document(text, "")
        return reader.finish()
    package = _Package(data)
    reader = _Reader(Quiz("qti"), package)
    for path in package.documents():
        try:
            content = package.document(path)
            if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                text = decode_xml(content, options.encoding).text
                if root_name(text) in ROOTS:
                    reader.read_document(text, path)
        except InvalidError as error:
            reader.quiz.finish()
            reader.quiz.error(excerpt(path, 200), error.message)
    return reader.finish()


def _where(entry: Entry, path: str) -> Message:
    shown = (entry.element.find(tag) for tag in ("presentation//mattext", "itemBody"))
    line = place(entry.line, entry.element.get("title", ""), *map(text_of, shown))
    return Message("{file}, {place}", file=excerpt(path, 200), place=line) if path else line


class _Package:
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
                    is_shuffled = text_of(quiz.find("shuffle_answers")) == "true"
                    yield quiz.get("identifier", ""), is_shuffled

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
        # One byte past the limit is enough to have a file refused.
        return (
            None
            if path is None
            else self.archive.read(path, max(MAX_IMAGE_BYTES, MAX_SOUND_BYTES) + 1)
        )


class _Reader:
    def __init__(self, quiz: Quiz, package: _Package | None) -> None:
        self.quiz, self.package = quiz, package
        self.context = v1.Context(dict(package.shuffled()) if package else {})
        self.stimuli: dict[str, Text] = {}
        self.present: set[str | None] = set()
        self.links: dict[str, str] = {}  # what is referred to, and where

    def read_document(self, text: str, path: str) -> None:
        for entry in entries(v2.with_own_latex(text), {"item", "assessmentItem", *_LINKS}):
            element = entry.element
            if element.tag not in _LINKS:
                self.present.update((element.get("ident"), element.get("label")))
                self.present.update(holder.get("ident") for holder in entry.ancestors)
                self.quiz.take(_where(entry, path), partial(self._draft, entry, path))
            elif not (self.package and self.package.find(element.get("href", ""), path)):
                names = [element.get(key) for key in ("linkrefid", "sourcebank_ref", "href")]
                if len(self.links) < 1000:
                    name = next(filter(None, names), text_of(element))
                    self.links.setdefault(name, _where(entry, path))

        self.quiz.finish()

    def finish(self) -> ReadItems:
        for name, where in self.links.items():
            if name not in self.present:
                why = Message(
                    'The questions in "{name}" are kept outside this file. '
                    "Export that bank or package too.",
                    name=excerpt(name),
                )
                self.quiz.skip(where, why)
        return self.quiz.read

    def _files(self, path: str) -> Files:
        return partial(self.package.file, path) if self.package else no_files

    def _draft(self, entry: Entry, path: str) -> Draft:
        if entry.element.tag == "item":
            draft = v1.read_item(entry, self._files(path), self.context)
        else:
            draft = v2.read_item(entry.element, self._files(path), partial(self._stimulus, path))
        # QTI counts in points, so the highest is full credit, and is tried first if typed.
        for part in (draft, *draft.gaps):
            if (best := max((answer.credit for answer in part.answers), default=0)) > 0:
                for answer in part.answers:
                    answer.credit /= best
            if part.kind in ("number", "text"):
                part.answers.sort(key=lambda answer: -answer.credit)
        # One instruction may stand above any number of questions.
        self.quiz.embedder.count(sum(len(text.text) for text in draft.passage))
        return draft

    def _stimulus(self, beside: str, address: str) -> Text:
        path = self.package.find(address, beside) if self.package else None
        if not self.package or not path:
            raise UnusableError(drafts.NO_PASSAGE)
        if path not in self.stimuli:
            text = decode_xml(self.package.document(path), None).text
            self.quiz.embedder.count(len(text))
            bodies = list(entries(text, {"stimulusBody", "body", "div"}))
            if len(bodies) != 1:
                raise UnusableError("It is about a passage that cannot be read.")
            self.stimuli[path] = v2.content(bodies[0].element, self._files(path))
        return self.stimuli[path]
