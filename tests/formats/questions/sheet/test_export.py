import random

import pytest

from hakari.formats.questions.files import read_items, write_items
from hakari.formats.questions.sheet.export import question_template
from hakari.questions.item import parse_item

PIECES = [
    *("$\\frac{1}{2}$", '"quoted"', "it's", "{a}", "漢字", "سؤال", "😀", "=1+1", "-x", "'=", "a,b"),
    *("a;b", "a|b", "a\tb", "one\ntwo", "A", "B", "1", "0", "3/4", "25%", "4-Mar", "TRUE", "NA"),
    *("<|>", "<r>x</r>", "_x000D_", "007", "All of the above"),
]


def random_item(rng, number, most_options):
    def text():
        return " ".join(rng.choices(PIECES, k=rng.choice([1, 1, 3])))

    kind = rng.choice(["choice", "multi", "number", "text"])
    raw = {"code": f"-{number}", "kind": kind, "stem": text(), "explanation": text()}
    raw |= {"text_format": rng.choice(["markdown", "plain", "html"]), "shuffle": rng.random() < 0.5}
    if kind == "number":
        raw |= {"answers": rng.sample(["3/4", "-1", "0,5", "42 ± 1"], 2), "tolerance": rng.random()}
    elif kind == "text":
        raw |= {"answers": [text().replace("\n", " ")], "case_sensitive": True, "wildcards": True}
    else:
        count = rng.randint(2, most_options)
        right = rng.sample(range(count), rng.randint(1, count))
        raw["options"] = [{"text": text(), "correct": place in right} for place in range(count)]
    measured = {"a": rng.uniform(0.1, 3), "b": rng.gauss(0, 1), "c": 0.2, "se_b": rng.random()}
    guessed = {"b": 1, "provisional": True, "topic": "=t"}
    return parse_item(raw | rng.choice([{}, measured, guessed, {"difficulty": "hard"}]))


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("seed", "count", "most_options"), [(0, 200, 5), (1, 60, 18), (2, 40, 50), (3, 1, 2)]
)
def test_export_then_import_gives_the_same_items(format, seed, count, most_options):
    rng = random.Random(seed)
    items = [random_item(rng, number, most_options) for number in range(count)]
    export = write_items(items, format, title="Bank", language="ja" if seed % 2 else "en")
    file = read_items(export.data, f"bank.{export.extension}")
    assert (export.losses, file.errors, file.skipped) == ([], [], [])
    assert file.items == items


def test_xlsx_says_what_it_could_not_hold():
    item = parse_item({"code": "long", "kind": "text", "stem": "x" * 40_000, "answers": ["y"]})
    assert [loss.where for loss in write_items([item], "xlsx", title="Bank").losses] == ["long"]
    assert read_items(write_items([item], "csv", title="Bank").data, "b.csv").items == [item]


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_template_imports_as_it_is(format, language):
    file = read_items(question_template(format, language).data, f"template.{format}")
    assert [item.kind for item in file.items] == [
        *("choice", "multi", "number", "choice", "text"),
        *("expression", "gaps", "match", "order", "number", "number"),
    ]
    assert file.items[-2].variables and file.items[-1].passage
    assert (file.errors, file.notes, file.items[0].difficulty) == ([], [], "easy")
    assert file.items[0].stem.isascii() == (language == "en")
