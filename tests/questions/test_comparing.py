import pytest

from hakari.questions.comparing import is_another_question, is_typo_mended
from hakari.questions.item import parse_item


def choice(options, stem="?", **fields):
    """Options are parted by |, and a right one starts with =."""
    listed = [
        {"text": one.removeprefix("="), "correct": one[0] == "="} for one in options.split("|")
    ]
    return parse_item({"code": "q", "kind": "choice", "stem": stem, "options": listed, **fields})


def typed(kind, *answers, stem="?", **fields):
    return parse_item({"code": "q", "kind": kind, "stem": stem, "answers": answers, **fields})


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        (typed("number", "0.75"), typed("number", "3/4", ".75"), False),
        (typed("number", "2 ± 0.5"), typed("number", "2", tolerance=0.5), False),
        (typed("number", "2"), typed("number", "2", tolerance=0.5), True),
        (typed("text", "Paris"), typed("text", "paris.", wildcards=True), False),
        (typed("text", "paris"), typed("text", "paris", case_sensitive=True), True),
        (typed("text", "東京"), typed("text", "東京", case_sensitive=True), False),
        (typed("text", "a*"), typed("text", "a*", wildcards=True), True),
        (typed("text", "2⁵"), typed("text", "25"), True),
        (choice("=Paris|Rome"), choice("Rome|=Paris"), False),
        (choice("=Paris|Rome"), choice("=Paris|Oslo|Bern"), False),
        (choice("=pariss|Rome"), choice("=**Paris**.|Rome"), False),
        (choice("=0.75|1"), choice(r"=$\frac{3}{4}$|1"), False),
        (choice("=Paris|Rome"), choice("=Lyon|Rome"), True),
        (choice("=1914|1939"), choice("=1915|1939"), True),
        (choice("=alkane|ester"), choice("=alkene|ester"), True),
        (choice("=walks|ran"), choice("=walk|ran"), True),
        (choice("=CO|Fe"), choice("=Co|Fe"), True),
        (choice("=desert|dessert"), choice("=dessert|desert"), True),
    ],
)
def test_the_key_changes_when_its_meaning_does(old, new, differs):
    assert new.same_key(old) is old.same_key(new) is not differs


def test_a_choice_of_a_replaced_option_cannot_become_right():
    assert choice("Paris|=Rome|Oslo").can_mark(choice("=Paris|Rome|Bern"))
    assert not choice("Paris|Rome|=Oslo").can_mark(choice("=Paris|Rome|Bern"))


CITIES = "=Madrid|Lisbon|Rome"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (choice(CITIES, "Captial of Spain"), choice(CITIES, "Capital of Spain?"), "typo"),
        (choice("=Madrid|Lisben|Rome", "Spain?"), choice(CITIES, "Spain?"), "typo"),
        (
            typed("number", "4", stem="Waht is 2+2?"),
            typed("number", "4", stem="What is 2+2?"),
            "typo",
        ),
        (choice(CITIES, "Capital of Spain?"), choice(CITIES, "Largest city of Spain?"), "edit"),
        (
            typed("number", "3", stem="Solve 2x=6."),
            typed("number", "3", stem="Find x if 2x=6"),
            "edit",
        ),
        (
            typed("number", "5", stem="What is 2+2?"),
            typed("number", "4", stem="What is 2+2?"),
            "edit",
        ),
        (
            choice(CITIES, "Capital of Spain?"),
            choice("Madrid|Lisbon|=Rome", "Capital of Italy?"),
            "another",
        ),
        (
            choice(CITIES, "Which is a capital?"),
            choice("=Oslo|Bergen|Bodø", "Which is a capital?"),
            "another",
        ),
        (
            choice("=True|False", "Ice floats."),
            choice("=True|False", "Bats are mammals."),
            "another",
        ),
        (
            typed("number", "4", stem="What is 2+2?"),
            typed("number", "4", stem="What is 2×2?"),
            "another",
        ),
        (
            typed("number", "4", stem="2+2は？"),
            typed("number", "4", stem="犬の足は何本？"),
            "another",
        ),
    ],
)
def test_a_typo_an_edit_and_another_question_are_told_apart(old, new, verdict):
    assert is_typo_mended(old, new) is (verdict == "typo")
    assert is_another_question(old, new) is (verdict == "another")


@pytest.mark.parametrize("options", ["=4|4", "4 |=4", "=$x+1$|$x + 1$"])
def test_an_option_that_looks_like_the_right_one_is_right_too(options):
    item = choice(f"{options}|other")
    assert [item.mark_option(index) for index in range(3)] == [True, True, False]
    assert item.review({"order": [0, 1, 2]}, {}, "")["right_choice"] == ["01", "02"]
    assert "Two options read" in next(item.doubts()).why


@pytest.mark.parametrize(
    ("item", "places"),
    [
        (choice("=a|=b"), ["options"]),
        (typed("text", "ok", "$3x^2$", r"\frac{1}{2}"), ["answers[1]", "answers[2]"]),
        (typed("text", "*", wildcards=True), ["answers[0]"]),
        (choice("=$x^3 $|$ 2x + 1 $", "$ x^3$"), ["stem", "options[0].text"]),
        (choice("=a|b", "Expand $x^2 now", explanation=r"\sqrt{2}"), ["stem", "explanation"]),
        (choice("=a|b", "<p>$x^2$</p>", text_format="html"), ["stem"]),
        (
            choice("=a lot|alot|b|b", r"$x^2$ is $5, a $6 or 7 $ for a pen, 8 $: `$ x $`, \$ x \$"),
            [],
        ),
        (typed("text", "$5", r"C:\temp"), []),
    ],
)
def test_what_is_probably_a_slip_is_doubted(item, places):
    assert [doubt.where for doubt in item.doubts()] == places
