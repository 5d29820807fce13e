"""Tables whose layout is unknown or could mislead, and what a person may say about them."""

import json

import pytest

from hakari.formats.tables.layout import LayoutError
from tests.formats.questions.sheet.test_reading import HEADER, keys, read
from tests.support.tables import as_csv

BESIDE = (
    "item,a,b,c,d,question,answer,X1,X2,X3,X4 // 1,1.21,0.43,0.17,0.95,Prime?,1,7,8,9,10 // "
    "2,0.88,-1.12,0.05,0.98,Square?,4,5,6,8,9 // 3,1.54,0.71,0.21,0.91,Even?,3,3,5,6,7"
)
PORTUGUESE = "Questão,Pergunta,Opção Correta,Opção Errada 1,Opção Errada 2 // "
TWO_HEADERS = (
    "Instructions:,Fill it in.,,,,,,,Open-ended,A // ,,4. Options:,,,5. Correct answer,,,,B // "
    "2. Question Type:,3. Question:,Answer A:,Answer B:,Answer C:,,,,,C // "
    "Multiple choice,DNA?,Wall,Nucleus,Vacuole,B,,,,D // "
    "Multiple choice,Sugar?,Chloroplast,Nucleus,Wall,A,,,, // Multiple choice,,,,,,,,,E"
)


@pytest.mark.parametrize(
    ("text", "layout", "expected"),
    [
        (BESIDE, "H-K=option", ["7", "9", "6"]),
        ("question,answer,a,b // 1+1?,2,1.2,-0.5", "C=a,D=b", ["2"]),
        ("question,answer,a,b,first,second // p,B,1.2,-0.5,x,y", "C=a,D=b,E-F=option", ["y"]),
        (TWO_HEADERS, "F=answer", ["Nucleus", "Chloroplast"]),
        (PORTUGUESE + "1,3+4?,7,6,8 // 2,2+3?,5,6,4", "C=answer,D-E=wrong", ["7", "5"]),
        (PORTUGUESE + "1,3+4?,7,6,1 // 2,2+3?,5,6,2", "C=answer,D-E=wrong", ["7", "5"]),
        ("pergunta,resposta,errada 1,errada 2 // 1+1?,2,3,4", "C-D=wrong", ["2"]),
        ("kysymys,oikea,muu,toinen,taso // Why?,x,y,z,2", "B=answer,C-D=wrong,E=ignore", ["x"]),
        ("1+1?,2,3,4,1 // 2+2?,4,5,6,3", "B=answer,C-E=wrong", ["2", "4"]),
        ("Why?,easy,x,y,B // How?,easy,u,v,B", "B=difficulty,C-D=option", ["y", "v"]),
        ("Why?,hint,w,x,y,z,D // How?,clue,s,t,u,v,A", "B=ignore,C-F=option", ["z", "s"]),
        (" // ".join(f"Why {n}?,h{n},x{n},y{n},B" for n in range(10)), "B=ignore,C-D=option",
         [f"y{n}" for n in range(10)]),
        ("Why?,1.5,-0.2,x,y,B // How?,0.8,0.4,u,v,A", "B=a,C=b,D-E=option", ["y", "u"]),
        ("Why?,x,y,B,1 // How?,u,v,A,2", "B-C=option,D=answer", ["y", "u"]),
        ("question,a,b,a,b,c,key // p,1.5,-1,x,y,z,B", "B=a,C=b,D-F=option", ["y"]),
        ("question,option A,option B,option D,answer // p,x,y,z,D", "B-D=option", ["z"]),
        ("MC,Why?,x,incorrect,y,correct", "B=question,C-E=option,D=tick,F=tick", ["y"]),
        ("Why?,rain // How?,so", "header=none,A=question,B=answer", ["rain", "so"]),
        ("question,p,q // A,x,u // B,y,v // answer,B,A", "turned=yes", ["y", "u"]),
    ],
)  # fmt: skip
def test_an_unknown_or_doubtful_layout_is_read_once_it_is_said(text, layout, expected):
    with pytest.raises(LayoutError):
        read(text)
    file = read(text, layout=layout)
    assert (keys(file), file.errors) == (expected, [])
    assert read(text, layout=file.preview.layout).items == file.items


def test_naming_the_keys_alone_does_not_confirm_guessed_options():
    with pytest.raises(LayoutError, match="not clear"):
        read(PORTUGUESE + "1,1+1?,2,3,4", layout="C=answer")


def test_parameters_beside_options_are_offered_as_parameters():
    with pytest.raises(LayoutError) as caught:
        read(BESIDE)
    assert caught.value.preview.layout.endswith("B=a,C=b,D=c,E=d,F=question,G=answer,H-K=option")


@pytest.mark.parametrize(
    ("layout", "said"),
    [
        ("A-B=question", "Only one column"),
        ("E=ignore", "No column holds the keys"),
        ("A=a,E=b", "No column holds the questions"),
        ("B=wrong", "or only wrong ones"),
        ("D=tick", "Each option needs"),
    ],
)
def test_a_layout_that_gives_no_question_is_refused(layout, said):
    with pytest.raises(LayoutError, match=said):
        read(HEADER + "p,x,y,z,B", layout=layout)


def test_an_option_that_is_left_out_moves_no_key():
    assert keys(read(HEADER + "p,x,y,z,B", layout="B=ignore,C-D=option")) == ["y"]


def test_a_cell_past_the_header_stays_an_error_under_the_printed_layout():
    text = HEADER + "p,x,y,z,A // q, r,x,y,z,A"
    assert read(text, layout=read(text).preview.layout).errors == read(text).errors != []


def test_a_parameter_table_takes_a_layout():
    text, layout = "nimi,erottelu,vaikeus // q1,1.7,-0.5", "A=code,B=a,C=b"
    assert read(text, layout=layout).errors[0].option == "scale_constant"
    (row,) = read(text, layout=layout, scale_constant="1").parameters
    assert (row.code, row.a, row.b) == ("q1", 1, -0.5)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("O F", "O F"),
        ("NO O", "NO O"),
        ("true false F", "True False F"),
        ("T F true", "True False True"),
        ("O X", "True False"),
        ("yes no", "True False"),
    ],
)
def test_a_letter_is_true_or_false_only_beside_its_opposite(typed, expected):
    rows = [f"q{number},,,,{key}" for number, key in enumerate(typed.split())]
    assert keys(read(HEADER + " // ".join(["p,x,y,z,A", *rows])))[1:] == expected.split()


def concerto(responses, p3):
    header = ["id", "question", "responseOptions", "p1", "p2", "p3", "p4"]
    cell = responses if isinstance(responses, str) else json.dumps(responses)
    return as_csv([header, ["1", "<p>Two times three?</p>", cell, "1", "1", p3, "1"]])


@pytest.mark.parametrize(("kind", "key"), [("options", "six"), ("open", "2")])
def test_concertos_json_gives_the_key_and_placeholder_parameters_are_left_out(kind, key):
    options = [{"label": "five", "value": "1"}, {"label": "six", "value": 2}]
    responses = {"type": kind, "options": options, "scoreMap": [{"value": "2", "score": "1"}]}
    file = read(concerto(responses, "1"))
    assert (keys(file), file.errors, file.items[0].b) == ([key], [], None)
    assert "cell F2" in file.notes[0].where and "parameters were left out" in file.notes[0].why
    assert read(concerto(responses, "0"), scale_constant="1.7").items[0].b == 1


@pytest.mark.parametrize("cell", ['{"scoreMap": [', '{"scoreMap": 1}', '{"scoreMap": []}'])
def test_json_with_no_key_in_it_is_an_error_and_not_the_key(cell):
    file = read(concerto(cell, "0"))
    assert (file.items, "cell C2" in file.errors[0].where) == ([], True)


@pytest.mark.parametrize(
    ("heading", "layout", "kind", "note"),
    [
        ("Correct answer(s) - choose at least one", None, "choice", "Any one"),
        ("Correct answer(s)", None, "multi", "All of the keys"),
        ("Correct answer(s)", "E=either", "choice", "Any one"),
    ],
)
def test_several_keys_say_whether_one_is_enough(heading, layout, kind, note):
    text = f'Question,Answer 1,Answer 2,Answer 3,{heading} // Gas?,Ne,Fe,Ar,"1,3"'
    file = read(text, layout=layout)
    assert (keys(file), file.items[0].kind, note in file.notes[0].why) == (["Ne+Ar"], kind, True)


def test_cells_past_the_header_are_refused_until_their_column_is_left_out():
    text = "question,A,B,answer // Which?,x,y,B,checked // And?,x,y,A,"
    first = read(text)
    assert "more cells than the header" in first.errors[0].why
    # An unquoted comma looks the same, so sending the preview's own layout back settles nothing.
    assert read(text, layout=first.preview.layout).errors == first.errors
    left_out = read(text, layout=first.preview.layout.replace("E=surplus", "E=ignore"))
    assert (left_out.errors, keys(left_out)) == ([], keys(read(text.replace("checked", ""))))
    assert len(left_out.items) == 2
