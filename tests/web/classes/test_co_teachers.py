"""Sharing a class, a test of several classes, and a student who changes class."""

import re
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from tests.support.calls import API, routes_of
from tests.support.classes import make_class, start_by_code


def share(owner, class_id, colleague):
    me = colleague.get("/me")
    owner.post(f"/classes/{class_id}/shares", {"name": me["name"]})
    return f"/classes/{class_id}/shares/{me['id']}"


def names(caller, test_id):
    return sorted(row["examinee"] for row in caller.results(test_id))


def everything_seen(caller, pages, ids, **query):
    """The text of every GET that needs no id but these, so that later routes are covered too."""
    seen = {}
    for route in routes_of(caller.client.app):
        method, path = route.split()
        for kind, id_ in ids.items():
            path = path.replace(f"/{kind}/{{}}", f"/{kind}/{id_}")
        if method != "GET" or "{" in path or not re.search("tests|classes|banks|audit", path):
            continue
        for asked in [{}, {"format": "xlsx"}][: 2 if re.search("results|export|book", path) else 1]:
            params = query | asked
            is_rest = path.startswith(API)
            reply = (
                caller.send("GET", path.removeprefix(API), params=params)
                if is_rest
                else pages.get(path, params=params)
            )
            assert reply.status_code < 500, path
            if reply.content.startswith(b"PK"):
                book = ZipFile(BytesIO(reply.content))
                seen[f"{path} as a file"] = str([book.read(name) for name in book.namelist()])
            else:
                seen[path] = seen.get(path, "") + reply.text
    return seen


@pytest.fixture
def two(teacher, colleague):
    """Two classes, of which the colleague co-teaches the first."""
    first, ours = make_class(teacher, "Ours 1", "Ours 2")
    second, theirs = make_class(teacher, "Hidden 1", "Hidden 2", "Hidden 3", "Hidden 4")
    teacher.patch(f"/classes/{second}", {"name": "Hidden class"})
    stop, bank = share(teacher, first, colleague), teacher.bank()
    return SimpleNamespace(**locals(), ids=[first, second])


def test_a_test_goes_to_several_classes(teacher, stranger, two):
    test_id = teacher.test(two.bank, class_ids=two.ids[::-1])
    made = teacher.get(f"/tests/{test_id}")
    assert (made["class_ids"], made["class_id"], made["access"]) == (two.ids[::-1], None, "roster")
    for person in two.ours[0], two.theirs[0]:
        start_by_code(stranger, test_id, person).finish()
    assert len(teacher.get(f"/tests/{test_id}/progress")["not_taken"]) == 4
    teacher.patch(f"/tests/{test_id}", {"class_id": two.first}, status=409)
    third, [late] = make_class(teacher, "Late")
    teacher.patch(f"/tests/{test_id}", {"class_ids": [*two.ids, third]})
    start_by_code(stranger, test_id, late).finish()
    assert [one["id"] for one in teacher.get(f"/tests?class_id={third}")["data"]] == [test_id]
    one = teacher.get(f"/tests/{teacher.test(two.bank, class_ids=[third, third])}")
    assert (one["class_id"], one["class_ids"]) == (third, [third])
    both = {"bank_id": two.bank, "title": "T", "class_id": third, "class_ids": two.ids}
    teacher.post("/tests", both, status=422)


@pytest.mark.parametrize("access", ["roster", "open"])
def test_no_page_or_call_shows_the_other_class(
    teacher, colleague, stranger, pages_of, clock, two, access
):
    """Every GET that takes only a test's, a class's or a bank's id, so later ones are covered."""
    teacher.post(f"/banks/{two.bank}/shares", {"name": colleague.get("/me")["name"]})
    settings = {"class_ids": two.ids, "access": access, "time_limit_seconds": 60}
    earlier, test_id = (teacher.test(two.bank, form=["q0", "q1"], **settings) for _ in range(2))

    def start(test, person):
        by_name = access == "open"
        return (
            stranger.start(test, person["name"])
            if by_name
            else start_by_code(stranger, test, person)
        )

    for test in earlier, test_id:
        for person in two.ours[0], two.theirs[0]:
            (hidden := start(test, person)).finish()
    cut_off = start(test_id, two.theirs[1])
    clock.advance(minutes=2)
    under_way, stray = start(test_id, two.theirs[2]), teacher.start(test_id, "Hidden misspelt")
    here, allowance = f"/tests/{test_id}", f"/tests/{test_id}/allowances/{two.theirs[3]['id']}"
    if access == "roster":
        teacher.call("PUT", allowance, {"extra_attempts": 1})
        colleague.call("PUT", allowance, {}, status=404)
        colleague.call("PUT", f"{here}/allowances/{two.ours[1]['id']}", {"extra_seconds": 5})
    for action in "void", "restore":
        teacher.post(f"{here}/attempts/{hidden.id}/{action}")

    ids = {"tests": test_id, "classes": two.first, "banks": two.bank}
    secrets = ["Hidden", two.second, *(one.id for one in (hidden, cut_off, under_way, stray))]
    secrets += [one[key] for one in two.theirs for key in ("id", "access_code")]

    def leaks(caller):
        seen = everything_seen(caller, pages_of(caller), ids, earlier=earlier)
        # Whoever shares the bank may export its answers, in rows that have an attempt's id alone.
        seen = {path: re.sub(r"attempt-\w+", "", text) for path, text in seen.items()}
        return {path for path, text in seen.items() if any(one in text for one in secrets)}

    if access == "roster":
        assert len(leaks(teacher)) > 15
    assert leaks(colleague) == set()
    assert "Hidden" not in pages_of(colleague).get(f"{here}/slips?class_id={two.second}").text
    assert names(colleague, test_id) == ["Ours 1"]
    progress = colleague.get(f"{here}/progress")
    assert (progress["finished"], progress["active"], progress["expired"]) == (1, 0, 0)
    assert len(colleague.get(f"{here}/figures")["attempts"]) == 1
    assert len(colleague.get(f"{here}/change?earlier={earlier}")["pairs"]) == 1

    theirs = f"{here}/attempts/{hidden.id}"
    for line in "GET ", "POST /void", "GET /examinee/export", "DELETE /examinee":
        method, _, tail = line.partition(" ")
        colleague.call(method, theirs + tail, status=404)
    assert colleague.post(f"{here}/reopen", {"minutes": 5})["attempt_ids"] == []
    colleague.post(f"{here}/restart", {"attempt_ids": [cut_off.id]}, status=404)
    for action in "close", "archive", "reserve":
        colleague.post(f"{here}/{action}", status=403)
    item = f"/banks/{two.bank}/items/{teacher.items(two.bank)['q0']['id']}"
    affected = colleague.post(f"{item}/key", {"options": [2]})["affected"]
    assert {one["examinee"] for one in affected} == {"Ours 1"}


def test_a_class_gives_no_more_of_the_bank_than_was_asked(
    teacher, colleague, stranger, pages_of, two
):
    test_id = teacher.test(two.bank, class_id=two.first, length=2)
    attempt = start_by_code(stranger, test_id, two.ours[0])
    attempt.finish()
    here, pages = f"/tests/{test_id}", pages_of(colleague)
    steps = colleague.get(f"{here}/attempts/{attempt.id}")["steps"]
    seen = everything_seen(colleague, pages, {"tests": test_id, "classes": two.first})
    seen["attempt"] = pages.get(f"{here}/attempts/{attempt.id}").text
    assert set(re.findall(r"\bq\d+\b", str(seen))) == {step["code"] for step in steps}
    assert [path for path, text in seen.items() if f"/banks/{two.bank}" in text] == []

    colleague.get(f"/banks/{two.bank}/items", status=404)
    colleague.post(f"{here}/copies", status=404)
    colleague.post(f"{here}/attempts", {"preview": True}, status=404)
    colleague.patch(here, {"feedback": "each"}, status=403)
    colleague.post(f"{here}/attempts/{attempt.id}/void")
    assert colleague.post(f"{here}/close")["state"] == "closed"

    teacher.post(f"/banks/{two.bank}/shares", {"name": colleague.get("/me")["name"]})
    assert colleague.patch(here, {"feedback": "each"})["feedback"] == "each"
    colleague.post(f"{here}/attempts", {"preview": True})


def test_a_removed_co_teacher_sees_nothing_even_at_their_own_tests(
    teacher, colleague, stranger, pages_of, two
):
    own_class, [own] = make_class(colleague, "Own 1")
    bank = colleague.bank()
    alone = colleague.test(bank, class_id=two.first)
    mixed = colleague.test(bank, class_ids=[two.first, own_class])
    for test_id in alone, mixed:
        attempt = start_by_code(stranger, test_id, two.ours[0])
        attempt.finish()
    colleague.post(f"/tests/{mixed}/attempts/{attempt.id}/void")
    colleague.start(mixed, examinee_id=own["id"]).finish()
    assert (names(colleague, mixed), names(teacher, mixed)) == (["Ours 1", "Own 1"], ["Ours 1"])

    teacher.call("DELETE", two.stop)
    for test_id in alone, mixed:
        ids = {"tests": test_id, "classes": two.first, "banks": bank}
        seen = everything_seen(colleague, pages_of(colleague), ids)
        assert [path for path, text in seen.items() if "Ours" in text] == []
        for who in {"examinee_id": two.ours[1]["id"]}, {"examinee": "Ours 2"}:
            colleague.post(f"/tests/{test_id}/attempts", who, status=404)
    colleague.get(f"/tests/{alone}", status=404)
    assert colleague.patch(f"/tests/{mixed}", {"title": "New"})["class_ids"] == [own_class]
    assert names(colleague, mixed) == ["Own 1"]
    assert names(teacher, alone) == names(teacher, mixed) == ["Ours 1"]


@pytest.mark.parametrize("way", ["removed", "leaves", "on the page", "kept", "kept on the page"])
def test_codes_and_lms_keys_end_with_the_sharing(teacher, colleague, stranger, pages_of, two, way):
    ours, other = (teacher.test(two.bank, class_id=one) for one in two.ids)

    def keys():
        return [teacher.post(f"/tests/{one}/lti-link", {})["custom"] for one in (ours, other)]

    before, attempt = keys(), start_by_code(stranger, ours, two.ours[0])
    colleague.call("DELETE", f"{two.stop}?keep_secrets=true", status=403)
    kept = {"keep_secrets": "true"} if "kept" in way else {}
    if "page" in way:
        pages_of(teacher).post(two.stop.replace("shares", "sharing") + "/stop", kept)
    else:
        (colleague if way == "leaves" else teacher).call("DELETE", two.stop, params=kept)

    colleague.get(f"/classes/{two.first}", status=404)
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [bool(kept), True]
    for person in two.ours:
        stranger.post("/home", {"access_code": person["access_code"]}, status=200 if kept else 401)
    attempt.get(f"/attempts/{attempt.id}", status=200 if kept else 404)
    renewed = teacher.get(f"/classes/{two.first}/examinees")["data"][0]
    assert start_by_code(stranger, ours, renewed).id == attempt.id
    start_by_code(stranger, other, two.theirs[0])


def test_only_the_owner_shares_archives_deletes_or_moves_out(teacher, colleague, admin, two):
    here, (own_class, _) = f"/classes/{two.first}", make_class(colleague)
    colleague.post(f"{here}/shares", {"name": admin.get("/me")["name"]}, status=403)
    colleague.post(f"{here}/archive", status=403)
    colleague.call("DELETE", here, status=403)
    colleague.post(
        f"{here}/examinees/{two.ours[0]['id']}/move", {"class_id": own_class}, status=403
    )
    colleague.call("DELETE", share(teacher, two.first, admin), status=403)
    for name in "nobody", teacher.get("/me")["name"]:
        teacher.post(f"{here}/shares", {"name": name}, status=422)
    colleague.call("DELETE", two.stop)
    colleague.get(here, status=404)
    assert "no longer a co-teacher" in admin.get("/audit")["data"][0]["detail"]


def test_a_student_changes_class_with_their_results(teacher, colleague, stranger, two):
    mover = two.ours[0]
    graded, by_name = (
        teacher.test(two.bank, class_id=two.first, access=way) for way in ("roster", "open")
    )
    start_by_code(stranger, graded, mover).finish()
    stranger.start(by_name, "ours 1").finish()
    known = {"access_code": mover["access_code"]}
    move = f"/classes/{two.first}/examinees/{mover['id']}/move"
    mover = teacher.post(move, {"class_id": two.second})
    stranger.post("/home", known, status=401)  # the co-teacher may have copied it

    record = teacher.get(f"/classes/{two.second}/examinees/{mover['id']}/export")
    assert (record["class_name"], len(record["attempts"])) == ("Hidden class", 2)
    assert names(teacher, graded) == ["Ours 1"]
    teacher.call("DELETE", f"/classes/{two.second}", status=409)  # it has no tests, but a result
    assert names(colleague, graded) == names(colleague, by_name) == []
    start_by_code(stranger, teacher.test(two.bank, class_id=two.second), mover).finish()
    left = f"/tests/{teacher.test(two.bank, class_id=two.first)}/attempts"
    stranger.post(left, {"access_code": mover["access_code"]}, status=401)
    move = f"/classes/{two.second}/examinees/{mover['id']}/move"  # now no teacher loses them
    assert teacher.post(move, {"class_id": two.first})["access_code"] == mover["access_code"]


@pytest.mark.parametrize("twin", [{"name": "ours 1"}, {"name": "Other", "student_number": "7"}])
def test_a_move_never_makes_two_students_alike(teacher, two, twin):
    here = f"/classes/{two.first}/examinees/{two.ours[0]['id']}"
    teacher.patch(here, {"student_number": twin.get("student_number", "")})
    teacher.post(f"/classes/{two.second}/examinees", [twin])
    teacher.post(f"{here}/move", {"class_id": two.second}, status=422)
    assert teacher.get(f"/classes/{two.first}")["examinee_count"] == 2
