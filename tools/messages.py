"""Keeps the catalogues in step with the code: python -m tools.messages (or make messages).

New messages are added with an empty translation, dead ones are dropped, those that may be stored
get a key, and what is left to put right is printed.
"""

import ast
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from string import Formatter

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po
from jinja2 import Environment

from hakari.messages import STORED, new_key, stored_templates

APP = Path(__file__).parents[1] / "app" / "hakari"
# Every key that has been given out, with the names of the values that are stored under it.
ISSUED_KEYS = APP.parents[1] / "tests" / "locales" / "issued_keys.json"

# A job stores whatever these say: its error, a file's problems, a verdict or a flag.
_SAID_IN_JOBS = re.compile(
    r"formats/(responses/|tables/|archive|text|person_headings)|irt/(estimation|recalibration)/"
    r"|questions/(content|kinds/gaps\.py)|services/calibration/fairness|services/lti/(calls|rosters)"
    r"|reports/groups"
)
# Elsewhere a Message may be stored if its module deals with the audit log or with jobs.
_BACK_END = re.compile("models/|services/|server/")
_STORES = re.compile(r"\b(audit|Job|jobs)\b")

_PERCENT_OR_TAG = re.compile(r"%\(\w+\)[-\d.]*[a-z]|%%?|</?[a-z][^<>]*>")
_NOT_FILLED = defaultdict(lambda: re.compile(r"%\(\w+\)"), {".html": re.compile(r"\{[a-z_]+\}")})


@dataclass
class Use:
    """Where a message is said. Python fills in {name}, and a template %(name)s."""

    plural: str | None = None
    files: list[Path] = field(default_factory=list)


def extract(package: Path) -> dict[str, Use]:
    """Every message by its English text, in the order of the files."""
    found: dict[str, Use] = {}
    in_python = [(path, text, None) for path, text, _ in _in_python(package)]
    for path, text, plural in (*in_python, *_in_templates(package)):
        use = found.setdefault(text, Use())
        use.plural = use.plural or plural
        if (file := path.relative_to(package)) not in use.files:
            use.files.append(file)
    for path in package.rglob(STORED.name):  # old entries still say what the code no longer does
        for text in json.loads(path.read_bytes()).values():
            found.setdefault(text, Use(files=[path.relative_to(package)]))
    return found


def unkeyed(package: Path) -> list[str]:
    """The messages that may be stored and have no key yet."""
    found = []
    for path, text, taker in _in_python(package):
        name = path.relative_to(package).as_posix()
        recorded = (
            taker == "Message" and _BACK_END.match(name) and _STORES.search(path.read_text("utf-8"))
        )
        if (recorded or _SAID_IN_JOBS.match(name)) and text not in stored_templates().values():
            found.append(text)
    return found


def value_names(template: str) -> list[str]:
    return sorted({name for _, name, _, _ in Formatter().parse(template) if name})


def _add_keys(texts: list[str]) -> None:
    added = {new_key(text): text for text in texts}
    names = {key: " ".join(value_names(text)) for key, text in added.items()}
    for file, more in ((STORED, added), (ISSUED_KEYS, names)):
        whole = json.loads(file.read_bytes()) | more
        file.write_text(
            json.dumps(whole, ensure_ascii=False, indent=0, sort_keys=True) + "\n", "utf-8"
        )


def faults(messages: dict[str, Use], po: Path) -> list[str]:
    catalogue = _read(po)
    found = [f"not used: {text!r}" for text in catalogue if text not in messages]
    for text, use in messages.items():
        if any(_NOT_FILLED[file.suffix].search(text) for file in use.files):
            found.append(f"never filled in, as a template takes %(x)s and Python {{x}}: {text!r}")
        plural, translation = catalogue.get(text, (None, ""))
        if not translation or plural != use.plural:
            found.append(f"not translated: {text!r}")
        elif any(
            _placeholders(translation, kind) != _placeholders(use.plural or text, kind)
            for kind in {file.suffix for file in use.files}
        ):
            found.append(f"different placeholders: {text!r} and {translation!r}")
    return found


def update(messages: dict[str, Use], po: Path) -> None:
    known, fresh = _read(po), Catalog(locale=po.stem)
    for text, use in messages.items():
        translation = known.get(text, (None, ""))[1]
        entry = fresh.add(
            (text, use.plural) if use.plural else text,
            (translation,) if use.plural else translation,
            locations=[(file.as_posix(), 0) for file in use.files],
        )
        entry.flags.clear()
    entries = BytesIO()
    write_po(entries, fresh, width=0, omit_header=True, include_lineno=False)
    # Babel's own header has a date, which would change the file on every run.
    header = po.read_bytes().partition(b"\n\n")[0].rstrip()
    po.write_bytes(header + b"\n\n" + entries.getvalue().rstrip() + b"\n")


def _read(po: Path) -> dict[str, tuple[str | None, str]]:
    """Each entry's English plural and its translation. Japanese has one form for any count."""
    with po.open("rb") as file:
        entries = [entry for entry in read_po(file, abort_invalid=True) if entry.id]
    found = {}
    for entry in entries:
        text, plural = entry.id if entry.pluralizable else (entry.id, None)
        translation = entry.string[0] if entry.pluralizable else entry.string
        found[text] = (plural, "" if entry.fuzzy else translation)  # fuzzy ones are never shown
    return found


def _placeholders(text: str, suffix: str) -> set[object] | None:
    if suffix == ".html":
        return set(_PERCENT_OR_TAG.findall(text)) - {"%%"}
    try:
        return {part[1:] for part in Formatter().parse(text) if part[1] is not None}
    except ValueError:
        return None


def _in_python(package: Path) -> Iterator[tuple[Path, str, str]]:
    """Each literal with its file and the name of the class that it is given to."""
    files = {path: list(ast.walk(ast.parse(path.read_bytes()))) for path in _files(package, "py")}
    classes = [node for nodes in files.values() for node in nodes if isinstance(node, ast.ClassDef)]
    takers = {"Message", "HakariError"}
    while heirs := {c.name for c in classes if takers & set(map(_name, c.bases))} - takers:
        takers |= heirs
    for path, nodes in files.items():
        calls = (node for node in nodes if isinstance(node, ast.Call) and node.args)
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            if (taker := _name(call.func)) in takers:
                yield from ((path, text, taker) for text in _literals(call.args[0], path))


def _literals(node: ast.expr, path: Path) -> list[str]:
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.IfExp():
            return _literals(node.body, path) + _literals(node.orelse, path)
        case ast.JoinedStr() | ast.BinOp():
            raise ValueError(f"{path}:{node.lineno}: write this as one literal with {{names}}.")
    return []  # a Message that was made elsewhere


def _name(node: ast.expr) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _in_templates(package: Path) -> Iterator[tuple[Path, str, str | None]]:
    environment = Environment(extensions=["jinja2.ext.i18n"], trim_blocks=True, lstrip_blocks=True)
    environment.install_null_translations(newstyle=True)
    environment.policies["ext.i18n.trimmed"] = True
    for path in _files(package, "html"):
        for _, function, given in environment.extract_translations(path.read_text("utf-8")):
            text, *rest = given if isinstance(given, tuple) else (given,)
            if text:
                yield path, text, rest[0] if function == "ngettext" else None


def _files(package: Path, extension: str) -> list[Path]:
    return sorted(package.rglob(f"*.{extension}"))


def main() -> int:
    _add_keys(unkeyed(APP))
    messages, left = extract(APP), 0
    for po in _files(APP, "po"):
        update(messages, po)
        found = faults(messages, po)
        print(*found, f"{po.name}: {len(messages)} messages, {len(found)} to put right", sep="\n")
        left += len(found)
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())
