import pytest

from hakari.errors import InvalidError
from hakari.questions.item import parse_item
from hakari.questions.maths.latex import latex
from hakari.questions.maths.marking import key_fault, readings
from tests.support.expression_pairs import pairs


def item(key, kind="expression", **more):
    return parse_item({"code": "q", "kind": kind, "stem": "?", "answers": [key], **more})


@pytest.mark.parametrize(
    ("kind", "key", "typed"),
    [
        ("number", r"$-\frac12$", "-1/2"),
        ("number", r"\frac{3}{4}", "3/4"),
        ("number", r"\(1\tfrac{1}{2}\)", "1 1/2"),
        ("number", r"$1.5 \times 10^{-3} \pm 0.5$", "1.5×10^-3±0.5"),
        ("expression", "$x^10 + sqrt(2)$", "x^10 + sqrt(2)"),
        ("expression", r"$\frac{1}{2}x - \frac{1}{2x}$", "(1/2)x-1/(2x)"),
        ("expression", r"$x \div -\frac12$", "x÷-(1/2)"),
        ("expression", r"$\frac{-1 \pm \sqrt5}{2}$", "(-1±sqrt(5))/2"),
        ("expression", r"$a\sin^2 x + \log_2 8$", "a sin^2 x+log_2 8"),
        ("expression", r"$e^{2}x + e^{2x} + x\sqrt[3]{x}$", "e^2 x+e^(2x)+x root(x, 3)"),
        ("expression", r"$\frac{dy}{dx} = \ln\left|x\right|$", "dy/dx=ln|x|"),
        ("expression", r"$x \le 1$ or $x \geq 3$", "x≤1 or x≥3"),
        ("expression", r"$\left\{\frac12, 3\right\}$", "{1/2, 3}"),
        ("expression", r"$(-\infty, 0) \cup [2, \infty)$", "(-∞, 0)∪[2, ∞)"),
    ],
)
def test_a_key_in_latex_is_stored_as_it_would_be_typed(kind, key, typed):
    assert item(key, kind).answers == [typed]


@pytest.mark.parametrize(
    "key", [r"$\vec a$", r"$\frac{1$", "$", r"${}^2x$", r"$\sin\frac{\pi}{2}x$", r"$2\frac12 x$"]
)
def test_latex_with_no_one_reading_is_refused(key):
    with pytest.raises(InvalidError) as refusal:
        item(key)
    [problem] = refusal.value.problems
    assert (problem.where, "LaTeX cannot be read" in problem.why) == ("answers[0]", True)


def test_a_typeset_expression_keeps_its_value():
    texts = [text for pair in pairs(30, seed=2) for text in pair if not key_fault(text)]
    assert len(texts) > 40
    for text in texts:
        assert item(f"${latex(readings(text)[0])}$").accepts({"text": text}), text


def test_variables_are_filled_in_as_latex():
    varied = item(r"$\frac{[[a]]}{2}x^[[n]] + [[a/4]]x$", variables={"a": [-3], "n": [12]})
    shown = varied.show()
    assert varied.mark(shown, {"text": "-1.5x^12 - 0.75x"}) == 1
    assert varied.mark(shown, {"text": "-1.5x^12 + 0.75x"}) == 0
