"""Where the parts of a GIFT question begin and end, given its escapes and its LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from hakari.errors import InvalidError
from hakari.formats.text import numbered_lines
from hakari.messages import Message

_ESCAPE = r"\\[\\:#={}~n]"
_ESCAPES = re.compile(_ESCAPE)
# No formula runs on into a line that starts another option.
_NEXT_LINE = r"\n(?![ \t]*+[~=}#])"
_FORMULA = re.compile(
    rf"\\\((?P<paren>(?:[^\\\n]++|\\[^()]|{_NEXT_LINE})++)\\\)"
    rf"|\\\[(?P<bracket>(?:[^\\\n]++|\\[^\[\]]|{_NEXT_LINE})++)\\\]"
    rf"|\$\$(?P<display>(?:[^$\n]++|{_NEXT_LINE})++)\$\$"
    r"|\$(?P<dollar>(?![\s=])(?:[^$\n~\\]++|\\.)++)(?<!\s)\$(?![0-9A-Za-z])"
)
_ENTITY = re.compile(r"(?<=&)#(?=\w++;)")
_LATEX_WITH_N = (
    r"\\n(?:abla|atural|e|earrow|eg|eq|ewline|exists|geq?|i|leq?|less|mid|olimits|ot|otin"
    r"|parallel|subseteq|u)(?![a-zA-Z])"
)
_ESCAPES_IN_FORMULA = re.compile(rf"({_LATEX_WITH_N})|{_ESCAPE}")
_ESCAPED_ARGUMENT = re.compile(
    r"(?:frac|sqrt|text\w*|math\w+|begin|vec|bar|hat|line|binom|[_^])\\{"
)
_BRACE = re.compile(r"[{}]")
_MARKER = re.compile(r"[=~]")
_TILDE_EQUALS = re.compile(r"~=(?! *+[=\n~])")
_SPACED_SIGN = re.compile(r"\s=")
_ID = re.compile(r"\[id:((?:\\]|[^\]]){1,400}+)]")


@dataclass(slots=True)
class Source:
    """Some GIFT, and a copy of the same length in which only the syntax is left to be found."""

    text: str
    syntax: str

    @classmethod
    def of(cls, text: str) -> Self:
        bare = _ENTITY.sub("_", _ESCAPES.sub("__", text))
        pieces = _pieces(bare, bare)
        return cls(text, "".join("_" * len(part) if latex else part for part, latex in pieces))

    def __getitem__(self, part: slice) -> "Source":
        return Source(self.text[part], self.syntax[part])

    def strip(self) -> "Source":
        start, end = len(self.syntax) - len(self.syntax.lstrip()), len(self.syntax.rstrip())
        return self if end - start == len(self.syntax) else self[start:end]

    def split(self, mark: str) -> tuple["Source", "Source"]:
        """What is before and after the first such mark."""
        at = len(self.syntax.partition(mark)[0])
        return self[:at].strip(), self[at + len(mark) :].strip()


@dataclass
class Block:
    line: int
    lines: list[str] = field(default_factory=list)
    category: str = ""
    code: str = ""
    comment: str = ""  # the one with its code


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    pieces = _pieces(text, _ESCAPES.sub("__", text))
    return "".join(_formula(part) if latex else _plain(part) for part, latex in pieces)


def _plain(text: str) -> str:
    text = text.replace("\\\\", "\0")  # a text file has no NUL of its own
    for sign in ":#={}~":
        text = text.replace("\\" + sign, sign)
    return text.replace(r"\n", "\n").replace("\0", "\\")


def _formula(text: str) -> str:
    """LaTeX comes escaped for Moodle, or just as it is, with `\\{` and `\\\\` of its own."""
    bare = _ESCAPES.sub("", text)
    if "{" in bare or ("=" in bare and not _ESCAPED_ARGUMENT.search(text) and r"\{" in text):
        return re.sub(r"\\\\|\\([=~])", lambda match: match[1] or match[0], text)
    return _ESCAPES_IN_FORMULA.sub(lambda match: match[1] or _plain(match[0]), text)


def _pieces(text: str, bare: str) -> Iterator[tuple[str, bool]]:
    """The text in order, and whether each piece is a formula. `bare` is it without escapes."""
    done = position = 0
    while match := _FORMULA.search(bare, position):
        if _is_formula(match[match.lastgroup or 0].strip()):
            yield text[done : match.start()], False
            yield text[match.start() : match.end()], True
            done = position = match.end()
        else:
            position = match.start() + 1
    yield text[done:], False


def _is_formula(content: str) -> bool:
    """Prices and variables such as {=$a ~$b} have dollar signs too."""
    if content.startswith(("~", "#")) or content.endswith(("~", "=", "#", "%")):
        return False
    return _groups(content) is not None


def _groups(syntax: str) -> list[tuple[int, int]] | None:
    depth, start, groups = 0, 0, []
    for brace in _BRACE.finditer(syntax):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return None
        if brace[0] == "{" and depth == 1:
            start = brace.start()
        elif depth == 0:
            groups.append((start, brace.end()))
    return None if depth else groups


def brace_groups(source: Source) -> list[tuple[int, int]]:
    """The start and end of each outermost pair of braces."""
    groups = _groups(source.syntax)
    if groups is None:
        raise InvalidError(
            "The braces do not pair up. Put the answers between {{ and }}, "
            "and write \\{{ or \\}} for a brace that is text."
        )
    return groups


def split_answers(block: Source, notes: list[Message]) -> list[Source]:
    """The answers, each with its = or ~.

    Moodle starts an answer at every one of those signs, which makes "2" the key of ~x=2. Where
    the layout shows that a sign is part of the text, it is left there.
    """
    syntax = block.syntax
    every = [marker.start() for marker in _MARKER.finditer(syntax)]
    starts = _laid_out(syntax, every)
    has_key = "%" in syntax or any(syntax[at] == "=" for at in starts)
    is_packed = starts == [0] and "#" not in syntax and not _SPACED_SIGN.search(syntax)
    is_one_line = syntax.startswith("~") and "\n" not in syntax
    if not has_key and (keys := [found.end() - 1 for found in _TILDE_EQUALS.finditer(syntax)]):
        starts = sorted(starts + keys)
    elif is_one_line and not has_key and syntax.count("=") == 1:
        starts = every  # as in {~a=b}
    elif is_packed and len(every) > 1:
        starts = every
        notes.append(Message("Each = starts another answer. Write \\= for one that is text."))
    elif len(starts) < len(every):
        notes.append(Message("A = or ~ in the middle of an answer was read as part of its text."))
    cuts = sorted({0, *starts, len(syntax)})
    return [block[start:end].strip() for start, end in pairwise(cuts)]


def _laid_out(syntax: str, every: list[int]) -> list[int]:
    """Those of the signs that stand where the first one does: at the start of a line or a word."""
    spaced = [at for at in every if not at or syntax[at - 1].isspace()]
    tight = [at for at in spaced if syntax[at + 1 : at + 2].strip()]
    first_on_line = {match.end() - 1 for match in re.finditer(r"^[ \t]*+[=~]", syntax, re.M)}
    if len(first_on_line) > 1:
        within = [at for at in tight if at not in first_on_line]
        if within and len(first_on_line) > 2 * len(within):
            raise InvalidError(
                "A = or ~ in the middle of a line could start another answer. "
                "Move it to a line of its own, or write \\= or \\~ if it is text."
            )
        return sorted({*first_on_line, *within})
    kept = spaced if spaced[:1] == [0] and tight[:1] != [0] else tight
    return sorted({*kept, *(at for at in every if syntax[at] == "~")})


def blocks(text: str) -> Iterator[Block]:
    """The questions, which blank lines set apart, without their comments."""
    block, category, code, comment = None, "", "", ""
    is_open = after_blank = False
    for number, line in numbered_lines(text):
        line = line.rstrip()
        start = line.lstrip()
        if not start:
            if block and not after_blank:  # a comment may also come below its question
                block.code, code = block.code or code, ""
            after_blank = True
        elif start.startswith("//"):
            if found := _ID.search(start[:2000]):
                code, comment = found[1].strip().replace("\\]", "]"), start
        elif start.upper().startswith("$CATEGORY:"):
            category, after_blank = _plain(start[10:]), True
        else:
            goes_on = is_open and start[0] in "=~#}"
            retitled = start.startswith("::") and block and block.lines[-1].endswith("}")
            if block is None or retitled or (after_blank and not goes_on):
                if block:
                    yield block
                block, is_open = Block(number, category=category), False
                block.comment = comment if code else ""
            block.lines.append(line)
            block.code, code, after_blank = block.code or code, "", False
            bare = _ESCAPES.sub("", line)
            if balance := bare.count("{") - bare.count("}"):
                is_open = balance > 0
    if block:
        yield block
