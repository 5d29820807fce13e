import csv
import subprocess
import sys

import numpy as np
import pytest

from hakari.errors import InvalidError
from hakari.formats.responses.export import write_responses
from hakari.formats.responses.reading import ItemKey, ResponseOptions, read_responses
from hakari.irt.data import Responses
from tests.support.tables import SAVINGS, as_csv, as_xlsx

KEYS = {"q1": ItemKey(4, (1,)), "q2": ItemKey(4, (0,))}


def read(data, keys=None, **options):
    data = data.replace(" // ", "\n").encode() if isinstance(data, str) else data
    return read_responses(data, "r.csv", options=ResponseOptions(**options), keys=keys)


def read_twice(data, keys=None, **options):
    """The preview's form sends back the whole layout, which must change nothing."""
    file = read(data, keys, **options)
    again = read(data, keys, **options | {"layout": file.preview.layout})
    assert (again.digest, again.preview) == (file.digest, file.preview)
    return file


def marks(file):
    """Each person's marks as text, with . for no answer."""
    grid = np.full((len(file.persons), len(file.items)), ".")
    grid[file.responses.person, file.responses.item] = file.responses.marks.astype(str)
    return {person: "".join(row) for person, row in zip(file.persons, grid, strict=True)}


def refusal(data, keys=None, **options):
    with pytest.raises(InvalidError) as caught:
        read(data, keys, **options)
    return " ".join([caught.value.message, *(f"{p.where}: {p.why}" for p in caught.value.problems)])


@pytest.mark.parametrize(
    "text",
    [
        "id,q1,q2 // a,1,0 // b,0, // c,1,1",
        "id,q1,q2 // a,TRUE,false // b,FALSE,NA // c,True,TRUE",
        "氏名,q1,q2,合計 // a,○,×,1 // b,✕,-,0 // c,〇,◯,2",
        "id;q1;q2 // a;1,0;0,00 // b;０;-99 // c;1;1",
        ",q1,q2 // a,1,0 // b,0,. // c,1,1",
        "q1 q2 // a 1 0 // b 0 NA // c 1 1",
        "alumno,q1,q2,puntos // a,1,0,10 // b,0,,0 // c,1,1,20",
        "No,Name,Gender,q1,Part total,q2,Total // 1,a,1,1,5,0,1 // 2,b,0,0,0,,0 // 3,c,1,1,5,1,2",
        "id,q1,q2 // a,1,0 // b,0, // id,q1,q2 // c,1,1 // Average,0.67,0.5",
        "id,q1,q2 // 配点,2,5 // a,2,0 // b,0, // c,2,5",
        "id,q1,q2 // Max points,1,1 // a,1,0 // b,0, // c,1,1",
        "id,q1,q2 // a,1, // b,0, // c,1,1 // a,0,0",
        ",b,a // id,q1,q2 // a,B,c // b,d,BLANK // c,b,a",
        "id,q1,q2 // KEY,2,1 // a,2,3 // b,1, // c,2,1",
        ",2,1 // id,q1,q2 // a,2,3 // b,1, // c,2,1",
        "正解,イ,ア // 氏名,q1,q2 // a,イ,ウ // b,ア, // c,イ,ア",
        "id,q1,q2 // 正解,×,○ // a,×,× // b,○, // c,×,○",
        "id,q1,q2 // 正解,イ,ア // a,○,× // b,×, // c,○,○",
        "id,q1,q2 // a,Paris,eat // b,Rome, // c,paris,tea // key,Paris,tea",
        "person,item,correct // a,q1,1 // a,q2,0 // b,q1,0 // b,q2,NA // c,q1,1 // c,q2,1",
        "id,question_id,user_id,is_correct,time // 1,q1,a,1,9 // 2,q2,a,0,8 // 3,q1,b,0,9"
        " // 4,q1,c,1,7 // 5,q2,c,1,7",
        "id,item,resp // a,q1,1 // a,q2,0 // b,q1,0 // c,q1,1 // c,q2,1 // a,q1,0",
        "a,q1,1 // a,q2,0 // b,q1,0 // c,q1,1 // c,q2,1",
        "wer,was,gut // a,q1,1 // a,q2,0 // b,q1,0 // c,q1,1 // c,q2,1",
    ],
)
def test_every_dialect_gives_the_same_marks(text):
    file = read_twice(text)
    assert (file.items, marks(file)) == (["q1", "q2"], {"a": "10", "b": "0.", "c": "11"})
    assert file.chosen is None
    assert file.digest == read("id,q2,q1 // c,1,1 // b,,0 // a,0,1").digest


@pytest.mark.parametrize(
    ("text", "items", "expected"),
    [
        ("1,0,1 // 0,0,1", ["item1", "item2", "item3"], {"1": "101", "2": "001"}),
        ("Quiz 3 // 1,,1 // 0,0,1", ["item1", "item2", "item3"], {"1": "1.1", "2": "001"}),
        ("s1,1,0 // s2,0,0", ["item1", "item2"], {"s1": "10", "s2": "00"}),
        ("1,1,0 // 2,0,0 // 3,0,1", ["item1", "item2"], {"1": "10", "2": "00", "3": "01"}),
        ("1,2,3 // 1,0,1 // 0,0,1", ["1", "2", "3"], {"1": "101", "2": "001"}),
        (",0,1,2 // 0,1,0,1 // 1,0,0,1", ["0", "1", "2"], {"0": "101", "1": "001"}),
        ("A,B // 1,0 // 0,0", ["A", "B"], {"1": "10", "2": "00"}),
        ("1,,0 // 0,,1", ["item1", "item3"], {"1": "10", "2": "01"}),
        ("person,item,correct // 7.0,q1,1 // ７,q2,0", ["q1", "q2"], {"7": "10"}),
        ("q1 // 1 // 0", ["q1"], {"1": "1", "2": "0"}),
        ("q1,q2 // 1,0", ["q1", "q2"], {"1": "10"}),
        ("class,no,q1 // A,1,1 // B,1,0", ["q1"], {"1": "1", "1 (2)": "0"}),
        ("id,q1,q2,q3 // a,1,,0 // b,,, // c,0,,1", ["q1", "q3"], {"a": "10", "c": "01"}),
        (
            "name,q1,q2 // Max,1,0 // Ann,0,0 // Key,0,1",
            ["q1", "q2"],
            {"Max": "10", "Ann": "00", "Key": "01"},
        ),
        ("q1,q2 // correct,wrong // wrong,wrong", ["q1", "q2"], {"1": "10", "2": "00"}),
        ("q1,q2 // correct,0 // 1,1", ["q1", "q2"], {"1": "10", "2": "11"}),
    ],
)
def test_headers_and_ids_are_told_from_marks(text, items, expected):
    file = read_twice(text)
    assert (file.items, marks(file)) == (items, expected)


@pytest.mark.parametrize("save", SAVINGS)
@pytest.mark.parametrize(
    "rows",
    [
        [["id", "Q1", "Q2"], ["a", "1.0", "0.0"], ["b", "0.0", ""]],
        [["person", "item", "correct"], ["a", "Q1", "1"], ["a", "Q2", "0"], ["b", "Q1", "0"]],
    ],
)
def test_how_it_was_saved_makes_no_difference(rows, save):
    assert read(SAVINGS[save](rows)).digest == read(as_csv(rows)).digest


def test_one_answer_among_many_gaps_is_found():
    file = read("1,NA // " * 1001 + "1,0 // " + "1,NA // " * 1001)
    assert np.bincount(file.responses.item).tolist() == [2003, 1]


def test_other_answers_or_people_have_another_digest():
    texts = [
        "id,q1 // a,1 // b,0",
        "id,q1 // a,0 // b,1",
        "id,q1 // a,1 // c,0",
        "id,q2 // a,1 // b,0",
    ]
    assert len({read(text).digest for text in texts}) == 4


def test_the_sheet_of_answers_is_found_behind_a_cover():
    data = as_xlsx([["q1", "q2"], [1, False]], at=(2, 1), before={"cover": [["Class 2", "June"]]})
    assert marks(read(data)) == {"1": "10"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "id,q1,q2 // a,1,0 //  // b,2,1 // c,0,1",
            'row 4, column B (cell B4), question "q1": "2"',
        ),
        ("q1,q2 // 1,maybe", "cell B2"),
        ("q1,q2 // 7,1 // 1,0", "cell A2"),
        ("q1,q2,q3 // 1,0,2 // 0,1,1", "cell C2"),
        ("alpha,beta // 1,0 // 0,banana", "cell B3"),
        ("alpha,beta,gamma // 1,3.5,0 // 0,12,1", "cell B2"),
        ("1,0,1 // 0,2,1 // 1,1,1", "cell B2"),
        ("1,0,2 // 0,1,1 // 1,1,1", "cell C1"),
        ("q1,q2 // 1,0.5 // 0,1", "cell B2"),
        ("q1,q2,q3 // a,b,c // b,b,d", "add a row of the right ones"),
        ("q1,q1 // 1,0", "another column"),
        ("Name,Q. 1 /1.00,Q. 1 /2.00 // A,1.00,0.00", "another column"),
        ("q1,,q3 // 1,0,1 // 0,0,1", "cell B1"),
        ("q1,q2 // 1,0 // 1,0,1 // 0,1", "cell C1"),
        ("person,item,correct // a,q1,yes please", "cell C2"),
        ("person,item,correct // a,q1,1 // ,q1,1", "cell A3"),
        ("person,item,correct // a,,1", "cell B2"),
        ("person,item,correct", "no answers"),
        ("q1,q2", "no answers"),
        ("id,q1 // 1.23457E+11,1 // 1.23457E+11,0", "lost its last digits"),
        ("q1,q2 // NA,NA", "No column holds marks"),
        ("item,p1,p2 // q1,1,0 // q2,0,0", "rows seem to be items"),
        (",pa,pb // Q1,1,0 // Q2,0,0", "rows seem to be items"),
        ("氏名,一,二 // 問1,○,× // 問2,×,×", "rows seem to be items"),
        ("i1,i2,i3 // 1,9,0 // 0,1,9 // 9,1,1 // 1,0,0", "If 9 means no answer"),
        ("i1,i2 // 1,8 // 0,1 // 9,1 // 1,0", "If 8,9 means no answer"),
        ("id,q1,q2 // key,a,b // p,Paris,Rome", "key"),
        ("id,q1,q2,q3 // key,a,b, // p,a,b,c // q,b,b,a", "cell D3"),
    ],
)
def test_what_is_no_answer_is_refused_with_its_place(text, said):
    assert said in refusal(text)


SCANNER = (
    "StudentID,Key Version,Stu1,PriKey1,Points1,Mark1,Stu2,PriKey2,Points2,Mark2"
    " // a,1,A,A,1,C,A,B,0,X // b,1,C,A,0,X,D,B,0,X"
)


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        (SCANNER, "E=marks,I=marks"),
        (",a,b // Q1,1,0 // Q2,0,0", "turned=yes"),
        ("item,a,b // x,1,0 // y,0,0", "turned=yes"),
        ("who,x,y,z // a,1,0,1 // b,0,0,1", "D=ignore"),
        ("Wer,Teil eins,Teil zwei // ,1,2 // a,1,0 // b,0,0", "header=2,A=id"),
        ("name,x,y // a,1,0 // b,0,0", "A=id,B-C=marks"),
        ("t,wer,was,gut // 9,a,x,1 // 8,a,y,0 // 7,b,x,0 // 6,b,y,0", "B=id,C=question,D=marks"),
        ("id,item,correct,mine // a,x,0,1 // a,y,0,0 // b,x,0,0 // b,y,0,0", "D=marks"),
        ("id,code,score // a,1,0 // b,0,0", "B-C=marks"),
    ],
)
def test_a_layout_is_followed(text, layout):
    assert marks(read_twice(text, layout=layout)) == {"a": "10", "b": "00"}


def test_a_refusal_gives_the_layout_to_edit_and_saying_it_ends_a_doubt():
    assert "A=id,B-J=marks" in refusal(SCANNER)
    assert read(",a,b // Q1,1,0 // Q2,0,0", layout="turned=no").persons == ["Q1", "Q2"]


def test_a_column_that_the_total_leaves_out_is_pointed_at():
    text = "id,x,y,major,z,total // a,1,1,0,1,{} // b,1,0,1,0,{} // c,0,1,1,1,{} // d,0,0,0,1,{}"
    assert '"total" does not count major.' in read(text.format(3, 1, 2, 1)).notes[0]
    for totals in (3, 2, 3, 1), (30, 20, 30, 10):
        assert not any("does not count" in note for note in read(text.format(*totals)).notes)


def test_a_name_alone_does_not_make_two_sets_of_answers_one_persons():
    text = "name,q1,q2 // Pupil A,1,1 // Pupil B,0,1 // Pupil A,0,0"
    file = read_twice(text)
    assert marks(file) == {"Pupil A": "11", "Pupil B": "01", "Pupil A (2)": "00"}
    assert "taken for other people: 1" in file.notes[0]
    assert marks(read(text, repeats="first")) == {"Pupil A": "11", "Pupil B": "01"}
    assert marks(read("name,q1,q2 // Pupil A,1,NA // Pupil A,NA,0")) == {"Pupil A": "10"}
    assert marks(read("person,q1,q2 // p1,1,0 // p1,0,0")) == {"p1": "10"}


@pytest.mark.parametrize(
    "text",
    [
        "name,id,attempt,5: x,1.0,6: y,1.0 // A,1,10,a,1.0,b,1.0 // A,1,2,c,0.0,d,0.0",
        "id,attempt,x,y // 1,2,1,1 // 1,1,0,0",
        "id,item,attempt,correct // 1,x,2,1 // 1,x,1,0 // 1,y,1,0 // 1,y,2,1",
    ],
)
def test_attempts_are_ordered_by_their_numbers(text):
    assert marks(read_twice(text)) == {"1": "00"}
    assert marks(read(text, repeats="last")) == {"1": "11"}


def test_a_note_counts_the_columns_that_it_does_not_name():
    extra = "".join(f",text {chr(97 + n)}" for n in range(22))
    assert read(f"q1,q2{extra} // 1,0{',some words' * 22}").notes[0].endswith("text t and 2 more.")


def test_options_settle_what_the_file_cannot():
    text = "id,q1,secs,q2 // a,9,31,1 // a,0,12,0 // b,1,40,"
    assert marks(read(text, ignore="secs", missing="9")) == {"a": "01", "b": "1."}
    assert marks(read(text, ignore="C", missing="9", repeats="last")) == {"a": "00", "b": "1."}
    every = read(text, ignore="C", missing="9", repeats="all", no_answer="wrong")
    assert marks(every) == {"a": "01", "a (2)": "00", "b": "10"}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Q 1, q2 // B,c // a,A", {}),
        ("q1,q2 // 2,3 // 1,1", {}),
        ("q1,q2 // 1,2 // 0,0", {"count_from": "0"}),
        ("q1,q2 // ②,ウ // ①,ア", {}),
        ("b,a // q1,q2 // b,c // a,a", {}),
        ("person,item,chosen // 1,q1,B // 1,Q2,C // 2,q1,A // 2,q2,A", {}),
    ],
)
def test_chosen_options_are_marked_against_the_bank(text, options):
    file = read_twice(text, KEYS, **options)
    assert (file.items, marks(file)) == (["q1", "q2"], {"1": "10", "2": "01"})
    assert file.chosen.tolist() == [1, 2, 0, 0]


def test_a_corrected_key_leaves_the_digest_alone():
    text = "q1,q2 // B,c // a,A"
    assert read(text, KEYS).digest == read(text, KEYS | {"q1": ItemKey(4, (0,))}).digest


def test_several_options_and_plain_marks_share_a_file():
    keys = {"m": ItemKey(4, (0, 2), multi=True), "n": ItemKey(), "q1": KEYS["q1"]}
    file = read('m,n,q1 // "C,A",1,B // A,0,BC // AC,1,A', keys)
    assert marks(file) == {"1": "111", "2": "000", "3": "110"}


def test_a_key_row_that_differs_from_the_bank_is_reported():
    file = read("id,q1,q2 // key,c,a // p,c,b", KEYS)
    assert (marks(file), file.chosen.tolist()) == ({"p": "10"}, [-1, 1])
    assert "differs from the bank's key" in file.notes[-1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("q1,q9 // 1,0", 'cell B1): The bank has no question "q9"'),
        ("q1,other // A,B // C,D", 'no question "other"'),
        ("person,item,correct // a,q1,1 // a,zz,1", "cell B3"),
        ("q1,Q1 // 1,0", "another column"),
        ("q1,q2 // 1,0 // 2,1", "the first option is 0 or 1"),
        ("q1,q2 // 1,0 // B,1", "cell A3"),
        ("q1,q2 // A,E", "none of the 4 options"),
        ("q1,q2 // 3,5", "none of the 4 options"),
    ],
)
def test_what_does_not_fit_the_bank_is_refused(text, said):
    assert said in refusal(text, KEYS)


def test_a_heading_that_resembles_two_codes_matches_neither():
    assert "no question" in refusal("A B // 1", {"ab": ItemKey(), "AB": ItemKey()})


MOODLE = """\
Nom;Prénom;Adresse de courriel;État;Commencé le;Note/3,00;Q. 1 /1,00;Q. 2 /2,00
S;01;s1@example.com;Terminé;1 mai;2,00;1,00;1,00
S;01;s1@example.com;Terminé;2 mai;3,00;1,00;2,00
S;02;s2@example.com;Terminé;1 mai;2,00;-;2,00
S;03;s3@example.com;En cours;1 mai;-;1,00;-
S;04;s4@example.com;Terminé;1 mai;Pas encore évalué;0,00;Nécessite évaluation
Moyenne globale;;;;;2,33 (3);0,75 (4);1,67 (3)
"""


def test_moodle_grades_in_another_language():
    file = read_twice(MOODLE)
    assert file.items == ["Q. 1", "Q. 2"]
    assert marks(file) == {"1": "10", "2": ".1", "3": "1.", "4": "0."}
    assert any("partial credit that were marked wrong: 1" in note for note in file.notes)
    assert "example.com" not in repr((file.persons, file.names, file.notes))
    assert marks(read(MOODLE, no_answer="wrong")) == {"1": "10", "2": "01", "3": "1.", "4": "0."}
    assert marks(read(MOODLE, repeats="last"))["1"] == "11"
    assert read(MOODLE, KEYS).items == ["q1", "q2"]


def test_google_forms():
    header = ["Timestamp", "Total score"]
    header += [
        title + end for title in ("Name", "2+2?", "Pick") for end in ("", " [Score]", " [Feedback]")
    ]
    rows = [
        ["t1", "3.00 / 3", "a", "-- / 0", "", "4", "1.00 / 1", "", "1", "2.00 / 2", ""],
        ["t2", "1.00 / 3", "b", "-- / 0", "", "1", "0.00 / 1", "No", "0", "1.00 / 2", ""],
        ["t3", "1.00 / 3", "c", "-- / 0", "", "4", "1.00 / 1", "", "1", "-- / 2", ""],
    ]
    file = read(as_csv([header, *rows]))
    assert (file.items, marks(file)) == (["2+2?", "Pick"], {"1": "11", "2": "00", "3": "1."})


@pytest.mark.parametrize(
    "text",
    [
        "ID,Name,Total points,Sum?,Points - Sum?,Feedback - Sum?,Odd?,Points - Odd?"
        " // 1,a,3,4,1,,True,2 // 2,b,1,1,0,,True,1",
        "name,id,attempt,101: Sum?,1.0,102: Odd?,2.0,n correct,score"
        " // a,1,1,4,1.0,True,2.0,2,3.0 // b,2,1,1,0.0,True,1.0,0,1.0",
        "Name,ID,Attempt,ItemID,ItemType,Sum?,EarnedPoints,Status,ItemID,ItemType,Odd?,EarnedPoints"
        " // a,1,1,5,choice,4,1.0,Graded,6,choice,1,2.0"
        " // b,2,1,5,choice,1,0.0,Graded,6,choice,0,1.0",
    ],
    ids=["microsoft-forms", "canvas", "canvas-new-quizzes"],
)
def test_only_the_scores_beside_the_answers_are_read(text):
    file = read_twice(text)
    assert (file.items, marks(file)) == (["Sum?", "Odd?"], {"1": "11", "2": "00"})
    assert file.names == ["a", "b"]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([0, 1, 4, 3, 2, 5, 8, 7, 6], {"Sum?": 1, "Odd?": 0}),
        ([0, 2, 1, 4, 3, 6, 5, 8, 7], {"Sum?": 1, "Odd?": 0}),
        ([8, 7, 6, 5, 4, 3, 2, 1, 0], {"Odd?": 0, "Sum?": 1}),
        ([0, 1, 5, 6, 2, 3, 7, 4, 8], {"item1": 1, "item2": 0}),
    ],
)
def test_moved_columns_of_new_quizzes_never_give_a_score_another_title(order, expected):
    header = "ID,ItemType,Sum?,EarnedPoints,Status,ItemType,Odd?,EarnedPoints,Status"
    rows = [line.split(",") for line in (header, "7,choice,4,1.0,Graded,choice,2,0.0,Graded")]
    file = read_twice(" // ".join(",".join(row[at] for at in order) for row in rows))
    assert dict(zip(file.items, file.responses.marks, strict=True)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Name,Grade/1.00,Q. 1 /1.00 // A,1.00,1.00 // A,0.00,0.00", ["1", "0"]),
        ("Name,x,x [Score] // A,a,1.00 / 1 // A,b,0.00 / 1", ["1", "0"]),
        ("ID,Name,x,Points - x // 1,A,a,1 // 2,A,b,0", ["1", "0"]),
        ("name,attempt,5: x,1.0 // A,1,a,1.0 // A,1,b,0.0", ["1", "0"]),
        ("name,attempt,5: x,1.0 // A,1,a,1.0 // A,2,b,0.0", ["1"]),
    ],
)
def test_namesakes_with_no_id_stay_apart_in_a_platforms_export(text, expected):
    assert list(marks(read_twice(text)).values()) == expected
    assert list(marks(read(text, repeats="first")).values()) == ["1"]


def test_a_canvas_question_that_is_only_a_picture_goes_by_its_number():
    assert read("id,11: ,1.0,12: Odd?,1.0 // 1,a,1.0,b,0.0").items == ["11", "Odd?"]


@pytest.mark.parametrize(
    ("emails", "expected"),
    [
        (["a@x.test", "b@x.test", "a@x.test"], {"4": "0", "5": "1"}),
        (["anonymous"] * 3, {"4": "0", "5": "1", "6": "1"}),
        (["匿名"] * 3, {"4": "0", "5": "1", "6": "1"}),
    ],
)
def test_microsoft_forms_numbers_responses_and_not_people(emails, expected):
    text = "ID,Email,Name,x,Points - x // 4,{},,a,0 // 5,{},,b,1 // 6,{},,b,1"
    assert marks(read_twice(text.format(*emails))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Surname,State,Grade/2.00,Response 1,Response 2 // a,Finished,1.00,True,False",
        "Timestamp,Score,Odd?,Even? // t1,2 / 2,TRUE,FALSE // t2,1 / 2,TRUE,TRUE",
    ],
)
def test_answers_of_true_and_false_are_not_taken_for_marks(text):
    with pytest.raises(InvalidError, match="not which answers were right"):
        read(text)


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("n_persons", "items", "first_line"),
    [
        (40, ["=a", "問 2", "1", "x,y"], b"person,'=a"),
        (40, ["q1"], b"person,item,correct"),
        (40, ["q1", "total"], b"person,item,correct"),
        (40, ["Q. 1 /1.00", "Q. 2 /1.00"], b"person,item,correct"),
        (3000, [f"q{n}" for n in range(2000)], b"person,item,correct"),
    ],
)
def test_an_export_is_read_back(format, n_persons, items, first_line):
    rng = np.random.default_rng(0)
    persons = [f"-p{n}" for n in range(n_persons - 1)] + ["total" if items == ["q1"] else "z"]
    person = np.arange(n_persons)
    responses = Responses(
        person, person % len(items), rng.integers(0, 2, n_persons), n_persons, len(items)
    )
    data = write_responses(persons, items, responses, format)
    file = read(data)
    assert (file.persons, file.items) == (persons, items)
    assert file.responses.marks.tolist() == responses.marks.tolist()
    assert format == "xlsx" or data.removeprefix(b"\xef\xbb\xbf").startswith(first_line)


def test_reading_a_csv_loads_nothing_heavy():
    script = (
        "import sys; from hakari.formats.responses.reading import read_responses as read;"
        "read(b'q1\\n1', 'r');"
        "print({'pydantic', 'python_calamine', 'xlsxwriter'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "options", "shape", "right", "wrong", "first"),
    [
        ("moodle-grades-report.csv", {"repeats": "all"}, (420, 9), 2483, 1046, "110010110"),
        ("exametrika-J20S400.csv", {}, (400, 20), 5407, 2507, "01101"),
        ("lsat-no-header.dat", {}, (1000, 5), 924 + 709 + 553 + 763 + 870, 1181, "00000"),
    ],
)
def test_samples(reference_dir, name, options, shape, right, wrong, first):
    file = read((reference_dir / "samples/responses" / name).read_bytes(), **options)
    assert (len(file.persons), len(file.items)) == shape
    assert np.bincount(file.responses.marks).tolist() == [wrong, right]
    assert marks(file)[file.persons[0]].startswith(first)


def test_the_moodle_sample_keeps_one_attempt_of_each_person(reference_dir):
    path = reference_dir / "samples/responses/moodle-grades-report.csv"
    rows = list(csv.reader(path.read_text(encoding="utf-8").splitlines()))[1:-1]
    first = {}
    for row in rows:
        if set(row[10:]) != {"-"}:
            first.setdefault(row[4], "".join(cell[0] for cell in row[10:]).replace("-", "."))
    assert len({row[4] for row in rows}) == 282
    assert sorted(marks(read(path.read_bytes())).values()) == sorted(first.values())


def test_the_sample_with_a_key_row_gives_its_own_totals(reference_dir):
    path = reference_dir / "samples/responses/letters-with-key-row.csv"
    rows = list(csv.reader(path.read_text(encoding="utf-8").splitlines()))[2:]
    totals = {person: row.count("1") for person, row in marks(read(path.read_bytes())).items()}
    assert totals == {row[0]: int(row[21]) for row in rows}


def test_raw_options_give_the_published_marks(reference_dir):
    data = reference_dir / "data"
    key_rows = csv.DictReader((data / "sat12_key.csv").read_text().splitlines())
    keys = {row["item"]: ItemKey(5, (int(row["key"]) - 1,)) for row in key_rows}
    raw = (data / "sat12_raw.csv").read_bytes()
    assert len(read(raw, keys).chosen) == 600 * 32 - 69
    assert marks(read(raw, keys, no_answer="wrong")) == marks(
        read((data / "sat12.csv").read_bytes())
    )


def test_an_x_is_a_mark_beside_o_but_not_among_digits():
    assert read_responses(b"a,b\no,x\nx,x\n", "r.csv").responses.marks.tolist() == [1, 0, 0, 0]
    with pytest.raises(InvalidError) as refusal:
        read_responses(b"a,b\n1,0\n0,x\n1,1\n", "r.csv")
    (problem,) = refusal.value.faults
    assert "row 3" in problem.where.lower() or "B3" in problem.where
