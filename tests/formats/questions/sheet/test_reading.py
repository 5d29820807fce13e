import csv
import datetime
from collections import Counter

import pytest

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions.files import read_items
from hakari.formats.questions.types import Ambiguity, ItemOptions
from hakari.formats.tables.layout import LayoutError
from tests.support.tables import SAVINGS, Percent, as_csv, as_ods, as_xlsx

HEADER = "question,option A,option B,option C,answer // "


def read(data, **options):
    data = data.replace(" // ", "\n").encode() if isinstance(data, str) else data
    return read_items(data, "questions.csv", ItemOptions(format="table", **options))


def keys(file):
    return [
        "+".join([one.text for one in getattr(item, "options", ()) if one.correct] or item.answers)
        for item in file.items
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Question,A,B,C,Answer // Why?,x1,x2,x3,b",
        "Question,Question Text,Choice 1,Choice 2,Choice 3,Key (A-C) // 1,Why?,x1,x2,x3,B)",
        "問題文,選択肢１,選択肢２,選択肢３,正解 // Why?,x1,x2,x3,②",
        "番号,問題,ア,イ,ウ,答え // 1,Why?,x1,x2,x3,イ",
        "stem,option_a,option_b,option_c,correct_option // Why?,x1,x2,x3,option_b",
        "question,option1,option2,option3,answer // Why?,x1,x2,x3,Option 2",
        "question,option0,option1,option2,answer // Why?,x1,x2,x3,1",
        "key,option C,option A,option B,prompt // B,x3,x1,x2,Why?",
        "question,answer1,answer2,answer3,correct // Why?,x1,x2,x3,X2",
        "question,a1,a2,a3,answer // Why?,x1,x2,x3,B. x2",
        "question,option,option,option,answer // Why?,x1,x2,x3,B",
        "question,options,,,answer // Why?,x1,x2,x3,B",
        "question,options,answer // Why?,x1 | x2 | x3,B",
        "question,choices,answer // Why?,\"['x1', 'x2', 'x3']\",B",
        "Aufgabe,Wahl A,Wahl B,Wahl C,Antwort // Why?,x1,x2,x3,B",
        "kysymys,yksi,kaksi,kolme,oikea // Why?,x1,x2,x3,B",
        "Why?,x1,x2,x3,B",
        "A title // q-1,Why?,x1,x2,x3,B",
        "Multiple choice,Why?,x1,x2,x3,B",
        "question,answer 1,correct,answer 2,correct,answer 3,correct // Why?,x1,0,x2,1,x3,0",
        "question,A,B,C,is correct A,is correct B,is correct C // Why?,x1,x2,x3,,TRUE,",
        "question,B,correct,A,correct,C,correct // Why?,x2,1.0,x1,0.0,x3,0.0",
        "question,A,B,C,correct B,correct A,correct C // Why?,x1,x2,x3,yes,no,no",
        "question,A,B,C,answer,correct // Why?,x1,x2,x3,B,0",
        "question,A,B,C,answer 1,answer 2 // Why?,x1,x2,x3,B,",
        "問題,選択肢1,選択肢2,選択肢3,正答率,正解の番号 // Why?,x1,x2,x3,1,②番",
        'question,options,answer // Why?,"A) x1, B) x2, C) x3",B',
        'question,options,answer // Why?,"x1, x2, x3",x2',
        "no,question,A,B,C,seconds,answer // 1,Why?,x1,x2,x3,20,B // 2,,,,,20,",
        "type,question,A,B,C,answer // single_choice_question,Why?,x1,x2,x3,B",
        "type,question,A,B,C,answer // Multiple Choice (one answer),Why?,x1,x2,x3,B",
    ],
)
def test_every_layout_gives_the_same_question(text):
    file = read(text)
    (item,) = file.items
    assert (item.stem, [option.text for option in item.options]) == ("Why?", ["x1", "x2", "x3"])
    assert (keys(file), file.errors, item.a) == (["x2"], [], None)


@pytest.mark.parametrize("save", SAVINGS)
def test_how_it_was_saved_makes_no_difference(save):
    rows = [
        ["question", "option A", "option B", "answer", "tolerance", "a", "b"],
        ['Say "é", or 語;\nor not', "x, y", "z", "B", "", "1.25", "-0.5"],
        ["Root of 2?", "", "", "1.414", "0.001", "", ""],
    ]
    assert read(SAVINGS[save](rows)).items == read(as_csv(rows)).items != []


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("p,x,y,z,3 // q,x,y,z,1", ["z", "x"]),
        ("p,x,y,z,0 // q,x,y,z,1", ["x", "y"]),
        ("p,5,6,7,0 // q,1,2,3,1", ["5", "2"]),
        ("p,0,1,4,3 // q,x,y,z,1", ["4", "x"]),
        ("p,3,2,1,1 // q,x,y,z,3", ["3", "z"]),
        ("p,3,2,1,1 // q,10,20,30,20.0", ["1", "20"]),
        ("p,3,0,1,0 // q,x,y,zed,zed", ["0", "zed"]),
        ("p,1,2,3,2", ["2"]),
        ("p,B,A,O,A // q,x,y,z,C", ["B", "z"]),
        ("p,B,A,O,A // q,B,A,O,O", ["A", "O"]),
        ("p,x,,z,C", ["z"]),
        ('p,x,y,z,AC // q,x,y,z,"c; b"', ["x+z", "y+z"]),
        ('p,x,y,z,"1,3"', ["x+z"]),
        (
            'p,red,"red, blue",blue,"red, blue" // q,red,green,blue,"red, blue"',
            ["red, blue", "red+blue"],
        ),
        ("p,Co,CO,co,CO // q,22,2²,4,2²", ["CO", "2²"]),
        ("p,cab,dab,ab,ab // q,x,y,zed,zed", ["ab", "zed"]),
        ("p,True,False,,TRUE // q,x,y,z,3", ["True", "z"]),
        ("p,True,False,,F // q,x,y,z,C", ["False", "z"]),
        ("p,A) red,B) blue,C) pink,blue", ["B) blue"]),
    ],
)
def test_keys_are_read_as_their_column_shows(rows, expected):
    file = read(HEADER + rows)
    assert (keys(file), file.errors) == (expected, [])


@pytest.mark.parametrize(
    ("rows", "cause", "settled"),
    [
        (
            "p,x,y,z,1 // q,x,y,z,2",
            "from 0 or from 1",
            {"from-0": ["y", "z"], "from-1": ["x", "y"]},
        ),
        ("p,x,y,z,0 // q,x,y,z,3", "from 0 or from 1", {"from-0": ["x"], "from-1": ["z"]}),
        ("p,2,3,4,3", "position or an option's text", {"text": ["3"], "from-1": ["4"]}),
        ("p,B,A,O,A", "position or an option's text", {"text": ["A"], "letter": ["B"]}),
        ("p,x,y,z,u v // q,x,y,z,w w", "only the wrong ones", {"separate": ["u v", "w w"]}),
    ],
)
def test_ambiguous_keys_are_never_guessed(rows, cause, settled):
    file = read(HEADER + rows)
    assert file.items == []
    assert all(isinstance(error, Ambiguity) and cause in error.why for error in file.errors)
    assert settled.keys() <= {choice.value for choice in file.errors[0].choices}
    for style, expected in settled.items():
        assert keys(read(HEADER + rows, key_style=style)) == expected


def test_a_slip_among_text_keys_is_not_taken_for_a_position():
    file = read(HEADER + "p,10,20,30,20 // q,10,20,30,30 // r,10,20,30,3")
    assert (keys(file), [error.where[:5] for error in file.errors]) == (["20", "30"], ["row 4"])


def test_a_key_with_a_second_reading_is_pointed_out():
    (note,) = read(HEADER + "p,3,2,1,1 // q,x,y,z,3").notes
    assert (note.where, note.option) == ("row 2", "key_style")


@pytest.mark.parametrize(
    "text",
    [
        "question,correct answer,wrong 1,wrong 2 // 1+1?,2,1,3",
        "question,correct_answer,incorrect_answers // 1+1?,2,\"['1', '3']\"",
        "question,answer,distractors // 1+1?,2,1|3",
        "question,option 1 (correct),option 2,option 3 // 1+1?,2,1,3",
    ],
)
def test_distractors_stand_apart_from_the_right_answer(text):
    file = read(text)
    assert (keys(file), [one.text for one in file.items[0].options]) == (["2"], ["2", "1", "3"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('question,options,answer // p,"Oslo, Norway, Lima, Peru",B', "Put | between"),
        ("question,A,correct,B,correct // p,x,0,y,100", "true or false"),
    ],
)
def test_a_key_that_could_name_the_wrong_option_is_an_error(text, said):
    file = read(text)
    assert (file.items, said in file.errors[0].why) == ([], True)


def test_typed_answers_may_stand_in_the_columns_of_options():
    file = read("type,question,A,B,answer // Fill-in-the-Blank,p,Sun,the sun,")
    assert (file.items[0].kind, keys(file)) == ("text", ["Sun+the sun"])


def test_a_first_row_that_is_taken_for_a_header_is_pointed_out():
    file = read("Why?,x,y,z,none // How?,x,y,z,B")
    assert "Row 1 was taken for a header" in file.notes[0].why


def test_a_number_among_separate_keys_is_not_taken_for_a_position():
    file = read(HEADER + "p,x,y,z,u v // q,x,y,z,w w // r,1,2,4,3")
    assert (file.items, {error.option for error in file.errors}) == ([], {"key_style"})


def test_a_thousands_separator_is_never_taken_for_a_decimal_mark():
    assert "1,500" in read('question,answer // p,"1,500"').errors[0].why
    assert "1.500" in read("question;answer // p;1.500 // q;0,5").errors[0].why


def test_rows_around_the_table_are_listed():
    file = read("p,x,y,z,A // " + HEADER + "q,x,y,z,A // Total,,,,12")
    assert ([problem.where for problem in file.skipped], keys(file)) == (["row 1", "row 4"], ["x"])


def test_latex_with_no_dollars_is_pointed_out():
    file = read(HEADER + r"p,2\pi,1,,A // q,$2\pi$,\(\pi\),,A")
    assert [note.where for note in file.notes] == ["row 2"]


def test_kinds_are_found_from_the_keys():
    rows = 'p,TRUE // q,× // r,3/4 // s,"0,5" // t,"Paris\nParigi" // u,x // v,42 ± 1'
    file = read("question,answer // " + rows)
    assert [item.kind for item in file.items] == ["choice"] * 2 + ["number"] * 2 + ["text"] * 2 + [
        "number"
    ]
    assert keys(file) == ["True", "False", "3/4", "0.5", "Paris+Parigi", "x", "42 ± 1"]


def test_options_that_refer_to_others_keep_their_order():
    file = read(HEADER + "p,x,y,All of the above,C // q,x,y,z,A // r,x,y,A and B,C")
    assert [item.shuffle for item in file.items] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("question,answer,a,b // 2+2?,4,1.2,-0.5", (0, 1.2, -0.5, None)),
        ("question,A,B,answer,a,b // p,x,y,A,1.2,-0.5", (2, 1.2, -0.5, None)),
        ("question,A,B,answer // p,1.2,-0.5,A", (2, None, None, None)),
        ("question,A,B,answer,discrimination,difficulty // p,x,y,A,1.2,1", (2, 1.2, 1, None)),
        ("question,A,B,answer,difficulty // p,x,y,A,3", (2, None, None, None)),
        ("question,A,B,answer,難易度 // p,x,y,A,難", (2, None, None, "hard")),
        ("question,option 1,option 2,answer,a1,d // p,x,y,A,1.7,1.7", (2, 1, -1, None)),
    ],
)
def test_parameters_are_told_from_options(text, expected):
    (item,) = read(text).items
    assert (len(item.option_texts), item.a, item.b, item.difficulty) == expected


def test_what_cannot_be_marked_is_skipped_with_its_place():
    rows = "essay,p,, // matching,q,x, // text,r,x,map.png // ,s,, // text,t,x,"
    file = read("type,question,answer,image // " + rows)
    assert [problem.where for problem in file.skipped] == ["row 2", "row 3", "row 4", "row 5"]
    assert (len(file.items), file.errors) == (1, [])


def test_every_broken_row_is_named_and_the_rest_are_read():
    rows = (
        "p,x,y,z,A //  // q,x,y,z,E // r,x,y,z, // ,x,y,z,A // s,,,,B // t, u,x,y,z,A // v,x,y,,C"
    )
    file = read(HEADER + rows)
    cells = [error.where.split()[-1] for error in file.errors]
    assert cells == ["E4)", "E5)", "A6)", "E7)", "F8)", "E9)"]
    assert len(file.items) == 1


@pytest.mark.parametrize("save", [as_xlsx, as_ods])
def test_dates_are_errors_and_percents_keep_their_meaning(save):
    march = datetime.date(2026, 3, 4)
    rows = [
        ["question", "option A", "option B", "answer"],
        ["p", "1/2", march, "A"],
        ["q", "", "", march],
        ["r", Percent(0.07), Percent(0.125), Percent(0.07)],
        ["The chance of two heads?", "", "", Percent(0.25)],
        ["1/4 as a percentage?", "", "", Percent(0.25)],
        ["s", 0.1 + 0.2, 1e-5, "B"],
    ]
    file = read(save(rows))
    assert [error.where.split()[-1] for error in file.errors] == ["C2)", "D3)"]
    assert keys(file) == ["7.0%", "0.25", "0.25+25", "0.00001"]
    assert file.items[-1].options[0].text == "0.3"


def test_a_date_that_was_saved_to_csv_is_an_error_too():
    file = read(HEADER + "p,4-Mar,2-Jan,x,A // q,3月4日,5/13,1,A // r,3月3日,5月5日,7月7日,A")
    assert ([error.where.split()[-1] for error in file.errors], keys(file)) == (
        ["B2)", "B3)"],
        ["3月3日"],
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("no,option A,option B,answer // 1,x,y,A", "No column holds the questions"),
        ("one,two // 1,2", "No column holds the questions"),
        ("question,option A,option B,option D,answer // p,x,y,z,C", "skip a letter"),
        ("question,answer,option 2,option 3 // p,2,1,9", "skip a letter"),
        ("question,answer,correct // p,x,TRUE // p,y,FALSE", "a row of its own"),
        ("question,option A,option B // p,x,y", "No column holds the keys"),
        ("question,first,second,answer // p,x,y,2", "no column is headed as one"),
        ("question,option A,option B,points if correct // p,x,y,1", "No column holds the keys"),
        ("MC,Why?,x,incorrect,y,correct,z,incorrect", "not clear|No column"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(text, said):
    with pytest.raises(LayoutError, match=said):
        read(text)


def test_a_small_file_cannot_ask_for_millions_of_cells():
    with pytest.raises(TooLargeError, match="250 columns"):
        read("question,answer" + "," * 16_000 + "x" + " // p,1" * 15_000)


def sample(reference_dir, name, **options):
    return read((reference_dir / "samples" / name).read_bytes(), **options)


def test_the_japanese_sample_with_no_header(reference_dir):
    name = "question-tables/jmmlu-high-school-maths-ja.csv"
    with (reference_dir / "samples" / name).open(encoding="utf-8-sig", newline="") as source:
        expected = [row[1 + "ABCD".index(row[5])].strip() for row in csv.reader(source)]
    file = sample(reference_dir, name)
    assert (file.errors, keys(file), len(expected)) == ([], expected, 150)
    assert "row 79" in [note.where for note in file.notes]


def test_the_portuguese_sample(reference_dir):
    found = keys(sample(reference_dir, "question-tables/davinci-quiz-pt.xlsx"))
    assert (len(found), found[0], found[20]) == (22, "Welligton", "4")


def test_the_sample_with_packed_options(reference_dir):
    file = sample(reference_dir, "question-tables/packed-options-zh.csv")
    assert Counter(item.kind for item in file.items) == {"choice": 3, "multi": 3}
    assert (keys(file)[0], keys(file)[4]) == ("选项A正确+选项C正确+选项D正确", "选项B正确")


def test_the_moodef_sample_is_refused_with_the_cause(reference_dir):
    with pytest.raises(InvalidError, match="moodef"):
        sample(reference_dir, "question-tables/moodef-key-as-text.csv")


def test_the_concerto_sample(reference_dir):
    name = "item-params/concerto-flat-items.csv"
    assert [error.option for error in sample(reference_dir, name).errors] == ["scale_constant"]
    file = sample(reference_dir, name, scale_constant="1")
    assert Counter(item.kind for item in file.items) == {"choice": 3, "number": 4}
    assert keys(file) == [str(sum(map(int, item.stem.split("+")))) for item in file.items]
    assert (file.items[0].a, file.items[0].b, file.items[6].b) == (1 / 1.7, -2, 3)


def test_a_number_that_could_be_two_is_refused_at_its_cell():
    [error] = read(HEADER + 'How many?,,,,"1,000"').errors
    assert ("E2" in error.where, "two numbers" in error.why) == (True, True)
