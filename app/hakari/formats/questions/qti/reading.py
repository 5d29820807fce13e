"""Reads QTI of any version, as one XML file or as a package."""

from functools import partial

from hakari.errors import InvalidError
from hakari.formats.archive import is_zip
from hakari.formats.questions.draft import Draft, Files, Text, UnusableError, no_files, no_passage
from hakari.formats.questions.gathering import Quiz, place
from hakari.formats.questions.qti import v1, v2
from hakari.formats.questions.qti.package import Package
from hakari.formats.questions.types import ItemOptions, ReadItems
from hakari.formats.questions.xml_tree import Entry, decode_xml, entries, root_name, text_of
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.checks import OPTION_KINDS

ROOTS = ("questestinterop", "assessmentItem", "assessmentTest")

_LINKS = ("sourcebank_ref", "itemref", "bankentry_item", "assessmentItemRef")


def read_qti(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    if not is_zip(data):
        text, encoding = decode_xml(data, options.encoding)
        reader = _Reader(Quiz("qti", encoding), None)
        reader.read_document(text, "")
        return reader.finish()
    package = Package(data)
    reader = _Reader(Quiz("qti"), package)
    for path in package.documents():
        try:
            content = package.document(path)
            if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                text = decode_xml(content, options.encoding).text
                if root_name(text) in ROOTS:
                    reader.read_document(text, path)
        except InvalidError as error:
            reader.quiz.error(excerpt(path, 200), error.message)
    return reader.finish()


def _where(entry: Entry, path: str) -> Message:
    shown = (entry.element.find(tag) for tag in ("presentation//mattext", "itemBody"))
    line = place(entry.line, entry.element.get("title", ""), *map(text_of, shown))
    return Message("{file}, {place}", file=excerpt(path, 200), place=line) if path else line


class _Reader:
    def __init__(self, quiz: Quiz, package: Package | None) -> None:
        self.quiz, self.package = quiz, package
        self.surroundings = v1.Surroundings(dict(package.shuffled()) if package else {})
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
            draft = v1.read_item(entry, self._files(path), self.surroundings)
        else:
            draft = v2.read_item(entry.element, self._files(path), partial(self._stimulus, path))
        # QTI counts in points, so the best is full credit. Of typed answers, the best fit decides.
        if (best := max((answer.credit for answer in draft.answers), default=0)) > 0:
            for answer in draft.answers:
                answer.credit /= best
        if draft.kind not in OPTION_KINDS:
            draft.answers.sort(key=lambda answer: -answer.credit)
        # One passage may stand above any number of questions.
        self.quiz.embedder.count(sum(len(text.text) for text in draft.stem[:-1]))
        return draft

    def _stimulus(self, beside: str, address: str) -> Text:
        path = self.package.find(address, beside) if self.package else None
        if not self.package or not path:
            raise no_passage()
        if path not in self.stimuli:
            text = decode_xml(self.package.document(path), None).text
            self.quiz.embedder.count(len(text))
            bodies = list(entries(text, {"stimulusBody", "body", "div"}))
            if len(bodies) != 1:
                raise UnusableError("It is about a passage that cannot be read.")
            self.stimuli[path] = v2.content(bodies[0].element, self._files(path))
        return self.stimuli[path]
