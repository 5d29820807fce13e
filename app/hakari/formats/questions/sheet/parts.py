"""Cells that hold several things: options, gaps, pairs, sequences and variables.

What the plain forms cannot say, such as a gap in which capitals matter, is written as JSON.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from string import ascii_lowercase

from hakari.errors import InvalidError
from hakari.formats.tables.answers import option_positions
from hakari.formats.tables.cells import brief
from hakari.questions.content import Json
from hakari.questions.markup.gaps import GAP
from hakari.questions.numbers import is_number_key

KINDS = ("gaps", "match", "order")
_FIELDS = ("gaps", "pairs", "decoys", "sequence")
_BLANK = re.compile(r"[_＿]{3,}")
_FILLED = re.compile(r"\[\[([^\[\]]++)\]\]")
_ARROWS = ("->", "→", "=>", " = ", "=")
_WHOLE = re.compile("0|-?[1-9][0-9]{0,30}")
_ASSIGNS = re.compile(r"[=:＝]")
_QUOTED = re.compile(r""" "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' """, re.VERBOSE)
_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})[,\s]*+)++\]", re.VERBOSE)
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\[\\"'/]|\\n(?![a-z])""")
_LABEL = re.compile(r"(?:^|,?\s)\(?([A-Ha-h])[.)] ")
_OPTION_SEPARATORS = ("\n", "|", ";", "；")


def lines(cell: str) -> list[str]:
    """Parted by line breaks, or in a cell that has none by semicolons."""
    parts = cell.split("\n") if "\n" in cell else re.split("[;；]", cell)
    return [part.strip() for part in parts if part.strip()]


def unpack(cell: str) -> list[str]:
    """A list as JSON or Python writes one, texts lettered A), B), or texts with a separator."""
    labelled = _LABEL.split(cell)
    letters = "".join(labelled[1::2]).lower()
    if _LIST.fullmatch(cell):
        options = [_ESCAPE.sub(_unescaped, quoted[1:-1]) for quoted in _QUOTED.findall(cell)]
    elif mark := next((one for one in _OPTION_SEPARATORS if one in cell), None):
        options = cell.split(mark)
    elif len(letters) > 1 and not labelled[0] and ascii_lowercase.startswith(letters):
        options = labelled[2::2]
    else:
        options = [cell]
    return [option.strip() for option in options]


def split_at_commas(cell: str) -> list[str]:
    """A last resort, as an option may have commas of its own."""
    return [part.strip() for part in re.split(", " if ", " in cell else "[,、]", cell)]


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"')) if escape[0] != "\\'" else "'"


def _json(cell: str) -> Json | None:
    if cell.startswith('{"'):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(cell))
    return None


def read_parts(kind: str, stem: str, options: list[str], key: str) -> Json:
    if (given := _json(key)) is not None:
        return {name: given[name] for name in _FIELDS if name in given}
    return _READERS[kind](stem, options, key)


def has_gaps(stem: str, key: str) -> bool:
    """Whether a row that names no kind plainly has several gaps."""
    numbers = sorted(map(int, GAP.findall(stem)))
    return len(numbers) > 1 and numbers == list(range(1, len(lines(key)) + 1))


def _gaps(stem: str, options: list[str], key: str) -> Json:
    """The key has a line for each gap. The first option has the first gap's choices, and so on."""
    keys = lines(key) if key else _FILLED.findall(stem)
    if not key or not GAP.search(stem):
        first, *rest = (_BLANK if key else _FILLED).split(stem)[:: 1 if key else 2]
        stem = first + "".join(f"[[{number}]]{text}" for number, text in enumerate(rest, 1))
    count = len(set(GAP.findall(stem)))
    if not count or count != len(keys) or any(options[count:]):
        raise InvalidError(
            "Write [[1]], [[2]] and so on where the gaps are, and give each a line of the answer."
        )
    offered = options + [""] * count
    return {"stem": stem, "gaps": [_gap(one, offered[index]) for index, one in enumerate(keys)]}


def _gap(key: str, offered: str) -> Json:
    right, choices = (
        [x.strip() for x in re.split("[|｜]", one) if x.strip()] for one in (key, offered)
    )
    if choices:
        if not set(right) <= set(choices):
            raise InvalidError('"{key}" is not among the options of its gap.', key=brief(key))
        return {"kind": "choice", "options": [{"text": x, "correct": x in right} for x in choices]}
    are_numbers = all(is_number_key(_FILLED.sub("1", answer)) for answer in right)
    return {"kind": "number" if are_numbers else "text", "answers": right}


def _match(_: str, options: list[str], key: str) -> Json:
    """Each option, or each line of the key, is a pair such as "Peru -> Lima", or else a decoy."""
    cells = [*filter(None, options), *lines(key)]
    arrow = next((one for one in _ARROWS if sum(one in cell for cell in cells) > 1), "")
    if not arrow or (key and any(options) and any(arrow in line for line in lines(key))):
        raise InvalidError("Write each pair as in Peru -> Lima, in an option's cell of its own.")
    if any(cell.count(arrow) > 1 for cell in cells):
        raise InvalidError(
            "A pair has {arrow} twice, so it is not clear where it parts.", arrow=arrow
        )
    halves = [[half.strip() for half in cell.split(arrow)] for cell in cells]
    pairs = [{"left": one[0], "right": one[1]} for one in halves if len(one) > 1 and one[0]]
    return {"pairs": pairs, "decoys": [one[-1] for one in halves if len(one) < 2 or not one[0]]}


def _order(_: str, options: list[str], key: str) -> Json:
    """The options are in the right order, unless the key gives it by their texts or places."""
    given = [text for text in options if text]
    if not (key and given):
        return {"sequence": given or lines(key)}
    if sorted(lines(key)) == sorted(given):
        return {"sequence": lines(key)}
    labels = re.findall(r"\w+", key)
    labels = labels if len(labels) > 1 else list("".join(labels))
    places = [place for label in labels for place in option_positions(label)]
    filled = [place for place, text in enumerate(options) if text]
    if sorted(places) != filled or sorted(labels) == sorted(given):
        raise InvalidError("Give the options' letters in the right order, as in B, A, C.")
    return {"sequence": [options[place] for place in places]}


_READERS: dict[str, Callable[[str, list[str], str], Json]] = {
    "gaps": _gaps,
    "match": _match,
    "order": _order,
}


def write_parts(stored: Json) -> tuple[list[str], str]:
    """The cells of the options and of the key."""
    options = [f"{pair['left']} -> {pair['right']}" for pair in stored.get("pairs", ())]
    options += [*stored.get("decoys", ()), *stored.get("sequence", ())]
    keys = []
    for gap in stored.get("gaps", ()):
        right = [one["text"] for one in gap.get("options", ()) if one.get("correct")]
        options.append(" | ".join(one["text"] for one in gap.get("options", ())))
        keys.append(" | ".join(right or gap["answers"]))
        for one in gap.get("options", ()):
            one.setdefault("correct", False)
    key, own = "\n".join(keys), {name: stored[name] for name in _FIELDS if name in stored}
    with suppress(InvalidError):
        back = read_parts(stored["kind"], stored["stem"], options, key)
        if all(back.get(name, []) == own.get(name, []) for name in _FIELDS):
            while options and not options[-1]:
                options.pop()
            return options, key
    return [], json.dumps(own, ensure_ascii=False)


def read_variables(cell: str) -> Json:
    """Lines such as "p = 2..9", "q = 2, 3, 5" and "r = p*q"."""
    if (given := _json(cell)) is not None:
        return given
    variables: Json = {}
    for line in lines(cell):
        name, *rest = (part.strip() for part in _ASSIGNS.split(line, maxsplit=1))
        if not rest or name in variables:
            raise InvalidError("Give each variable one line, such as p = 2..9 or q = 2, 3, 5.")
        is_list = "(" not in rest[0] and ".." not in rest[0] and "," in rest[0]
        listed = [one.strip() for one in rest[0].split(", " if ", " in rest[0] else ",")]
        values = [int(one) if _WHOLE.fullmatch(one) else one for one in listed]
        variables[name] = values if is_list else rest[0]
    return variables


def write_variables(variables: Json) -> str:
    cell = "\n".join(
        f"{name} = {', '.join(map(str, given)) if isinstance(given, list) else given}"
        for name, given in variables.items()
    )
    with suppress(InvalidError):
        if read_variables(cell) == variables:
            return cell
    return json.dumps(variables, ensure_ascii=False)
