import pytest

from hakari.questions.markup.formulas import to_mathml


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"\Large x \small2", "x 2"),
        (r"\require{cancel}\cancel{x}", r"\cancel{x}"),
        (r"\begin{matrix}a \cr b\end{matrix}", r"\begin{matrix}a \\ b\end{matrix}"),
        (r"\begin{matrix}a\\cr\end{matrix}", r"\begin{matrix}a \\ c r\end{matrix}"),
        (r"\begin{eqnarray*}a&=&b\end{eqnarray*}", r"\begin{array}{rcl}a&=&b\end{array}"),
        (r"\begin{split}a&=b\end{split}", r"\begin{aligned}a&=b\end{aligned}"),
        (r"\begin{array}{*{2}{c}}a&b\end{array}", r"\begin{array}{cc}a&b\end{array}"),
        (r"\left<x\right>", r"\left\langle x\right\rangle"),
        (r"1 + ____ = 2", r"1 + \underline{\qquad} = 2"),
        (r"\sen x \in \Q", r"\operatorname{sen} x \in \mathbb{Q}"),
    ],
)
def test_what_mathjax_takes_is_drawn_as_its_plain_form(written, plain):
    assert to_mathml(written, False) == to_mathml(plain, False)
