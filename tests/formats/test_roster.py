import pytest

from hakari.errors import InvalidError
from hakari.formats.roster import read_roster
from tests.support.tables import SAVINGS, as_csv


def read_pasted_roster(text, **options):
    return read_roster(text.encode(), "", **options)


def people(roster):
    return [(entry.name, entry.student_id) for entry in roster.entries]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Student 01\n\n  Student  02 \n", [("Student 01", None), ("Student 02", None)]),
        ("Name\n=1+1\n<b>", [("=1+1", None), ("<b>", None)]),
        ("Pupil A\nStudent\nPupil B", [("Pupil A", None), ("Student", None), ("Pupil B", None)]),
        ("A, Tester\nPupil B", [("A, Tester", None), ("Pupil B", None)]),
        ("Pupil A, s1\nPupil B", [("Pupil A", "s1"), ("Pupil B", None)]),
        ("007\tPupil A\ta@example.com", [("Pupil A", "007")]),
        ('"Ace" Pupil\nPupil B', [('"Ace" Pupil', None), ("Pupil B", None)]),
        ("Last name,First name,Student ID\nA,Pupil,7", [("Pupil A", "7")]),
        ("学籍番号,姓,名,ふりがな\n7,生徒,一,せいと", [("生徒 一", "7")]),
        ("出席番号,氏名\n1,生徒　一", [("生徒 一", "1")]),
        ("組,番号,氏名\nA,1,生徒一\nB,1,生徒二", [("生徒一", None), ("生徒二", None)]),
        ('Student,ID\n Points Possible,\n"A, Pupil",3', [("A, Pupil", "3")]),
        ("Pupil A\tF\nPupil B\tM", [("Pupil A", None), ("Pupil B", None)]),
        ("Pupil A,female\nPupil B,male", [("Pupil A", None), ("Pupil B", None)]),
        ("生徒一\t女\n生徒二\t男", [("生徒一", None), ("生徒二", None)]),
        ("Pupil A\tRed house\nPupil B\tBlue house", [("Pupil A", None), ("Pupil B", None)]),
        ("Trial\tOne\nTester\tTwo", [("Trial One", None), ("Tester Two", None)]),
        *(
            (f"Pupil A\t{date}\t12-34-567", [("Pupil A", "12-34-567")])
            for date in ("2011-05-03", "3/5/11", "03.05.2011", "3 May 2011", "2011年5月3日")
        ),
    ],
)
def test_pasted_text(text, expected):
    assert people(read_pasted_roster(text)) == expected


@pytest.mark.parametrize("save", SAVINGS)
@pytest.mark.parametrize("width", [1, 2])
def test_how_it_was_saved_makes_no_difference(save, width):
    rows = [row[:width] for row in (["name", "id"], ["Élève 1", "s1"], ["生徒 2", "s2"])]
    assert people(read_roster(SAVINGS[save](rows), "r")) == people(read_roster(as_csv(rows), "r"))


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("Klasse 7\nWer,Vorn,Kennung\nA,Pupil,7", "header=2,A=last,B=first,C=id"),
        ("name,Pupil A\nid,7", "turned=yes"),
        ("Room,Name,ID\n7,Pupil A,1", "A=id"),
    ],
)
def test_a_layout_is_followed(text, layout):
    roster = read_pasted_roster(text, layout=layout)
    assert people(roster) == [("Pupil A", "7")]
    assert read_pasted_roster(text, layout=roster.preview.layout).entries == roster.entries


def test_names_that_no_id_tells_apart_are_all_kept():
    roster = read_pasted_roster("name,id\nPupil A,1\nPupil A,2\nPupil B,\npupil  b,3\nC,4\nC,4")
    assert [entry.row for entry in roster.entries] == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name,id\nA,1\nB,1", "also in row 2"),
        ("name,id\n,1", "Type the person's name"),
        ("x" * 300, "200 characters"),
        pytest.param(("9" * 100_000 + " x\n") * 3, "200 characters", id="a long number, quickly"),
        ("name,id", "no names"),
        (" ", "empty"),
        ("student id\n2001\n2002", "No column holds names"),
        ("2001\n2002", "No column holds names"),
        ("s2001\ta@example.com", "No column holds names"),
        ("Pupil A, Pupil B, Pupil C", "one line"),
    ],
)
def test_faults_are_named(text, said):
    with pytest.raises(InvalidError) as caught:
        read_pasted_roster(text)
    assert said in f"{caught.value} {caught.value.problems}"


def test_a_guessed_encoding_is_named():
    roster = read_roster("name,id\n山田 太郎,1\n佐藤 花子,2\n".encode("cp932"), "r.csv")
    assert roster.notes == ["The text was read as Shift_JIS."]
