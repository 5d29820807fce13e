"""Which columns hold the keys, where a table has several that could, or none that we know."""

import re

from app.formats.question_table.headings import FIELDS, TICKS, bare
from app.formats.question_table.layout import QuestionColumns, Sample, points_at
from app.formats.tables.cells import brief, fold, plain
from app.messages import Message

_HEADS_TICKS = re.compile(
    r"(is|(option|answer|choice)\w?)?(correct|right|正解|正誤)(ness|answer)?\w?"
)
_SAYS_RIGHT = re.compile(r"[(\[](correct|right|正解|正答)( answer)?[)\]]")
_SPEAKS_OF_KEY = re.compile(r"corre[ct]|^right|richtig|key|正解|正答|^(label|gold)$")
_SPEAKS_OF_COUNT = re.compile(r"incorre|不正解|point|mark|score|count|total|rate|率|数|点")


def settle_keys(columns: QuestionColumns, lettered: list[int], sample: Sample) -> None:
    """`lettered` are the columns that are headed A, B, C and so on."""
    if len(columns.options) < 2 or columns.only_wrong or columns.scores:
        return
    if ticks := _tick_columns(columns, sample):
        columns.keys, columns.ticked = ticks, True
    elif len(columns.keys) == 1 and _holds_ticks(columns.keys, sample):
        # Beside an "answer" that names the options, "correct" says how somebody did.
        others = [one for one in columns.unread(sample) if _is_headed_as_key(columns.headings[one])]
        columns.keys = _naming(others, columns.options, sample)[:1] or columns.keys
    elif not columns.keys:
        _find_key(columns, lettered, sample)
    if columns.fields.get("key") not in columns.keys:
        columns.fields.pop("key", None)


def _tick_columns(columns: QuestionColumns, sample: Sample) -> list[int]:
    """A column for each option that says whether it is right, in the order of the options."""
    headed = [at for at, one in enumerate(columns.headings) if _HEADS_TICKS.fullmatch(bare(one))]
    if len(headed) != len(columns.options):
        return []
    in_place = sorted(columns.options)
    alternate = headed[0] < in_place[-1] and in_place[0] < headed[-1]
    if not (alternate or _holds_ticks(headed, sample)):
        return []
    if len({bare(columns.headings[one]) for one in headed}) == len(headed):
        return sorted(headed, key=lambda one: bare(columns.headings[one]))  # by letter or number
    return [headed[in_place.index(option)] for option in columns.options]


def _holds_ticks(columns: list[int], sample: Sample) -> bool:
    cells = [plain(row[column]) for row in sample for column in columns if row[column]]
    return sum(cell in TICKS for cell in cells) > 0.9 * len(cells)


def _is_headed_as_key(heading: str) -> bool:
    return any(bare(heading) in names for names in FIELDS["key"])


def _naming(candidates: list[int], options: list[int], sample: Sample) -> list[int]:
    """Those of the columns whose cells could name the options."""

    def names_options(column: int) -> bool:
        fits = [points_at(row[column], row, options) for row in sample if row[column]]
        return sum(fits) > 0.8 * len(fits)

    return list(filter(names_options, candidates))


def _find_key(columns: QuestionColumns, lettered: list[int], sample: Sample) -> None:
    headings, options = columns.headings, columns.options
    right = [one for one in options if _SAYS_RIGHT.search(plain(headings[one]))]
    likely = [
        one
        for one in columns.unread(sample)
        if _SPEAKS_OF_KEY.search(heading := fold(headings[one]))
        and not _SPEAKS_OF_COUNT.search(heading)
    ]
    if len(right) == 1:  # "Answer 1 (correct)"
        columns.keys, columns.only_wrong = right, True
        options.remove(right[0])
    elif len(lettered) > len(options) and _naming(options[:1], lettered, sample):
        columns.keys, columns.options = options, lettered  # A, B, C, then "Answer 1", "Answer 2"
    elif len(found := _naming(likely, options, sample)) == 1:
        columns.keys = found
        note = Message('"{name}" was read as the key.', name=brief(headings[found[0]]))
        columns.notes.append(note)
