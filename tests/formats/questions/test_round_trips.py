"""Items of several marks, variants, passages and sound, exported and read again."""

import random

import pytest

from hakari.formats.questions.files import read_items, write_items
from hakari.questions.item import parse_item
from hakari.questions.markup.rendering import find_media
from hakari.questions.markup.sources import data_address
from tests.formats.questions.test_exports import MARKUP, WORDS, phrase, seen
from tests.support.kinds import GAPS, MATCH, ORDER, PARTIAL
from tests.support.quizzes import accepted
from tests.support.sounds import mp3

WHOLE = ["json", "csv", "xlsx"]
HELD = dict.fromkeys([*WHOLE, "moodle-xml", "qti"], ("gaps", "match", "order", "multi"))
HELD["gift"] = ("match", "multi")
VARIED = {
    "code": "v",
    "kind": "number",
    "stem": "Solve $[[p]]x^[[p + 8]] = [[p*q]]$ for [[q]].",
    "variables": {"p": "2..4", "q": [2, 3, 5]},
    "conditions": ["p != q"],
    "answers": ["[[q]] ± [[q/100]]"],
}


def sent_round(items, format):
    export = write_items(items, format, title="t")
    result = read_items(export.data, f"bank.{export.extension}")
    assert (result.errors, result.skipped) == ([], [])
    return export.losses, result.items


def random_item(rng, kind, number):
    format = rng.choice(list(MARKUP))
    plain = [word for word in WORDS if word not in ("<b>", "<", "&amp;")] + ["|", ";", "{1:SA:=a}"]
    pieces = plain + MARKUP[format] * 2

    def texts(count, of=pieces):
        return [f"{phrase(rng, of)} {index}" for index in range(count)]

    def options(of):
        return [
            {"text": text, "correct": index % 2 == 1} for index, text in enumerate(texts(4, of))
        ]

    raw = {"code": f"q{number}", "kind": kind, "text_format": format, "stem": phrase(rng, pieces)}
    words = [word for word in plain if word not in ("a_b", "2*3*4", "_____")]
    if rng.random() < 0.3:
        raw["passage"] = {"code": f'"p" & {number}', "text": phrase(rng, pieces)}
    if kind == "gaps":
        raw["stem"] += f" [[1]] {phrase(rng, plain)} [[2]] [[3]]"
        raw["gaps"] = [
            {"kind": "text", "answers": texts(2, WORDS), "case_sensitive": rng.random() < 0.5},
            {"kind": "choice", "options": options(words), "shuffle": rng.random() < 0.8},
            {"kind": "number", "answers": ["-1.5 ± 0.25"]},
        ]
    elif kind == "match":
        *rights, decoy = texts(3, words)
        pairs = zip(texts(3), [*rights, rights[0]], strict=True)
        raw |= {"pairs": [{"left": left, "right": to} for left, to in pairs], "decoys": [decoy]}
    elif kind == "order":
        raw["sequence"] = texts(3)
    else:
        raw |= {"options": options(pieces), "partial_credit": rng.random() < 0.5}
    return parse_item(raw)


def as_met(item):
    def shown(text):
        return seen(text, item, inline=True)

    passage = item.formatted_passage
    return {
        "stem": (item.kind, item.max_marks, seen(item.stem, item).replace("&#123;", "{")),
        "passage": passage and (passage.code, seen(passage.text, passage)),
        "options": [(shown(one.text), one.correct) for one in getattr(item, "options", ())],
        "pairs": [(shown(one.left), shown(one.right)) for one in getattr(item, "pairs", ())],
        "others": [*map(shown, getattr(item, "decoys", getattr(item, "sequence", ())))],
        "gaps": [
            (gap.kind, [*map(shown, gap.option_texts)], gap.right_options, gap.shuffle)
            for gap in getattr(item, "gaps", ())
        ],
    }


@pytest.mark.parametrize("format", HELD)
def test_export_then_import_gives_the_same_questions(format):
    rng = random.Random(0)
    items = [random_item(rng, rng.choice(HELD[format]), number) for number in range(60)]
    for before, after in zip(items, sent_round(items, format)[1], strict=True):
        assert as_met(after) == as_met(before)
        if format in WHOLE:
            assert after.stored() == before.stored()
        if before.kind == "gaps":
            replies = [*before.gaps[0].answers, before.gaps[0].answers[0].upper(), "-1.3", "-1.2"]
            for old, new in zip(before.gaps[::2], after.gaps[::2], strict=True):
                assert accepted(new, *replies) == accepted(old, *replies)


EXPRESSION = {"code": "e", "kind": "expression", "stem": "?", "answers": ["2x"], "form": "expanded"}


@pytest.mark.parametrize("format", WHOLE)
def test_json_and_spreadsheets_hold_everything(format):
    rows = {"code": "rows", "variables": {"p, q": [[3, 4.5], [5, 12]]}}
    steps = {"a": 0.7, "steps": [-0.9, 0.2, 0.1], "never_with": "cubes"}
    raws = [GAPS | steps, MATCH, ORDER, PARTIAL, EXPRESSION, VARIED, VARIED | rows]
    items = [parse_item(raw) for raw in raws]
    losses, found = sent_round(items, format)
    assert (losses, [*map(dict, found)]) == ([], [*map(dict, items)])


@pytest.mark.parametrize(
    ("format", "lost", "kept"),
    [
        ("moodle-xml", "e moth v", "cube cities moth primes v"),
        ("gift", "cube e moth v", "cities primes v"),
        ("qti", "e moth v", "cube cities moth primes v"),
    ],
)
def test_what_a_format_cannot_hold_is_listed(format, lost, kept):
    raws = [GAPS, MATCH, ORDER, PARTIAL, EXPRESSION, VARIED]
    losses, found = sent_round([parse_item(raw) for raw in raws], format)
    assert sorted({code for one in losses for code in one.where.split(", ")}) == lost.split()
    assert [item.code for item in found] == kept.split()


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"answers": ["[[q/p]]"], "tolerance": 0.01},
        {
            "kind": "choice",
            "answers": [],
            "options": [{"text": "[[p]]", "correct": True}, {"text": "$[[q]]$"}],
        },
    ],
)
def test_moodle_gets_every_variant(fields):
    def variants(item):
        return {
            (seen(one.stem, one), *(seen(text, one, True) for text in one.option_texts)): [
                round(float(part), 4) for key in getattr(one, "number_keys", ()) for part in key
            ]
            for one in map(item.variant, item.samples(100))
        }

    item = parse_item(VARIED | fields)
    (after,) = sent_round([item], "moodle-xml")[1]
    assert len(variants(item)) == 7 and variants(after) == variants(item)


@pytest.mark.parametrize("format", HELD)
def test_sound_survives(format):
    sound = data_address(mp3(8))
    passage = {"code": "p", "text": f"Listen. ![]({sound})"}
    item = parse_item(PARTIAL | {"stem": f"Which? ![]({sound})", "passage": passage})
    (after,) = sent_round([item], format)[1]
    for text in (after.stem, after.passage.text):
        assert find_media(text, after.text_format) == [sound]
