"""Gaps, matching, ordering and partial credit, as each format states them."""

import pytest

from tests.formats.questions import test_qti1 as v1
from tests.formats.questions import test_qti2 as v2
from tests.formats.questions.test_moodle import answer, answers, moodle
from tests.support.quizzes import (
    accepted,
    notes,
    only,
    options,
    read,
    stem,
    why_refused,
    why_skipped,
)


def cdata(text):
    return f"<text><![CDATA[{text}]]></text>"


def cloze(text):
    return moodle("cloze", "", text=cdata(text))


def keys(item):
    return [options(gap) or gap.key_texts for gap in item.gaps]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("SHORTANSWER SA MW", {"kind": "text", "case_sensitive": False}),
        ("SHORTANSWER_C SAC MWC", {"kind": "text", "case_sensitive": True}),
        ("NUMERICAL NM", {"kind": "number"}),
        ("MULTICHOICE MC MULTICHOICE_V MCV MULTICHOICE_H MCH", {"shuffle": False}),
        ("MULTICHOICE_S MCS MULTICHOICE_VS MCVS MULTICHOICE_HS MCHS", {"shuffle": True}),
    ],
)
def test_every_type_of_cloze_gap(names, expected):
    for name in names.split():
        (gap,) = only(cloze(f"It is {{:{name}:2~=1}}.")).gaps
        assert {field: getattr(gap, field) for field in expected} == expected
        assert (options(gap) or gap.answers) in (["2", "*1"], ["1"])


@pytest.mark.parametrize(
    ("gap", "key"),
    [
        (r"{1:SA:=a\}b\#c\~d~%100%x &amp; y#Yes~%50%z~*#No}", ["a}b#c~d", "x & y"]),
        ("{1:SA:~=caf&#233;&nbsp;~=<span>tea</span>}", ["café", "tea"]),
        ("{1:NM:=3,142:0,01#Yes~%50%3:1~*}", ["3.142 ± 0.01"]),
        (r"{1:MC:&lt;~==~%0%=x~\(\frac{1\}{2\}\)}", ["<", "*=", "=x", "1/2"]),
    ],
)
def test_cloze_escapes_and_credits(gap, key):
    assert keys(only(cloze(gap))) == [key]


def test_cloze_keeps_feedback_and_says_what_changed():
    result = cloze("R shows [[1]] for {2:SA:=lists#They nest~%50%sets} and {1:NM:=4}")
    item = only(result)
    assert (stem(item), item.max_marks) == ("R shows [\u2060[1]] for [[1]] and [[2]]", 2)
    assert "They nest" in item.explanation
    assert "different weights" in notes(result) and "count as wrong: sets" in notes(result)


def test_boxes_to_tick_in_a_cloze():
    alone = only(cloze("Primes? {1:MR:=2~=3~4}"))
    assert (alone.kind, alone.max_marks, options(alone)) == ("multi", 2, ["*2", "*3", "4"])
    among = only(cloze("{1:NM:=1} Primes? {1:MRH:=2~%-50%4}"))
    assert stem(among) == "[[1]] Primes? [[2]] 2 [[3]] 4"
    assert keys(among)[1:] == [["*✓", "✗"], ["✓", "*✗"]]


def test_a_cloze_that_cannot_be_kept_says_why():
    assert "Gap 2 has no right answer" in why_refused(cloze("{1:SA:=a} {1:MC:a~b}"))
    assert "Gap 1 does not end" in why_refused(cloze("{1:SA:=a"))
    assert "REGEXP" in why_skipped(cloze("{1:SA:=a} {1:REGEXP:=a+}"))
    assert "Any answer" in why_skipped(cloze("{1:SA:=*}"))
    assert "1 to 50 gaps" in why_skipped(cloze("{1:SA:=a}" * 51))


@pytest.mark.parametrize(("kind", "tag"), [("gapselect", "selectoption"), ("ddwtos", "dragbox")])
def test_missing_words_are_numbered_by_their_choice(kind, tag):
    choices = [("cat", 1), ("sat", 2), ("mat", 1), ("ran", 2)]
    inside = "".join(f"<{tag}><text>{x}</text><group>{n}</group></{tag}>" for x, n in choices)
    item = only(moodle(kind, inside, text=cdata("[[3]] [[2]] [[3]]")))
    assert item.stem == "[[1]] [[2]] [[3]]"
    assert keys(item) == [["cat", "*mat"], ["*sat", "ran"], ["cat", "*mat"]]
    assert "[[5]]" in why_refused(moodle(kind, inside, text=cdata("[[5]]")))


def canvas(kind, text, responses, rules):
    fields = v1.field("question_type", kind)
    return v1.qti(v1.item(v1.material(text) + responses, rules, fields))


def response(name, texts, label=""):
    given = v1.choices(idents=texts).replace('"r"', f'"response_{name}"')
    return given.replace("<render_choice>", v1.material(label or name) + "<render_choice>")


def wants(name, *idents):
    tests = "".join(v1.tag(f'varequal respident="response_{name}"', one) for one in idents)
    return v1.rule(tests, 50, "Add")


def associable(*names):
    choices = (v1.tag(f'simpleAssociableChoice identifier="{one}"', one) for one in names)
    return v1.tag("simpleMatchSet", *choices)


def qti2_match(*pairs, sets=("ab", "xyz")):
    body = v1.tag('matchInteraction responseIdentifier="R"', *(associable(*one) for one in sets))
    return read(v2.item("MatchPair" + body, v2.correct(*pairs), of="multiple directedPair"))


def subquestions(*pairs):
    row = "<subquestion><text>{}</text><answer><text>{}</text></answer></subquestion>"
    return "".join(row.format(*pair) for pair in pairs)


@pytest.mark.parametrize(
    "result",
    [
        lambda: moodle("matching", subquestions("ay", ("", "z"), "bx", ("", "x"))),
        lambda: read("MatchPair {=a -> y =b -> x = -> z}", "gift"),
        lambda: read("MatchPair {\n=a->y\n=b->x\n=->z\n}", "gift"),
        lambda: canvas(
            "matching_question",
            "MatchPair",
            response("1", "xyz", "a") + response("2", "xyz", "b"),
            wants("2", "x") + wants("1", "y"),
        ),
        lambda: qti2_match("b x", "a y"),
        lambda: qti2_match("y a", "x b", sets=("xyz", "ab")),
        lambda: read("question,kind,A,B,C,answer\nPair,matching,a → y,b → x,z,", "table"),
        lambda: read("question,kind,answer\nPair,match,a = y; b = x; z", "table"),
    ],
)
def test_matching(result):
    item = only(result())
    assert (sorted(item.key_texts), item.decoys) == (["a → y", "b → x"], ["z"])


def test_matching_that_cannot_be_kept():
    assert "has no match" in why_refused(moodle("matching", subquestions("ay", ("b", ""))))
    assert "several matches" in why_skipped(qti2_match("a x", "a y", "b x"))
    assert "Peru -> Lima" in why_skipped(read("question,kind,A,B,answer\nQ,match,a,b,1", "table"))


def test_canvas_categories_are_matched():
    responses = response("1", "abcd", "x") + response("2", "abcd", "y")
    result = canvas("categorization_question", "Sort", responses, wants(1, *"ac") + wants(2, "b"))
    assert only(result).key_texts == ["a → x", "c → x", "b → y"]
    assert "match nothing" in notes(result)


@pytest.mark.parametrize(
    "result",
    [
        lambda: moodle("ordering", answers(b=1, c=2, a=3)),
        lambda: read("Order {>3 ALL VERTICAL\nb\nc\na\n}", "gift"),
        lambda: v1.qti(v1.item(v1.ASK + v1.choices("Ordered"), v1.rule(v1.equal(*"bca")))),
        lambda: read(v2.item(v2.choices().replace("choiceInt", "orderInt"), v2.correct(*"BCA"))),
        lambda: read("question,kind,A,B,C,answer\nQ,order,b,c,a,", "table"),
        lambda: read("question,kind,A,B,C,answer\nQ,order,a,b,c,2 3 1", "table"),
        lambda: read("question,kind,answer\nQ,ordering,b; c; a", "table"),
    ],
)
def test_ordering(result):
    assert only(result()).sequence == ["b", "c", "a"]


def test_canvas_gaps_follow_the_text_and_not_the_file():
    responses, rules = response("p", "ab") + response("q", "cd"), wants("p", "b") + wants("q", "c")
    chosen = only(canvas("multiple_dropdowns_question", "[q] [sic] [p]", responses, rules))
    assert (chosen.stem, keys(chosen)) == ("[[1]] [sic] [[2]]", [["*c", "d"], ["a", "*b"]])
    typed = only(canvas("fill_in_multiple_blanks_question", "[q] [p]", responses, rules))
    assert keys(typed) == [["c", "d"], ["a", "b"]]


def test_qti2_with_several_entries_or_words_to_place():
    second = '<responseDeclaration identifier="S" baseType="float">{}</responseDeclaration>'
    body = v2.BOX + v2.BOX.replace('"R"', '"S"')
    xml = v2.item(body, v2.mapping(a=1, b=1), after=second.format(v2.correct(2.5)))
    assert keys(only(read(xml))) == [["a", "b"], ["2.5"]]
    texts = "".join(v1.tag(f'gapText identifier="{one}"', one) for one in "ab")
    gaps = '<p><gap identifier="G"/> then <gap identifier="H"/></p>'
    body = v1.tag('gapMatchInteraction responseIdentifier="R"', texts, gaps)
    item = only(read(v2.item(body, v2.correct("a H", "b G"), of="multiple directedPair")))
    assert (stem(item), keys(item)) == ("[[1]] then [[2]]", [["a", "*b"], ["*a", "b"]])


@pytest.mark.parametrize(
    "row",
    [
        "[[1]] faces of [[2]],,6; tin|Sn",
        "___ faces of _____,gaps,6; tin|Sn",
        "[[6]] faces of [[tin|Sn]],cloze,",
    ],
)
def test_gaps_in_a_spreadsheet(row):
    item = only(read(f"question,kind,answer\n{row}", "table"))
    assert (item.stem, keys(item)) == ("[[1]] faces of [[2]]", [["6"], ["tin", "Sn"]])
    assert accepted(item.gaps[0], "6.0") == ["6.0"]


def test_a_gaps_key_in_a_spreadsheet_is_the_text_of_one_of_its_options():
    table = "question,kind,option A,option B,answer\n[[1]] [[2]],gaps,is|are,a|an,{}".format
    assert keys(only(read(table("are; a"), "table"))) == [["is", "*are"], ["*a", "an"]]
    assert '"B" is not among' in why_skipped(read(table("B; A"), "table"))


def test_partial_credit_is_given_where_the_file_gives_it():
    ticks = answer("a", 50) + answer("b", 50) + answer("c", -50)
    several = v2.correct("A", "B") + v2.mapping(A=1, B=1, C=-1)
    partial = [
        moodle("multichoice", ticks + "<single>false</single>"),
        moodle("oumultiresponse", ticks),
        read("Which? {~%50%a ~%50%b ~%-50%c}", "gift"),
        read(v2.item(v2.choices(), several, of="multiple identifier")),
    ]
    assert [(only(one).max_marks, "gains a mark" in notes(one)) for one in partial] == [
        (2, True)
    ] * 4
    assert only(moodle("multichoiceset", ticks)).max_marks == 1
    table = "question,A,B,C,answer,partial credit\nQ,x,y,z,AB,yes\nR,x,y,z,AB,"
    assert [item.max_marks for item in read(table, "table").items] == [2, 1]


def test_a_rule_that_contradicts_itself_is_read_as_canvas_reads_it():
    rule = v1.rule(v1.tag("and", v1.equal("a", "b"), v1.no("a"), v1.no("b")))
    result = v1.qti(v1.item(v1.ASK + v1.choices("Multiple"), rule))
    assert options(only(result)) == ["*a", "*b", "c"] and "contradicts" in notes(result)
