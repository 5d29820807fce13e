import re
from xml.etree import ElementTree

import numpy as np
import pytest

from hakari.charts.matrix import MatrixLabels, response_matrix
from hakari.charts.plots import (
    Axis,
    Band,
    Line,
    Paths,
    Points,
    density,
    fit_scale,
    histogram,
    plot,
    scatter,
)
from hakari.charts.svg import Bar, bar_chart, stylesheet

LABELS = MatrixLabels("rows", "columns", "right", "wrong", "empty")


def outline(chart, kind):
    paths = ElementTree.fromstring(chart).iter("path")
    return next(path.get("d") for path in paths if kind in path.get("class", "").split())


def every_chart(words, x, y):
    axes = {"x": Axis(words), "y": Axis(words)}
    index = np.arange(len(x))
    marks = [Band(x, y, words), Line(x, y, words, dashed=True), Points(x, y), Paths(x, [y, y])]
    return [
        plot(words, marks, **axes),
        histogram(words, y, **axes),
        scatter(words, [Points(x, y, words)], diagonal=words, **axes),
        bar_chart(words, [Bar(words, value, words[:9]) for value in y[:5]]),
        response_matrix(
            words,
            person=index,
            item=index,
            correct=index % 2,
            theta=x,
            b=y,
            labels=MatrixLabels(*[words] * 5),
        ),
    ]


def test_labels_stay_text_and_nothing_breaks_a_strict_policy():
    words = '"><script style="x">&'
    for chart in every_chart(words, [1, 2], [3, 4]):
        root = ElementTree.fromstring(chart)
        assert (root.get("role"), root.get("aria-label")) == ("img", words)
        for element in root.iter():
            assert element.tag in {"svg", "g", "path", "line", "rect", "text"}
            assert "style" not in element.attrib


def test_every_class_is_in_the_stylesheet():
    charts = "".join(every_chart("words", [1, 2], [3, 4]))
    used = {name for names in re.findall('class="(.*?)"', charts) for name in names.split()}
    assert used - set(re.findall(r"\.([\w-]+)", stylesheet())) == set()


@pytest.mark.parametrize(
    "values", [[], [0.0], [5.0, 5.0], [np.nan, 1.0, np.inf], [-1e12, 1e12], [1e-9, 2e-9]]
)
def test_awkward_data_still_draws(values):
    for chart in every_chart("words", values, values):
        assert not re.search("nan|inf", chart)
        ElementTree.fromstring(chart)


def test_big_data_makes_a_small_chart():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    assert max(map(len, every_chart("words", x, y))) < 150_000


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(""), [-0.9, 1.7], "−1.0 −0.5 0.0 0.5 1.0 1.5 2.0"),
        (Axis("", 0, 1, percent=True), [], "0% 20% 40% 60% 80% 100%"),
        (Axis("", low=0, whole=True), [2], "0 1 2"),
        (Axis("", low=0), [19_000], "0 5k 10k 15k 20k"),
    ],
)
def test_ticks_are_round(axis, values, labels):
    assert [label for _, label in fit_scale(axis, np.array(values)).ticks] == labels.split()


def test_points_land_where_the_axes_say():
    chart = plot("", [Points([-1, 2], [0.25, 1])], x=Axis("", -2, 2), y=Axis("", 0, 1))
    assert outline(chart, "dots") == "M250 750h0M1000 0h0"


def test_a_histogram_counts_every_value():
    chart = histogram("", [0.05, 0.05, 0.05, 99], x=Axis("", 0, 1), y=Axis("", high=4))
    assert outline(chart, "columns") == "M0 1000V250H100V1000zM900 1000V750H1000V1000z"


def test_the_density_of_a_normal_sample_is_normal():
    at = np.linspace(-3, 3, 61)
    found = density(np.random.default_rng(0).normal(size=50_000), at)
    np.testing.assert_allclose(found, np.exp(-(at**2) / 2) / np.sqrt(2 * np.pi), atol=0.015)


def test_the_matrix_is_sorted_and_keeps_every_cell():
    rng = np.random.default_rng(0)
    marks, theta, b = rng.integers(-1, 2, (20, 9)), rng.normal(size=20), rng.normal(size=9)
    person, item = np.nonzero(marks >= 0)
    cells = {"person": person, "item": item, "correct": marks[person, item]}
    chart = response_matrix("", **cells, theta=theta, b=b, labels=LABELS)
    drawn = np.full(marks.shape, -1)
    for mark, shade in enumerate(["shade-0", "shade-4"]):
        x = y = 0
        for run in re.findall(r"m(-?\d+) (\d+)h(\d+)", outline(chart, shade)):
            dx, dy, length = map(int, run)
            x, y = x + dx + length, y + dy
            drawn[y, x - length : x] = mark
    np.testing.assert_array_equal(drawn, marks[np.argsort(-theta)][:, np.argsort(b)])
