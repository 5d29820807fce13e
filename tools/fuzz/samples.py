"""Sound files for the mutations to start from, cut small so that many are tried each second."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from hakari.formats.questions.files import write_items
from hakari.questions.item import parse_item, parse_items
from tools.fuzz import expressions

_RESPONSES = [
    "id,name,q1,q2,q3,total\n1,A,1,0,NA,1\n2,B,0,1,1,2\n3,C,1,1,,2",
    "id,q1,q2,q3\nkey,B,AC,4\n1,B,A,4\n2,C,AC,5",
    "person,item,correct\na,q1,1\na,q2,0\nb,q1,○\nb,q2,×",
    "Timestamp,Total score,Name,Name [Score],Q,Q [Score]\nt,1.00 / 1,a,-- / 0,4,1.00 / 1",
    "Surname,State,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00\nA,Finished,1.00,1.00,0.00\nB,Finished,1,-,1",
]
_PARAMETERS = ["code,a,b,c\nq1,1.2,-0.5,0.2\nq2,0.8,1,0", ",a1,d,g,u\nq1,1.1,0.3,0,1\nq2,2,-1,0,1"]
_SECONDS = [
    "id,q1,q2\ns1,30,1:05\ns2,12.5,\ns3,0,44\n",
    "q1,q2\n30,65\n12,NA\n7,44\n",
    "person,item,seconds\ns1,q1,30\ns1,q2,65\ns2,q1,12.5\ns3,q1,7\n",
]
_ROSTERS = ["name,id\nPupil A,1\nPupil B,2", "学籍番号,姓,名\n7,生徒,一", "Pupil A\nPupil B"]
_QUESTIONS = [
    "question,A,B,C,answer\nWhy?,1,2,3,B\nHow?,x,y,z,A",
    "問題文,選択肢1,選択肢2,正解,a,b\nなぜ,50%,3/4,2,1.1,0\nどれ,x,y,1,,",
]
_WRITTEN = {
    "aiken": ["Why?\nA. x\nB) $y$\nANSWER: B\n\nHow?\nA. 1\nB. 2\nANSWER: A\n"],
    "cloze": [
        "A cube has {1:NUMERICAL:=6:0,5#Yes~%50%8~*#No} faces, each a {2:MCS:circle~=square}.",
        r"<p>\(x = {:SAC:=a\}b\#c~%100%d*&amp;#e}\) and [[1]] {1:MULTICHOICE_V:~=<b>f</b>~g}</p>",
        "Primes: {1:MR:=2~=3~%-50%4} and {1:SA:=**odd**~=&#126;} {0:NM:=1e3}",
    ],
    "qti1": [
        '<questestinterop><item ident="q"><presentation><material><mattext>Why?</mattext>'
        '</material><response_lid ident="r"><render_choice><response_label ident="a"><material>'
        '<mattext>x</mattext></material></response_label><response_label ident="b"><material>'
        "<mattext>y</mattext></material></response_label></render_choice></response_lid>"
        "</presentation><resprocessing><respcondition><conditionvar>"
        '<varequal respident="r">b</varequal></conditionvar><setvar action="Set">100</setvar>'
        "</respcondition></resprocessing></item></questestinterop>"
    ],
    "question-table": _QUESTIONS,
    "responses": _RESPONSES,
    "seconds": _SECONDS,
    "parameters": _PARAMETERS,
    "roster": _ROSTERS,
    "workbook": _QUESTIONS + _RESPONSES + _PARAMETERS + _ROSTERS,
}
_EXPORTED = {
    "gift": "gift",
    "moodle-xml": "moodle-xml",
    "qti2": "qti",
    "json": "json",
    "question-table": "csv",
}
_GAPS = [{"kind": "number", "answers": ["6"]}, {"kind": "text", "answers": ["a", "b"]}]
_IN_PARTS = [
    {"kind": "gaps", "stem": "[[1]] of [[2]]", "gaps": _GAPS},
    {"kind": "match", "pairs": [{"left": x, "right": x * 2} for x in "ab"], "decoys": ["c"]},
    {"kind": "order", "sequence": [*"abc"], "passage": {"code": "p", "text": "Bees hum."}},
    {"kind": "number", "stem": "[[p]]?", "answers": ["[[p/2]]"], "variables": {"p": "2..4"}},
]
_XLS = Path(__file__).parents[2] / "tests/fixtures/cells.xls"
_LINES_OF_A_TABLE = 6


def own_samples(reader: str) -> list[bytes]:
    if reader == "expression":
        return list(expressions.SAMPLES)
    samples = [text.encode() for text in _WRITTEN.get(reader, [])]
    if reader == "workbook":
        samples.append(_XLS.read_bytes())
    if reader in _EXPORTED:
        items = parse_items(json.loads((files("hakari") / "starter/maths.en.json").read_bytes()))
        for start in range(0, len(items), 8):
            samples.append(write_items(items[start : start + 2], _EXPORTED[reader], title="t").data)
        for raw in _IN_PARTS:
            item = parse_item({"code": "q", "stem": "Which?"} | raw)
            samples.append(write_items([items[0], item], _EXPORTED[reader], title="t").data)
    return samples


def pieces(reader: str, data: bytes) -> Iterator[bytes]:
    """Small files of the same format, each with a few of this one's entries."""
    if data.startswith((b"PK", b"\xd0\xcf")) or reader in ("json", "qti2"):
        yield data
    elif reader in ("gift", "aiken"):
        blocks = data.split(b"\n\n")
        yield from (b"\n\n".join(blocks[at : at + 2]) for at in range(0, len(blocks), 2))
    elif reader in ("moodle-xml", "qti1"):
        root, entry = (b"questestinterop", b"item") if reader == "qti1" else (b"quiz", b"question")
        for found in re.findall(rb"<%s .*?</%s>" % (entry, entry), data, re.DOTALL)[:10]:
            yield b"<%s>%s</%s>" % (root, found, root)
    else:
        yield b"".join(data.splitlines(keepends=True)[:_LINES_OF_A_TABLE])
