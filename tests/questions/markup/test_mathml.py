import re

import pytest

from hakari.questions.markup.mathml import allow_line_breaks
from hakari.questions.markup.rendering import one_line, render


def rows(text, text_format="markdown"):
    html = allow_line_breaks(render(text, text_format))
    assert one_line(html) == one_line(render(text, text_format))
    return [one_line(row) for row in re.findall(r"<mrow>(.*?)</mrow>(?=<mrow>|</math>)", html)]


def test_a_long_formula_may_break_after_operators_but_not_after_a_sign():
    assert rows("$-120x + 345y = -6789z$") == ["−120x+", "345y=", "−6789z"]


def test_brackets_that_stretch_stay_in_one_row():
    terms = "<mn>1000</mn><mo>+</mo><mn>2000</mn>"
    mathml = f"<math><mrow><mo>(</mo>{terms}<mo>)</mo><mo>=</mo><mn>3000</mn></mrow></math>"
    assert rows(mathml, "html") == ["(1000+2000)=", "3000"]


@pytest.mark.parametrize("formula", ["$x + 1 = 2$", r"$\frac{a+b+c+d+e}{f+g+h+i+j}$"])
def test_other_formulas_stay_as_they_are(formula):
    html = render(formula, "markdown")
    assert allow_line_breaks(html) == html
