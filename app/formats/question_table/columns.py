"""What each column of a question table holds, going by its header."""

from collections import defaultdict

from app.errors import InvalidError
from app.formats.parameter_rows import name_columns
from app.formats.parameters import find_parameter_columns
from app.formats.question_table.headings import FIELDS, Member, bare, kind_of, series_member
from app.formats.question_table.key_columns import settle_keys
from app.formats.question_table.layout import QuestionColumns, Sample, points_at, sample_rows
from app.formats.tables.cells import brief, plain, to_number
from app.formats.tables.reading import Table, unread_notes
from app.messages import Message


def find_header(table: Table) -> int | None:
    """The first row that names two of a stem, a key and options."""
    for index, row in enumerate(table.top):
        folded = set(map(bare, row))
        holds = [member.holds for cell in row if (member := series_member(cell))]
        has_stem, has_key = (any(folded & one for one in FIELDS[name]) for name in ("stem", "key"))
        has_options = holds.count("option") + holds.count("wrong") > 1
        if row[0] in ("MC", "MA") and "correct" in folded:
            raise InvalidError(
                'Rows such as "MC, question, option, correct" are made for Blackboard to upload. '
                "Export the test or pool from Blackboard as a zip, and import that."
            )
        if folded & FIELDS["stem"][1] and holds.count("") > 1:  # A and B may be parameters too
            has_options |= find_parameter_columns(table) is None
        if has_stem + (has_key or "score" in holds or "key" in holds) + has_options > 1:
            return index
    return None


def read_header(table: Table, header: int) -> QuestionColumns:
    headings = [heading.strip() for heading in table.top[header]]
    sample = sample_rows(table, header + 1)
    columns = QuestionColumns(header + 1, headings, _find_fields(headings, sample))
    series = _find_series(headings, columns.fields)
    columns.keys = series["key"] or [columns.fields[n] for n in ["key"] if n in columns.fields]
    columns.values, columns.scores = series["value"], series["score"]
    columns.only_wrong = bool(series["wrong"])
    if len(series["wrong"]) == 1 and bare(headings[series["wrong"][0]]).endswith("s"):
        columns.fields["packed"] = series["wrong"].pop()  # "distractors"
    columns.options = series["wrong"] or series["option"] or _spread(columns)
    if not (columns.options or "packed" in columns.fields):
        lettered = [] if _are_parameters(series[""], columns, sample) else series[""]
        columns.options = lettered or series["unknown"]
    settle_keys(columns, series[""], sample)
    taken = {*columns.options, *columns.keys, columns.fields.get("difficulty")}
    columns.parameters = name_columns(["" if i in taken else one for i, one in enumerate(headings)])
    _settle_difficulty(columns, sample)
    if "stem" not in columns.fields and (unread := columns.unread(sample)):
        columns.fields["stem"] = max(unread, key=lambda column: _length(sample, column))
        heading = brief(headings[columns.fields["stem"]])
        columns.notes.append(Message('"{name}" was read as the question.', name=heading))
    _check(columns, sample)
    columns.notes += unread_notes({one: headings[one] for one in columns.unread(sample)})
    return columns


def _length(sample: Sample, column: int) -> int:
    return sum(len(row[column]) for row in sample if to_number(row[column]) is None)


def _find_fields(headings: list[str], sample: Sample) -> dict[str, int]:
    folded = [bare(heading) for heading in headings]
    fields: dict[str, int] = {}
    for name, ranks in FIELDS.items():
        found = [i for rank in ranks for i, one in enumerate(folded) if one in rank]
        found = [column for column in found if column not in fields.values()]
        if name == "stem":  # "Question" may head the questions' numbers
            found.sort(key=lambda column: not _length(sample, column))
        if name == "kind":  # and "Type" anything at all
            found = [i for i in found if any(kind_of(row[i]) for row in sample)]
        if found:
            fields[name] = found[0]
    return fields


def _find_series(headings: list[str], fields: dict[str, int]) -> dict[str, list[int]]:
    """For each kind of series, the columns of the first one, in the order of their labels."""
    members: dict[tuple[str, str, bool], list[tuple[Member, int]]] = defaultdict(list)
    for column, heading in enumerate(headings):
        if column not in fields.values() and (member := series_member(heading)):
            members[member.holds, member.name, member.numbered].append((member, column))
    series: dict[str, list[int]] = defaultdict(list)
    for (holds, _, numbered), found in members.items():
        if holds in ("", "unknown"):
            found = _unbroken_run(found, int(numbered), headings)
        found.sort(key=lambda one: one[0].place or 0)
        if holds == "option":
            _check_no_gaps([member.place for member, _ in found], int(numbered))
        if holds == "wrong":
            series[holds] += [column for _, column in found]
        elif len(found) > len(series[holds]):
            series[holds] = [column for _, column in found]
    return series


def _check_no_gaps(places: list[int | None], start: int) -> None:
    """With a column missing, a key would name the option after the one that was meant."""
    whole = [list(range(first, first + len(places))) for first in (0, start)]
    if len(places) > 1 and None not in places and places not in whole:
        raise InvalidError(
            "The options' headings must run A, B, C or 1, 2, 3 with none missing or repeated. If "
            'the columns hold only wrong options, head them "distractor 1", "distractor 2".'
        )


def _unbroken_run(
    found: list[tuple[Member, int]], start: int, headings: list[str]
) -> list[tuple[Member, int]]:
    """A, B, C and so on. Where a and b come again, the capitals are the options."""
    by_place: dict[int | None, tuple[Member, int]] = {}
    for one in sorted(found, key=lambda one: headings[one[1]].islower()):
        by_place.setdefault(one[0].place, one)
    run = []
    for place in range(0 if 0 in by_place else start, 100):
        if place not in by_place:
            break
        run.append(by_place[place])
    return run if len(run) > 1 else []


def _spread(columns: QuestionColumns) -> list[int]:
    """The columns under one merged heading "Options", or under several that are the same."""
    if (first := columns.fields.get("packed")) is None:
        return []
    last = first
    while columns.headings[last + 1 : last + 2] in ([""], [columns.headings[first]]):
        last += 1
    if last > first:
        del columns.fields["packed"]
    return list(range(first, last + 1)) if last > first else []


def _are_parameters(lettered: list[int], columns: QuestionColumns, sample: Sample) -> bool:
    """Whether A, B, C and D are the parameters of questions whose answers are typed."""
    if not 0 < len(lettered) <= 4 or not columns.keys or columns.headings[lettered[0]].isdigit():
        return False
    rows = [row for row in sample if any(row[column] for column in lettered)]
    limits = zip(lettered, (10, 10, 1, 1), strict=False)
    for column, limit in limits:
        numbers = [to_number(row[column]) for row in rows if row[column]]
        if any(number is None or abs(number) > limit for number in numbers):
            return False
    if (kind := columns.fields.get("kind")) is not None:
        return not any(kind_of(row[kind]) in ("choice", "multi", "options") for row in rows)
    return 2 * sum(points_at(row[columns.keys[0]], row, lettered) for row in rows) <= len(rows)


def _settle_difficulty(columns: QuestionColumns, sample: Sample) -> None:
    """Numbers there are a b only if they show it, and not levels 1 to 5 or shares right."""
    if (column := columns.fields.get("difficulty")) is None:
        return
    numbers = [to_number(row[column]) for row in sample if row[column]]
    known = [number for number in numbers if number is not None]
    if 2 * len(known) > len(numbers):
        del columns.fields["difficulty"]
        if min(known) < 0 or "a" in columns.parameters:
            columns.parameters.setdefault("b", column)


def _check(columns: QuestionColumns, sample: Sample) -> None:
    if "stem" not in columns.fields:
        raise InvalidError('No column holds the questions. Head theirs "question".')
    if not (columns.keys or columns.scores):
        raise InvalidError('No column holds the keys. Add one that is headed "answer".')
    if not columns.is_ours and any("<|>" in cell for row in sample for cell in row):
        raise InvalidError(
            'Cells that are joined by "<|>" are the layout of the R package moodef, which does not '
            "state each question's kind. Export Moodle XML from it, and import that."
        )
    unread = columns.unread(sample)
    if columns.options or columns.scores or "packed" in columns.fields or not unread:
        return
    stems = [row[columns.fields["stem"]] for row in sample]
    keys = {plain(row[columns.keys[0]]) for row in sample}
    if 2 * len(set(stems)) <= len(stems) and len(keys) == 2:
        raise InvalidError(
            "Each option seems to have a row of its own. Give each question one row, with its "
            'options in columns headed "option A", "option B" and so on.'
        )
    pointing = sum(points_at(row[columns.keys[0]], row, unread) for row in sample)
    if "kind" not in columns.fields and len(unread) > 1 and pointing > 0.8 * len(sample):
        raise InvalidError(
            "The keys seem to name options, but no column is headed as one. Head them "
            '"option A", "option B" and so on.'
        )
