"""Moodle's embedded answers, as in "A cube has {1:NUMERICAL:=6} faces"."""

import re
from collections.abc import Callable
from dataclasses import replace
from html import escape

from hakari.errors import InvalidError
from hakari.formats.questions import drafts, exporting
from hakari.formats.questions.drafts import Answer, Draft, Kind, slot
from hakari.formats.questions.markup import Text, check_length, declared_text, without_verdicts
from hakari.formats.questions.types import UnusableError
from hakari.messages import Message
from hakari.questions import kinds
from hakari.questions.characters import unescape
from hakari.questions.content import Content

_OPENING = re.compile(
    r"\{(?P<weight>[0-9]{0,9}):(?:(?P<number>NUMERICAL|NM)"
    r"|(?P<text>SHORTANSWER(?:_C)?|(?:SA|MW)C?)"
    r"|(?P<choice>MULTICHOICE(?:_(?:[VH]S?|S))?|MC[VH]?S?)"
    r"|(?P<multi>MULTIRESPONSE(?:_(?:HS?|S))?|MRH?S?)):"
)
_OTHER_TYPE = re.compile(r"\{[0-9]*+:([A-Z_]{2,30}):")
_CLOSING = re.compile(r"(?<!\\)\}")
_NEXT_ANSWER = re.compile(r"(?<!\\)~")
_FEEDBACK = re.compile(r"(?<![\\&])(?<!&amp;)#")
_CREDIT = re.compile(r"=(?=.)|%(-?[0-9]{1,4}(?:[.,][0-9]{0,20})?)%", re.S)
_ESCAPE = re.compile(r'\\([}#~/"])')
_SIGN_ENTITY = re.compile("&#(?:35|92|123|125|126);")
_EDITOR_TAG = re.compile(r"</?(?:b|br|em|font|i|p|span|strong|u)\b[^<>]*+>")
# Moodle decodes entities once it has parted the answers, and knows no other way to write a ~.
_ESCAPES = str.maketrans({"}": r"\}", "#": r"\#", "~": "&#126;", "\\": "&#92;"})
_KINDS: tuple[Kind, ...] = ("number", "text", "choice", "multi")


def read_cloze(source: str, as_text: Callable[[str], Text], *, is_html: bool) -> Draft:
    """`as_text` gives a part of the source its format and files."""
    check_length(source)
    pieces: list[str] = []  # the text before each gap
    gaps: list[Draft] = []
    weights, at = [], 0
    while opening := _OPENING.search(source, at):
        if not (closing := _CLOSING.search(source, opening.end())):
            raise InvalidError("Gap {number} does not end. Close it with }}.", number=len(gaps) + 1)
        pieces.append(source[at : opening.start()])
        body = source[opening.end() : closing.start()]
        gaps.append(_gap(opening, body, len(gaps) + 1, as_text, is_html=is_html))
        drafts.check_count(gaps)
        weights.append(int(opening["weight"] or 1))
        at = closing.end()
    if other := _OTHER_TYPE.search("".join(pieces) + source[at:]):
        raise drafts.unsupported(other[1])
    if not gaps:
        raise UnusableError(drafts.NO_GAP)
    if [gap.kind for gap in gaps] == ["multi"]:
        return replace(gaps[0], partial_credit=True, stem=[as_text(pieces[0] + source[at:])])
    draft, stem, line = Draft("gaps"), "", "<br>" if is_html else "\n"
    drafts.note_weights(draft, weights)
    for before, gap in zip(pieces, gaps, strict=True):
        stem += before
        if gap.kind != "multi":
            draft.gaps.append(gap)
            stem += slot(len(draft.gaps))
            continue
        # A gap takes one answer, so each box to tick becomes a gap on a line with its option.
        draft.notes.append(Message("Each box to tick became a gap with the options ✓ and ✗."))
        for one in gap.answers:
            ticks = [Answer(Text("✓"), one.credit > 0), Answer(Text("✗"), one.credit <= 0)]
            draft.gaps.append(Draft("choice", ticks, shuffle=False))
            stem += f"{line}{slot(len(draft.gaps))} {one.text.text}"
        stem += line
    draft.stem = [as_text(stem + source[at:])]
    return draft


def _gap(
    opening: re.Match[str], body: str, number: int, as_text: Callable[[str], Text], *, is_html: bool
) -> Draft:
    kind = next(kind for kind in _KINDS if opening[kind])
    name = opening[kind]
    gap = Draft(kind, wildcards=True, shuffle=name.endswith("S"))
    gap.case_sensitive = kind == "text" and name.endswith("C")
    parts = list(filter(None, _NEXT_ANSWER.split(body)))
    drafts.check_count(parts)
    for part in parts:
        mark = _CREDIT.match(part)
        credit = float((mark[1] or "100").replace(",", ".")) / 100 if mark else 0.0
        written, *comment = (
            _ESCAPE.sub(r"\1", one) for one in _FEEDBACK.split(part[mark.end() if mark else 0 :], 1)
        )
        if kind in drafts.OPTION_KINDS:
            written = _SIGN_ENTITY.sub(lambda entity: unescape(entity[0]), written)
            answer = Answer(as_text(written) if is_html else declared_text(written, ""), credit)
        else:
            typed = unescape(_EDITOR_TAG.sub("", written) if is_html else written).strip()
            answer = Answer(Text(typed), credit)
            if kind == "number" and typed not in ("*", ""):
                value, _, tolerance = typed.replace(",", ".").partition(":")
                answer = drafts.written_answer(value, credit, tolerance)
        answer.feedback = without_verdicts([as_text(one) for one in comment])
        gap.answers.append(answer)
    if not any(drafts.is_right(gap, answer) and answer.text.text for answer in gap.answers):
        raise InvalidError("Gap {number} has no right answer. Start one with =.", number=number)
    return gap


def write_cloze(item: kinds.Gaps, stem: str, lose: exporting.Lose) -> str:
    """The stem's HTML, with a gap in each slot."""
    stem = re.sub(r"\{(?=[0-9]*:|#[0-9])", "&#123;", stem)
    return drafts.SLOT.sub(lambda at: _written(item.gaps[int(at[1]) - 1], lose), stem)


def _written(gap: Content, lose: exporting.Lose) -> str:
    if isinstance(gap, kinds.Number):
        name = "NUMERICAL"
        answers = [f"={value}:{margin}" for value, margin in exporting.decimal_keys(gap, lose)]
    elif isinstance(gap, kinds.Text):
        name = "SHORTANSWER_C" if gap.case_sensitive else "SHORTANSWER"
        patterns = exporting.moodle_patterns(gap, lose)
        answers = ["=" + _escaped(escape(one, quote=False)) for one in patterns]
    else:
        texts = [exporting.option_html(gap, text) for text in gap.option_texts]
        is_plain = not any(re.search(r"<|\\[(\[]", html) for html in texts)  # fit for a drop-down
        name = "MC" + "V" * (not is_plain) + "S" * gap.shuffle
        right = gap.right_options
        answers = [("=" if n in right else "%0%") + _escaped(one) for n, one in enumerate(texts)]
    return f"{{1:{name}:{'~'.join(answers)}}}"


def _escaped(html: str) -> str:
    return re.sub(r"&amp;\Z", "&#38;", html.translate(_ESCAPES))
