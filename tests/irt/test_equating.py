import json
from dataclasses import replace

import numpy as np
import pytest

from hakari.errors import InvalidError
from hakari.irt.equating import Booklet, Criterion, Line, disagreements, equate, find_line
from hakari.irt.models.parameters import Parameters
from hakari.irt.simulate import simulate_bank
from tests.support.adaptive import perturb
from tests.support.scenarios.paper_data import GROUPS, pretest

METHODS = ["mean-sigma", "mean-mean", "haebara", "stocking-lord"]
BANK = simulate_bank(40, np.random.default_rng(0))


def booklet(name, items, slope=1.0, shift=0.0):
    """Some of BANK, as examinees with that SD and mean would measure it."""
    rows = list(items)
    seen = Parameters(BANK.a[rows] * slope, (BANK.b[rows] - shift) / slope, BANK.c[rows])
    return Booklet(name, [f"q{item}" for item in rows], seen)


@pytest.mark.parametrize("method", METHODS)
def test_lines_match_plink(reference_dir, method):
    known = json.loads((reference_dir / "data/ref/linking.json").read_text())
    base, new = (
        Parameters(np.array(known[side]["a"]), np.array(known[side]["b"]), np.zeros(10))
        for side in ("to", "from")
    )
    for case in known["cases"]:
        line = find_line(base, new, Criterion(method, case["weights"], case["symmetric"]))
        expected = case[method.replace("-", "_")]
        assert {"A": line.slope, "B": line.shift} == pytest.approx(expected, abs=1e-5)
    assert disagreements(base, new) == {}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("slope", "shift"), [(1.3, -0.4), (0.3, 3.0), (4.0, -5.0)])
def test_an_exact_line_is_found_however_far_off(method, slope, shift):
    base = replace(BANK, c=np.full(40, 0.2))
    line = find_line(base, Line(slope, shift).inverse().apply(base), Criterion(method))
    assert (line.slope, line.shift) == pytest.approx((slope, shift), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_papers_design_recovers_a_known_scale(method):
    bank, old, booklets = pretest(np.random.default_rng(1), examinees=2000)
    result = equate(old, booklets, Criterion(method))
    lines = [(link.line.shift, link.line.slope) for link in result.links]
    np.testing.assert_allclose(lines, GROUPS, atol=0.12)
    assert result.merged.codes == [str(item) for item in range(96)]
    assert np.sqrt(np.mean((result.merged.parameters.b - bank.b)[30:] ** 2)) < 0.12


def test_a_booklet_links_through_another_in_any_order():
    far, near = booklet("far", range(20, 40), 0.8, 1.0), booklet("near", range(5, 28), 1.2, -0.5)
    result = equate(booklet("base", range(12)), [far, near], Criterion())
    assert [(link.booklet.name, len(link.anchors.codes)) for link in result.links] == [
        ("far", 8),
        ("near", 7),
    ]
    everything = result.merged.select([f"q{item}" for item in range(40)])
    np.testing.assert_allclose([everything.a, everything.b], [BANK.a, BANK.b])


def test_the_base_keeps_its_values_and_other_items_get_their_mean():
    base, first, second = (booklet(name, range(n)) for name, n in [("b", 8), ("1", 9), ("2", 9)])
    first.parameters.a[0] *= 1.1
    first.parameters.b[8] += 0.2
    merged = equate(base, [first, second], Criterion()).merged.parameters
    assert (merged.a[0], merged.b[8]) == pytest.approx((BANK.a[0], BANK.b[8] + 0.1))


def test_unlinked_booklets_and_thin_links_are_each_named():
    booklets = [booklet("fine", range(5)), booklet("thin", range(8, 15)), booklet("apart", [30])]
    with pytest.raises(InvalidError) as refused:
        equate(booklet("base", range(10)), booklets, Criterion())
    why = {problem.where: problem.why for problem in refused.value.problems}
    assert why.keys() == {"thin", "apart"}
    assert "it has 2" in why["thin"]
    assert "unlinked" in why["apart"]


@pytest.mark.parametrize("seed", range(8))
def test_a_drifted_item_is_pointed_out_through_noise(seed):
    rng = np.random.default_rng(seed)
    base = simulate_bank(10, rng)
    new = Line(1.2, 0.4).apply(perturb(base, rng, b_sd=0.08, log_a_sd=0.06))
    assert disagreements(base, new) == {}
    new.b[3] += 1.2
    assert list(disagreements(base, new)) == [3]


def test_leaving_out_a_drifted_item_mends_the_link():
    base, new = booklet("base", range(10)), booklet("new", range(15), 1.2, 0.3)
    new.parameters.b[4] -= 1.5
    (dragged,) = equate(base, [new], Criterion()).links
    (mended,) = equate(base, [new], Criterion(), exclude=["q4"]).links
    assert '"q4" disagrees' in dragged.warnings[0]
    assert (mended.line.slope, mended.line.shift) == pytest.approx((1.2, 0.3))
    assert mended.warnings == []
    with pytest.raises(InvalidError, match='"q44"'):
        equate(base, [new], Criterion(), exclude=["q44"])


def test_mean_sigma_refuses_items_of_one_difficulty():
    flat = booklet("flat", range(6))
    flat.parameters.b[:] = 0.3
    with pytest.raises(InvalidError, match="equally hard"):
        equate(flat, [flat], Criterion())


def test_a_mirrored_booklet_is_doubted():
    new = booklet("new", range(20))
    new.parameters.b[:] *= -1
    (link,) = equate(booklet("base", range(20)), [new], Criterion()).links
    assert any("doubtful" in warning for warning in link.warnings)
