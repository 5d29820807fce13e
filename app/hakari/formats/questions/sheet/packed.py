"""Options that share one cell."""

import json
import re
from string import ascii_lowercase

_QUOTED = re.compile(r""" "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' """, re.VERBOSE)
_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})[,\s]*+)++\]", re.VERBOSE)
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\[\\"'/]|\\n(?![a-z])""")
_LABEL = re.compile(r"(?:^|,?\s)\(?([A-Ha-h])[.)] ")
_MARKS = ("\n", "|", ";", "；")


def unpack(cell: str) -> list[str]:
    """A list as JSON or Python writes one, texts lettered A), B), or texts parted by a mark."""
    labelled = _LABEL.split(cell)
    letters = "".join(labelled[1::2]).lower()
    if _LIST.fullmatch(cell):
        options = [_ESCAPE.sub(_unescaped, quoted[1:-1]) for quoted in _QUOTED.findall(cell)]
    elif mark := next((one for one in _MARKS if one in cell), None):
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
