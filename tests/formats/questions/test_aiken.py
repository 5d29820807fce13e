import pytest

from tests.support.quizzes import notes, only, options, read, stem, why_refused

QUESTION = "Which?\nA) one\nB) two\nC) three\n"


@pytest.mark.parametrize(
    "key", ["ANSWER: B", "Answer:b", "ANSWER: B.", "ANSWER: B) two", "ANSWER: two", "正解：Ｂ"]
)
def test_ways_to_write_the_key(key):
    assert options(only(read(QUESTION + key))) == ["one", "*two", "three"]


@pytest.mark.parametrize("key", ["A, C", "AC", "A and C", "a c"])
def test_several_letters_are_all_needed(key):
    item = only(read(f"{QUESTION}ANSWER: {key}"))
    assert (item.kind, options(item)) == ("multi", ["*one", "two", "*three"])


@pytest.mark.parametrize("key", ["D", "Bonn", "2", "", "B) three"])
def test_a_key_that_names_no_option_is_an_error(key):
    assert "from A to C" in why_refused(read(f"{QUESTION}ANSWER: {key}"))


def test_a_key_that_is_both_letters_and_an_option_is_an_error():
    assert "does not name one" in why_refused(read("Blood?\nA) A\nB) B\nC) AB\nANSWER: AB"))


@pytest.mark.parametrize(
    "text",
    ["E. coli is what?", "A. Volta made what?", "Given\na. this\nb. that\nwhich?", "<b>x</b> &lt;"],
)
def test_a_stem_is_shown_as_typed(text):
    item = only(read(f"{text}\nA) one\nB) two\nANSWER: A"))
    assert (stem(item), options(item)) == (" ".join(text.split()), ["*one", "two"])


def test_a_question_never_takes_the_next_ones_key():
    result = read(f"{QUESTION}\nNext?\nA) x\nB) y\nANSWER: B\n{QUESTION}Last?\nANSWER: A")
    assert [options(item) for item in result.items] == [["x", "*y"]]
    assert [error.where.partition(" (")[0] for error in result.errors] == ["line 1", "line 10"]


def test_options_out_of_order_are_an_error():
    assert "Line 3 should be option B" in why_refused(read("Which?\nA) x\nC) y\nANSWER: C"))


def test_feedback_becomes_the_explanation():
    assert only(read(f"{QUESTION}ANSWER: A\nFeedback: It is first.")).explanation == "It is first."


def test_a_heading_that_joins_a_stem_is_noted():
    assert "Lines 1 to 3" in notes(read(f"Week 1\n\n{QUESTION}ANSWER: A"))
