import base64

import pytest

from hakari.formats.questions.moodle.categories import topic_of
from tests.support.quizzes import (
    accepted,
    notes,
    only,
    options,
    png,
    png_address,
    read,
    stem,
    why_refused,
    why_skipped,
)


def question(kind, inside, text="<text>Which?</text>"):
    stem = f'<questiontext format="html">{text}</questiontext>'
    return f'<question type="{kind}">{stem}{inside}</question>'


def moodle(kind, inside, **given):
    return read(f"<quiz>{question(kind, inside, **given)}</quiz>")


def answers(**fractions):
    return "".join(answer(text, fraction) for text, fraction in fractions.items())


def answer(text, fraction, more=""):
    return f'<answer fraction="{fraction}"><text>{text}</text>{more}</answer>'


def picture(colour, name="a b.png"):
    data = base64.encodebytes(png(colour)).decode()
    tag = '<img src="@@PLUGINFILE@@/sub/a%20b.png?time=1" alt="a > b">'
    return f'<text><![CDATA[{tag}]]></text><file name="{name}" path="/sub/">{data}</file>'


TRUE = answers(true=100, false=0)


@pytest.mark.parametrize(
    ("kind", "inside", "expected"),
    [
        ("multichoice", answers(a=0, b="100.0000000", c=50), ["choice", "a", "*b", "c"]),
        (
            "multichoice",
            "<single>0</single>" + answers(a=50, b=-50, c=50),
            ["multi", "*a", "b", "*c"],
        ),
        ("multichoiceset", answers(a=100, b=0, c=100), ["multi", "*a", "b", "*c"]),
        ("truefalse", answers(false=100, true=0), ["choice", "True", "*False"]),
        ("truefalse", answers(FALSE=0, TRUE=100), ["choice", "*True", "False"]),
        ("truefalse", answers(Falsch=100, Wahr=0), ["choice", "*Falsch", "Wahr"]),
    ],
)
def test_fractions_decide_the_key(kind, inside, expected):
    item = only(moodle(kind, inside))
    assert [item.kind, *options(item)] == expected


def test_each_number_keeps_its_own_tolerance():
    inside = answer("0.0", 100) + answer(10, 100, "<tolerance>0.5</tolerance>") + answer("*", 0)
    result = moodle("numerical", inside)
    assert accepted(only(result), "0", "0.1", "10.5", "10.6") == ["0", "10.5"]
    assert "Check that each is meant" in notes(result)


@pytest.mark.parametrize(("usecase", "right"), [(0, ["NaCl", "nacl"]), (1, ["NaCl"])])
def test_usecase(usecase, right):
    item = only(moodle("shortanswer", f"<usecase>{usecase}</usecase>{answers(NaCl=100, salt=50)}"))
    assert accepted(item, "NaCl", "nacl", "salt") == right


def test_images_of_one_name_stay_with_their_own_text():
    inside = f'<answer fraction="100">{picture("blue")}</answer>{answers(b=0)}'
    item = only(moodle("multichoice", inside, text=picture("red")))
    assert png_address("red") in item.stem
    assert png_address("blue") in item.options[0].text


def test_the_image_of_an_old_export():
    old = f"<image>a.png</image><image_base64>{base64.b64encode(png()).decode()}</image_base64>"
    assert png_address() in only(moodle("truefalse", old + TRUE)).stem


def test_a_missing_image_skips_a_question_but_not_if_only_the_feedback_needs_it():
    missing = picture("red", name="other.png")
    assert "not in the file" in why_skipped(moodle("truefalse", TRUE, text=missing))
    result = moodle("truefalse", f"<generalfeedback>{missing}</generalfeedback>{TRUE}")
    assert only(result).explanation == ""
    assert "explanation was left out" in notes(result)


def test_texts_of_different_formats_each_look_as_they_did():
    plain = '<answer fraction="100" format="plain_text"><text>&lt;b&gt; \\(x^2\\)</text></answer>'
    item = only(moodle("multichoice", plain + answer("<i>y</i>", 0), text="<text>a&nbsp;b</text>"))
    assert (stem(item), options(item)) == ("a b", ["*<b> x^2", "y"])


def test_feedback_that_explains_is_kept_and_a_bare_verdict_is_not():
    inside = (
        "<correctfeedback><text>Your answer is correct.</text></correctfeedback>"
        "<incorrectfeedback><text>See page 4.</text></incorrectfeedback>"
    )
    assert only(moodle("multichoice", inside + answers(a=100, b=0))).explanation == "See page 4."


def test_an_id_number_that_two_categories_share_makes_two_codes():
    one = question("truefalse", f"<idnumber>1</idnumber>{TRUE}")
    category = '<question type="category"><category><text>top/B</text></category></question>'
    first, second = read(f"<quiz>{one}{category}{one}</quiz>").items
    assert (first.code, first.topic, second.topic) == ("1", "", "B")
    assert second.code != "1"


@pytest.mark.parametrize(
    ("kind", "inside", "cause"),
    [
        ("cloze", "", "no gap"),
        ("calculatedmulti", answers(a=100, b=0), "No values were generated"),
        ("stack", "", "stack"),
        (
            "numerical",
            answer(1, 100) + "<units><unit><unit_name>m</unit_name></unit></units>"
            "<unitgradingtype>1</unitgradingtype>",
            "unit is part",
        ),
    ],
)
def test_other_kinds_are_skipped(kind, inside, cause):
    assert cause in why_skipped(moodle(kind, inside))


@pytest.mark.parametrize(
    ("kind", "inside", "cause"),
    [
        ("multichoice", answers(a=50, b=50), "No answer gets full credit"),
        ("multichoice", answers(a="all", b=0), "not a percentage"),
        ("multichoice", answers(a=100), "fewer than two"),
        ("truefalse", answers(true=100, false=100), "just one"),
        ("numerical", answers(x=100), "not a number"),
        ("", "", "no type"),
    ],
)
def test_a_broken_question_is_an_error(kind, inside, cause):
    assert cause in why_refused(moodle(kind, inside))


@pytest.mark.parametrize(
    ("category", "topic"),
    [
        ("$course$/top/Default for French 1//2/Verbs/Past", "Verbs/Past"),
        ("$course$/top/日本語1 のデフォルト/助詞", "助詞"),
        ("$module$/top/Default for Quiz 1", "Quiz 1"),
        ("$course$/top/Loans/Default for debtors", "Loans/Default for debtors"),
    ],
)
def test_moodle_s_own_category_is_no_part_of_a_topic(category, topic):
    assert topic_of(category) == topic
