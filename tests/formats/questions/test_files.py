import json

import pytest

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions import collector, files
from tests.support.quizzes import only, read, zipped

ITEM = {"kind": "text", "stem": "Où?", "answers": ["ici"]}
AIKEN = "Où?\nA. ici\nB. là\nANSWER: A\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("text", "name", "format"),
    [
        ("Où? {=ici ~là}", "a.txt", "gift"),
        ("Où? {ici}", "a.GIFT", "gift"),
        (AIKEN, "a.txt", "aiken"),
        (AIKEN.replace("\n", "\r"), "a", "aiken"),
        (AIKEN.replace("?", "? {=x}"), "a.txt", "aiken"),
        (json.dumps([ITEM], ensure_ascii=False), "a.txt", "json"),
        ("question\tanswer\nOù?\tici\n", "a.txt", "table"),
        ("question,answer\nOù? {=x},ici\n", "a.csv", "table"),
    ],
)
def test_the_format_is_found(text, name, format, encoding):
    result = read(text.encode(encoding), name=name)
    assert (result.format, only(result).stem[:3]) == (format, "Où?")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (" \n", "a.gift", "is empty"),
        ("// nothing", "a.gift", "no questions"),
        ("<html></html>", "a.xml", "neither Moodle XML"),
        ("words", "a.zip", "damaged"),
        (zipped({"a.pdf": "x"}), "a.zip", "no questions"),
        ('[{"a": 1,}]', "a.json", "line 1, column"),
        ("3", "a.json", "must be a list"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, name, cause):
    with pytest.raises(InvalidError, match=cause):
        read(content, name=name)


def test_limits(monkeypatch):
    with pytest.raises(TooLargeError, match="nested"):
        read("[" * 100_000, "json")
    monkeypatch.setattr(collector, "MAX_ENTRIES", 2)
    with pytest.raises(TooLargeError, match="entries"):
        read("a {T}\n\nb\n\nc {", "gift")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    with pytest.raises(TooLargeError, match="larger"):
        read("a {T}")


def codes(text):
    return [item.code for item in read(text, "gift").items]


def test_made_up_codes_follow_the_question_and_not_its_title_or_key():
    first, second = "::Question 1::Red? {=yes ~no}", "::Question 1::Blue? {=yes ~no}"
    assert len(set(codes(f"{first}\n\n{second}\n\n{first}"))) == 3
    assert codes(f"{second}\n\n{first}") == codes(second) + codes(first)
    assert codes(first) == codes("::Question 1::Red? {=no ~yes}")


def test_every_faulty_entry_is_listed_with_its_place():
    entries = [ITEM | {"code": "x"}, 3, ITEM | {"a": -1}, ITEM | {"code": "x"}]
    entries += [ITEM | {"options": options} for options in (3, [3], "ab")]
    result = read(json.dumps(entries), "json")
    assert [error.where for error in result.errors] == [
        *("question 2", "question 3, a", "question 4"),
        *(f"question {number}, options" for number in (5, 6, 7)),
    ]


@pytest.mark.parametrize(
    ("option", "shuffle"),
    [
        ("All of the above", False),
        ("Both A and B", False),
        ("上記のすべて", False),
        ("Above", True),
    ],
)
def test_options_that_refer_to_others_stay_in_order(option, shuffle):
    assert only(read(f"Which? {{~x ~y ={option}}}")).shuffle is shuffle


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("quiz", b"%PDF-1.7\n\xff\0"),
        ("quiz", zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<w/>"})),
        ("quiz.DOC", b"\xd0\xcf\x11\xe0"),
    ],
)
def test_a_document_is_refused_with_what_to_do_instead(name, data):
    with pytest.raises(InvalidError, match="Copy the questions"):
        read(data, name=name)


@pytest.mark.parametrize("format", ["json", "table"])
def test_a_question_that_needs_sound_is_skipped_in_any_file(format):
    stem = "<p>Listen: <audio src=a.mp3></audio></p>"
    entry = {"kind": "text", "stem": stem, "text_format": "html", "answers": ["cat"]}
    result = read(
        json.dumps([entry]) if format == "json" else f"question,answer\n{stem},cat", format
    )
    assert (result.items, result.errors, "<audio>" in result.skipped[0].why) == ([], [], True)
