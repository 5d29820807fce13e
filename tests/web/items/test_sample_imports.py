"""Every file that another system wrote goes in over REST, with its manifest's counts, once."""

import csv
import re

import pytest

from tests.support.banks import import_items

MARKABLE = re.compile(
    r"(?:single-choice|multiple-choice|true/false|numeric|short-text"
    r"|matching|multiple-blanks|dropdowns|calculated)=(\d+)"
)
NEED_MEDIA = {"uclouvain-level3.sgift"}
REFUSED = {"extended-aiken-es-en.txt": "extension of Aiken", "moodef-key-as-text.csv": "moodef"}
# The pattern and number of the codes, and the rows of another model.
PARAMETERS = {
    "catr-abcd-pool.xlsx": ("Item{:03}", 270, 0),
    "testdesign-science-pool.csv": ("SC{:05}", 1000, 82),
}
# The pattern and number of the codes, the people with an answer, and the answers.
RESPONSES = {
    "exametrika-J20S400.csv": ("Item{:02}", 20, 400, 5407 + 2507),
    "letters-with-key-row.csv": ("q{}", 17, 166, 166 * 17 - 3),
    "lsat-no-header.dat": ("item{}", 5, 1000, 5000),
    "moodle-grades-report.csv": ("Q. {}", 9, 420, 2483 + 1046),
}


@pytest.fixture
def samples(reference_dir):
    """By name: the file's bytes and its line of the manifest."""
    folder = reference_dir / "samples"
    text = (folder / "MANIFEST.tsv").read_text(encoding="utf-8")
    lines = csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return {
        line["file"].split("/")[1]: ((folder / line["file"]).read_bytes(), line) for line in lines
    }


def bank_of_codes(teacher, pattern, count):
    codes = map(pattern.format, range(1, count + 1))
    return teacher.bank([{"code": c, "kind": "text", "stem": c, "answers": [c]} for c in codes])


def test_question_files(teacher, samples):
    names = samples.keys() - PARAMETERS.keys() - RESPONSES.keys()
    assert len(names) >= 28
    for name in sorted(names):
        (data, line), bank = samples[name], teacher.bank([])
        if name in REFUSED:
            assert REFUSED[name] in import_items(teacher, bank, data, name, status=422)["detail"]
            continue
        entries = sum(map(int, re.findall(r"=(\d+)", line["by_kind"])))
        usable = sum(map(int, MARKABLE.findall(line["by_kind"]))) - (name in NEED_MEDIA)
        broken = 4 if "4 malformed" in line["entries"] else 0
        options = {"partial": bool(broken)} | (
            {"scale_constant": "1"} if "concerto" in name else {}
        )
        first, again = (import_items(teacher, bank, data, name, **options) for _ in range(2))
        counts = first["created"], len(first["skipped"]), len(first["errors"])
        assert counts == (usable, entries - usable, broken), name
        assert (again["created"], again["updated"], again["revised"]) == (0, usable, 0), name
        assert teacher.get(f"/banks/{bank}")["item_count"] == usable, name


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameter_tables(teacher, samples, name):
    pattern, count, skipped = PARAMETERS[name]
    bank, live_sets = bank_of_codes(teacher, pattern, count), set()
    for _ in range(2):
        done = import_items(teacher, bank, samples[name][0], name, scale_constant="1")
        assert (done["created"], done["updated"], len(done["skipped"])) == (
            0,
            count - skipped,
            skipped,
        )
        live_sets.add(teacher.get(f"/banks/{bank}")["live_set_id"])
    assert len(live_sets) == 1
    assert len(teacher.get(f"/banks/{bank}/items?state=provisional")["data"]) == skipped


@pytest.mark.parametrize("name", RESPONSES)
def test_response_files(teacher, samples, name):
    pattern, count, *expected = RESPONSES[name]
    bank = bank_of_codes(teacher, pattern, count)
    for counts in (expected, [0, 0]):
        done = teacher.import_responses(bank, samples[name][0], params={"repeats": "all"})
        assert [done["persons"], done["answers"]] == counts
    assert sum(item["answer_count"] for item in teacher.items(bank).values()) == expected[1]
