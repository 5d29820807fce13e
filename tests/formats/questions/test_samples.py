"""Files that other systems wrote, against the counts and keys in their manifest."""

import csv
import re
from collections import Counter

import pytest

from hakari.errors import InvalidError
from hakari.formats.questions.files import read_items
from tests.support.quizzes import accepted, key, stem

KINDS = {
    "single-choice": "choice",
    "true/false": "choice",
    "multiple-choice": "multi",
    "numeric": "number",
    "short-text": "text",
    "matching": "match",
    "multiple-blanks": "gaps",
    "dropdowns": "gaps",
    "calculated": "number",
}
NEED_MEDIA = {"uclouvain-level3.sgift": "multi"}
# A word of a stem, and the options that are right or a reply that is.
KEYS = {
    "gift/moodle-examples.txt": {"Japanese": ["China"], "equals 5": ["= 2 + 3"]},
    "gift/moodle-questions.gift.txt": {"between orange": ["yellow"], "best animal": ["Frog"]},
    "gift/moodle-windows-1252.gift.txt": {},
    "gift/pegjs-multiline-feedback.gift": {"demarrer": ["ContrôleurAbonnement"]},
    "gift/giftplay-matematicas-es.gift": {"el valor de": ["x=11"], "Simplifica": ["x+3"]},
    "gift/kamiya-sample-quiz.gift": {"1+1=2": ["True"], "even numbers": ["2", "4"]},
    "gift/uclouvain-level3.sgift": {"What is the Capital": ["Brussels"], "the sum": ["9"]},
    "aiken/moodle-questions.aiken.txt": {"started": ["Martin Dougiamas"], "<html c": ["True"]},
    "aiken/moodle-aiken-errors.txt": {"A good": ["Correct"], "second": ["Correct (No space)"]},
    "moodle-xml/moodle-multichoice.xml": {"♪ What language": ["French flag French"]},
    "moodle-xml/moodle-truefalse.xml": {"an acronym": ["False"]},
    "moodle-xml/moodle-shortanswer.xml": {"amphibian": ["frog"]},
    "moodle-xml/moodle-nested-categories.xml": {"Iota": ["True"]},
    "moodle-xml/binomial-latex-es.xml": {"(13,": ["0.0017", "-0.0003"], "(9,": ["0.054"]},
    "moodle-xml/nutrition-truefalse-es.xml": {"vitamina E": ["False"], "Mientras": ["True"]},
    "qti12/canvas-all-simple.xml": {
        "Question 1": ["C"],
        "Multiple Answers": ["A", "B", "C"],
        "Fill in [[1]]": ["Multiple", "multiple", "Blanks", "blanks"],
        "Dropdowns": ["C"],
        "Matching": ["A → 1", "B → 2"],
    },
    "qti12/instructure-package.zip": {"get a 3": ["False"], "much time": ["At least 3 hours"]},
    "qti12/text2qti-quiz.zip": {"2+3": ["5"], "square root": ["1.4141", "1.4143"]},
    "qti2/qti21-choice-multiple.xml": {"water": ["Hydrogen", "Oxygen"]},
    "qti2/qti21-text-entry.xml": {"sun of _____": ["York"]},
    "qti2/qti22-package.zip": {
        "picture": ["You must stay with your luggage at all times."],
        "Freud": ["True"],
    },
    "qti2/qti30-choice.xml": {"Item 1": ["Correct"]},
}


def sample(reference_dir, name):
    path = reference_dir / "samples" / name
    return read_items(path.read_bytes(), path.name)


@pytest.mark.parametrize("name", KEYS)
def test_counts_and_keys(reference_dir, name):
    with (reference_dir / "samples/MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        line = next(row for row in rows if row["file"] == name)
    expected = Counter()
    for kind, count in re.findall(r"([\w/-]+)=(\d+)", line["by_kind"]):
        expected[KINDS.get(kind, "skipped")] += int(count)
    if kind := NEED_MEDIA.get(name.partition("/")[2]):
        expected.update({kind: -1, "skipped": 1})

    result = sample(reference_dir, name)
    assert Counter([item.kind for item in result.items], skipped=len(result.skipped)) == expected
    assert len(result.errors) == (4 if "4 malformed" in line["entries"] else 0)
    for words, right in KEYS[name].items():
        item = next(item for item in result.items if words in stem(item))
        assert (accepted(item, *right) if item.kind == "number" else key(item)) == right


def test_the_private_aiken_dialect_is_refused_with_the_cause(reference_dir):
    with pytest.raises(InvalidError, match="extension of Aiken"):
        sample(reference_dir, "aiken/extended-aiken-es-en.txt")
