"""Finds the English that is left on a Japanese page."""

import re
from functools import cache
from html.parser import HTMLParser

from sqlalchemy import String, select

from hakari.models import Bank, BankItem, Base
from hakari.services.languages import catalogue

JAPANESE = {"Accept-Language": "ja"}
# Names that Japanese writes in Latin letters too.
NAMES = {"hakari", "English", "UTC", "GMT", "JST", "Excel", "Moodle", "Aiken", "Canvas"}

_WRITTEN_BY_USERS = {"name", "title", "label", "code", "topic", "summary", "student_number"}
_NOT_PROSE = {"script", "style", "textarea", "code", "pre", "math", "kbd"}
_NOT_PROSE_CLASSES = {"question-text", "code", "link"}
_VOID = {"input", "img", "br", "hr", "meta", "link", "source", "col", "wbr"}
_SPOKEN = re.compile("alt|title|placeholder|label|aria-label|data-(unsent|unreachable|warn-.*)")
_VALUES = re.compile("：[a-z]+(, [a-z-]+)+")  # those that a form's list may send
# Addresses, codes, and what a user typed if it is cut short.
_NOT_WORDS = re.compile(r"https?://\S+|\w+…|[\w.-]*[\d_.]\w[\w.-]*", re.ASCII)
_WORD = re.compile("[A-Za-z]{2,}")


class _Prose(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        classes = set((named.get("class") or "").split())
        is_skipped = any(self.open) or tag in _NOT_PROSE or bool(classes & _NOT_PROSE_CLASSES)
        if not is_skipped:
            self.texts += [text for name, text in attributes if text and _SPOKEN.fullmatch(name)]
        if tag not in _VOID:
            self.open.append(is_skipped)

    def handle_endtag(self, tag):
        if tag not in _VOID and self.open:
            self.open.pop()

    def handle_data(self, text):
        if not any(self.open):
            self.texts.append(text)


@cache
def _kept_by_translations():
    """Such as CSV, or a column's heading. Only a text that is in Japanese can keep them."""
    return [text for text in catalogue("ja")._catalog.values() if _WORD.search(text)]


def users_texts(database):
    """What users have typed, which a page shows as it is. The Japanese starter bank is ours."""
    ours = select(Bank.id).filter_by(starter_language="ja")
    with database.reading() as session:
        found = {
            text
            for table in Base.metadata.sorted_tables
            for column in table.columns
            if column.name in _WRITTEN_BY_USERS and isinstance(column.type, String)
            for text in session.scalars(select(column).distinct())
        }
        return found - set(
            session.scalars(select(BankItem.topic).where(BankItem.bank_id.in_(ours)))
        )


def english_on(html, typed=()):
    """The pieces of text with words that neither a user nor the translation put there."""
    found = []
    for text in {" ".join(text.split()) for text in _Prose(html).texts if _WORD.search(text)}:
        rest = _VALUES.sub("", text)
        for own in sorted((one for one in typed if one and one in text), key=len, reverse=True):
            rest = re.sub(f"(?<![A-Za-z]){re.escape(own)}(?![A-Za-z])", " ", rest)
        if any(not _is_kept(word, rest) for word in _WORD.finditer(_NOT_WORDS.sub(_blank, rest))):
            found.append(text)
    return sorted(found)


def _blank(match):
    return " " * len(match[0])


def _is_kept(word, text):
    """A capitalised abbreviation, a name, or a word that stands so in a translation."""
    with_neighbours = text[max(word.start() - 1, 0) : word.end() + 1].strip()
    is_listed = word[0] in NAMES or word[0].isupper()
    if is_listed or with_neighbours == text.strip():
        return is_listed or text.strip() in _kept_by_translations()
    return not text.isascii() and any(with_neighbours in one for one in _kept_by_translations())
