"""Ways to damage a file that leave enough of it whole to get past the first check."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Sequence
from random import Random

from tests.support.tables import Percent, as_ods, as_xlsx

Mutation = Callable[[Random, bytes, bytes], bytes]

_MAX_BYTES = 300_000
_SYNTAX = r"""
    { } = ~ # #### :: : .. % %50% %-100% $ $$ \( \) \[ \] \\ \n \{ -> * // [html] [markdown] [id:
    $CATEGORY: A) B. ANSWER: Ｂ． &lt;img&gt; &amp; &nbsp; &#0; <br> <img> ![a](b) </b> ` ** , " ;
    \frac{ ^ _ \begin{matrix} \left( <math> <mi> "\ud800" null [] true key total 配点 [Score] /0.00
"""
_NUMBERS = "0 -0 -1 1e400 1e-400 1e308 nan inf 1/3 1/0 100% 1048576 4294967295 1.23457E+11 ² ٣ ①"
_NUMBER_TOKENS = [word.encode() for word in [*_NUMBERS.split(), "9" * 20, "9" * 400]]
_TOKENS = [
    *_NUMBER_TOKENS,
    *(word.encode() for word in [*_SYNTAX.split(), "İ", "ß", "\ufdd0\ufdd1", "\ufe00"]),
    *(b"\n", b"\n\n", b"\r", b"\t", b" ", b"", b"\0", b"\xff"),
]
_XML_PARTS = [rb'(?<==")[^"]*(?=")', rb"(?<=>)[^<>\s][^<>]*(?=<)", rb' \w+="[^"]*"']
_JSON_PARTS = [rb'"(?:[^"\\]|\\.)*"', rb"-?\d[\d.]*|true|false|null", rb"\[[^\[\]]*\]"]
_NUMBER_IN_XML = rb'(?<=[">A-Z])[\d.]+(?=["<])'
_TYPED_CELLS = [Percent(0.5), datetime.date(2020, 3, 4), 1e300, 0.5]


def mutate_text(rng: Random, data: bytes, other: bytes) -> bytes:
    at = rng.randrange(len(data) + 1)
    end = at + rng.choice([1, 2, 8, 60])
    start = rng.randrange(len(other) + 1)
    span = data[at:end]
    changes = [
        rng.choice(_TOKENS) + span,
        b"",
        other[start : start + rng.choice([5, 40, 300])],
        rng.choice([span, rng.choice(_TOKENS)]) * rng.choice([2, 50, 2000]),
        rng.randbytes(1) + span[1:],
    ]
    return (data[:at] + rng.choices(changes, [10, 4, 4, 1, 1])[0] + data[end:])[:_MAX_BYTES]


def mutate_xml(rng: Random, data: bytes, other: bytes) -> bytes:
    if zipfile.is_zipfile(io.BytesIO(data)):
        return _mutate_archive(rng, data, lambda part: mutate_xml(rng, part, other))
    if rng.random() < 0.15:
        return mutate_text(rng, data, other)
    return _swap_part(rng, data, other, rng.choice([*_XML_PARTS, None, None]))


def mutate_json(rng: Random, data: bytes, other: bytes) -> bytes:
    if rng.random() < 0.5:
        return mutate_text(rng, data, other)
    return _swap_part(rng, data, other, rng.choice(_JSON_PARTS))


def mutate_table(rng: Random, data: bytes, other: bytes) -> bytes:
    if rng.random() < 0.15:
        return mutate_text(rng, data, other)
    rows, other_rows = _rows(data), _rows(other)
    row = rng.choice(rows)
    at = rng.randrange(len(row) + 1)
    cells = [*rng.choice(other_rows), *rng.choice(rows), b"", rng.choice(_TOKENS)]
    match rng.randrange(8):
        case 0:
            rows.insert(rng.randrange(len(rows) + 1), rng.choice([*rows, *other_rows]))
        case 1:
            rows.remove(row)
        case 2:
            rows = [each[:at] + each[at + 1 :] for each in rows]
        case 3:
            rows = [[*each[:at], rng.choice(cells), *each[at:]] for each in rows]
        case _:
            row[at : at + 1] = [rng.choice([rng.choice(cells), rng.choice(_TOKENS)])]
    separator = rng.choices([b",", b";", b"\t", b" ", b"|"], [20, 1, 1, 1, 1])[0]
    return b"\n".join(map(separator.join, rows))


def mutate_workbook(rng: Random, data: bytes, other: bytes) -> bytes:
    """A table becomes a workbook, and a workbook has its numbers or its bytes changed."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        return _mutate_archive(rng, data, lambda part: _swap_number(rng, part))
    if b"\0" in data:
        return _flip_bytes(rng, data, len(data))
    rows = [[_typed(rng, cell) for cell in row] for row in _rows(mutate_table(rng, data, other))]
    return rng.choice([as_ods, as_xlsx])(rows)


def _rows(data: bytes) -> list[list[bytes]]:
    return [line.split(b",") for line in data.split(b"\n")]


def _typed(rng: Random, cell: bytes) -> object:
    if cell.isdigit():
        return float(cell[:9])
    return rng.choice(_TYPED_CELLS) if rng.random() < 0.05 else cell.decode(errors="replace")


def _swap_part(rng: Random, data: bytes, other: bytes, pattern: bytes | None) -> bytes:
    start, end = _find_part(rng, data, pattern)
    part, borrowed = data[start:end], other[slice(*_find_part(rng, other, pattern))]
    changed = rng.choice([b"", borrowed, part * 2, part + borrowed, rng.choice(_TOKENS)])
    return (data[:start] + changed + data[end:])[:_MAX_BYTES]


def _swap_number(rng: Random, xml: bytes) -> bytes:
    start, end = _find_part(rng, xml, _NUMBER_IN_XML)
    return xml[:start] + rng.choice(_NUMBER_TOKENS) + xml[end:]


def _find_part(rng: Random, data: bytes, pattern: bytes | None) -> tuple[int, int]:
    """The span of a match of the pattern or, without one, of a whole XML element."""
    matches: Sequence[re.Match[bytes]] = list(re.finditer(pattern or rb"<([\w-]++)[^<>]*+>", data))
    if not matches:
        return 0, 0
    match = rng.choice(matches)
    if pattern or match[0].endswith(b"/>"):
        return match.span()
    closing = b"</%s>" % match[1]
    end = data.find(closing, match.end())
    return match.span() if end < 0 else (match.start(), end + len(closing))


def _mutate_archive(rng: Random, data: bytes, mutate: Callable[[bytes], bytes]) -> bytes:
    if rng.random() < 0.25:
        return _flip_bytes(rng, data, 900)  # the archive's directory is at its end
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        chosen = rng.choice([name for name in parts if name.endswith(".xml")])
    except Exception:  # an earlier mutation broke it
        return data
    out = io.BytesIO()
    with zipfile.ZipFile(
        out, "w", rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
    ) as zipped:
        for name, part in parts.items():
            zipped.writestr(name or "_", mutate(part) if name == chosen else part)
    return out.getvalue()


def _flip_bytes(rng: Random, data: bytes, last: int) -> bytes:
    changed = bytearray(data)
    for _ in range(3):
        changed[-rng.randint(1, min(last, len(data)))] = rng.choice([0, 255, rng.randrange(256)])
    return bytes(changed)
