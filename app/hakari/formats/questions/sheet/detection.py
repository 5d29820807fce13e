"""Guesses the header and each column's role in a question table, and when to ask instead."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import count, takewhile

from hakari.formats.parameters import find_parameter_columns, name_columns
from hakari.formats.questions.sheet.columns import (
    FIELDS,
    TICKS,
    QuestionColumns,
    bare,
    kind_of,
    series_member,
)
from hakari.formats.tables.answers import is_label, is_no_answer, option_positions, whole_numbers
from hakari.formats.tables.cells import fold, plain, to_number
from hakari.formats.tables.reading import Table
from hakari.messages import Message

Sample = list[list[str]]

_SAMPLE_ROWS = 300
_ENOUGH_ROWS = 10  # from here, keys that cover exactly the options are no coincidence
_USUAL_OPTIONS = 4
_SHAPES = [re.compile(one) for one in (r"-?[\d.,]+", r"-?\d+[.,]\d+", "[A-H]", r".{12,}[.。]")]
_HEADS_TICKS = re.compile(
    r"(is|(option|answer|choice)\w?)?(correct|right|正解|正誤)(ness|answer)?\w?"
)
_SAYS_RIGHT = re.compile(r"[(\[](correct|right|正解|正答)( answer)?[)\]]")
_HEADS_KEY = re.compile(r"corre[ct]|^right|richtig|key|正解|正答|^(label|gold)$")
_HEADS_COUNT = re.compile(r"incorre|不正解|point|mark|score|count|total|rate|率|数|点")


def find_header(table: Table) -> int | None:
    """The first row that names two of a question, a key and options."""
    for index, row in enumerate(table.top):
        named = {name for name in ("question", "answer") if any(_heads(one, name) for one in row)}
        holds = [member.holds for cell in row if (member := series_member(cell))]
        has_options = holds.count("option") + holds.count("wrong") > 1
        if holds.count("") > 1 and FIELDS["question"][1].intersection(map(bare, row)):
            has_options |= find_parameter_columns(table) is None  # A and B may be parameters too
        has_key = bool({"answer", "score"} & {*named, *holds})
        if ("question" in named) + has_key + has_options > 1:
            return index
    return None


def _heads(heading: str, role: str) -> bool:
    folded = bare(heading)
    return any(folded in names for names in FIELDS[role])


def sample_below(table: Table, header: int | None) -> Sample:
    first = 0 if header is None else header + 1
    return [table.row(index) for index in range(first, min(first + _SAMPLE_ROWS, len(table)))]


def find_unknown_header(table: Table) -> int | None:
    """The first full row if it has no key at its end, or else a title above that row."""
    filled = [[cell for cell in row if cell] for row in table.top]
    first = next(at for at, row in enumerate(filled) if len(row) >= min(4, max(map(len, filled))))
    *others, key = filled[first]
    if len(table) > first + 1 and not (is_label(key) or _names_an_option(key, others[1:])):
        return first
    return first - 1 if first else None


def by_content(sample: Sample) -> dict[int, str]:
    """Perhaps a number, the question, its options and its key. Empty if the table is not so."""
    key = max((column for row in sample for column, cell in enumerate(row) if cell), default=0)
    stem = next((one for one in range(key) if _is_prose(sample[-20:], one)), key)
    options = list(range(stem + 1, key))
    if len(options) < 2 or _key_match_rate(sample, key, options) <= 0.6:
        return {}
    return {stem: "question", **dict.fromkeys(options, "option"), key: "answer"}


def _is_prose(sample: Sample, column: int) -> bool:
    """Not numbers, codes like Q12, kinds, or a topic that many rows share."""
    cells = [row[column].strip() for row in sample]
    coded = all(re.fullmatch(r"[\w-]{1,11}", cell, re.ASCII) for cell in cells)
    are_kinds = 3 * sum(kind_of(cell) is not None for cell in cells) > len(cells)
    return not (coded or are_kinds or _repeats(sample, column)) and any(cells)


def by_headings(headings: list[str], sample: Sample) -> dict[int, str]:
    roles = _find_fields(headings, sample)
    series = _find_series(headings, roles)
    if series["answer"]:
        roles = {column: role for column, role in roles.items() if role != "answer"}
    for role in ("answer", "value", "score", "wrong"):
        roles |= dict.fromkeys(series[role], role)
    if len(wrong := series["wrong"]) == 1 and bare(headings[wrong[0]]).endswith("s"):
        roles[wrong[0]] = "wrongs"
    if wrong:
        roles = {column: role for column, role in roles.items() if role != "options"}
    else:
        options = _find_options(QuestionColumns(headings, roles), series, sample)
        roles |= dict.fromkeys(options, "option")
        if len(options) > 1 and not series["score"]:
            _find_keys(headings, roles, options, series[""], sample)
    for column in QuestionColumns(headings, roles).of("answer"):
        if "at least one" in plain(headings[column]):  # Kahoot's template
            roles[column] = "either"
    free = ["" if column in roles else heading for column, heading in enumerate(headings)]
    for name, column in name_columns(free).items():
        cells = _cells(sample, column)
        if name == "model" or not cells or any(to_number(cell) is not None for cell in cells):
            roles[column] = name
    _classify_difficulty(roles, sample)
    if "question" not in roles.values() and (unread := unread_columns(roles, sample)):
        longest = max(unread, key=lambda column: _length(sample, column))
        if QuestionColumns(headings, roles).keys and _length(sample, longest):
            roles[longest] = "question"
    return roles


def _find_fields(headings: list[str], sample: Sample) -> dict[int, str]:
    folded = [bare(heading) for heading in headings]
    roles: dict[int, str] = {}
    for name, ranks in FIELDS.items():
        found = [i for rank in ranks for i, one in enumerate(folded) if one in rank]
        if name == "question":  # "Question" may head the questions' numbers
            found.sort(key=lambda column: not _length(sample, column))
        if name == "kind":  # and "Type" anything at all
            found = [i for i in found if any(kind_of(row[i]) for row in sample)]
        if found := [column for column in found if column not in roles]:
            roles[found[0]] = name
    return roles


def _find_series(headings: list[str], taken: dict[int, str]) -> dict[str, list[int]]:
    """For each kind of series, the columns of its longest. All wrong options are taken."""
    members: dict[tuple[str, str, bool], list[tuple[int | None, int]]] = defaultdict(list)
    for column, heading in enumerate(headings):
        if column not in taken and (member := series_member(heading)):
            members[member.holds, member.name, member.numbered].append((member.place, column))
    series: dict[str, list[int]] = defaultdict(list)
    for (holds, _, numbered), found in members.items():
        columns = [column for _, column in found]
        if holds in ("", "unknown"):  # A, B, C unbroken. Beside a and b, the capitals are options
            places = dict(sorted(found, key=lambda one: (not headings[one[1]].islower(), -one[1])))
            first = int(numbered and 0 not in places)
            run = takewhile(places.__contains__, count(first))
            columns = [places[place] for place in run] if first + 1 in places else []
        if holds == "wrong":
            series[holds] += columns
        elif len(columns) > len(series[holds]):
            series[holds] = columns
    return series


def _find_options(
    columns: QuestionColumns, series: dict[str, list[int]], sample: Sample
) -> list[int]:
    if series["option"]:
        return series["option"]
    if (first := columns.packed) is not None:  # its heading may be merged across several columns
        spanned = ("", columns.headings[first])
        run = list(takewhile(lambda heading: heading in spanned, columns.headings[first:]))
        return list(range(first, first + len(run))) if len(run) > 1 else []
    lettered = series[""]
    rows = [row for row in sample if any(row[column] for column in lettered)]
    if not (columns.keys and _could_be_parameters(columns.headings, lettered, rows)):
        return lettered or series["unknown"]
    if (kind := columns.fields.get("kind")) is not None:
        chosen = any(kind_of(row[kind]) in ("choice", "multi", "options") for row in rows)
    else:
        chosen = _key_match_rate(rows, columns.keys[0], lettered) > 0.5
    return series["unknown"] or (lettered if chosen else [])


def _could_be_parameters(headings: list[str], options: list[int], sample: Sample) -> bool:
    if [fold(headings[one]) for one in options] != [*"abcd"[: max(len(options), 2)]]:
        return False
    return all(
        is_no_answer(cell) or ((number := to_number(cell)) is not None and abs(number) <= limit)
        for column, limit in zip(options, (10, 10, 1, 1), strict=False)
        for cell in (row[column] for row in sample)
    )


def _find_keys(
    headings: list[str],
    roles: dict[int, str],
    options: list[int],
    lettered: list[int],
    sample: Sample,
) -> None:
    """Where a table has several columns that could hold the keys, or none that we know."""
    keys = [column for column, role in roles.items() if role == "answer"]
    ticks = [at for at, heading in enumerate(headings) if _HEADS_TICKS.fullmatch(bare(heading))]
    right = [one for one in options if _SAYS_RIGHT.search(plain(headings[one]))]
    naming = [
        at for at in unread_columns(roles, sample) if _key_match_rate(sample, at, options) > 0.8
    ]
    found: dict[int, str] = {}
    if len(ticks) == len(options):
        alternate = ticks[0] < max(options) and min(options) < ticks[-1]
        found = dict.fromkeys(ticks, "tick") if alternate or _holds_ticks(ticks, sample) else {}
    elif len(keys) == 1 and _holds_ticks(keys, sample):
        # Beside an "answer" that names the options, "correct" says how somebody did.
        found = dict.fromkeys([at for at in naming if _heads(headings[at], "answer")][:1], "answer")
    elif keys:
        return
    elif len(right) == 1:  # "Answer 1 (correct)"
        found = dict.fromkeys(options, "wrong") | {right[0]: "answer"}
    elif len(lettered) > len(options) and _key_match_rate(sample, options[0], lettered) > 0.8:
        # A, B, C, then "Answer 1", "Answer 2"
        found = dict.fromkeys(lettered, "option") | dict.fromkeys(options, "answer")
    else:
        likely = [at for at in naming if _HEADS_KEY.search(fold(headings[at]))]
        likely = [at for at in likely if not _HEADS_COUNT.search(fold(headings[at]))]
        found = {likely[0]: "answer"} if len(likely) == 1 else {}
    for column in keys if found else ():
        del roles[column]
    roles |= found


def _holds_ticks(columns: list[int], sample: Sample) -> bool:
    cells = _cells(sample, *columns)
    return sum(plain(cell) in TICKS for cell in cells) > 0.9 * len(cells)


def _classify_difficulty(roles: dict[int, str], sample: Sample) -> None:
    """A numeric difficulty is b only beside an a or if some are negative: 1 to 5 are levels."""
    for column in [column for column, role in roles.items() if role == "difficulty"]:
        numbers = [*map(to_number, _cells(sample, column))]
        known = [number for number in numbers if number is not None]
        if 2 * len(known) > len(numbers):
            del roles[column]
            if (min(known) < 0 or "a" in roles.values()) and "b" not in roles.values():
                roles[column] = "b"


def find_doubt(columns: QuestionColumns, sample: Sample, *, headed: bool) -> Message | None:
    """Why these columns could give wrong keys. Unless `headed`, no heading was known."""
    key, options = columns.keys[0], columns.of("option")
    cells = {plain(cell) for row in sample for cell in row}
    if None in columns.options:
        return Message("The options' headings skip a letter or a number.")
    if not columns.is_ours and any("<|>" in cell for cell in cells):
        return Message(
            'Cells that are joined by "<|>" are the layout of the R package moodef, which does not '
            "state each question's kind. Export Moodle XML from it, and import that."
        )
    unread = unread_columns(columns.roles, sample)
    if not (columns.options or columns.scores or columns.packed is not None) and unread:
        if (
            _repeats(sample, columns.fields["question"])
            and len({*map(plain, _cells(sample, key))}) == 2
        ):
            return Message("Each option seems to have a row of its own. Give each question one.")
        pointing = len(unread) > 1 and _key_match_rate(sample, key, unread) > 0.8
        if pointing and "kind" not in columns.fields:
            return Message("The keys seem to name options, but no column is headed as one.")
    member = series_member(columns.headings[options[0]]) if options else None
    if not options or columns.ticks or (member and member.holds == "option"):
        return None
    is_sure = headed and columns.headings.count(columns.headings[options[0]]) == 1
    are_unlike = len({_profile(sample, column) for column in options}) > 1
    has_ticks = not headed and {"correct", "incorrect"} <= cells
    unsure = (
        (are_unlike and not is_sure)
        or has_ticks
        or (not headed and _may_be_shifted(key, options, sample))
        or _may_be_other_numbers(columns, sample, headed=headed)
    )
    why = Message(
        "It is not clear which columns hold the options and keys. Confirm or change the guess."
    )
    return why if unsure else None


def _may_be_shifted(key: int, options: list[int], sample: Sample) -> bool:
    """If no key reaches the last option, the first may be a hint, and every key one place off."""
    by_place = [row for row in sample if plain(row[key]) not in (plain(row[at]) for at in options)]
    places = [place for row in by_place for place in option_positions(row[key]) or ()]
    is_odd = len(sample) >= _ENOUGH_ROWS or len(options) > _USUAL_OPTIONS
    return is_odd and bool(places) and max(places) < len(options) - 1


def _may_be_other_numbers(columns: QuestionColumns, sample: Sample, *, headed: bool) -> bool:
    """The options could be parameters, and the keys a level, points or one more option."""
    key, options = columns.keys[0], columns.of("option")
    cells = _cells(sample, *options)
    positions = {row[key] for row in sample if row[key] not in (row[at] for at in options)}
    by_number = any(map(whole_numbers, positions))
    if _could_be_parameters(columns.headings, options, sample):
        numbers = [to_number(cell) or 0.0 for cell in cells]
        is_rivalled = by_number or len(unread_columns(columns.roles, sample)) > 1
        return is_rivalled and any(not (0 <= one <= 1 or one.is_integer()) for one in numbers)
    is_lettered = headed and len(bare(columns.headings[options[0]])) == 1
    if is_lettered or (len(sample) >= _ENOUGH_ROWS and len(positions) == len(options)):
        return False
    are_digits = 2 * sum(map(is_label, cells)) > len(cells)
    return by_number and (are_digits or (not headed and bool(columns.headings[key])))


def _profile(sample: Sample, column: int) -> tuple[bool, ...]:
    """Columns of options are alike in this. A topic, a level or a parameter among them is not."""
    cells = _cells(sample, column)
    return _repeats(sample, column), *(all(map(shape.fullmatch, cells)) for shape in _SHAPES)


def unread_columns(roles: Mapping[int, str], sample: Sample) -> list[int]:
    filled = (at for at, cells in enumerate(zip(*sample, strict=True)) if any(cells))
    return [at for at in filled if roles.get(at) in (None, "surplus")]


def _cells(sample: Sample, *columns: int) -> list[str]:
    return [row[column] for row in sample for column in columns if row[column]]


def _length(sample: Sample, column: int) -> int:
    return sum(len(row[column]) for row in sample if to_number(row[column]) is None)


def _repeats(sample: Sample, column: int) -> bool:
    cells = _cells(sample, column)
    return 0 < 2 * len(set(cells)) <= len(cells)


def _key_match_rate(sample: Sample, key: int, options: list[int]) -> float:
    """Of the keys in this column, how many could name one of the options."""
    named = [_names_an_option(row[key], [row[at] for at in options]) for row in sample if row[key]]
    return sum(named) / max(len(named), 1)


def _names_an_option(key: str, options: list[str]) -> bool:
    places = option_positions(key)
    return plain(key) in map(plain, options) or (bool(places) and max(places) < len(options))
