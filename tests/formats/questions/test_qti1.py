from html import escape

import pytest

from tests.support.quizzes import (
    accepted,
    notes,
    only,
    options,
    png,
    read,
    stem,
    why_refused,
    why_skipped,
    zipped,
)


def material(text, kind="text/plain"):
    return f'<material><mattext texttype="{kind}">{escape(text)}</mattext></material>'


def field(label, entry):
    return (
        f"<qtimetadatafield><fieldlabel>{label}</fieldlabel>"
        f"<fieldentry>{entry}</fieldentry></qtimetadatafield>"
    )


def item(shown, rules="", fields="", ident="i", more=""):
    return (
        f'<item ident="{ident}"><itemmetadata><qtimetadata>{fields}</qtimetadata></itemmetadata>'
        f"<presentation>{shown}</presentation><resprocessing>{rules}</resprocessing>{more}</item>"
    )


def qti(*items):
    return read(f"<questestinterop>{''.join(items)}</questestinterop>")


def choices(cardinality="Single", idents="abc"):
    labels = "".join(f'<response_label ident="{x}">{material(x)}</response_label>' for x in idents)
    return (
        f'<response_lid ident="r" rcardinality="{cardinality}">'
        f"<render_choice>{labels}</render_choice></response_lid>"
    )


def box(kind="String"):
    return (
        f'<response_str><render_fib fibtype="{kind}"><response_label/></render_fib></response_str>'
    )


def tag(name, *inside):
    return f"<{name}>{''.join(inside)}</{name.split()[0]}>"


def rule(test, points=100, action="Set", name="SCORE"):
    change = f'<setvar action="{action}" varname="{name}">{points}</setvar>'
    return tag("respcondition", tag("conditionvar", test), change)


def equal(*values):
    return "".join(tag("varequal", value) for value in values)


def no(value):
    return tag("not", equal(value))


ASK = material("Which?")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (rule(equal("b")), "b"),
        (rule(equal("a"), 0) + rule(equal("b"), 5) + rule(equal("c"), 10), "c"),
        (rule(equal("a", "c")), "ac"),
        (rule(tag("and", no("a"), no("b"))), "c"),
        (rule(equal("a"), 0) + rule(equal("b"), 0) + rule("<other/>", 1), "c"),
        (rule(equal("b"), "SCORE.max") + rule("<other/>", 0), "b"),
        (rule(equal("a"), 1, "Subtract") + rule(equal("b"), 1, "Add"), "b"),
        (
            rule(equal("a"), 1, "Add", "D2L_Incorrect") + rule(equal("b"), 1, "Add", "D2L_Correct"),
            "b",
        ),
        (tag('respcondition title="correct"', tag("conditionvar", equal("c"))), "c"),
    ],
)
def test_the_key_of_a_single_choice(rules, expected):
    read_item = only(qti(item(ASK + choices(), rules)))
    assert options(read_item) == ["*" * (x in expected) + x for x in "abc"]


@pytest.mark.parametrize(
    "rules",
    [
        rule(tag("and", equal("a"), no("b"), equal("c"))),
        rule(equal("a", "c")),
        rule(equal("a"), 1, "Add") + rule(no("b"), 1, "Add") + rule(equal("c"), 1, "Add"),
        rule(equal("a")) + rule(equal("c")),
        rule(equal("a", "c") + no("b")) + rule(equal("a", "b"), 50),
        rule(tag("varsubset", "a,c")),
    ],
)
def test_the_key_of_a_multiple_choice(rules):
    read_item = only(qti(item(ASK + choices("Multiple"), rules)))
    assert (read_item.kind, options(read_item)) == ("multi", ["*a", "b", "*c"])


@pytest.mark.parametrize(
    ("kind", "rules", "right", "wrong"),
    [
        (
            "String",
            rule(equal("Oslo", "Kristiania")) + rule(equal("Bergen"), 50),
            ["oslo"],
            ["Bergen"],
        ),
        ("String", rule(tag('varequal case="Yes"', "Co")), ["Co"], ["CO"]),
        ("String", rule(equal("2*3")), ["2*3"], ["23"]),
        ("String", rule(tag("varsubstring", "cell")), ["a cell wall"], ["cel"]),
        (
            "Decimal",
            rule(tag("vargte", "1") + tag("varlte", "2") + equal("1.5")),
            ["1", "2"],
            ["3"],
        ),
        ("Integer", rule(tag("and", tag("vargt", "4"), tag("varlt", "6"))), ["5"], ["4", "6"]),
        ("Decimal", rule(tag("or", equal("2", "-2"))), ["2", "-2.0"], ["0"]),
    ],
)
def test_typed_answers(kind, rules, right, wrong):
    assert accepted(only(qti(item(ASK + box(kind), rules))), *right, *wrong) == right


def test_a_box_in_a_sentence_is_a_gap():
    shown = material("Oslo is in") + box() + material("today.")
    assert stem(only(qti(item(shown, rule(equal("Norway")))))) == "Oslo is in _____ today."


def test_canvas_single_blank_is_typed_and_does_not_show_its_answer():
    label = tag('response_label ident="1"', material("red"))
    gap = tag('response_lid ident="response_x"', material("red"), tag("render_choice", label))
    kind = field("question_type", "fill_in_multiple_blanks_question")
    read_item = only(qti(item(material("Blood is [x].") + gap, rule(equal("1")), kind)))
    assert (stem(read_item), read_item.answers) == ("Blood is _____.", ["red"])


def test_canvas_equation_images_become_formulas():
    image = (
        '<img class="equation_image" src="/equation_images/x%255E2" data-equation-content="a<b">'
    )
    shown = material(image + '<img src="/equation_images/x%255E2?scale=1">', "text/html")
    assert stem(only(qti(item(shown + choices(), rule(equal("a")))))) == "a<bx^2"


def test_a_question_gets_the_passage_that_it_is_about():
    about = field("parent_stimulus_item_ident", "p")
    question = item(ASK + choices(), rule(equal("a")), about)
    found = only(qti(item(material("Bees hum."), ident="p"), question))
    assert (found.passage.text, found.stem) == ("Bees hum.", "Which?")
    assert "passage" in why_skipped(qti(question))


def test_feedback_and_partial_credit():
    link = tag("respcondition", tag("conditionvar", equal("b")), '<displayfeedback linkrefid="f"/>')
    texts = tag('itemfeedback ident="f"', material("Close"))
    texts += tag('itemfeedback ident="general_fb"', material("Think"))
    result = qti(item(ASK + choices(), link + rule(equal("a")) + rule(equal("b"), 50), more=texts))
    assert only(result).explanation == "Think\n\nb: Close"
    assert "count as wrong: b." in notes(result)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (item(ASK + box()), "essay"),
        (item(ASK + choices()), "no key"),
        (item(ASK + box() + box(), rule(equal("a"))), "several parts"),
        (item(ASK + choices("Ordered"), rule(equal("a"))), "rules that cannot be followed"),
        (item(ASK + box(), rule(no("a"))), "rules that cannot be followed"),
        (item(ASK + box("Decimal"), rule(tag("vargte", "1"))), "two ends"),
        (item(ASK + choices("Multiple"), rule(equal("a", "b")) + rule(equal("b", "c"))), "sets"),
        (item('<mataudio uri="a.mp3"/>' + ASK + choices(), rule(equal("a"))), "sound"),
        ("<sourcebank_ref>bank-9</sourcebank_ref>", '"bank-9" are kept outside'),
    ],
)
def test_what_cannot_be_marked_or_shown_is_skipped(entry, cause):
    assert cause in why_skipped(qti(entry))


def test_a_key_that_names_no_option_is_an_error():
    result = qti(item(ASK + choices("Multiple"), rule(equal("a", "z"))))
    assert '"z", which is none of the options' in why_refused(result)


def test_statements_that_are_each_0_or_1_do_not_name_options_0_and_1():
    tests = [tag(f'varequal respident="{at}"', value) for at, value in enumerate("0011")]
    entry = item(ASK + choices("Multiple", "0123"), rule(tag("and", *tests), 1, "Add"))
    assert "several parts" in why_skipped(qti(entry))


def test_blackboards_either_or_shows_its_two_words():
    shown = ASK + choices(idents=["yes_no.true", "yes_no.false"])
    assert options(only(qti(item(shown, rule(equal("yes_no.false")))))) == ["Yes", "*No"]


def test_blackboards_images_are_found_by_their_id():
    image = '<img src="@X@EmbeddedFile.requestUrlStub@X@bbcswebdav/xid-12_1">'
    entry = item(material(image, "text/html") + choices(), rule(equal("a")))
    files = {"csfiles/map__xid-12_1.png": png(), "csfiles/map__xid-12_1.png.xml": "<lom/>"}
    package = zipped({"res00001.dat": tag("questestinterop", entry), **files})
    assert "data:image/png" in only(read(package)).stem


def test_a_sections_text_is_a_passage_but_a_quizs_instructions_are_not():
    entry = item(ASK + choices(), rule(equal("a")))
    section = tag("section", tag("presentation_material", material("Read this.")), entry)
    quiz = tag("assessment", tag("rubric", material("You have an hour.")), section)
    assert (only(qti(quiz)).passage.text, stem(only(qti(quiz)))) == ("Read this.", "Which?")
    told = only(qti(quiz.replace("Read this.", "Choose one.")))
    assert (told.passage, stem(told)) == (None, "Choose one. Which?")


def canvas(files, **shuffles):
    meta = '<quiz identifier="{}"><shuffle_answers>{}</shuffle_answers></quiz>'.format
    documents = {f"{name}.xml.qti": tag("questestinterop", text) for name, text in files.items()}
    documents |= {f"{name}/assessment_meta.xml": meta(name, on) for name, on in shuffles.items()}
    return read(zipped(documents))


def test_a_question_in_both_a_bank_and_a_quiz_is_taken_once():
    first, rekeyed = (item(ASK + choices(), rule(equal(key))) for key in "ab")
    result = canvas({"bank": tag("objectbank", first), "quiz": tag("assessment", first, rekeyed)})
    assert list(map(options, result.items)) == [["*a", "b", "c"], ["a", "*b", "c"]]
    assert 'repeats bank.xml.qti, line 1 ("Which?")' in notes(result)


def test_canvas_says_beside_each_quiz_whether_it_shuffles():
    quizzes = {
        name: tag(f'assessment ident="{name}"', item(material(name) + choices(), rule(equal("a"))))
        for name in ("mixed", "fixed")
    }
    result = canvas(quizzes, mixed="true", fixed="false")
    assert [one.shuffle for one in result.items] == [True, False]
