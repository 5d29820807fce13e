import io
import random
import re
import zipfile
from xml.etree import ElementTree

import pytest

from hakari.formats.questions.files import read_items, write_items
from hakari.questions.item import FlatItem, parse_item
from hakari.questions.markup.rendering import render
from hakari.questions.numbers import parse_key
from tests.support.quizzes import accepted, only, png_address

FORMATS = ["json", "gift", "moodle-xml", "qti"]
WORDS = r"""
    cat Ünï 日本語 ゆき سلام Ελλάδα 🙂 { } {=a} = ~ # #### : :: -> % %50% [html] [id:x] // \ \\ \n
    "quoted" it's & &amp; < > <b> ]]> 2*3*4 a_b T TRUE . , 5% $CATEGORY: _____ 1..2
""".split()  # noqa: SIM905
FORMULAS = [r"x^2 \neq \nu", r"\frac{a}{b} = \{1\}", r"a<b", r"\begin{cases}a\\b\end{cases}"]
MARKUP = {
    "plain": ["\n", "\n\n", r"\$5", *(f"${latex}$" for latex in FORMULAS), "$$x\n= 1$$"],
    "markdown": [
        *("\n", "\n\n- a\n- b\n\n", "**bold**", "`$x$ {y}`", "\n```\nif (a) {\n  b = 1;\n}\n```\n"),
        *(r"\$\$a\$\$", f"![a dot]({png_address()})", *(f"${latex}$" for latex in FORMULAS)),
    ],
    "html": [
        *("<br>", "<u>under</u>", "<ruby>字<rt>じ</rt></ruby>", "<math><mi>y</mi></math>", "$5"),
        *(f'<img src="{png_address("blue")}" alt="{{a=b}}">', "<table><tr><td>1</td></tr></table>"),
        *(rf"\({latex}\)" for latex in FORMULAS),
    ],
}


def phrase(rng, pieces):
    chosen = [*rng.choices(pieces, k=rng.randint(0, 5)), f"w{rng.randrange(1000)}"]
    rng.shuffle(chosen)
    return " ".join(chosen).strip()


def random_item(rng, number):
    format = rng.choice(list(MARKUP))
    pieces = [word for word in WORDS if format != "html" or word != "<b>"] + MARKUP[format] * 3
    raw = {
        "code": f"{phrase(rng, WORDS)} {number}",
        "topic": rng.choice(["", "", "a/b", "top", "a//b", phrase(rng, WORDS)]),
        "kind": (kind := rng.choice(["choice", "multi", "number", "text"])),
        "text_format": format,
        "stem": phrase(rng, pieces),
        "explanation": rng.choice(["", phrase(rng, pieces)]),
    }
    if kind == "number":
        keys = rng.sample(["0", "-12.5", "3/4", "42 ± 0.5", "6.02e23", "1000"], rng.randint(1, 3))
        return parse_item(raw | {"answers": keys, "tolerance": rng.choice([0, 0.001, 0.3])})
    if kind == "text":
        answers = [phrase(rng, [*WORDS, "$x$", "$$", "*"]) for _ in range(rng.randint(1, 3))]
        return parse_item(raw | {"answers": answers, "wildcards": rng.random() < 0.3})
    texts = [phrase(rng, pieces) for _ in range(rng.randint(2, 5))]
    texts = ["True", "False"] if rng.random() < 0.2 else texts
    right = rng.sample(texts, rng.randint(1, len(texts)))
    return parse_item(raw | {"options": [{"text": x, "correct": x in right} for x in texts]})


def seen(text, item, inline=False):
    """The page's HTML, less what does not show."""
    html = render(text, item.text_format, inline=inline)
    html = re.sub(r"<span>(.)</span>", r"\1", html).replace("&quot;", '"')
    return " ".join(re.sub(r"\s*(</?li>)\s*", r"\1", html).split())


def as_the_examinee_meets_it(item):
    item = FlatItem(**dict(item))
    replies = [reply for answer in item.answers for reply in (answer, answer.replace("*", "zz"))]
    if item.kind == "number":
        replies = [parse_key(answer, item.tolerance) for answer in item.answers]
    return {
        "kind": item.kind,
        "stem": seen(item.stem, item),
        "options": [(seen(one.text, item, inline=True), one.correct) for one in item.options],
        "explanation": seen(item.explanation, item),
        "replies": replies,
    }


def sent_round(items, format):
    export = write_items(items, format, title='A "bank" & <more>\n{=x}')
    result = read_items(export.data, f"bank.{export.extension}")
    assert (result.format, result.errors, result.skipped) == (format, [], [])
    return export, result


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("format", FORMATS)
def test_export_then_import_gives_the_same_questions(format, seed):
    rng = random.Random(seed)
    items = [random_item(rng, number) for number in range(60)]
    _, result = sent_round(items, format)
    for before, after in zip(items, result.items, strict=True):
        expected, found = as_the_examinee_meets_it(before), as_the_examinee_meets_it(after)
        if before.kind == "text":
            replies = [*expected.pop("replies"), *found.pop("replies")]
            assert accepted(after, *replies) == accepted(before, *replies)
        assert found == expected
        assert (after.code, after.topic) == (before.code, before.topic)


def make(**fields):
    return parse_item({"code": "q", "kind": "text", "stem": "What?", "answers": ["a"]} | fields)


def test_json_loses_nothing():
    item = make(a=1.1, b=0.1 + 0.2, c=0.2, se_a=0.1, se_b=0.2, provisional=False, wildcards=True)
    export, result = sent_round([item], "json")
    assert (only(result), export.losses) == (item, [])


@pytest.mark.parametrize("format", FORMATS[1:])
def test_an_export_names_what_it_could_not_hold(format):
    items = [make(code=f"q{n}", b=1) for n in range(7)] + [make(kind="number", answers=["1/3"])]
    export, result = sent_round(items, format)
    parameters, fractions, rounded = export.losses
    assert (fractions.where, "0.5" in fractions.why) == ("q", True)
    assert (parameters.where, rounded.where) == ("q0, q1, q2, q3, q4 and 2 more", "q")
    assert accepted(result.items[-1], "1/3", "0.3333") == ["1/3"]


@pytest.mark.parametrize("format", FORMATS[1:])
def test_capitals_and_order_are_kept_or_reported(format):
    options = [{"text": "a", "correct": True}, {"text": "b"}]
    items = [
        make(case_sensitive=True),
        make(code="r", kind="choice", answers=[], options=options, shuffle=False),
    ]
    export, result = sent_round(items, format)
    kept = [result.items[0].case_sensitive, not result.items[1].shuffle]
    assert kept == [code not in [loss.where for loss in export.losses] for code in "qr"]


@pytest.mark.parametrize(
    ("key", "written"),
    [
        ("it’s", ["it’s", "it's"]),
        ("it's", ["it's", "it’s"]),
        ("1914–1918", ["1914–1918", "1914-1918"]),
        ("H₂O", ["H₂O", "H2O"]),
        ("2⁵", ["2⁵", "2^5"]),
        ("2x + 2", ["2x + 2", "2x+2"]),
        ("3 × 4", ["3 × 4", r"3\*4"]),
        ("Paris.", ["Paris.", "Paris"]),
        ("Paris", ["Paris"]),
    ],
)
def test_moodle_is_given_the_spellings_that_are_right_here(key, written):
    export, _ = sent_round([make(answers=[key])], "moodle-xml")
    answers = ElementTree.fromstring(export.data).iterfind("question/answer/text")
    assert [answer.text for answer in answers] == written


@pytest.mark.parametrize("format", FORMATS[1:])
def test_what_only_we_mark_as_right_is_listed_as_a_loss(format):
    items = [
        make(code="half", kind="number", answers=["1/2"]),
        make(code="two", kind="number", answers=["2"]),
        make(code="its", answers=["it’s"]),
    ]
    export, result = sent_round(items, format)
    assert [loss.where for loss in export.losses] == ["half", "its"]
    assert result.items[2].answers == ["it’s", "it's"]


def test_formulas_go_to_moodle_as_latex_in_its_own_brackets():
    export, _ = sent_round([make(stem="Is $x < 2$?")], "moodle-xml")
    text = ElementTree.fromstring(export.data).findtext("question/questiontext/text")
    assert text == r"<p>Is \(x &lt; 2\)?</p>"


def test_a_qti_package_lists_every_file_and_is_well_formed():
    rng = random.Random(9)
    export, _ = sent_round([random_item(rng, number) for number in range(40)], "qti")
    package = zipfile.ZipFile(io.BytesIO(export.data))
    paths = set(package.namelist())
    trees = {x: ElementTree.fromstring(package.read(x)) for x in paths if x.endswith(".xml")}
    listed = {file.get("href") for file in trees["imsmanifest.xml"].iterfind(".//{*}file")}
    assert listed == paths - {"imsmanifest.xml"}
    assert any(path.startswith("images/") for path in listed)


def test_qti_has_only_what_its_schema_allows():
    image = f'<img src="{png_address()}" width="20px" height="auto">'
    stem = rf"<blockquote>\(\dfrac{{1}}{{\text{{\textbf{{a}}~b}}}}\)</blockquote>{image}"
    item = make(stem=stem, text_format="html")
    export, result = sent_round([item], "qti")
    root = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(export.data)).read("item-1.xml"))
    assert root.find(".//{*}blockquote/{*}div/{*}math//{*}mfrac").attrib == {}
    assert root.find(".//{*}mtext/*") is None
    assert [root.find(".//{*}img").get(name) for name in ("width", "height")] == ["20", None]
    assert only(result).stem.partition("<img")[0] == stem.partition("<img")[0]


ROW = "<tr><td>1</td></tr>"


@pytest.mark.parametrize(
    ("html", "nested"),
    [
        (
            "<b>a<p>b</p><ul><li>c</li></ul></b>",
            "<b>a</b><p><b>b</b></p><ul><li><b>c</b></li></ul>",
        ),
        (
            "<ul><li>a</li><ul><li>b</li></ul></ul>",
            "<ul><li>a</li><li><ul><li>b</li></ul></li></ul>",
        ),
        ("<li>a</li>", "<div>a</div>"),
        ("<h2><div>a</div></h2>", "<h2><span>a </span></h2>"),
        (f"<table><thead>{ROW}<tr></tr></thead></table>", f"<table><tbody>{ROW}</tbody></table>"),
        (
            f"<table>{ROW}<tfoot>{ROW}</tfoot></table>",
            f"<table><tfoot>{ROW}</tfoot><tbody>{ROW}</tbody></table>",
        ),
    ],
)
def test_qti_nests_html_as_its_schema_requires(html, nested):
    export, _ = sent_round([make(stem=html, text_format="html")], "qti")
    written = zipfile.ZipFile(io.BytesIO(export.data)).read("item-1.xml").decode()
    assert f"<itemBody><div>{nested}</div>" in re.sub(' class="[^"]*"', "", written)


@pytest.mark.parametrize("right", range(1, 21))
def test_moodle_is_given_only_types_and_grades_that_it_has(right):
    options = [{"text": f"o{n}", "correct": n < right} for n in range(right + 1)]
    ticks = {"code": "m", "kind": "multi", "stem": "Which?", "options": options}
    order = {"code": "o", "kind": "order", "stem": "Sort.", "sequence": ["b", "c", "a"]}
    items = [parse_item(ticks | {"partial_credit": True}), parse_item(order)]
    quiz = ElementTree.fromstring(write_items(items, "moodle-xml", title="Bank").data)
    assert [one.get("type") for one in quiz] == ["multichoice", "matching"]
    shares = [float(one.get("fraction")) for one in quiz[0].findall("answer")]
    assert {round(100 / abs(share), 3) for share in shares} <= {*range(1, 11), 20}
    assert sum(shares[:right]) == pytest.approx(100)
