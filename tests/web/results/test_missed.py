"""The questions most missed, for the teacher, and what to study, for the examinee."""

import re

from tests.support.api import choice_item, option_id
from tests.support.kinds import GAPS, MATCH, ORDER, PARTIAL


def ids(question, *texts):
    return [option_id({"question": question}, text) for text in texts]


def missed_after(teacher, item, *replies):
    """Each reply is an answer, or makes one from the question."""
    test_id = teacher.test(teacher.bank([item]), length=1)
    for number, reply in enumerate(replies):
        attempt = teacher.start(test_id, f"Student {number}")
        attempt.reply(reply(attempt.state["question"]) if callable(reply) else reply)
    [question] = teacher.get(f"/tests/{test_id}/figures")["most_missed"]
    given = [(one["part"], one["html"], one["examinees"]) for one in question["wrong_answers"]]
    return test_id, question, given


def test_the_costliest_question_comes_first_and_only_results_that_count_are_read(teacher, pages_of):
    test_id = teacher.test(form=["q0", "q1", "q2"])
    for number in range(4):
        known = {"q0", "q1"} if number else {"q0"}
        teacher.start(test_id, f"Student {number}").finish(known.__contains__)
    teacher.start(test_id, "Student 1").finish(lambda code: False)  # a second attempt
    voided = teacher.start(test_id, "Student 9")
    voided.finish(lambda code: False)
    teacher.post(f"/tests/{test_id}/attempts/{voided.id}/void")
    found = teacher.get(f"/tests/{test_id}/figures")["most_missed"]
    assert [(one["code"], one["missed"], one["asked"]) for one in found] == [
        ("q2", 4, 4),
        ("q1", 1, 4),
    ]
    assert [(one["html"], one["examinees"]) for one in found[0]["wrong_answers"]] == [("w1", 4)]
    assert "Missed by 4 of 4" in pages_of(teacher).get(f"/tests/{test_id}/figures").text


def test_typed_answers_are_grouped_and_stay_text(teacher, pages_of):
    item = {"code": "t", "kind": "text", "stem": "Capital?", "answers": ["Paris"]}
    replies = [{"text": text} for text in ("lyon", "Lyon", "<b>Nice", "paris")]
    test_id, question, given = missed_after(teacher, item, *replies, {"skip": True})
    assert given == [("", "Lyon", 2), ("", "&lt;b&gt;Nice", 1)]
    assert (question["asked"], question["missed"], question["skipped"]) == (5, 4, 1)
    assert "<b>Nice" not in pages_of(teacher).get(f"/tests/{test_id}/figures").text


def test_an_answer_with_several_marks_shows_what_lost_them(teacher, pages_of):
    def gaps(question):
        square = {"choice": ids(question["gaps"][1], "square")}
        return {"gaps": [{"text": "8"}, square, {"text": "die"}]}

    def all_peru(question):
        return {"matches": {one["id"]: ids(question, "Peru")[0] for one in question["prompts"]}}

    for item, reply, expected in (
        (GAPS, gaps, ("Gap 1", "8")),
        (MATCH, all_peru, ("Oslo", "Peru")),
        (ORDER, lambda q: {"order": ids(q, "pupa", "larva", "moth")}, ("", "pupa → larva → moth")),
        (PARTIAL, lambda q: {"choice": ids(q, "3", "2")}, ("", "2; 3")),
    ):
        test_id, question, given = missed_after(teacher, item, reply, reply)
        assert (given, question["partly_right"]) == ([(*expected, 2)], 2)
        assert expected[1] in pages_of(teacher).get(f"/tests/{test_id}/figures").text


def test_one_slip_is_found_across_variants(teacher):
    item = {"code": "v", "kind": "number", "stem": "[[p]] times [[q]]?", "answers": ["[[p*q]]"]}
    item["variables"] = {"p": "11..49", "q": "53..97"}

    def adds(question):
        return {"text": str(sum(map(int, re.findall(r"\d+", question["stem_html"]))))}

    _, question, _ = missed_after(teacher, item, *[adds] * 6, {"text": "0.123"})
    slip, other = question["wrong_answers"]
    assert (slip["formula"].replace(" ", ""), slip["examinees"]) == ("p+q", 6)
    assert int(slip["html"]) == sum(map(int, re.findall(r"\d+", slip["values"])))
    assert (other["html"], other["formula"], other["values"][:4]) == ("0.123", "", "p = ")


def test_a_wrong_option_is_one_answer_in_every_variant(teacher):
    options = [{"text": "right [[p]]", "correct": True}, {"text": "wrong [[p]]"}]
    item = choice_item("v", stem="Is it [[p]]?", options=options, variables={"p": "100..999"})

    def wrong(question):
        return {"choice": [one["id"] for one in question["options"] if "wrong" in one["html"]]}

    _, question, given = missed_after(teacher, item, wrong, wrong, wrong)
    assert given == [("", f"wrong {question['values'][4:]}", 3)]


def test_a_wrong_arrangement_is_one_answer_in_every_variant(teacher):
    """As text, these numbers sort in another order for each p."""
    numbers, shared = ["[[p]]", "[[p+5]]", "[[p+20]]"], {"variables": {"p": [2, 6]}}
    pairs = [{"left": left, "right": one} for left, one in zip("abc", numbers, strict=True)]

    def falling(question):
        options = sorted(question["options"], key=lambda one: -int(one["html"]))
        return {"order": [one["id"] for one in options]}

    def all_lowest(question):
        return {"matches": {x["id"]: falling(question)["order"][-1] for x in question["prompts"]}}

    _, question, given = missed_after(
        teacher, ORDER | shared | {"sequence": numbers}, *[falling] * 12
    )
    p = int(question["values"][4:])
    assert given == [("", f"{p + 20} → {p + 5} → {p}", 12)]
    item = MATCH | shared | {"pairs": pairs, "decoys": []}
    _, question, given = missed_after(teacher, item, *[all_lowest] * 12)
    assert given == [(left, question["values"][4:], 12) for left in "bc"]


def test_what_to_study_tells_no_more_than_the_feedback(teacher, client):
    topics = {"q0": ("Sums", -3), "q1": ("Shapes", 0), "q2": ("Proofs", 2)}
    bank = teacher.bank([choice_item(code, topic=t, a=1, b=b) for code, (t, b) in topics.items()])

    def study(feedback):
        attempt = teacher.start(teacher.test(bank, form=list(topics), feedback=feedback))
        told = attempt.finish(lambda code: code != "q0")["study"]
        cookie = {"Cookie": f"hakari_attempt={attempt.token}"}
        page = client.get(f"/attempts/{attempt.id}", headers=cookie).text
        assert re.findall("Sums|Shapes|Proofs", page) == [one["topic"] for one in told]
        return [(one["topic"], one["positions"]) for one in told]

    assert study("review") == [("Sums", [1])]
    assert study("score") == [("Proofs", []), ("Shapes", [])]  # not where the mark was lost
    assert study("never") == []
