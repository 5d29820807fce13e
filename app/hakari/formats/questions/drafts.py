"""A question as a quiz file states it, and how its answers' credits become a key."""

import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from decimal import Context
from fractions import Fraction
from typing import Any, Literal

from hakari.errors import InvalidError
from hakari.formats.questions.markup import Text, words
from hakari.formats.questions.types import UnusableError
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.kinds.typed import MAX_ANSWERS
from hakari.questions.numbers import NumberKey, parse_number
from hakari.questions.typed_text import matches

# The answers of an order are in the right order. A description may become a passage.
Kind = Literal["choice", "multi", "number", "text", "gaps", "match", "order", "description"]
OPTION_KINDS = ("choice", "multi")
GAP = "_____"

ESSAY = Message("essay")
SEVERAL_PARTS = Message("several parts")
CALCULATED = Message("calculated")
UPLOAD = Message("file upload")
DESCRIPTION = Message("text with no question")

UNKNOWN_RULES = Message(
    "The question is marked by rules that cannot be followed here. "
    "Give it a plain list of right answers."
)
NO_KEY = Message("The question has no key, as in a survey, so it cannot be marked.")
NO_GAP = Message("The question has no gap to fill, so it cannot be marked.")
UNMATCHED = Message("Things that match nothing were left out.")
SEVERAL_KEYS = Message("Several different sets of options get full credit.")
NO_PASSAGE = Message("It is about a passage that is not in the file.")

# Our exports put a passage above each of its questions, where any system shows it.
PASSAGE_CLASS, QUESTION_CLASS = "hakari-passage", "hakari-question"

_DIGITS = Context(prec=40)
# Unicode keeps these code points for a program's own use.
SLOT = re.compile("\ufdd6([^\ufdd6\ufdd7]*+)\ufdd7")
_LIKE_A_SLOT = re.compile(r"\[(?=\[|\ufdd6)")


def slot(content: object) -> str:
    """Stands for [[content]], a gap or a formula, in a text that may have [[ of its own."""
    return f"\ufdd6{content}\ufdd7"


def with_slots(text: str) -> str:
    """The text as an item has it. An invisible character parts any other two brackets."""
    return SLOT.sub(r"[[\1]]", _LIKE_A_SLOT.sub("[\u2060", text))


def unsupported(kind: str) -> UnusableError:
    return UnusableError(
        "This kind of entry ({kind}) cannot be marked here.",
        kind=kind if isinstance(kind, Message) else excerpt(kind),
    )


def check_distinct(identifiers: Sequence[str]) -> None:
    if len(set(identifiers)) < len(identifiers):
        raise InvalidError("Two options have the same identifier. Give each its own.")


def unknown_option(name: str) -> InvalidError:
    return InvalidError(
        'The key names "{option}", which is none of the options. Give the identifier of one.',
        option=excerpt(name),
    )


@dataclass
class Answer:
    """An option, or something that may be typed. Full credit is 1."""

    text: Text
    credit: float
    feedback: list[Text] = field(default_factory=list)
    number: NumberKey | None = None  # None for the catch-all *, and for a formula


@dataclass
class Draft:
    """Typed answers are tried in order, and the first that matches gives the credit."""

    kind: Kind
    answers: list[Answer] = field(default_factory=list)
    stem: list[Text] = field(default_factory=list)
    feedback: list[Text] = field(default_factory=list)
    title: str = ""
    code: str = ""
    topic: str = ""
    shuffle: bool | None = None  # None if the format has no such setting
    case_sensitive: bool = False
    wildcards: bool = False
    partial_credit: bool = False
    gaps: list["Draft"] = field(default_factory=list)  # each has its slot in the stem
    pairs: list[tuple[Text, Text]] = field(default_factory=list)  # a decoy's left is blank
    variables: dict[str, Any] = field(default_factory=dict)
    passage: list[Text] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)


def sequence(texts: Iterable[Text]) -> Draft:
    return Draft("order", [Answer(text, 1) for text in texts])


def variable_names(written: Iterable[str]) -> dict[str, str]:
    """A name of ours for each of a file's, whose own may be such as "pi" or "größe"."""
    names: dict[str, str] = {}
    for one in written:
        name = re.sub("^(?![A-Za-z])", "v", re.sub(r"\W", "_", one, flags=re.ASCII))[:20]
        while name in ("pi", "and", "or") or name in names.values():
            name += "_"
        names[one] = name
    return names


def drawn_together(names: Iterable[str], rows: Iterable[Iterable[Fraction]]) -> dict[str, Any]:
    """The variables of a file that lists the sets of values to draw from."""
    try:
        table = [[int(x) if x.denominator == 1 else float(x) for x in row] for row in rows]
    except OverflowError:
        raise UnusableError("A value of a variable is too large.") from None
    if not table:
        raise UnusableError("No values were generated for its variables, so it cannot be asked.")
    table = [list(row) for row in dict.fromkeys(map(tuple, table))]
    return {", ".join(names): table if len(table[0]) > 1 else [row[0] for row in table]}


def note_weights(draft: Draft, weights: Iterable[float]) -> None:
    if len({round(weight, 1) for weight in weights}) > 1:
        draft.notes.append(Message("Its parts had different weights. Here each is worth one mark."))


def true_false(is_true: bool, feedback: Mapping[bool, list[Text]]) -> Draft:
    answers = [Answer(Text(str(x)), x == is_true, feedback.get(x, [])) for x in (True, False)]
    return Draft("choice", answers, shuffle=False)


def check_count(answers: Sized) -> None:
    if len(answers) > 2 * MAX_ANSWERS:
        raise InvalidError(
            "The question has more than {limit} answers or rules. Use fewer.", limit=2 * MAX_ANSWERS
        )


def is_right(draft: Draft, answer: Answer) -> bool:
    return answer.credit > 0 if draft.kind == "multi" else answer.credit > 0.9999


def number_answer(value: Fraction, tolerance: Fraction, credit: float) -> Answer:
    number = NumberKey(value, abs(tolerance))
    return Answer(Text(_number_text(number)), credit, number=number)


def written_answer(value: str, credit: float, tolerance: str = "") -> Answer:
    return number_answer(parse_number(value), parse_number(tolerance or "0"), credit)


def range_answer(low: Fraction, high: Fraction, credit: float) -> Answer:
    return number_answer((low + high) / 2, (high - low) / 2, credit)


def bounded_answer(bounds: Sequence[tuple[str, Fraction]], credit: float) -> Answer:
    """The numbers between one lower and one upper bound, each given as in (">=", 3)."""
    if sorted(sign[0] for sign, _ in bounds) != ["<", ">"]:
        raise UnusableError("The right answers are not a range with two ends.")
    (below, high), (above, low) = sorted(bounds)
    if low > high:
        raise InvalidError("The range of right answers ends before it starts. Swap its two ends.")
    # A tolerance includes its ends, so a range that excludes both is narrowed a little.
    step = (high - low) / 10**6 if (above, below) == (">", "<") else 0
    return range_answer(low + step, high - step, credit)


def decimal_text(value: Fraction) -> str:
    decimal = _DIGITS.divide(value.numerator, value.denominator).normalize(_DIGITS)
    return format(decimal, "f" if abs(decimal.adjusted()) < 20 else "e")


def check_credits(draft: Draft) -> None:
    """Refuse a question that nobody can get right, and note what right-or-wrong marking changes."""
    right = [answer for answer in draft.answers if is_right(draft, answer)]
    partial = [one for one in draft.answers if one.credit > 0 and not is_right(draft, one)]
    if not right:
        raise InvalidError("No answer gets full credit. Mark the right one, at 100%.")
    if partial:
        draft.notes.append(
            Message(
                "Partial credit was dropped, so these now count as wrong: {answers}.",
                answers=_listed(partial),
            )
        )
    if len(right) > 1 and draft.partial_credit:
        draft.notes.append(Message("Each right tick gains a mark, and each wrong tick loses one."))
    elif len(right) > 1 and draft.kind == "multi":
        draft.notes.append(
            Message("There is no partial credit: only all the right options together count.")
        )
    if len(right) > 1 and draft.kind == "choice":
        draft.notes.append(
            Message("One option is chosen, and any of these is right: {all}.", all=_listed(right))
        )


def text_key(draft: Draft) -> dict[str, Any]:
    right = [answer.text.text for answer in draft.answers if is_right(draft, answer)]
    wildcards = draft.wildcards and any("*" in text for text in right)
    if wildcards and any(not text.strip("* ") for text in right):
        raise UnusableError("Any answer at all counts as right, so there is nothing to mark.")
    if wildcards and any("*" in text.replace(r"\*", "") for text in right):
        draft.notes.append(Message("A * in the answer stands for any characters."))
    key = {"case_sensitive": draft.case_sensitive, "wildcards": wildcards}
    for position, answer in enumerate(draft.answers):
        if wildcards and not is_right(draft, answer):
            later = [one.text.text for one in draft.answers[position:] if is_right(draft, one)]
            if any(matches(answer.text.text.replace("*", ""), one, **key) for one in later):
                raise _exception(answer)
    return {"answers": list(dict.fromkeys(right)), **key}


def number_key(draft: Draft) -> dict[str, Any]:
    if draft.variables:
        return {"answers": [one.text.text for one in draft.answers if is_right(draft, one)]}
    right: list[NumberKey] = []
    lesser: list[tuple[Answer, NumberKey]] = []
    for answer in draft.answers:
        if answer.number is None:  # the catch-all *
            if is_right(draft, answer):
                raise UnusableError("Any number counts as right, so there is nothing to mark.")
        elif is_right(draft, answer):
            for earlier, number in lesser:
                if _overlap(number, answer.number) and not _covers(number, answer.number):
                    raise _exception(earlier)
            right.append(answer.number)
        else:
            lesser.append((answer, answer.number))
    right = list(dict.fromkeys(right))
    widest = [key for key in right if not any(_covers(one, key) for one in right if one != key)]
    texts = [_number_text(key) for key in widest]
    if len(widest) > 1:
        draft.notes.append(
            Message(
                "Each of these counts as right: {answers}. Check that each is meant.",
                answers=excerpt("; ".join(texts), 200),
            )
        )
    tolerance = widest[0].tolerance
    fits_a_float = tolerance < 1e300 and Fraction(str(float(tolerance))) == tolerance
    if fits_a_float and all(key.tolerance == tolerance for key in widest):
        return {"answers": [_exact(key.value) for key in widest], "tolerance": float(tolerance)}
    return {"answers": texts}


def _exception(answer: Answer) -> UnusableError:
    return UnusableError(
        'The answer "{answer}" is an exception to a right answer, which cannot be marked here. '
        "List only what is right.",
        answer=excerpt(answer.text.text),
    )


def _overlap(one: NumberKey, other: NumberKey) -> bool:
    return abs(one.value - other.value) < one.tolerance + other.tolerance


def _covers(outer: NumberKey, inner: NumberKey) -> bool:
    return abs(outer.value - inner.value) + inner.tolerance <= outer.tolerance


def _exact(value: Fraction) -> str:
    decimal = decimal_text(value)
    return decimal if Fraction(decimal) == value or value.denominator > 10**9 else str(value)


def _number_text(key: NumberKey) -> str:
    return f"{_exact(key.value)} ± {_exact(key.tolerance)}" if key.tolerance else _exact(key.value)


def _listed(answers: Sequence[Answer]) -> str:
    return "; ".join(excerpt(words(answer.text), 40) for answer in answers[:10])
