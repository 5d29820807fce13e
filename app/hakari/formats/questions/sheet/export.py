"""A bank as a spreadsheet that can be imported again, and the template to fill in."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from hakari.errors import Problem
from hakari.formats.questions.exporting import NO_SUCH_KIND, Losses
from hakari.formats.questions.sheet import parts
from hakari.formats.questions.types import Export
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat, write_table
from hakari.formats.tables.xlsx import MAX_CHARACTERS
from hakari.messages import Message
from hakari.questions.item import FlatItem, Item

_KINDS = ("choice", "multi", "number", "text", "expression", *parts.KINDS)
_BEFORE = ("code", "kind", "topic", "stem")
_AFTER = (
    *("tolerance", "explanation", "difficulty", "a", "b", "c", "se_a", "se_b", "provisional"),
    *("shuffle", "case_sensitive", "wildcards", "text_format"),
)
_IF_USED = (
    *("partial_credit", "form", "variables", "conditions", "steps", "never_with"),
    *("passage_code", "passage", "passage_format"),
)
# These are not in the catalogue, since each must be a word that the reader knows.
_HEADINGS = {
    "ja": {
        "code": "コード", "kind": "種類", "topic": "単元", "stem": "問題文", "question": "問題文",
        "option": "選択肢", "answer": "正解", "tolerance": "許容誤差", "explanation": "解説",
        "difficulty": "難易度", "shuffle": "シャッフル", "passage": "本文", "variables": "変数",
        "conditions": "条件",
    }
}  # fmt: skip
_OPTIONS = [f"option {letter}" for letter in "ABCD"]
_TEMPLATE_HEADER = [
    *("code", "topic", "question", *_OPTIONS, "answer", "explanation", "difficulty"),
    *("kind", "variables", "passage"),
]
_EXAMPLES = {
    "en": [
        "|algebra|Solve $2x = 6$.|2|3|4|12|B|Divide both sides by 2.|easy",
        "|numbers|Choose all the primes.|2|9|11|15|A, C||medium",
        r"|numbers|What is $1 - \frac{1}{4}$?|||||0.75||easy",
        "|geometry|Every square is a rhombus.|||||true||hard",
        "|geometry|What is a polygon with six sides called?|||||hexagon||",
        "|algebra|What is the area of a square of side $2x$?|||||4x^2|||expression",
        "|geometry|A cube has [[1]] faces, each a [[2]].||square¦circle|||6; square|||gaps",
        "|geometry|Match each shape to its number of sides.|kite -> 4|octagon -> 8|5|||||match",
        "|numbers|Put these in order, smallest first.|0.5|0.05|0.25||B, C, A|||order",
        "|algebra|Solve $[[p]]x = [[p*q]]$.|||||[[q]]||||p = 2..9; q = 2, 3, 5",
        "|numbers|How many pupils walk?|||||18|||||Of 30 pupils, 12 cycle and the rest walk.",
    ],
    "ja": [
        "|方程式|$2x = 6$ を解きなさい。|2|3|4|12|B|両辺を2で割ります。|易しい",
        "|数|素数をすべて選びなさい。|2|9|11|15|A, C||普通",
        r"|数|$1 - \frac{1}{4}$ を計算しなさい。|||||0.75||易しい",
        "|図形|正方形はすべてひし形である。|正しい|誤り|||A||難しい",
        "|図形|辺が6本の多角形の名前を漢字で答えなさい。|||||六角形||",
        "|式|1辺が $2x$ の正方形の面積を求めなさい。|||||4x^2|||数式",
        "|図形|立方体の面は[[1]]個で、形は[[2]]です。||正方形¦円|||6; 正方形|||空欄補充",
        "|図形|図形と辺の数を組み合わせなさい。|台形 -> 4|八角形 -> 8|5|||||組み合わせ",
        "|数|小さい順に並べなさい。|0.5|0.05|0.25||B, C, A|||並べ替え",
        "|方程式|$[[p]]x = [[p*q]]$ を解きなさい。|||||[[q]]||||p = 2..9; q = 2, 3, 5",
        "|数|徒歩の生徒は何人ですか。|||||18|||||30人のうち12人は自転車で、残りは徒歩で通学します。",
    ],
}
_TOO_LARGE = Message(
    "The question was left out, as it has a text or an image that is too large for a cell. "
    "CSV and JSON can hold it."
)


def write_question_table(items: Sequence[Item], format: SheetFormat, language: str) -> Export:
    left_out = Losses()
    for item in items:
        if item.kind not in _KINDS:
            left_out.add(item, NO_SUCH_KIND)
    items = [item for item in items if item.kind in _KINDS]
    cells = [_cells(item) for item in items]
    count = max([4, *(len(one["options"]) for one in cells)])
    # Letters give out before Z: "option S" reads as "options".
    labels = ascii_uppercase[:count] if count <= 18 else [str(n + 1) for n in range(count)]
    after = ["answer", *_AFTER, *(name for name in _IF_USED if any(one.get(name) for one in cells))]
    header = [*_BEFORE, *(f"option {label}" for label in labels), *after]
    rows, losses = [], left_out.problems()
    for item, one in zip(items, cells, strict=True):
        one["answer"] = ", ".join(labels[index] for index in one["right"]) or one["answer"]
        options = one["options"] + [None] * (count - len(one["options"]))
        row = [*map(one.get, _BEFORE), *options, *map(one.get, after)]
        if format == "xlsx" and any(len(str(cell)) > MAX_CHARACTERS for cell in row):
            losses.append(Problem(item.code, _TOO_LARGE))
        else:
            rows.append(row)
    return Export(_write(format, header, rows, language), SHEET_TYPES[format], format, losses)


def question_template(format: SheetFormat, language: str = "en") -> Export:
    """A table with one example of each kind of question."""
    examples = [line.split("|") for line in _EXAMPLES.get(language, _EXAMPLES["en"])]
    blanks = [""] * len(_TEMPLATE_HEADER)
    rows = [[cell.replace("¦", " | ") for cell in row] + blanks[len(row) :] for row in examples]
    return Export(_write(format, _TEMPLATE_HEADER, rows, language), SHEET_TYPES[format], format)


def _write(format: SheetFormat, header: list[str], rows: list[list[Any]], language: str) -> bytes:
    words = _HEADINGS.get(language, {})
    header = [" ".join(words.get(word, word) for word in heading.split()) for heading in header]
    return write_table(format, "questions", header, rows, text_columns=True)


def _cells(own: Item) -> dict[str, Any]:
    item = FlatItem.model_construct(**dict(own))
    cells = {name: getattr(item, name) for name in (*_BEFORE, *_AFTER)}
    stored = own.stored()
    cells |= {name: stored.get(name) for name in ("partial_credit", "form", "never_with")}
    cells["options"] = [option.text for option in item.options]
    cells["right"] = [index for index, option in enumerate(item.options) if option.correct]
    # Answers are a line each. Marking takes any run of spaces for one, a line break too.
    cells["answer"] = "\n".join(answer.replace("\n", " ") for answer in item.answers)
    if own.kind in parts.KINDS:
        cells["options"], cells["answer"] = parts.write_parts(stored)
    if own.variables:
        cells["variables"] = parts.write_variables(own.variables)
        cells["conditions"] = "\n".join(own.conditions)
    if passage := own.passage:
        cells["passage_code"], cells["passage"] = passage.code, passage.text
        cells["passage_format"] = passage.text_format
    return cells | {"steps": "; ".join(map(repr, own.steps or ())) or None}
