"""Which texts with no question become passages."""

import base64

import pytest

from tests.formats.questions.test_moodle import TRUE, question
from tests.support.quizzes import notes, read
from tests.support.sounds import mp3

BEES = "A hive holds one queen and thousands of workers, which gather nectar and pollen."
MOON = "The Moon circles our planet monthly, and its gravity raises tides in every ocean."
QUEEN, TIDES = "A hive's queen gathers nectar.", "Gravity raises tides."
SUM = "Two and two make four."


def passages(*entries):
    """Each question's passage. An entry that starts with # is a text, and with $ a category."""
    blocks = [
        one[1:] if one[0] == "#" else f"$CATEGORY: {one[1:]}" if one[0] == "$" else one + " {T}"
        for one in entries
    ]
    result = read("\n\n".join(blocks), "gift")
    found = [item.passage and item.passage.text for item in result.items]
    texts = sum(one[0] == "#" for one in entries)
    assert len(result.skipped) == texts - len(set(found) - {None})
    assert notes(result).count("now its passage") == sum(map(bool, found))
    return found


@pytest.mark.parametrize(
    "text",
    [
        "Part B",
        "You have 20 minutes for this quiz. Answer all, and show your working. Good luck!",
        "Read each of the following statements carefully, and choose the best answer.",
        "次の問いに答えなさい。解答はすべて半角で入力すること。",
        "Results are published on Friday, in the corridor beside the library.",
    ],
)
def test_an_instruction_is_no_passage(text):
    assert passages("#" + text, SUM, QUEEN) == [None, None]


def test_a_passage_goes_as_far_as_questions_are_about_it():
    asked = (QUEEN, "It is warm.", "The author likes them.", SUM, SUM + "!")
    assert passages("#" + BEES, *asked) == [BEES, BEES, BEES, None, None]


def test_short_words_and_plurals_count():
    assert passages("#" + BEES, "Hives have two queens.", SUM) == [BEES, None]


def test_an_announced_passage_goes_up_to_the_next_text_or_topic():
    text = f"Read the text and answer the questions. {BEES}"
    assert passages("#" + text, "It is warm.", "#Part B", SUM) == [text, None]
    assert passages("#" + text, "#Choose one.", "It is warm.", "$sums", SUM) == [text, None]


def test_questions_find_their_passage_when_moodle_has_sorted_them_by_type():
    early = "In the passage, workers gather pollen."
    asked = (early, "#" + BEES, "#" + MOON, QUEEN, TIDES, SUM)
    assert passages(*asked) == [BEES, BEES, MOON, None]


def test_a_passage_that_is_found_leaves_the_code_as_it_was():
    alone, below = (read(f"{text}\n\n{QUEEN} {{T}}", "gift").items[0] for text in ("", BEES))
    assert below.passage and below.code == alone.code


def test_a_recording_is_given_once_for_all_its_questions():
    player = '<audio><source src="@@PLUGINFILE@@/a.mp3">the answer is true</audio>'
    file = f'<file name="a.mp3">{base64.b64encode(mp3()).decode()}</file>'
    text = question("description", "", f"<text><![CDATA[{player}]]></text>{file}")
    first, second = read(f"<quiz>{text}{question('truefalse', TRUE) * 2}</quiz>").items
    assert "data:audio/mpeg" in first.passage.text and "answer" not in first.passage.text[-99:]
    assert (second.passage.code, second.passage.text) == (first.passage.code, None)


def test_a_spreadsheet_gives_a_passage_in_full_or_by_its_code():
    table = "question,answer,passage,passage code\nQ,1,Bees hum.,\nR,2,Bees hum.,\nS,3,,bees\nT,4,,"
    first, second, third, fourth = (item.passage for item in read(table, "table").items)
    assert first == second and first.text == "Bees hum."
    assert (third.code, third.text, fourth) == ("bees", None, None)
