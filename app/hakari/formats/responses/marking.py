"""Turns the cells of a response file into marks. Each distinct cell of an item is judged once."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.responses.types import (
    MAX_PROBLEMS,
    MOST_LISTED,
    Cells,
    ItemKey,
    Parts,
    Written,
    split_option,
)
from hakari.formats.tables.answers import (
    is_label,
    is_no_answer,
    option_positions,
    to_mark,
    to_points,
    whole_numbers,
)
from hakari.formats.tables.cells import DateCell, ErrorCell, brief, fold, plain, to_number, words
from hakari.formats.tables.layout import OptionAdvice
from hakari.formats.tables.reading import Table, some_of
from hakari.irt.data import Ints
from hakari.messages import Message

NO_ANSWER = -1
_UNGRADED = -2  # left out, even where no answer counts as wrong
_REFUSED = -3
# Scanners and statistics packages write these for an omission.
OMISSION_CODES = {8, 9, 98, 99, 999}
_MOST_CODES = 3
_OPTION_HEADINGS = words("chosen, choice, option, selected, 選択")
# A platform rounds its points, as in 0.33 of 1 for one mark of three.
_ROUNDING = 0.011
# With this many answers and none above 1, a column of several marks was probably right or wrong.
_MANY_ANSWERS = 10
_TRUTH = {"t": 1, "f": 0}


class Verdict(NamedTuple):
    mark: int
    chosen: int = -1
    remark: str = ""  # a kind of note, or the Message that refuses the cell


def mark_cells(table: Table, parts: Parts, cells: Cells) -> tuple[Ints, Ints, Written | None]:
    """Each cell's marks (below 0 for none), its option's index or −1, and its answer."""
    n_texts = len(table.texts)
    pairs, inverse, counts = np.unique(
        cells.item.astype(np.int64) * n_texts + cells.value,
        return_inverse=True,
        return_counts=True,
    )
    distinct = [(pair // n_texts, table.texts[pair % n_texts]) for pair in pairs.tolist()]
    marker = _Marker(parts, cells, distinct)
    verdicts = [marker.judge(item, text) for item, text in distinct]
    mark = np.array([verdict.mark for verdict in verdicts], np.int8)[inverse]
    if len(refused := np.flatnonzero(mark == _REFUSED)):
        first = refused[np.argsort(cells.row[refused], kind="stable")[:MAX_PROBLEMS]]
        problems = [
            Problem(_where(table, cells, cell), verdicts[inverse[cell]].remark) for cell in first
        ]
        why = Message("Cells that cannot be read as answers: {count}.", count=len(refused))
        # A few texts, however often they come, may be codes for no answer.
        if len(texts := np.unique(cells.value[refused])) <= _MOST_CODES:
            codes = ",".join(brief(table.texts[one]) for one in texts)
            why = Message(
                "{why} If {texts} means no answer, list it among the values for no answer.",
                why=why,
                texts=codes,
            )
            advice = Message(
                "To list it, give the missing option (--missing {texts}).", texts=codes
            )
            problems.append(OptionAdvice("missing", advice))
        raise InvalidError(why, problems=problems)
    if marker.uses_key_row and not (mark > 0).any():
        raise InvalidError("No answer matches the key's row. Write the key as the answers are.")
    if mark.max(initial=-1) < 0:
        raise InvalidError("The file holds no answers.")
    remarks: dict[str, Counter[str]] = defaultdict(Counter)
    for (item, _), verdict, count in zip(distinct, verdicts, counts.tolist(), strict=True):
        remarks[verdict.remark][cells.items[item].code] += count
    chosen = np.array([verdict.chosen for verdict in verdicts], np.int16)[inverse]
    parts.notes += _notes(remarks)
    if any(item.bank_key for item in cells.items):
        parts.notes += _range_notes(cells, mark) if parts.max_marks > 1 else []
    elif parts.max_marks > 1:
        parts.lowest, notes = count_from_lowest(mark)
        parts.notes += notes
    if not marker.uses_key_row:
        return mark, chosen, None
    answers, places = _sort_answers(cells, distinct, verdicts, counts)
    are_options = all(is_label(item.key) for item in cells.items if item.key)
    return mark, chosen, Written(answers, places[inverse], are_options)


def count_from_lowest(mark: Ints) -> tuple[int, list[Message]]:
    """With no bank, marks count from the lowest. They are moved in place."""
    if mark.max() == 1 or (mark == 0).any():
        return 0, []
    lowest = int(mark[given := mark > 0].min())
    mark[given] -= lowest
    return lowest, [Message("Marks count from {lowest}, the lowest in the file.", lowest=lowest)]


def _range_notes(cells: Cells, mark: Ints) -> list[Message]:
    given = mark >= 0
    answers, above = (np.bincount(cells.item, some, len(cells.items)) for some in (given, mark > 1))
    codes = [
        item.code
        for item, count, higher in zip(cells.items, answers, above, strict=True)
        if item.bank_key and item.bank_key.max_marks > 1 and count >= _MANY_ANSWERS and not higher
    ]
    note = Message(
        "These questions have several marks, but no answer has more than 1: {codes}. A 1 was read "
        "as one mark, not as fully right.",
        codes=some_of(codes),
    )
    return [note] if codes else []


def _sort_answers(
    cells: Cells, distinct: list[tuple[int, str]], verdicts: list[Verdict], counts: Ints
) -> tuple[list[list[str]], Ints]:
    """Written's answers, and the place there of each distinct cell."""
    answers = [[item.key] if item.key else [] for item in cells.items]
    places = np.full(len(distinct), -1, np.int8)
    for at in np.argsort(-counts, kind="stable").tolist():
        item, text = distinct[at]
        if not (listed := answers[item]) or verdicts[at].mark < 0:
            continue
        if verdicts[at].mark:
            places[at] = 0
        elif len(listed) == MOST_LISTED:
            places[at] = MOST_LISTED
        else:
            same = (place for place, one in enumerate(listed) if _same_answer(text, one))
            places[at] = next(same, len(listed))
            if places[at] == len(listed):
                listed.append(text)
    return answers, places


def _where(table: Table, cells: Cells, cell: int) -> Message:
    item = cells.items[cells.item[cell]]
    place = table.where(cells.row[cell], item.column)
    return Message('{place}, question "{code}"', place=place, code=brief(item.code))


def _notes(remarks: dict[str, Counter[str]]) -> list[Message]:
    def about(remark: str) -> dict[str, object]:
        return {"count": remarks[remark].total(), "codes": some_of(list(remarks[remark]))}

    notes = {
        "partial": Message(
            "Only full credit counts as right. Answers with partial credit that were marked "
            "wrong: {count} (in {codes}).",
            **about("partial"),
        ),
        "rounded": Message(
            "Scores between two whole marks, which were rounded down: {count} (in {codes}).",
            **about("rounded"),
        ),
        "ungraded": Message(
            "Answers that have no mark yet and were left out: {count} (in {codes}).",
            **about("ungraded"),
        ),
        "omission": Message(
            "Cells with a code such as 8 or 9, which is no option and was read as no answer: "
            "{count}.",
            count=remarks["omission"].total(),
        ),
        "disputed": Message(
            "The key's row differs from the bank's key, and was followed, in: {codes}.",
            codes=about("disputed")["codes"],
        ),
    }
    return [note for remark, note in notes.items() if remarks[remark]]


class _Marker:
    """Decides once for the file whether its cells are marks or answers, then judges each."""

    def __init__(self, parts: Parts, cells: Cells, distinct: Iterable[tuple[int, str]]) -> None:
        self._items, self._from_platform, options = cells.items, parts.from_platform, parts.options
        self._keys = keys = [item.bank_key for item in cells.items]
        missing = split_option(options.missing)
        self._is_absent = cache(lambda text: is_no_answer(text) or plain(text) in missing)
        self._to_mark = cache(to_mark)
        self._base = int(options.count_from or 1)
        self._answers: list[list[str]] = [[] for _ in keys]
        for item, text in distinct:
            if not self._is_absent(text):
                self._answers[item].append(text)
        self._all_marks = [None not in map(self._to_mark, texts) for texts in self._answers]
        # A stray letter among marks is a typing error, not a choice.
        self._any_marks = [
            any(self._to_mark(one) is not None for one in texts) for texts in self._answers
        ]
        self._most_options = max((key.n_options for key in keys if key), default=0)
        self.uses_key_row = self._key_row_applies()
        self._numbered = bool(options.count_from) or self._numbers_are_options()
        named = any(fold(one.heading) in _OPTION_HEADINGS for one in parts.having("marks"))
        are_options = self.uses_key_row or self._numbered or named
        highest = 1 if are_options or parts.max_marks == 1 else self._highest(parts.max_marks)
        self._max_marks = [
            key.max_marks if key else self._marks_in_points(index, parts.max_marks) or highest
            for index, key in enumerate(keys)
        ]
        if self.uses_key_row:
            parts.notes.append(Message("The answers were marked against the file's key row."))
        elif self._numbered:
            note = Message("Numbers were read as chosen options, from {base}.", base=self._base)
            parts.notes.append(note)

    def _highest(self, limit: int) -> int:
        """The file's highest mark. An 8 or a 9 far above the others is a code for no answer."""
        marks = {self._to_mark(one, limit) or 1 for texts in self._answers for one in texts}
        ordinary = max(marks - OMISSION_CODES, default=1)
        return max(marks) if ordinary + 1 in marks else ordinary

    def _marks_in_points(self, index: int, limit: int) -> int | None:
        """Of an item that is scored in points. Scores of 0, 2 and 4 are marks of 0, 1 and 2."""
        if not (maximum := self._items[index].maximum):
            return None
        points = [maximum, *filter(None, map(to_points, self._answers[index]))]
        if limit == 1 or any(one % 1 for one in points):
            return 1
        most = int(maximum) // math.gcd(*map(int, points))
        return most if 1 < most <= limit else 1

    def _key_row_applies(self) -> bool:
        """If the keyed columns hold only marks, it applies only as a true-or-false key."""
        keyed = [index for index, item in enumerate(self._items) if item.key]
        if all(self._all_marks[index] for index in keyed):
            marks = [self._to_mark(self._items[index].key) for index in keyed]
            return bool(keyed) and None not in marks
        return True

    def _numbers_are_options(self) -> bool:
        """True if there is a 2 or more and no 0. Beside a 0, a 2 may be a mistyped mark."""
        numbers = {
            number
            for key, texts in zip(self._keys, self._answers, strict=True)
            if key and key.n_options
            for text in texts
            if key.max_marks == 1 or to_number(text) is None  # or else it may be marks
            for number in whole_numbers(text) or ()
        }
        if numbers == {1, 2} and self._most_options > 2 and len(self._keys) > 4:
            return False  # nobody chose a third option, so these may be codes for wrong and right
        return 0 not in numbers and any(1 < number <= self._most_options for number in numbers)

    def judge(self, index: int, text: str) -> Verdict:
        item, key, most = self._items[index], self._keys[index], self._max_marks[index]
        if self._is_absent(text):
            return Verdict(NO_ANSWER)
        if isinstance(text, DateCell | ErrorCell):
            why = Message('The cell holds a date or an error, "{text}". Type it again.', text=text)
            return Verdict(_REFUSED, remark=why)
        if item.maximum:
            return self._judge_points(text, item.maximum, most)
        if most > 1:
            return self._judge_several(index, text, most)
        if item.key and self.uses_key_row:
            return self._judge_by_key_row(text, item.key, key)
        if key and key.n_options and self._is_choice(index, text):
            return self._judge_choice(text, key)
        # These letters stand in for ○ and ×. Among 0s and 1s, an x may as well mean "absent".
        is_stray = plain(text) in ("o", "x") and not {"0", "1"}.isdisjoint(self._answers[index])
        if not is_stray and (mark := self._to_mark(text)) is not None:
            return Verdict(mark)
        if plain(text) == "△":
            return Verdict(0, remark="partial")
        return Verdict(_REFUSED, remark=_not_a_mark(text, key))

    def _judge_several(self, index: int, text: str, most: int) -> Verdict:
        key, written = self._keys[index], self._items[index].key
        if key and key.n_options:
            right = option_positions(written, self._base) if self.uses_key_row else []
            if len(right) == most and set(right) != set(key.right):
                verdict = self._judge_choice(text, replace(key, right=tuple(right)))
                return verdict._replace(remark=verdict.remark or "disputed")
            if len(right) == most or self._is_choice(index, text, most):
                return self._judge_choice(text, key)
        if (mark := self._to_mark(text, most)) is not None:
            if to_number(text) is not None:
                return Verdict(mark)
            if all(to_number(one) is None for one in self._answers[index]):  # "right" and "wrong"
                return Verdict(mark * most if key else mark)
        why = Message(
            '"{text}" is not a mark. Type a whole number from 0 to {most}, or nothing.',
            text=brief(text),
            most=most,
        )
        return Verdict(_REFUSED, remark=why)

    def _judge_points(self, text: str, maximum: float, most: int) -> Verdict:
        points = to_points(text)
        if points is None and self._from_platform:
            return Verdict(_UNGRADED, remark="ungraded")
        if points is None or (points > maximum and not self._from_platform):
            why = Message('"{text}" is no score up to {most}.', text=brief(text), most=maximum)
            return Verdict(_REFUSED, remark=why)
        right = points >= maximum or (to_number(text) is None and self._to_mark(text) == 1)
        if right or most == 1:
            return Verdict(right * most, remark="partial" if points > 0 and not right else "")
        share = max(points, 0) / maximum
        mark = int((share + _ROUNDING) * most)
        return Verdict(mark, remark="rounded" if share - mark / most > _ROUNDING else "")

    def _is_choice(self, index: int, text: str, most: int = 1) -> bool:
        if whole_numbers(text):
            # A file of chosen options may still give marks for an item with several.
            are_marks = most > 1 and "0" in self._answers[index] and self._base
            return self._numbered and not are_marks
        return not self._any_marks[index]

    def _judge_choice(self, text: str, key: ItemKey) -> Verdict:
        picked = set(option_positions(text, self._base))
        if not picked or not picked <= set(range(key.n_options)):
            if (number := to_number(text)) in OMISSION_CODES and number > self._most_options + 1:
                return Verdict(NO_ANSWER, remark="omission")
            why = Message(
                '"{text}" is none of the {count} options.', text=brief(text), count=key.n_options
            )
            return Verdict(_REFUSED, remark=why)
        if key.max_marks > 1:
            return Verdict(max(2 * len(picked.intersection(key.right)) - len(picked), 0))
        if key.multi or len(picked) > 1:
            return Verdict(int(key.multi and picked == set(key.right)))
        (position,) = picked
        return Verdict(int(position in key.right), position)

    def _judge_by_key_row(self, text: str, written: str, key: ItemKey | None) -> Verdict:
        right = _same_answer(text, written)
        if not (key and key.n_options and is_label(written)):
            return Verdict(int(right))
        if not set(option_positions(written, self._base)) <= set(key.right):
            # The options may have been in another order, so what was chosen is not known.
            return Verdict(int(right), remark="disputed")
        picked = set(option_positions(text, self._base)) & set(range(key.n_options))
        return Verdict(int(right), picked.pop() if is_label(text) and picked else -1)


def _same_answer(text: str, key: str) -> bool:
    if plain(text) == plain(key):
        return True
    if (number := to_number(key)) is not None and to_number(text) is not None:
        return to_number(text) == number
    truths = [_TRUTH.get(plain(one), to_mark(one)) for one in (text, key)]
    if None not in truths:
        return truths[0] == truths[1]
    # Letters may come in any order, but not those of a word: "tea" is not "eat".
    labels = [sorted(option_positions(one)) for one in (text, key)]
    return bool(labels[1]) and labels[0] == labels[1] and (is_label(key) or labels[1][-1] < 6)


def _not_a_mark(text: str, key: ItemKey | None) -> Message:
    if key and key.n_options and is_label(text) and whole_numbers(text):
        return Message(
            '"{text}" is not a mark. Type 1, 0 or nothing. If the numbers are chosen options, say '
            "whether the first option is 0 or 1.",
            text=brief(text),
        )
    if not key and whole_numbers(text) and is_label(text):
        return Message(
            '"{text}" is not a mark. Type 1, 0 or nothing, or leave the column out. If the cells '
            'are chosen options, add a row of the right ones, labelled "key". To analyse marks '
            "above 1, choose partial credit or ratings (--model gpcm or graded).",
            text=brief(text),
        )
    if is_label(text) and not key:
        return Message(
            '"{text}" is not a mark. Type 1, 0 or nothing, or leave the column out. If the cells '
            'are chosen options, add a row of the right ones, labelled "key".',
            text=brief(text),
        )
    return Message(
        '"{text}" is not a mark. Type 1 for right, 0 for wrong or nothing for no answer, or leave '
        "the column out.",
        text=brief(text),
    )
