"""Passages and sound, over REST and in the editor."""

import json
import re

import pytest
from sqlalchemy import func, select

from hakari.models import PassageText, Revision, StoredMedia
from tests.support import sounds
from tests.support.api import choice_item
from tests.support.forms import form_to

BEES = {"code": "bees", "text": "A hive has *one* queen."}


def about(code, passage=None, **fields):
    return choice_item(code, passage=passage or {"code": "bees"}, a=1.0, b=0.0, **fields)


@pytest.fixture
def bank(teacher):
    return teacher.bank([about("q0"), about("q1", BEES), about("q2", BEES), choice_item("alone")])


def passages_in(teacher, bank):
    return [item["passage"] for item in teacher.items(bank).values()]


def count(database, table):
    with database.reading() as session:
        return session.scalar(select(func.count()).select_from(table))


def upload(teacher, bank, name, data, **kwargs):
    return teacher.post(f"/banks/{bank}/imports/items", files={"file": (name, data)}, **kwargs)


def test_a_passage_is_stored_once_and_read_with_each_question(teacher, bank, database):
    assert passages_in(teacher, bank) == [BEES, BEES, BEES, None]
    again = teacher.post(f"/banks/{bank}/items", list(teacher.items(bank).values()))
    assert (again["revised"], count(database, PassageText)) == (0, 1)
    with database.reading() as session:
        assert "queen" not in str(session.scalars(select(Revision.content)).all())
    assert len(teacher.get(f"/banks/{bank}/items?q=queen")["data"]) == 3


@pytest.mark.parametrize(
    ("passages", "said"),
    [
        ([BEES, BEES | {"text": "Other."}], '"n0" and "n1" give different texts'),
        ([{"code": "wasps"}], 'no passage "wasps"'),
        (["bees"], 'object with "code"'),
    ],
)
def test_a_faulty_passage_is_named_and_nothing_is_saved(teacher, bank, passages, said):
    items = [about(f"n{at}", one) for at, one in enumerate(passages)]
    for reply in (
        teacher.post(f"/banks/{bank}/items", items, status=422),
        upload(teacher, bank, "a.json", json.dumps(items), status=422),
    ):
        assert json.dumps(said)[1:-1] in json.dumps(reply)
    assert len(teacher.items(bank)) == 4


@pytest.mark.parametrize(
    ("second", "questions"),
    [
        ("The bridge was shut in the storm, so we took the ferry.", 2),
        ("The old mill stood empty for 3 years, until a baker bought it.", 2),
        ("The old mill stood empty for 9 years, until a baker bought it.", 1),
    ],
)
def test_the_same_words_about_another_passage_are_another_question(teacher, second, questions):
    bank = teacher.bank([choice_item("alone")])
    for text in ("The old mill stood emty for 9 years, until a baker bought it.", second):
        rows = f'passage,question,A,B,C,answer\n"{text}",What is the tone?,Sad,Glad,Dry,C'
        upload(teacher, bank, "reading.csv", rows)
    texts = [one["text"] for one in passages_in(teacher, bank) if one]
    assert (len(texts), texts[-1]) == (questions, second)


def test_an_edit_reaches_every_question_but_no_past_attempt(teacher, bank, client):
    test = teacher.test(bank, form=["q0", "alone", "q1"], feedback="review")
    sitting = teacher.start(test)
    assert sitting.state["question"]["passage_html"] == "<p>A hive has <em>one</em> queen.</p>"
    sitting.finish()
    assert sitting.codes == ["q0", "q1", "alone"]

    edited = BEES | {"text": "Drones do no work."}
    saved = teacher.post(f"/banks/{bank}/items", [about("q2", edited)])
    assert saved["warnings"] == ['The passage "bees" has changed for all its questions (3).']
    assert passages_in(teacher, bank) == [edited] * 3 + [None]
    assert "queen" in sitting.reload()["review"][0]["question"]["passage_html"]
    assert "Drones" in teacher.start(test, "Student 02").state["question"]["passage_html"]
    q0 = teacher.items(bank)["q0"]
    history = teacher.get(f"/banks/{bank}/items/{q0['id']}/history")["wordings"]
    assert [one["content"]["passage"] for one in history] == [edited, BEES]
    assert q0["answer_count"] == 1


def test_a_corrected_key_gives_the_result_that_live_scoring_would(teacher, bank):
    test = teacher.test(bank, form=["q0", "q1", "q2", "alone"])
    right = teacher.start(test).finish()["result"]
    wrong = teacher.start(test, "Student 02")
    wrong.finish(lambda code: code != "q1")
    teacher.post(f"/banks/{bank}/items/{teacher.items(bank)['q1']['id']}/key", {"options": [2]})
    corrected = wrong.reload()["result"]
    assert (corrected["theta"], corrected["se"]) == pytest.approx(
        (right["theta"], right["se"]), abs=1e-5
    )
    assert right["se"] > 0.75
    assert passages_in(teacher, bank)[1] == BEES


@pytest.mark.parametrize("names", [("x", "x", "x"), ("q1", "q2", ""), ("q1", "q0", "q0")])
def test_a_shared_name_or_a_code_keeps_questions_apart(teacher, names):
    items = [choice_item(f"q{at}", never_with=name) for at, name in enumerate(names)]
    bank = teacher.bank([*items, choice_item("alone")])
    sitting = teacher.start(teacher.test(bank, length=2))
    sitting.finish()
    assert "alone" in sitting.codes
    teacher.post("/tests", {"bank_id": bank, "title": "Quiz", "length": 3}, status=422)


def test_a_passage_and_its_sound_go_with_a_copy_and_an_export(teacher, database):
    heard = {"code": "talk", "text": f"![]({sounds.address(sounds.mp3())})"}
    first = teacher.bank([about("q0", heard, never_with="x"), about("q1", {"code": "talk"})])
    stored = passages_in(teacher, first)
    assert re.fullmatch(r"!\[]\(/sounds/\w{64}\)", stored[1]["text"])
    file = teacher.send("GET", f"/banks/{first}/exports/items?format=json").content
    assert file.count(b"data:audio/mpeg") == 1
    copy = teacher.post(f"/banks/{first}/copies", {})["id"]
    teacher.call("DELETE", f"/banks/{first}")
    assert (passages_in(teacher, copy), count(database, StoredMedia)) == (stored, 1)
    teacher.call("DELETE", f"/banks/{copy}")
    assert count(database, StoredMedia) == count(database, PassageText) == 0

    again = teacher.bank([choice_item("q0")])
    upload(teacher, again, "bank.json", file)
    assert passages_in(teacher, again) == stored
    assert teacher.items(again)["q0"]["never_with"] == "x"


def test_a_file_that_cannot_name_a_passage_leaves_it(teacher, bank):
    upload(teacher, bank, "a.csv", "code,question,A,B,C,D,E,answer\nq0,Item q0,right,w1,w2,w3,w4,A")
    assert len(teacher.items(bank)["q0"]["options"]) == 5
    assert passages_in(teacher, bank)[0] == BEES | {"text_format": "markdown"}


def add_sound(teacher, bank, data, **kwargs):
    files = {"file": ("the answer is B.mp3", data, "audio/mpeg")}
    return teacher.post(f"/banks/{bank}/images", files=files, **kwargs)


@pytest.mark.parametrize(
    ("sent", "kind"),
    [
        (sounds.mp3(title=b"Paris"), "audio/mpeg"),
        (sounds.ogg(b"TITLE=Paris"), "audio/ogg"),
        (sounds.ogg(b"TITLE=" + b"Paris" * 300), "audio/ogg"),
    ],
    ids=["mp3", "ogg", "ogg with long tags"],
)
def test_a_sound_is_served_without_its_name_or_tags(teacher, bank, client, sent, kind):
    url = add_sound(teacher, bank, sent)["url"]
    reply = client.get(url)
    assert (reply.headers["content-type"], b"Paris" in reply.content) == (kind, False)
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert "immutable" in reply.headers["cache-control"]
    assert add_sound(teacher, bank, reply.content)["url"] == url
    if kind == "audio/ogg":
        assert sounds.is_whole_ogg(reply.content)


@pytest.mark.parametrize(
    ("asked", "status", "part"),
    [
        ("bytes=0-1", 206, slice(0, 2)),
        ("bytes=100-", 206, slice(100, None)),
        ("bytes=-10", 206, slice(-10, None)),
        ("bytes=5-99999999999999999999999", 206, slice(5, None)),
        ("bytes=999999-", 416, slice(0)),
        ("bytes=0-1,5-6", 200, slice(None)),
        ("nonsense", 200, slice(None)),
    ],
)
def test_a_part_of_a_sound_can_be_asked_for(teacher, bank, client, asked, status, part):
    reply = client.get(add_sound(teacher, bank, sounds.mp3())["url"], headers={"Range": asked})
    assert (reply.status_code, reply.content) == (status, sounds.mp3()[part])
    if status == 206:
        span = range(33360)[part]
        assert reply.headers["content-range"] == f"bytes {span[0]}-{span[-1]}/33360"


def test_what_is_no_sound_or_too_large_is_refused(teacher, bank):
    page = b"<html><script>alert(1)</script>"
    one_frame = sounds.mp3(1) + page * 1000
    for data in (
        page,
        one_frame,
        b"ID3" + page,
        b"OggS" + page,
        b"\xff\xfb" + page,
        sounds.ogg()[:60],
    ):
        assert "MP3 or Ogg" in str(add_sound(teacher, bank, data, status=422))
    assert "10 MB" in str(add_sound(teacher, bank, sounds.mp3(25_000), status=422))


def edit(pages, bank, item, **changes):
    address = f"/banks/{bank}/items/{item['id']}/edit"
    return pages.post(address, form_to(address, pages.get(address)) | changes)


def test_the_editor_picks_rewords_and_removes_a_passage(teacher, bank, pages_of):
    pages, items = pages_of(teacher), teacher.items(bank)
    edit(pages, bank, items["q0"])
    assert teacher.items(bank)["q0"]["revision"] == 1
    taken = edit(pages, bank, items["alone"], passage="new", passage_code="bees", passage_text="x")
    assert "has this name already" in taken.text
    assert "This is required" in edit(pages, bank, items["alone"], passage="new").text

    edit(pages, bank, items["alone"], passage="=bees", passage_text="Ignored", never_with="q0")
    edit(pages, bank, items["q2"], passage="")
    assert passages_in(teacher, bank) == [BEES, BEES, None, BEES]
    assert "for all its questions" in edit(pages, bank, items["q1"], passage_text="New.").text
    assert passages_in(teacher, bank)[3]["text"] == "New."

    pages.post(f"/banks/{bank}/items/{items['q2']['id']}/revisions/1/restore")
    assert [one["text"] for one in passages_in(teacher, bank)] == ["New."] * 4
    pages.post(f"/banks/{bank}/items/{items['q1']['id']}/revisions/1/restore")
    assert passages_in(teacher, bank) == [BEES] * 4


@pytest.mark.parametrize(
    "fields",
    [
        {
            "kind": "number",
            "variables": {"p": "2..9"},
            "stem": "[[p]] + 1?",
            "answers": ["[[p+1]]"],
        },
        {"kind": "gaps", "stem": "A [[1]].", "gaps": [{"kind": "text", "answers": ["queen"]}]},
        {"kind": "order", "stem": "Sort.", "sequence": ["egg", "larva", "bee"]},
    ],
)
def test_any_kind_shows_its_passage_as_it_was_written(teacher, fields):
    passage = {"code": "bees", "text": "See [[1]] and [[p]]."}
    bank = teacher.bank([{"code": "q", "passage": passage, **fields}])
    sitting = teacher.start(teacher.test(bank, length=1))
    assert sitting.state["question"]["passage_html"] == "<p>See [[1]] and [[p]].</p>"
