"""A bank as a spreadsheet that can be imported again, and the template to fill in."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from hakari.errors import Problem
from hakari.formats.questions.types import Export
from hakari.formats.tables.writing import SHEET_TYPES, XLSX_MAX_CHARACTERS, SheetFormat, write_table
from hakari.messages import Message
from hakari.questions.item import FlatItem, Item

_BEFORE = ("code", "kind", "topic", "stem")
_AFTER = (
    *("tolerance", "explanation", "difficulty", "a", "b", "c", "se_a", "se_b", "provisional"),
    *("shuffle", "case_sensitive", "wildcards", "text_format"),
)
# These are not in the catalogue, since each must be a word that the reader knows.
_HEADINGS = {
    "ja": {
        "code": "コード", "kind": "種類", "topic": "単元", "stem": "問題文", "question": "問題文",
        "option": "選択肢", "answer": "正解", "tolerance": "許容誤差", "explanation": "解説",
        "difficulty": "難易度", "shuffle": "シャッフル",
    }
}  # fmt: skip
_OPTIONS = [f"option {letter}" for letter in "ABCD"]
_TEMPLATE_HEADER = ["code", "topic", "question", *_OPTIONS, "answer", "explanation", "difficulty"]
_EXAMPLES = {
    "en": [
        "|algebra|Solve $2x = 6$.|2|3|4|12|B|Divide both sides by 2.|easy",
        "|numbers|Choose all the primes.|2|9|11|15|A, C||medium",
        r"|numbers|What is $1 - \frac{1}{4}$?|||||0.75||easy",
        "|geometry|Every square is a rhombus.|||||true||hard",
        "|geometry|What is a polygon with six sides called?|||||hexagon||",
    ],
    "ja": [
        "|方程式|$2x = 6$ を解きなさい。|2|3|4|12|B|両辺を2で割ります。|易しい",
        "|数|素数をすべて選びなさい。|2|9|11|15|A, C||普通",
        r"|数|$1 - \frac{1}{4}$ を計算しなさい。|||||0.75||易しい",
        "|図形|正方形はすべてひし形である。|正しい|誤り|||A||難しい",
        "|図形|辺が6本の多角形の名前を漢字で答えなさい。|||||六角形||",
    ],
}
_TOO_LARGE = Message(
    "The question was left out, as it has a text or an image that is too large for a cell. "
    "CSV and JSON can hold it."
)


def write_question_table(items: Sequence[Item], format: SheetFormat, language: str) -> Export:
    count = max([4, *(len(item.option_texts) for item in items)])
    # Letters give out before Z: "option S" reads as "options".
    labels = ascii_uppercase[:count] if count <= 18 else [str(n + 1) for n in range(count)]
    header = [*_BEFORE, *(f"option {label}" for label in labels), "answer", *_AFTER]
    rows, losses = [], []
    for item in items:
        row = _as_row(item, labels)
        if format == "xlsx" and any(len(str(cell)) > XLSX_MAX_CHARACTERS for cell in row):
            losses.append(Problem(item.code, _TOO_LARGE))
        else:
            rows.append(row)
    return Export(_write(format, header, rows, language), SHEET_TYPES[format], format, losses)


def question_template(format: SheetFormat, language: str = "en") -> Export:
    """A table with one example of each kind of question."""
    rows = [line.split("|") for line in _EXAMPLES.get(language, _EXAMPLES["en"])]
    return Export(_write(format, _TEMPLATE_HEADER, rows, language), SHEET_TYPES[format], format)


def _write(format: SheetFormat, header: list[str], rows: list[list[Any]], language: str) -> bytes:
    words = _HEADINGS.get(language, {})
    header = [" ".join(words.get(word, word) for word in heading.split()) for heading in header]
    return write_table(format, "questions", header, rows, text_columns=True)


def _as_row(own: Item, labels: Sequence[str]) -> list[Any]:
    item = FlatItem.model_construct(**dict(own))
    texts = [option.text for option in item.options]
    right = [label for label, option in zip(labels, item.options, strict=False) if option.correct]
    # Answers are a line each. Marking takes any run of spaces for one, a line break too.
    answers = [answer.replace("\n", " ") for answer in item.answers]
    return [
        *(getattr(item, name) for name in _BEFORE),
        *texts,
        *[None] * (len(labels) - len(texts)),
        ", ".join(right) or "\n".join(answers),
        *(getattr(item, name) for name in _AFTER),
    ]
