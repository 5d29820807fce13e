import random
import re
from html import escape
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from hakari.questions.markup.checks import text_faults
from hakari.questions.markup.mathml import MATHML_ATTRIBUTES
from hakari.questions.markup.rendering import plain_text, render

STORED = "/images/" + "ab" * 32
X = "<math><mi>x</mi></math>"

AS_TYPED = [
    *["2*3*4", "a*b*c", "(a+b)*(c+d)*(e)", "x**2 + y**2", "2*-3*4", "2 * 3 * 4", "縦*横*高さ"],
    *["a_1 + b_2", "> 5", "- 3", "1.", "1) a", "+ 2", "# 3", "---", "***", "(___) or (___)"],
    *[
        "$5 and $6",
        "$5-$6",
        "5$ or 6$",
        "5$/6$",
        "$ 5 y $ 6",
        "5 $ y 6 $",
        "Pay in $ with a card or in $",
        "f[x](y)",
        "f[x]()",
        "[1]: note",
        r"C:\temp",
        r"a \( b",
    ],
    *["<b>a</b>", "<script>alert(1)</script>", "&lt;", "<https://a.example>", "[a](javascript:b)"],
]


@pytest.mark.parametrize("text_format", ["markdown", "plain"])
@pytest.mark.parametrize("text", AS_TYPED)
def test_maths_money_and_html_show_as_typed(text, text_format):
    assert render(text, text_format, inline=True) == escape(text, quote=False)
    assert plain_text(text, text_format) == text
    assert text_faults(text, text_format) == []


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** *b* _c_ ~~d~~", "<strong>a</strong> <em>b</em> <em>c</em> <s>d</s>"),
        ("これは**大切**です", "これは<strong>大切</strong>です"),
        ("the *x*-axis", "the <em>x</em>-axis"),
        ("`$x$ <b>` ``a`$x$``", "<code>$x$ &lt;b&gt;</code> <code>a`$x$</code>"),
        (r"\$x\$ **$x$**", f"$x$ <strong>{X}</strong>"),
        ("$5 for $x$", f"$5 for {X}"),
        ("$x$*$x$*$x$", f"{X}*{X}*{X}"),
        ("- 3\n> 5", "- 3<br>\n&gt; 5"),
        ("```py\n$x$ *a*\n```", "<pre><code>$x$ *a*\n</code></pre>"),
        (f'![a "b"]({STORED})', f'<img src="{STORED}" alt="a &quot;b&quot;">'),
        ("![a map](https://a.example/b.png)", "a map"),
        (
            '[a](http://b.example/$c$ "$x$")',
            '<a href="http://b.example/$c$" rel="noopener noreferrer">a</a>',
        ),
    ],
)
def test_markdown_in_an_option(text, html):
    assert render(text, "markdown", inline=True) == html


def test_markdown_blocks_leave_formulas_whole():
    html = render("| a | b |\n|---|---|\n| $|x|$ | 2 |\n\n- one\n\n$$\nx\n- 1\n$$", "markdown")
    assert re.findall(r"<(td|li|math)\b", html) == ["td", "math", "td", "li", "math"]
    assert '<math display="block"><mi>x</mi><mo>−</mo><mn>1</mn></math>' in html


@pytest.mark.parametrize("text_format", ["markdown", "plain", "html"])
def test_every_format_takes_bracketed_formulas(text_format):
    block = '<math display="block"><mi>x</mi></math>'
    assert render(r"\(x\) \[x\] $$x$$", text_format, inline=True) == f"{X} {block} {block}"


@pytest.mark.parametrize("text_format", ["markdown", "plain", "html"])
def test_an_empty_formula_shows_nothing(text_format):
    assert plain_text(r"\(\)Yes\[\]", text_format) == "Yes"
    assert text_faults(r"\(\)Yes\[\]", text_format) == []


@pytest.mark.parametrize(
    "text", ["x<y", "x<y and y>z", "a<b and c>d", "0<p, q>1", "List<String>", "i<n; i++", "a<b<c"]
)
def test_a_less_than_sign_that_opens_no_tag_is_kept(text):
    assert plain_text(text, "html") == text
    assert render(f"<P>{text}<hr noshade><o:p></o:p></P>", "html").count("&lt;") == text.count("<")


@pytest.mark.parametrize(
    ("html", "said"),
    [
        ('<audio controls src="a.mp3">', "<audio>"),
        ("<VIDEO></VIDEO>", "<video>"),
        ('<iframe src="https://a.example"></iframe>', "<iframe>"),
        ("<svg/>", "<svg>"),
        ("<select><option>is</select>", "<select>"),
        ('<a href="clip.mp3">this</a>', "link"),
    ],
)
def test_what_an_examinee_would_miss_is_a_fault(html, said):
    assert [said in why for why in text_faults(f"Use {html}", "html")] == [True]
    assert text_faults(f"Use {html}", "plain") == []
    assert (
        text_faults(f'<!-- {html} --><a href="https://a.example">a</a><style></style>', "html")
        == []
    )


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("2H2 + O2 -> 2H2O", "2H_2+O_2→2H_2O"),
        ("Ca(OH)2(aq)", "Ca(OH)_2(aq)"),
        ("SO4^2-", "SO_4^(2−)"),
        ("NH4+", "NH_4^(+)"),
        ("Fe^{3+}", "Fe^(3+)"),
    ],
)
def test_simple_chemistry_is_drawn(source, line):
    assert plain_text(rf"$\ce{{{source}}}$", "plain") == line


def test_other_chemistry_is_not_guessed_at():
    assert text_faults(r"$\ce{A ->[heat] B}$", "plain")


def test_punctuation_stays_on_its_formulas_line():
    assert render("$x$ or $x$.", "plain") == f'<p>{X} or <span class="unbroken">{X}.</span></p>'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ('<p style="color:red" id="a" class="b" onclick="c()">a</p>', "a"),
        (
            '<span style="position: fixed; Text-Decoration: underline;">a</span>',
            '<span style="text-decoration:underline">a</span>',
        ),
        ("a<script>b</script><style>c</style><iframe src=//d></iframe>", "a"),
        ('<a href="javascript:a()">b</a>', '<a rel="noopener noreferrer">b</a>'),
        ('<img src="https://a.example/b.png" alt="<b>">', "&lt;b&gt;"),
        (f'<img src="{STORED}" srcset="//a" onerror="b()">', f'<img src="{STORED}">'),
        (r"$x$ <code>\(x\)</code>", r"$x$ <code>\(x\)</code>"),
        (r"\(x<br>&nbsp;\)", X),
        (r"\(x<y\) z", "<math><mi>x</mi><mo>&lt;</mo><mi>y</mi></math> z"),
        ('<m:math><m:mi href="//a" style="b">x</m:mi></m:math>', X),
        (
            '<math><mfenced open="["><mi>a</mi><mi>b</mi></mfenced></math>',
            "<math><mrow><mo>[</mo><mi>a</mi><mo>,</mo><mi>b</mi><mo>)</mo></mrow></math>",
        ),
    ],
)
def test_html_is_sanitised_and_keeps_its_maths(text, html):
    assert render(text, "html", inline=True) == html


@pytest.mark.parametrize(
    ("text", "text_format", "line"),
    [
        (r"$50% + 1$, $5\%$", "markdown", "50%+1, 5%"),
        (r"$\frac{x+1}{2} = \sqrt{a_1}$ at $30^\circ$", "plain", "(x+1)/2=√a_1 at 30°"),
        (r"$\operatorname{sgn}(x)$", "plain", "sgn(x)"),
        (r"H$_2$O and 10$^3$", "markdown", "H_2O and 10^3"),
        (f"**A**\n\n- b\n- ![c]({STORED})", "markdown", "A b c"),
        ("<p>a&amp;b</p><math><msup><mi>c</mi> <mn>2</mn></msup></math>", "html", "a&b c^2"),
    ],
)
def test_plain_text_keeps_the_meaning(text, text_format, line):
    assert plain_text(text, text_format) == line


@pytest.mark.parametrize("opening", ["(", r"(\hat)", r"\llbracket ", "⦃"])
def test_many_unclosed_brackets_do_not_hang_the_converter(opening):
    assert render(f"${opening * 90}x$", "markdown").count("<mo") >= 90


def test_latex_may_nest_100_deep_and_no_more():
    def nested(depth):
        return "$" + r"\sqrt{" * depth + "x" + "}" * depth + "$"

    assert render(nested(100), "markdown").count("<msqrt>") == 100
    assert "nested more than 100 deep" in text_faults(nested(101), "markdown")[0]


@pytest.mark.parametrize(
    "latex",
    [
        "{" * 20_000 + "x" + "}" * 20_000,
        r"\sqrt" * 9000 + " x",
        r"\sqrt[" * 8000,
        r"\sqrt[3]" * 6000 + " x",
        r"\frac{1}" * 6000 + "x",
        r"\color{red}x" * 4000,
        r"\left(" * 8000,
        r"\def\a{\sqrt\sqrt\sqrt\sqrt\a}\a",
    ],
    ids=lambda latex: latex[:12],
)
def test_latex_that_would_overflow_the_stack_is_refused(latex):
    assert len(text_faults(f"${latex}$", "markdown")) == 1
    assert "broken-formula" in render(f"${latex}$", "markdown")


@pytest.mark.parametrize(
    ("text", "text_format"),
    [
        ("a\n" + ">" * 5000 + " b", "markdown"),
        ("".join("  " * depth + "- a\n" for depth in range(60)), "markdown"),
        ("<div>" * 5000 + "a", "html"),
        ("<div/>" * 200 + "a", "html"),
        ("<p>a" * 5000, "html"),
    ],
    ids=["quotes", "lists", "divs", "self-closed divs", "paragraphs"],
)
def test_deep_nesting_is_refused(text, text_format):
    assert "nested" in text_faults(text, text_format)[0]


@pytest.mark.parametrize(
    "command",
    ["operatorname", "operatorname*", "text", "textbf", "mathrm", "mathop", "mbox", "color", "tag"],
)
def test_markup_inside_a_formula_stays_text(command):
    for template in ("x_{}", r"\phantom{}", r"\begin{{align}} {} x \end{{align}}"):
        for argument in ("{<u>}", r"{\lt u\gt}", "<", r"{\&}"):
            latex = template.format(f"\\{command}{argument}")
            page = ElementTree.fromstring(render(f"${latex}$", "plain"))
            assert page.find(".//u") is None


class Audit(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag not in ("script", "style", "svg", "iframe", "form", "input")
        for name, value in attrs:
            assert name in {*MATHML_ATTRIBUTES["mo"], "alt", "class", "href", "rel", "src", "start"}
            assert name != "src" or value == STORED
            assert name != "href" or value.startswith("http://")


PIECES = [
    *["$", "$$", r"\(", r"\)", "x", " ", "\n", "\n\n", "`", "```", "*", '"', "'", "<", ">", "\\"],
    *["![", "[", "](", ")", STORED, "http://a.example/", "javascript:a", r"\text{", "}", "&lt;"],
    *["<img src=", " alt=", " onerror=a ", "<a href=", "<script>", "<svg>", "<style>", "<!--"],
    *["<math>", "</math>", "<mtext>", "<mfenced open=", "<table>", "<p>", "\ufdd0", "0\ufdd1"],
]


@pytest.mark.parametrize("text_format", ["markdown", "plain", "html"])
def test_no_mixture_of_syntax_gives_active_content(text_format):
    rng = random.Random(text_format)
    for _ in range(1000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 20)))
        html = render(text, text_format)
        Audit().feed(html)
        assert text_faults(text, text_format) or "broken-formula" not in html


@pytest.mark.parametrize("text_format", ["markdown", "plain"])
@pytest.mark.parametrize("latex", ["x^3", "x", "2x + 1", r"\frac{1}{2} \text{ litre}", "10^3"])
def test_a_formula_may_have_spaces_inside_its_dollar_signs(latex, text_format):
    spaced = render(f"Is $ {latex} $ odd, or $ y $?", text_format)
    assert spaced == render(f"Is ${latex}$ odd, or $y$?", text_format)
    assert spaced.count("<math>") == 2


@pytest.mark.parametrize("reading", ["<rt>の</rt>", "<rp>（</rp><rt>の</rt><rp>）</rp>"])
def test_furigana_is_set_apart_in_plain_text(reading):
    assert plain_text(f"<ruby>飲{reading}</ruby>みます", "html") == "飲(の)みます"
