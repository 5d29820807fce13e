import csv
import io
import re
from datetime import timedelta

import pytest
from pytest import approx
from sqlalchemy import event

from hakari.services.tests import domains
from tests.support.api import choice_item, spread_items
from tests.support.results import eap, form_items, pick
from tests.support.term import Term


@pytest.fixture
def term(teacher, clock):
    return Term(teacher, clock)


def test_results_are_as_issued_and_standings_pool_them(term, teacher):
    assert term.book()["tests"] == [] and term.rows()["Ann"]["standing"] is None
    tests = [term.week(Ann=3, Bo=1) for _ in range(3)]
    assert [one["id"] for one in term.book()["tests"]] == tests
    ann, bo, cy = term.rows().values()
    theta, se = eap(form_items(), [1, 1, 1, 0])
    score = teacher.results(tests[0])[0]["score"]
    assert ann["results"] == [{"theta": approx(theta), "score": approx(score)}] * 3
    pooled, pooled_se = eap(form_items() * 3, [1, 1, 1, 0] * 3)
    assert ann["standing"]["theta"] == approx(pooled, abs=0.1)
    assert pooled_se < ann["standing"]["se"] < 0.75 * se
    assert ann["standing"]["score_low"] > bo["standing"]["score"]
    assert (cy["results"], cy["standing"], cy["attention"]) == ([None] * 3, None, ["absent"])


def test_each_reason_for_attention_is_a_sentence(teacher, clock, pages_of):
    steady = dict.fromkeys(("Di", "Ed", "Flo", "Gus"), 3)
    term = Term(teacher, clock, ("Ann", "Bo", "Cy", *steady))
    for week, right in enumerate((4, 4, 3, 2, 2)):
        term.week(
            {"title": f"W{week}"}, Ann=right, Bo=0, **steady, **({"Cy": 3} if week < 3 else {})
        )
    named = term.rows(attention=True)
    kinds = {name: row["attention"] for name, row in named.items()}
    assert kinds == {"Ann": ["falling"], "Bo": ["low"], "Cy": ["absent"]}
    assert named["Ann"]["reasons"] == ['Has lost ground against the class since "W0".']
    page = pages_of(teacher).get(f"{term.path}?attention=true").text
    assert "Missed the last 2 tests." in page and "Stands low, at" in page and ">Di<" not in page


def test_rows_are_searched_sorted_and_paged(term):
    first = term.week(Bo=4, Cy=1)
    term.week(Cy=4)
    for order, names in (("-name", "CBA"), (first, "CBA"), (f"-{first}", "BCA"), ("?", "ABC")):
        assert "".join(name[0] for name in term.rows(order=order)) == names
    assert list(term.rows(order="standing")) == ["Cy", "Bo", "Ann"]
    assert [list(term.rows(search=word)) for word in ("aN", "00b", "%")] == [["Ann"], ["Bo"], []]
    assert list(term.rows(limit=2, offset=2)) == ["Cy"] and "offset=2" in term.book(limit=2)["next"]


def test_a_test_is_not_missed_before_joining_while_open_or_as_practice(term, clock):
    term.week(Ann=2)
    term.week({"closes_at": (clock() + timedelta(minutes=5)).isoformat()}, Ann=2)
    term.enrol("Di")
    term.week({"closes_at": (clock() + timedelta(days=1)).isoformat()}, Ann=2)
    term.week({"opens_at": (clock() + timedelta(days=7)).isoformat()})
    term.week({"purpose": "practice"}, Ann=0)
    rows = term.rows()
    assert rows["Di"]["states"] == ["before_joining", "before_joining", "open"]
    assert rows["Bo"]["states"] == ["missed", "missed", "open"]
    assert [row["attention"] for row in rows.values()] == [[], ["absent"], ["absent"], []]
    assert rows["Ann"]["standing"]["results"] == 3
    clock.advance(days=2)
    assert (term.rows()["Di"]["states"][-1], term.rows()["Di"]["attention"]) == ("missed", [])


def test_one_who_has_left_is_not_absent_and_keeps_their_results(term, teacher, pages_of):
    first, person = term.week(Ann=4, Bo=1, Cy=2), f"{term.path}/examinees/{term.people['Bo']}"
    code = [teacher.post(f"{person}/mark-left") for _ in range(2)][-1]["access_code"]
    last = [term.week(Ann=4, Cy=2) for _ in range(2)][-1]
    assert list(term.rows()) == ["Ann", "Cy"] and teacher.get(term.path)["examinee_count"] == 2
    bo = term.rows(search="Bo")["Bo"]
    assert (bo["states"], bo["attention"]) == (["finished", "left", "left"], [])
    assert len(teacher.results(first)) == 3
    report = teacher.get(f"{term.path}/gradebook/{term.people['Ann']}")
    mean = sum(row["standing"]["score"] for row in term.rows().values()) / 2
    assert report["course"][-1]["class_score"] == approx(mean)
    pages = pages_of(teacher)
    for path in ("/gradebook.csv", "/slips", "/reports"):
        assert "00bo" not in pages.get(term.path + path).text
    assert "00bo" not in pages.get(f"/tests/{last}/results").text
    assert "Left the class" in pages.get(f"{term.path}/students/{term.people['Bo']}").text
    for path in ("/home", f"/tests/{last}/attempts"):
        assert pages.client.post(f"/api/v1{path}", json={"access_code": code}).status_code == 401
    teacher.post(f"{person}/bring-back")
    assert "absent" in term.rows()["Bo"]["attention"]


def test_a_class_average_leads_to_that_class_s_results(term, teacher, clock, pages_of):
    other, pages = Term(teacher, clock, ("Yan", "Zed")), pages_of(teacher)
    test_id = term.week({"class_ids": [term.id, other.id]}, Ann=4, Bo=3, Zed=0)
    link = rf'href="(/tests/{test_id}/results[^"]*)">(\d+)<'
    path, average = re.search(link, pages.get(term.path).text).groups()
    page, query = pages.get(path).text, f"?class_id={term.id}"
    assert f"Average score</dt><dd>{average}<" in page and "00cy" in page
    assert "Results on this page: 2." in pages.get(f"/tests/{test_id}/figures{query}").text
    for end in ("/results", "/results/export", "/answers"):
        whole, part = (pages.get(f"/tests/{test_id}{end}{one}").text for one in ("", query))
        assert "zed" in whole.lower() and "ann" in part.lower()
        assert not re.search(r"\b(00)?(zed|yan)\b", part.lower())


def test_a_co_teacher_s_first_page_leads_to_the_class(term, teacher, colleague, pages_of):
    teacher.post(f"{term.path}/shares", {"name": colleague.get("/me")["name"]})
    assert f'href="{term.path}"' in pages_of(colleague).get("/banks").text


def test_voiding_restoring_and_running_out_of_time_show_at_once(term, teacher, clock):
    term.week(Ann=1, Bo=2)
    test_id = term.week({"time_limit_seconds": 60}, Ann=4)
    before, attempt = term.rows()["Ann"], f"/tests/{test_id}/attempts/{term.attempts['Ann'].id}"
    teacher.post(f"{attempt}/void", {})
    voided = term.rows()["Ann"]
    assert (voided["results"][1], voided["states"][1]) == (None, "voided")
    assert voided["standing"]["theta"] < before["standing"]["theta"] - 0.3
    teacher.post(f"{attempt}/restore", {})
    assert term.rows()["Ann"] == before
    pick(teacher.start(test_id, "Bo"), "right")
    assert term.rows()["Bo"]["states"][1] == "active"
    clock.advance(minutes=5)
    bo = term.rows()["Bo"]
    assert (bo["states"][1], bo["results"][1], bo["standing"]["results"]) == ("expired", None, 1)


@pytest.mark.parametrize("counting", ["first", "last", "best"])
def test_the_attempt_that_counts_is_the_one_in_the_results(term, teacher, counting):
    test_id = term.week({"counting": counting, "access": "open"})
    pick(teacher.start(test_id, "Bo"), "right")
    teacher.start(test_id, "Cy")
    for name in ("ann", "Bo", "Cy", "A visitor"):
        for right in (2, 4, 1):
            term.take(test_id, name, right)
    counted = {
        one["examinee_id"]: one["theta"] for one in teacher.results(test_id) if one["counts"]
    }
    del counted[None]
    rows = [row for row in term.rows().values() if row["results"][0]]
    assert {row["examinee_id"]: row["results"][0]["theta"] for row in rows} == counted
    assert len(counted) == (2 if counting == "first" else 3)


def test_a_corrected_key_moves_the_score_and_the_standing(term, teacher):
    test_id = term.week(Ann=3, Bo=4)
    before = term.rows()
    item_id = teacher.items(term.bank_id)["q3"]["id"]
    teacher.post(f"/banks/{term.bank_id}/items/{item_id}/key", {"options": [2]})
    after = term.rows()
    assert after["Ann"]["results"][0]["score"] == teacher.results(test_id)[0]["score"]
    assert before["Ann"]["standing"]["theta"] < before["Bo"]["standing"]["theta"]
    assert after["Ann"]["standing"]["theta"] > after["Bo"]["standing"]["theta"]


def test_new_parameters_move_the_standing_and_no_result(term, teacher):
    term.week(Ann=2, Bo=2, Cy=2)
    before = term.rows()["Ann"]
    harder = [item | {"b": item["b"] + 1} for item in form_items()]
    teacher.post(f"/banks/{term.bank_id}/items", harder)
    after = term.rows()["Ann"]
    assert after["results"] == before["results"]
    assert after["standing"]["theta"] > before["standing"]["theta"] + 0.5


def test_an_erased_student_leaves_nothing_behind(term, teacher, clock):
    other = Term(teacher, clock, ("Ann", "Cy"))
    term.week(Ann=3, Bo=0, Cy=2)
    other.week(Ann=3, Cy=2)
    term.book()
    teacher.call("DELETE", f"{term.path}/examinees/{term.people['Bo']}")
    assert list(term.rows()) == ["Ann", "Cy"]
    assert term.rows()["Ann"]["standing"] == approx(other.rows()["Ann"]["standing"])
    teacher.get(f"{term.path}/gradebook/{term.people['Bo']}", status=404)


def test_two_banks_are_never_pooled(term, teacher, pages_of):
    term.week(Ann=4, Bo=1)
    alone = term.rows()["Ann"]["standing"]
    second = teacher.bank(form_items(), name="French")
    term.week({"bank_id": second}, Ann=0, Cy=2)
    assert (term.book()["bank_id"], len(term.book()["tests"])) == (second, 2)
    assert term.rows()["Ann"]["standing"]["theta"] < -1 and term.rows()["Bo"]["standing"] is None
    assert term.rows(bank_id=term.bank_id)["Ann"]["standing"] == alone
    for path in (term.path, f"{term.path}/reports"):
        assert f"bank_id={term.bank_id}" in pages_of(teacher).get(path).text


def test_the_sheet_has_everyone_and_only_what_moodle_takes(term, teacher):
    term.enrol("=Zoë")
    first = term.week({"title": "Check", "scale": {"mean": 500, "sd": 100}}, Ann=4)
    term.week({"title": "Check"}, Bo=1)
    data = teacher.send("GET", f"{term.path}/gradebook?format=csv&limit=1").content
    header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig")))
    assert header[:5] == ["Student number", "Name", "Check", "Check (2)", "Standing"]
    by_name = {row[1]: row for row in rows}
    assert by_name["Ann"][:4] == [
        "00ann",
        "Ann",
        str(round(teacher.results(first)[0]["score"])),
        "",
    ]
    assert by_name["'=Zoë"][2:] == ["", "", "", "2", "Missed the last 2 tests."]
    assert len(rows) == 4 and {len(row) for row in rows} == {len(header)}
    assert teacher.send("GET", f"{term.path}/gradebook?format=xlsx").content[:2] == b"PK"


def test_a_report_names_topics_only_where_the_answers_can_tell(teacher, clock, pages_of):
    items = [choice_item(f"q{at}", a=1, b=0, topic="xxyy"[at]) for at in range(4)]
    term = Term(teacher, clock, items=items)

    def verdicts(name):
        report = teacher.get(f"{term.path}/gradebook/{term.people[name]}")
        return [(topic["name"], topic["verdict"]) for topic in report["topics"]]

    term.week(Ann=2, Bo=4)
    assert verdicts("Ann") == [("y", None), ("x", None)] and verdicts("Cy") == []
    term.week(Ann=2, Bo=4)
    assert verdicts("Ann") == [("y", "weaker"), ("x", "stronger")]
    assert {verdict for _, verdict in verdicts("Bo")} == {None}
    page = pages_of(teacher).get(f"{term.path}/students/{term.people['Ann']}").text
    assert "Weaker" in page and not re.search(r"Item q|>right<|>Bo<", page)


def test_a_standing_chooses_the_first_question_on_request_and_never_the_score(teacher, clock):
    items = spread_items(41)
    term = Term(teacher, clock, items=items)
    settings = {"bank_id": term.bank_id, "class_ids": [term.id], "length": 3}
    earlier = teacher.test(**settings)
    teacher.start(earlier, "Ann").finish()
    teacher.start(earlier, "Bo").finish(lambda code: False)
    plain, suited = (teacher.test(**settings, start_from_standing=on) for on in (False, True))
    by_code, first = {item["code"]: item for item in items}, {}
    for test_id, name in ((suited, "Ann"), (suited, "Bo"), (suited, "Cy"), (plain, "Ann")):
        attempt = teacher.start(test_id, name)
        theta = attempt.finish()["result"]["theta"]
        asked = [by_code[code] for code in attempt.codes]
        assert theta == approx(eap(asked, [1, 1, 1])[0])
        first[test_id, name] = asked[0]["b"]
    assert first[suited, "Ann"] > 0.6 and first[suited, "Bo"] < -1
    assert -1 <= first[suited, "Cy"] <= 0 and -1 <= first[plain, "Ann"] <= 0


def test_results_follow_a_student_to_another_class(term, teacher, colleague, clock, pages_of):
    other = Term(teacher, clock, ("Di",))
    other.bank_id = term.bank_id
    term.week(Ann=4, Bo=2)
    other.week(Di=2)
    term.week({"class_ids": [term.id, other.id]}, Ann=4, Bo=2, Di=2)
    teacher.post(f"{term.path}/examinees/{term.people['Ann']}/move", {"class_id": other.id})
    assert list(term.rows()) == ["Bo", "Cy"]
    ann = other.rows()["Ann"]
    assert (ann["states"], ann["standing"]["results"]) == (["before_joining", "finished"], 2)
    teacher.get(f"{term.path}/gradebook/{term.people['Ann']}", status=404)

    teacher.post(f"{other.path}/shares", {"name": "colleague"})
    assert colleague.get(f"{other.path}/gradebook") == other.book()
    colleague.get(f"{term.path}/gradebook", status=404)
    teacher.call("DELETE", f"{other.path}/shares/{colleague.get('/me')['id']}")
    colleague.get(f"{other.path}/gradebook", status=404)
    for page in ("", "/reports", "/gradebook.csv", f"/students/{term.people['Ann']}"):
        assert pages_of(colleague).get(other.path + page).status_code == 404


def test_the_number_of_queries_does_not_grow(teacher, clock, database, pages_of):
    def queries(names, weeks):
        term, made = Term(teacher, clock, names, spread_items(4)), []
        for week in range(weeks):  # each on a set of its own
            teacher.post(f"/banks/{term.bank_id}/items", [choice_item("q0", a=1, b=week / 10)])
            term.week(**dict.fromkeys(names, 2))
        domains._curves.clear()
        domains._gradings.clear()
        event.listen(database.engine, "before_cursor_execute", lambda *one: made.append(one))
        assert pages.get(term.path).is_success
        return len(made)

    pages = pages_of(teacher)
    assert queries(["Ann"], 1) == queries(["Ann", "Bo", "Cy"], 4) > 5
