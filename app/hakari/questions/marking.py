"""Whether an answer can be taken, and whether it is right."""

from dataclasses import dataclass
from decimal import ROUND_DOWN, Context

from hakari.errors import InvalidError, field_error
from hakari.messages import Message
from hakari.questions import typed_text
from hakari.questions.characters import UNSTORABLE
from hakari.questions.checks import MAX_ANSWER_LENGTH, OPTION_KINDS
from hakari.questions.item import Content
from hakari.questions.keys import option_looks, right_options
from hakari.questions.numbers import NumberKey, parse_key, parse_number


@dataclass(frozen=True)
class Answer:
    """What an examinee gave. `choice` counts the options from 0, in the author's order."""

    choice: tuple[int, ...] = ()
    text: str | None = None
    skip: bool = False


def check_answer(content: Content, answer: Answer) -> None:
    """Raise InvalidError if the examinee must be asked again instead of being marked."""
    if answer.skip:
        if answer.choice or answer.text:
            raise field_error("skip", Message("Either answer the question or skip it, not both."))
    elif content.kind in OPTION_KINDS:
        if why := _choice_fault(content, answer):
            raise field_error("choice", why)
    elif why := _typing_fault(content, answer):
        raise field_error("text", why)


def mark(content: Content, answer: Answer) -> bool:
    """Whether the answer is right. One that does not fit the question is wrong."""
    if answer.skip:
        return False
    if content.kind in OPTION_KINDS:
        return _is_right_choice(content, answer.choice)
    if answer.text is None:
        return False
    if content.kind == "number":
        return _is_right_number(content, answer.text)
    rules = {"case_sensitive": content.case_sensitive, "wildcards": content.wildcards}
    return any(typed_text.matches(answer.text, key, **rules) for key in content.answers)


def guess_chance(content: Content) -> float:
    """The chance that someone who answers at random is right."""
    if content.kind == "choice":
        return len(right_options(content)) / len(content.options)
    if content.kind == "multi":
        return 1 / ((1 << len(content.options)) - 1)  # any set of options but the empty one
    return 0.0


def precision_hint(content: Content) -> Message | None:
    """How exact a number must be, in words that do not depend on the key's value."""
    if content.kind != "number":
        return None
    tolerance = min(key.tolerance for key in _number_keys(content))
    if tolerance == 0:
        return Message("Give the exact value, as a whole number, a decimal or a fraction.")
    # One digit only: a tolerance of 1% of the key would spell the key out.
    rounded = Context(prec=1, rounding=ROUND_DOWN).divide(*tolerance.as_integer_ratio())
    return Message(
        "An answer within {tolerance} of the exact value counts as right.",
        tolerance=format(rounded, "f" if abs(rounded.adjusted()) < 10 else "e"),
    )


def _choice_fault(content: Content, answer: Answer) -> Message | None:
    if answer.text:
        return Message("This question is answered by choosing, not by typing.")
    if content.kind == "choice" and len(answer.choice) != 1:
        return Message("Choose one option.")
    if not answer.choice:
        return Message("Choose at least one option.")
    if not all(0 <= index < len(content.options) for index in answer.choice):
        return Message("Choose from the options that are shown.")
    if len(set(answer.choice)) < len(answer.choice):
        return Message("Choose each option only once.")
    return None


def _typing_fault(content: Content, answer: Answer) -> Message | None:
    text = answer.text or ""
    if answer.choice:
        return Message("This question is answered by typing, not by choosing.")
    if len(text) > MAX_ANSWER_LENGTH:
        return Message(
            "That answer is too long. Use at most {limit} characters.", limit=MAX_ANSWER_LENGTH
        )
    if UNSTORABLE.search(text):
        return Message("That answer holds a character that cannot be saved. Type it again.")
    if typed_text.is_blank(text):
        return Message("Type your answer.")
    if content.kind == "number":
        try:
            parse_number(text)
        except InvalidError as error:
            return error.message
    return None


def _is_right_choice(content: Content, choice: tuple[int, ...]) -> bool:
    looks = dict(enumerate(option_looks(content)))
    chosen = {looks.get(index) for index in choice}
    right = {looks[index] for index, option in enumerate(content.options) if option.correct}
    return chosen == right if content.kind == "multi" else len(set(choice)) == 1 and chosen <= right


def _number_keys(content: Content) -> list[NumberKey]:
    return [parse_key(key, content.tolerance) for key in content.answers]


def _is_right_number(content: Content, text: str) -> bool:
    try:
        value = parse_number(text)
        return any(abs(value - key.value) <= key.tolerance for key in _number_keys(content))
    except InvalidError:
        return False
