"""Keys stay with those who may see them."""

import re

import pytest

from tests.support.api import choice_item, spread_items
from tests.support.classes import Device, make_class


def asked(caller, test_id, times=12):
    """The codes that examinees of several abilities get."""
    codes = set()
    for number in range(times):
        attempt = caller.start(test_id, "Student A")
        attempt.finish(lambda code, number=number: int(code[1:]) < 2 * number)
        codes.update(attempt.codes)
    return codes


def graded(teacher, bank_id, **settings):
    class_id, _ = make_class(teacher, "Student A")
    return teacher.test(bank_id, title="Exam", class_id=class_id, **settings)


@pytest.mark.parametrize(
    "told", [{}, {"feedback": "review", "closes_at": "2100-01-01T00:00Z"}], ids=str
)
def test_nothing_tells_which_answer_was_right_before_the_review(teacher, client, told):
    """Of two questions with the same parameters, each examinee knows a different one."""
    items = [choice_item(f"q{n}", a=1.0, b=0.0, topic=f"t{n}", shuffle=False) for n in range(2)]
    test_id = teacher.test(teacher.bank(items), form=["q0", "q1"], **told)
    seen = []
    for known in ("q0", "q1"):
        attempt, replies = teacher.start(test_id), []
        cookie = {"Cookie": f"hakari_attempt={attempt.token}"}
        for position in (1, 2):
            replies.append(attempt.answer(known == f"q{position - 1}"))
            for path in ("", f"/answers/{position}"):
                replies.append(client.get(f"/attempts/{attempt.id}{path}", headers=cookie).text)
        assert attempt.state["result"]["correct"] == 1
        without_ids = re.sub(r"[0-9a-f]{8,}", "", re.sub(r"(\.\d{6})\d+", r"\1", str(replies)))
        seen.append(without_ids)
    assert seen[0] == seen[1]


def test_the_path_comes_with_the_review(teacher, clock):
    test_id = teacher.test(feedback="review", closes_at="2100-01-01T00:00Z")
    attempt = teacher.start(test_id)
    assert attempt.finish()["result"]["path"] == []
    assert len(teacher.get(f"/tests/{test_id}/attempts/{attempt.id}")["result"]["path"]) == 5
    teacher.post(f"/tests/{test_id}/close")
    clock.advance(minutes=1)
    assert len(attempt.reload()["result"]["path"]) == 5


def test_a_graded_test_is_kept_apart_from_one_that_shows_keys(teacher, pages_of):
    bank_id, pages = teacher.bank(spread_items(24)), pages_of(teacher)
    exam = graded(teacher, bank_id)
    teacher.test(bank_id, title="Score alone")
    assert "Keep them apart" not in pages.get(f"/tests/{exam}").text
    practice = teacher.test(bank_id, title="Practice", feedback="each")
    shown = asked(teacher, practice, 1)
    assert "keys to 24 of the 24" in pages.get(f"/tests/{exam}").text
    assert f'href="/tests/{exam}"' in pages.get(f"/tests/{practice}").text

    assert "Keep them apart" not in pages.post(f"/tests/{exam}/reserve").text
    assert f'href="/tests/{exam}"' not in pages.get(f"/tests/{practice}").text
    later = teacher.test(bank_id, feedback="review")
    shown |= asked(teacher, practice) | asked(teacher, later)
    own = asked(teacher, exam)
    assert not shown & own
    assert shown.isdisjoint(teacher.get(f"/tests/{exam}/forecast")["exposure"])
    listing_one = {"bank_id": bank_id, "title": "T", "feedback": "each", "form": [min(own)]}
    assert "divided" in teacher.post("/tests", listing_one, status=422)["detail"]
    teacher.post(f"/tests/{exam}/release")
    assert asked(teacher, later) & own


def test_a_passage_goes_whole_to_one_side(teacher):
    passages = [{"code": f"p{n // 3}", "text": f"Text {n // 3}"} for n in range(24)]
    items = [item | {"passage": one} for item, one in zip(spread_items(24), passages, strict=True)]
    bank_id = teacher.bank(items)
    exam = graded(teacher, bank_id, selection="random")
    teacher.start(teacher.test(bank_id, feedback="each", length=2)).finish()
    assert teacher.post(f"/tests/{exam}/reserve")["exposed"] == 0
    own = teacher.get(f"/tests/{exam}/forecast")["exposure"]
    assert len(own) == 12 and len({int(code[1:]) // 3 for code in own}) == 4


def test_a_fixed_form_is_kept_whole_unless_its_keys_are_out(teacher, clock):
    bank_id = teacher.bank()
    exam, spoilt = (graded(teacher, bank_id, form=form) for form in (["q5", "q6"], ["q0", "q1"]))
    past = teacher.test(bank_id, feedback="each", form=["q0"])
    teacher.start(past).finish()
    teacher.post(f"/tests/{past}/close")
    assert teacher.get(f"/tests/{spoilt}/key-exposure")["exposed"] == 1
    teacher.post(f"/tests/{spoilt}/reserve", status=409)
    practice = teacher.test(bank_id, feedback="each")
    assert teacher.post(f"/tests/{exam}/reserve")["exposed"] == 0
    assert not asked(teacher, practice) & {"q5", "q6"}


def test_a_bank_too_small_to_divide_is_left_as_it_is(teacher, colleague):
    bank_id = teacher.bank()
    teacher.post(f"/banks/{bank_id}/shares", {"name": "colleague"})
    exam, practice = graded(teacher, bank_id), colleague.test(bank_id, feedback="each", length=9)
    assert "too few" in teacher.post(f"/tests/{exam}/reserve", status=409)["detail"]
    exposure = teacher.get(f"/tests/{exam}/key-exposure")
    assert exposure["shown_by"] == [{"test_id": None, "title": None, "questions": 12}]
    assert colleague.start(practice).finish()["result"]["answered"] == 9


@pytest.mark.parametrize("lost_by", ["unsharing", "stepping down"])
def test_a_former_colleague_sees_nothing_new(teacher, colleague, admin, pages_of, lost_by):
    bank_id, who = teacher.bank(spread_items(4)), colleague.get("/me")["id"]
    shares = f"/banks/{bank_id}/shares"

    def set_access(has_it):
        if lost_by == "stepping down":
            admin.patch(f"/users/{who}", {"role": "admin" if has_it else "teacher"})
        elif has_it:
            teacher.post(shares, {"name": "colleague"})
        else:
            teacher.call("DELETE", f"{shares}/{who}")

    set_access(True)
    test_id = colleague.test(bank_id, feedback="each", length=3, selection="random")
    asked(colleague, test_id, 1)
    set_access(False)
    new = [choice_item("q77", topic="Secret"), choice_item("q0", explanation="Secret")]
    teacher.post(f"/banks/{bank_id}/items", new)
    pages = pages_of(colleague)
    assert pages.post(f"/tests/{test_id}/preview").status_code == 403
    assert asked(colleague, test_id) == {"q1", "q2", "q3"}
    for tab in ("", "/settings", "/forecast", "/figures"):
        assert not re.search("q77|Secret", pages.get(f"/tests/{test_id}{tab}").text)
    set_access(True)
    assert {"q0", "q77"} <= asked(colleague, test_id, 20)


@pytest.mark.parametrize("then", ["signs out", "is followed by someone else"])
def test_a_shared_device_forgets_the_last_guest(teacher, client, then):
    devices = [Device(client, teacher.test(length=1, feedback="review")) for _ in range(2)]
    browser, results = devices[0].client, []
    for device in devices:
        question = browser.post(device.home, data={"examinee": "Student 01"})
        results.append(devices[0].answer(question))
        assert f'action="{device.home}/leave"' in results[-1].text
    assert [browser.get(one.url).status_code for one in results] == [200, 200]
    assert "Student 01" not in browser.get(devices[0].home).text
    if then == "signs out":
        browser.post(f"{devices[0].home}/leave")
    else:
        browser.post(devices[0].home, data={"examinee": "Student 02"})
    assert [browser.get(one.url).status_code for one in results] == [404, 404]
