from gettext import GNUTranslations
from io import BytesIO

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from tools.messages import extract, faults, update

HEADER = """msgid ""
msgstr ""
"Language: ja\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: nplurals=1; plural=0;\\n"
"""
CODE = """
class LateError(errors.ConflictError): ...
class ConflictError(HakariError): ...
raise LateError("Late by " "{days:,} days.", days=3)
Message("Yes" if agreed else "No")
ValueError("For programmers")
ConflictError(made_elsewhere)
"""
TEMPLATE = """
{{ _('Hello, <b>%(name)s</b>', name=name) }}
{% trans count=3 %}
  One  cat
{% pluralize %}{{ count }}
  cats{% endtrans %}
"""
GOOD = {
    "Late by {days:,} days.": "{days:,}日遅れ",
    "Yes": "はい",
    "No": "いいえ",
    "Hello, <b>%(name)s</b>": "<b>%(name)s</b>さん 100%%",
}
PLURAL = '\nmsgid "One  cat"\nmsgid_plural "%(count)s cats"\nmsgstr[0] "%(count)s匹"\n'


@pytest.fixture
def messages(tmp_path):
    (tmp_path / "code.py").write_text(CODE)
    (tmp_path / "page.html").write_text(TEMPLATE)
    return extract(tmp_path)


def write(folder, translations):
    entries = "".join(f'\nmsgid "{one}"\nmsgstr "{other}"\n' for one, other in translations.items())
    (po := folder / "ja.po").write_text(HEADER + entries + PLURAL, "utf-8")
    return po


def test_a_whole_catalogue_has_no_faults(messages, tmp_path):
    assert list(messages) == [*GOOD, "One  cat"]
    assert faults(messages, write(tmp_path, GOOD)) == []


@pytest.mark.parametrize(
    ("text", "translation", "fault"),
    [
        ("Yes", "", "not translated"),
        ("Gone", "なし", "not used"),
        ("Yes", "はい{", "different placeholders"),
        ("Late by {days:,} days.", "{day:,}日遅れ", "different placeholders"),
        ("Hello, <b>%(name)s</b>", "<b>%(name)s</b> 100%", "different placeholders"),
        ("Hello, <b>%(name)s</b>", "<b>%(name)s", "different placeholders"),
    ],
)
def test_each_kind_of_fault_is_found(messages, tmp_path, text, translation, fault):
    [found] = faults(messages, write(tmp_path, GOOD | {text: translation}))
    assert found.startswith(f"{fault}: {text!r}")


def test_an_update_keeps_translations_and_a_second_changes_nothing(messages, tmp_path):
    po = write(tmp_path, {"Yes": "はい", "Gone": "なし"})
    update(messages, po)
    first = po.read_text("utf-8")
    assert "#: code.py\n" in first
    assert faults(messages, po) == [f"not translated: {one!r}" for one in GOOD if one != "Yes"]
    update(messages, po)
    assert po.read_text("utf-8") == first
    write_mo(compiled := BytesIO(), read_po(BytesIO(po.read_bytes())))
    loaded = GNUTranslations(BytesIO(compiled.getvalue()))
    assert (loaded.gettext("Yes"), loaded.ngettext("One  cat", "", 2)) == ("はい", "%(count)s匹")


def test_a_sentence_that_is_put_together_is_refused(tmp_path):
    (tmp_path / "code.py").write_text('Message(f"Late by {days}")')
    with pytest.raises(ValueError, match=r"code\.py:1"):
        extract(tmp_path)
