import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from hakari.errors import InvalidError
from hakari.formats.parameters import is_parameter_table, read_parameters
from hakari.formats.questions.files import read_items
from hakari.formats.questions.types import ItemOptions, ItemParameters
from tests.support.tables import SAVINGS

THETA = np.linspace(-3, 3, 7)


def read(text, **options):
    return read_parameters(text.replace(" // ", "\n").encode(), "p.csv", **options)


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("code,a,b,c // i1,1.0,-0.5,0.2", None),
        ('"","a1","d","g","u" // "i1",1.7,0.85,0.2,1', None),
        (",items.a1,items.d,items.g,items.u,means,F1 // i1,1.7,0.85,0.2,1,0,1", None),
        ("$items //      a1    d   g u // i1 1.70 0.85 0.2 1", None),
        ("item,a,d,c // i1,1.7,0.85,0.2", "1"),
        ("item,a1,a2,d,g,u // i1,1.7,0,0.85,0.2,1", None),
        (",a,b,g,u // i1,1.7,-0.5,0.2,1", None),
        ("item,a,b,c,d // i1,1.7,-0.5,0.2,1", "1"),
        ("item,A,B,C,D // i1,1,-0.5,0.2,1", "1.7"),
        ("id,p1,p2,p3,p4 // i1,1.7,-0.5,0.2,1", "1"),
        ("ID,MODEL,PAR1,PAR2,PAR3 // i1,3PL,1.7,-0.5,0.2", "1"),
        ("項目,識別力,困難度,当て推量 // i1,1,−0.5,20%", "1.7"),
    ],
)
def test_every_convention_gives_the_same_curve(text, scale):
    file = read(text, scale_constant=scale)
    a, b, c = file.parameters.a, file.parameters.b, file.parameters.c
    assert file.codes == ["i1"]
    assert_allclose(
        c + (1 - c) * expit(1.7 * a * (THETA - b)), 0.2 + 0.8 * expit(1.7 * THETA + 0.85)
    )
    if scale:
        with pytest.raises(InvalidError, match="--scale-constant"):
            read(text)


@pytest.mark.parametrize("save", SAVINGS)
def test_how_it_was_saved_makes_no_difference(save):
    data = SAVINGS[save]([["code", "a", "b"], ["q1", "1.125", "-0.5"], ["q2", "0.8", "2"]])
    expected = [ItemParameters("q1", 1.125, -0.5), ItemParameters("q2", 0.8, 2)]
    assert read_items(data, "p.csv").parameters == expected


def test_a_model_says_what_its_numbers_are():
    file = read("id,model,par1,par2 // x,1PL,0.4, // y,2PL,3.4,1 // z,GPC,1,1", scale_constant="1")
    assert_allclose([file.parameters.a, file.parameters.b], [[1 / 1.7, 2], [0.4, 1]])
    assert [problem.where for problem in file.skipped] == ["row 4"]


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("1,0.4,0,NA,NA,1", "dimension"),
        ("1,0,NA,1,-1,1", "two grades"),
        ("1,0,0,NA,NA,0.9", "rises to 0.9"),
        ("-0.2,0,0,NA,NA,1", "above 0"),
    ],
)
def test_an_item_of_another_model_is_skipped(row, why):
    file = read(f",a1,a2,d,d1,d2,u // ok,1,0,0,NA,NA,1 // other,{row}")
    assert file.codes == ["ok"]
    assert why in file.skipped[0].why


def test_every_faulty_cell_is_named():
    with pytest.raises(InvalidError) as caught:
        read("code,a,b,c // p,x,0, // q,1,, // r,1,0,1.5 // r,1,0, // s,1,inf,")
    cells = [problem.where.split()[-1] for problem in caught.value.problems]
    assert cells == ["B2)", "C3)", "D4)", "A5)", "C6)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("code,a,b\nq,1,0", True),
        ("a,b,c,d\n1.2,0.3,0,1", True),
        ("id,a,b,c\n1,1,0,1\n2,0,0,1", False),
        ("p1,p2\n1,0", False),
        ("person,item,correct\n1,a,1", False),
        pytest.param("\n" * 2000 + "code,a,b\nq,1,0", True, id="after many empty rows"),
    ],
)
def test_parameters_are_told_from_responses(text, expected):
    assert is_parameter_table(text.encode(), "f") is expected


@pytest.mark.parametrize(
    ("name", "count", "skipped", "first"),
    [
        ("catr-abcd-pool.xlsx", 270, 0, ("Item001", 1, -0.48075, 0)),
        ("testdesign-science-pool.csv", 918, 82, ("SC00001", 0.2961, -0.6071, 0.1987)),
    ],
)
def test_samples(reference_dir, name, count, skipped, first):
    data = (reference_dir / "samples/item-params" / name).read_bytes()
    assert [error.option for error in read_items(data, name).errors] == ["scale_constant"]
    file = read_items(data, name, ItemOptions(scale_constant="1"))
    assert (len(file.parameters), len(file.skipped), file.errors) == (count, skipped, [])
    one = file.parameters[0]
    assert one.code == first[0]
    assert_allclose([one.a * 1.7, one.b, one.c], first[1:], atol=1e-4)


def test_a_bank_takes_parameters_that_r_parted_by_spaces():
    file = read_items(b'"a1" "d" "g" "u"\n"i1" 1.7 1.7 0 1\n', "coef.txt")
    assert file.parameters == [ItemParameters("i1", 1, -1, 0)]
