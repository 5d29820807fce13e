"""Questions and answers in and out of a bank, over REST."""

import base64
import json
import re
from unittest.mock import Mock

import pytest

from hakari.questions.markup.sources import data_address
from hakari.services.banks import media
from hakari.services.items import files
from tests.support.api import choice_item, spread_items
from tests.support.banks import export, import_items
from tests.support.kinds import GAPS, MATCH, ORDER, PARTIAL
from tests.support.quizzes import png, png_address
from tests.support.sounds import mp3

HEADER = "question,option A,option B,answer\n"
GOOD = HEADER + "One?,x,y,A\nTwo?,x,y,B\n"


def without_ids(items):
    return {code: {**item, "id": None, "answer_count": None} for code, item in items.items()}


def marks(people=120):
    """Abler people get more of spread_items right."""
    rows = [
        [f"s{n}", *(int((n * 7 + k) % 5 + n % 12 > k + 2) for k in range(12))]
        for n in range(people)
    ]
    header = ["person", *(f"q{k}" for k in range(12))]
    return "\n".join(",".join(map(str, row)) for row in [header, *rows])


def test_a_dry_run_saves_nothing_and_a_second_import_adds_nothing(teacher):
    bank = teacher.bank([])
    preview = import_items(teacher, bank, GOOD, dry_run=True)
    assert (preview["created"], teacher.items(bank)) == (2, {})
    assert [one["item"]["options"][0]["correct"] for one in preview["preview"]] == [True, False]
    assert "no measured difficulty: 2" in preview["warnings"][0]
    assert import_items(teacher, bank, GOOD)["created"] == 2
    live_set = teacher.get(f"/banks/{bank}")["live_set_id"]
    again = import_items(teacher, bank, GOOD)
    assert (again["created"], again["updated"], again["revised"]) == (0, 2, 0)
    assert teacher.get(f"/banks/{bank}")["live_set_id"] == live_set
    corrected = import_items(teacher, bank, GOOD.replace("y,B", "y,A"), dry_run=True)["preview"]
    assert [(one["outcome"], one["key_changes"]) for one in corrected] == [
        ("unchanged", False),
        ("changed", True),
    ]


def test_a_broken_entry_refuses_the_file_unless_the_rest_is_asked_for(teacher):
    bank, broken = teacher.bank([]), GOOD + "Three?,x,y,Z\n"
    for dry_run in (True, False):
        (error,) = import_items(teacher, bank, broken, dry_run=dry_run, status=422)["errors"]
        assert "4" in error["where"]
    assert teacher.items(bank) == {}
    taken = import_items(teacher, bank, broken, partial=True)
    assert (taken["created"], taken["errors"]) == (2, [error])


def test_an_image_that_is_not_here_is_a_broken_entry(teacher):
    items = [choice_item("x"), choice_item("y", stem=f"![graph](/images/{'0' * 64})")]
    bank, data = teacher.bank([]), json.dumps(items)
    assert import_items(teacher, bank, data, "q.json", status=422)["errors"][0]["where"] == "y"
    assert import_items(teacher, bank, data, "q.json", partial=True)["created"] == 1


def test_an_ambiguous_file_says_which_option_settles_it(teacher):
    bank, table = teacher.bank([choice_item("x")]), "item,a,b,c,d\nx,1.7,0.5,0.2,1\n"
    (error,) = import_items(teacher, bank, table, partial=True, status=422)["errors"]
    assert error["option"] == "scale_constant"
    assert [choice["value"] for choice in error["choices"]] == ["1", "1.7"]
    import_items(teacher, bank, table, scale_constant="1")
    item = teacher.items(bank)["x"]
    assert (item["a"], item["b"], item["c"], item["provisional"]) == (1, 0.5, 0.2, False)


def test_a_parameter_table_changes_nothing_else(teacher):
    bank = teacher.bank([choice_item("x", topic="t", shuffle=False), choice_item("y")])
    before, table = teacher.items(bank), "code,a,b\nx,1.2,-0.3\nz,1,0.5\n"
    assert import_items(teacher, bank, table, status=422)["errors"][0]["where"] == "z"
    assert import_items(teacher, bank, table, partial=True)["updated"] == 1
    after = teacher.items(bank)
    changed = {name for name, value in after["x"].items() if value != before["x"][name]}
    assert (changed, after["y"]) == ({"a", "b", "c", "provisional", "prior"}, before["y"])


def test_a_parameter_table_gives_steps_to_a_question_with_as_many_marks(teacher):
    order = {"code": "x", "kind": "order", "stem": "Smallest first", "sequence": ["1", "2", "3"]}
    bank, header = teacher.bank([order]), "code,a,b,model,step1,step2,step3\n"
    (error,) = import_items(teacher, bank, header + "x,1,0,gpcm,-1,0,1", status=422)["errors"]
    assert "one step for each mark" in error["why"]
    import_items(teacher, bank, header + "x,0.9,0.5,gpcm,2,-1,")
    graded = import_items(teacher, bank, header + "x,2,0,graded,-1,1,")
    assert '"graded"' in graded["skipped"][0]["why"]
    assert import_items(teacher, bank, header + "x,1,0,gpcm,-25,25,")["skipped"]
    item = teacher.items(bank)["x"]
    assert (item["a"], item["b"], item["steps"]) == (0.9, 0.5, [2, -1])


def test_json_gives_the_same_bank_again(teacher, calibrate):
    picture = f"![a dot](data:image/png;base64,{base64.b64encode(png()).decode()})"
    others = [
        choice_item("çğ", stem=f"İı مرحبا 你好 🎓 {picture}", topic="=1+1", difficulty="hard"),
        {"code": "n", "kind": "number", "stem": "$x$?", "answers": ["3/4"], "tolerance": 0.1},
    ]
    bank = teacher.bank([*spread_items(), *others])
    teacher.import_responses(bank, marks())
    assert calibrate(bank)["published"]
    items, file = teacher.items(bank), export(teacher, bank, format="json")
    assert items["q3"]["b"] != items["q3"]["prior"]["b"]
    assert (picture in file.text, file.headers["hakari-losses"]) == (True, "0")

    empty = teacher.bank([])
    import_items(teacher, empty, file.content, "bank.json")
    assert without_ids(teacher.items(empty)) == without_ids(
        {code: {**item, "flags": []} for code, item in items.items()}
    )
    assert export(teacher, empty).content == file.content
    for format in ("json", "csv", "xlsx"):
        data = export(teacher, bank, format=format).content
        preview = import_items(teacher, bank, data, f"bank.{format}", dry_run=True)["preview"]
        assert {one["outcome"] for one in preview} == {"unchanged"}
    losses = teacher.get(f"/banks/{bank}/exports/items/losses?format=csv")["data"]
    assert "calibration started from" in losses[0]["why"]


@pytest.mark.parametrize("format", ["gift", "moodle-xml", "qti"])
def test_an_export_says_what_it_could_not_hold(teacher, format):
    bank = teacher.bank(name="代数 / 1")
    teacher.patch(f"/banks/{bank}/items/{teacher.items(bank)['q0']['id']}", {"retired": True})
    file = export(teacher, bank, format=format)
    losses = teacher.get(f"/banks/{bank}/exports/items/losses?format={format}")["data"]
    assert int(file.headers["hakari-losses"]) == len(losses)
    assert "no place for a, b" in losses[0]["why"]
    assert "Retired questions, which were left out: 1" in losses[-1]["why"]
    name = re.search(r'filename="(.+)"', file.headers["content-disposition"])[1]
    assert import_items(teacher, teacher.bank([]), file.content, name)["created"] == 11
    losses = teacher.get(f"/banks/{bank}/exports/items/losses?format={format}&retired=true")["data"]
    assert "cannot mark a question as retired" in losses[-1]["why"]


def test_json_keeps_a_question_retired_but_retires_none_that_a_bank_has(teacher):
    bank, empty, alike = teacher.bank(), teacher.bank([]), teacher.bank()
    teacher.patch(f"/banks/{bank}/items/{teacher.items(bank)['q0']['id']}", {"retired": True})
    file = export(teacher, bank, retired=True).content
    assert import_items(teacher, empty, file, "bank.json")["still_retired"] == ["q0"]
    assert export(teacher, empty, retired=True).content == file
    assert len(export(teacher, empty).json()) == 11
    import_items(teacher, alike, file, "bank.json")
    assert len(export(teacher, alike).json()) == 12


def test_an_import_says_how_many_questions_will_rest(teacher):
    bank = teacher.bank([choice_item("x"), choice_item("y")])
    (warning,) = import_items(teacher, bank, "code,a,b\nx,0.2,0\ny,0.3,0\n")["warnings"]
    assert "below 0.3: 1" in warning
    assert [item["resting"] for item in teacher.items(bank).values()] == [True, False]


def test_the_templates_can_be_filled_in_and_imported(teacher):
    bank = teacher.bank([choice_item("x"), choice_item("y")])

    def template(what):
        return teacher.send("GET", f"/banks/{bank}/templates/{what}").text

    assert teacher.import_responses(bank, template("responses") + "Ann,1,0\n")["answers"] == 2
    filled = template("parameters").replace("x\r", "x,1,2\r").replace("y\r", "y,1,-2\r")
    assert import_items(teacher, bank, filled)["updated"] == 2
    assert import_items(teacher, bank, template("items"))["created"] == 11


@pytest.mark.parametrize("format", ["csv", "moodle-xml", "qti"])
def test_parts_and_a_shared_recording_move_from_bank_to_bank(teacher, format):
    passage = {"passage": {"code": "talk", "text": f"![]({data_address(mp3())})"}}
    bank, other = teacher.bank([GAPS | passage, MATCH | passage, ORDER, PARTIAL]), teacher.bank([])
    data = export(teacher, bank, format=format).content
    assert import_items(teacher, other, data, name="file")["created"] == 4
    assert import_items(teacher, other, data, name="file")["revised"] == 0
    items = teacher.items(other)
    assert items["cube"]["passage"] == items["cities"]["passage"]
    assert "/sounds/" in items["cube"]["passage"]["text"]
    assert items["moth"]["sequence"] == ORDER["sequence"]


def test_a_description_with_a_recording_reaches_all_its_questions(teacher):
    text = f'[html]<audio src\\="{data_address(mp3())}"></audio>'
    bank = teacher.bank([])
    import_items(teacher, bank, f"{text}\n\nOne? {{T}}\n\nTwo? {{F}}", name="talk.gift")
    first, second = (item["passage"]["text"] for item in teacher.items(bank).values())
    assert first == second and "/sounds/" in first


def test_responses_are_previewed_listed_and_removed(teacher, calibrate):
    bank = teacher.bank()
    path = f"/banks/{bank}/imports/responses"
    preview = teacher.import_responses(bank, marks(), params={"dry_run": True})
    assert (preview["persons"], preview["answers"], teacher.get(path)["data"]) == (120, 1440, [])
    first = teacher.import_responses(bank, marks())["id"]
    calibrate(bank)
    second = teacher.import_responses(bank, marks(60).replace("\ns", "\nt"))["id"]
    teacher.call("DELETE", f"{path}/{first}", status=204)
    teacher.call("DELETE", f"{path}/{first}", status=404)
    assert [one["id"] for one in teacher.get(path)["data"]] == [second]
    assert teacher.items(bank)["q0"]["answer_count"] == 60
    assert calibrate(bank)["status"] == "succeeded"


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_banks_own_answers_are_not_counted_twice(teacher, clock, format):
    bank = teacher.bank()
    teacher.import_responses(bank, "id,q0,q1\n1,1,0\n2,0,0\n")
    clock.advance(days=7)
    assert teacher.import_responses(bank, "id,q0,q1\n1,1,0\n2,1,1\n")["persons"] == 2
    teacher.start(teacher.test(bank)).finish()
    data = export(teacher, bank, "responses", format=format).content
    again = teacher.import_responses(bank, data)
    assert (again["persons"], again["answers"], again["already_imported"]) == (0, 0, True)
    elsewhere = teacher.import_responses(teacher.bank(), data)
    assert (elsewhere["persons"], elsewhere["answers"]) == (5, 13)


def test_only_a_safe_image_is_stored(teacher, client):
    path = f"/banks/{teacher.bank([])}/images"
    url = teacher.post(path, files={"file": ("dot.png", png())}, status=201)["url"]
    assert client.get(url).content == png()
    teacher.post(path, files={"file": ("dot.png", b"<svg xmlns='x'/>")}, status=422)


def test_a_deleted_bank_takes_only_the_images_that_nothing_else_shows(teacher, client):
    def showing(*colours):
        return [choice_item("x", stem=" ".join(f"![dot]({png_address(one)})" for one in colours))]

    going, staying = teacher.bank(showing("red", "green", "blue")), teacher.bank(showing("red"))
    urls = re.findall(r"/images/\w+", teacher.items(going)["x"]["stem"])
    teacher.post(f"/banks/{staying}/items", showing("green"))  # red is now in an old revision
    teacher.post(f"/banks/{going}/items", showing("green"))
    teacher.send("DELETE", f"/banks/{going}")
    assert [client.get(url).status_code for url in urls] == [200, 200, 404]


def test_an_image_that_goes_with_another_bank_during_an_import_is_stored_again(
    teacher, client, monkeypatch
):
    items = [choice_item("x", stem=f"![dot]({png_address()})")]
    going = teacher.bank(items)
    monkeypatch.setattr(
        media, "store_in_turns", lambda *_: teacher.send("DELETE", f"/banks/{going}")
    )
    stem = teacher.items(teacher.bank(items))["x"]["stem"]
    assert client.get(re.search(r"/images/\w+", stem)[0]).content == png()


def test_a_previewed_file_is_read_once(teacher, monkeypatch):
    bank, reading = teacher.bank([]), Mock(wraps=files.read_items)
    monkeypatch.setattr(files, "read_items", reading)
    for dry_run in (True, True, False):
        assert import_items(teacher, bank, GOOD, dry_run=dry_run)["created"] == 2
    assert reading.call_count == 1


def test_an_export_follows_every_change_to_the_bank(teacher):
    bank = teacher.bank([choice_item("x")])
    for change in ({}, {"topic": "t"}, {"topic": "t", "b": 2.5}):
        teacher.post(f"/banks/{bank}/items", [choice_item("x", **change)])
        assert export(teacher, bank).json()[0].items() >= change.items()


def test_files_are_for_those_who_manage_the_bank(teacher, colleague):
    bank = teacher.bank()
    starter = next(one["id"] for one in teacher.get("/banks")["data"] if one["starter"])
    for bank_id, status in ((bank, 404), (starter, 403)):
        import_items(colleague, bank_id, GOOD, dry_run=True, status=status)
        colleague.import_responses(bank_id, marks(2), status=status)
        colleague.get(f"/banks/{bank_id}/exports/responses", status=status)
    colleague.get(f"/banks/{bank}/exports/items", status=404)
    assert len(export(colleague, starter).json()) == 96


def test_a_question_that_needs_sound_is_refused_with_its_field(teacher):
    item = choice_item("ear", stem='Listen. <audio src="a.mp3"></audio>', text_format="html")
    reply = json.dumps(teacher.post(f"/banks/{teacher.bank()}/items", [item], status=422))
    assert "item 1 (ear), stem" in reply and "<audio>" in reply


def test_responses_are_imported_by_a_layout_and_audited(teacher):
    bank, data = teacher.bank(), "id,q0,major,q1\n1,1,0,0\n2,0,1,0\n"
    assert "B-D=marks" in teacher.import_responses(bank, data, status=422)["errors"][-1]["why"]
    taken = teacher.import_responses(bank, data, params={"layout": "C=ignore"})
    assert (taken["answers"], "preview" in taken) == (4, False)
    assert teacher.get("/audit")["data"][0]["detail"].endswith('"responses.csv". People: 2.')
