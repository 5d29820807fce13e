"""Response files with marks above 1."""

import numpy as np
import pytest

from hakari.errors import InvalidError
from hakari.formats.responses.export import write_responses
from hakari.formats.responses.reading import ItemKey, ResponseOptions, read_responses
from hakari.irt.data import Responses

KEYS = {
    "pick": ItemKey(4, (1,)),
    "gaps": ItemKey(max_marks=3),
    "ticks": ItemKey(4, (0, 2), multi=True, max_marks=2),
}


def marks(text, **how):
    read = read_responses(text if isinstance(text, bytes) else text.encode(), "file", **how)
    cells = read.responses
    return {code: cells.marks[cells.item == at].tolist() for at, code in enumerate(read.items)}


def refusal(text, **how):
    with pytest.raises(InvalidError) as caught:
        marks(text, **how)
    return f"{caught.value.problems[0].where}: {caught.value.problems[0].why}"


@pytest.mark.parametrize(
    "text",
    [
        "person,pick,gaps,ticks\nann,1,3,2\nbo,0,2,1\n",
        "person,pick,gaps,ticks,total\n1,1,3.0,2,6\n2,0,2.0,1,3\n",
        "person,pick,gaps,ticks\nann,B,3,AC\nbo,D,2,C\n",
        "person,pick,gaps,ticks\nann,2,3,1;3\nbo,4,2,1;2;3\n",
        "person,pick,gaps,ticks\nkey,B,,AC\nann,B,3,CA\nbo,A,2,A\n",
        "person,item,correct\na,pick,1\na,gaps,3\na,ticks,2\nb,pick,0\nb,gaps,2\nb,ticks,1\n",
        "person,pick,gaps,ticks\nmaximum,1,1,5\nann,1,1,5\nbo,0.5,0.67,2.5\n",
    ],
)
def test_a_banks_marks_however_they_are_written(text):
    assert marks(text, keys=KEYS) == {"pick": [1, 0], "gaps": [3, 2], "ticks": [2, 1]}


@pytest.mark.parametrize("cell", ["4", "1.5", "-1", "x"])
def test_a_mark_that_the_item_cannot_have_names_its_cell(cell):
    said = refusal(f"person,pick,gaps\nann,1,3\nbo,0,{cell}\n", keys=KEYS)
    assert '"gaps"' in said
    assert "3" in said.partition(":")[0]
    assert "from 0 to 3" in said


def test_a_right_or_wrong_item_takes_no_second_mark_beside_one_that_does():
    assert '"pick"' in refusal("person,pick,gaps\nann,2,3\nbo,0,2\n", keys=KEYS)


def test_a_column_of_only_0_and_1_is_remarked_on():
    text = "person,gaps\n" + "".join(f"p{n},{n % 2}\n" for n in range(12))
    assert "no answer has more than 1" in read_responses(text.encode(), "f", keys=KEYS).notes[0]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_export_reads_back(format):
    given = np.array([1, 3, 2, 1, 2, 2, 1, 3, 1])
    cells = Responses(np.repeat(range(3), 3), np.tile(range(3), 3), given, 3, 3)
    data = write_responses(["a", "b", "c"], list(KEYS), cells, format)
    assert marks(data, keys=KEYS) == {"pick": [1, 1, 1], "gaps": [3, 2, 3], "ticks": [2, 2, 1]}


@pytest.mark.parametrize(
    "text",
    [
        "q1,q2\n4,2\n1,3\n2,2\n",
        "id,q1,q2,total\n1,3,1,4\n2,0,2,2\n3,1,1,2\n",
        '"","q1","q2"\n"1",4,2\n"2",1,3\n"3",2,2\n',
        "person,item,score\n1,q1,4\n1,q2,2\n2,q1,1\n2,q2,3\n3,q1,2\n3,q2,2\n",
    ],
)
def test_with_no_bank_marks_count_from_the_lowest(text):
    assert list(marks(text, several_marks=True).values()) == [[3, 0, 1], [1, 2, 1]]


def test_a_first_row_of_marks_is_no_header():
    assert marks("2,2\n0,3\n2,1\n", several_marks=True) == {"item1": [2, 0, 2], "item2": [2, 3, 1]}


def test_chosen_options_are_never_taken_for_marks():
    keyed = "person,q1,q2\nkey,3,2\nann,3,4\nbo,1,2\n"
    assert marks(keyed, several_marks=True) == {"q1": [1, 0], "q2": [0, 1]}
    long = "person,item,option\nann,q1,3\nann,q2,1\nbo,q1,1\nbo,q2,1\n"
    assert '"3" is not a mark' in refusal(long, several_marks=True)
    counted = ResponseOptions(count_from="1")
    assert '"3"' in refusal("q1,q2\n1,3\n1,1\n", several_marks=True, options=counted)


def test_a_code_for_no_answer_is_not_a_high_mark():
    text = "q1,q2\n3,1\n0,9\n2,2\n"
    assert '"9"' in refusal(text, several_marks=True)
    without = marks(text, several_marks=True, options=ResponseOptions(missing="9"))
    assert without == {"q1": [3, 0, 2], "q2": [1, 2]}
