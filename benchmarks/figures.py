"""Reruns sections of docs/figures.md, and rewrites them: python -m benchmarks.figures [SECTION ...]

A section's name is its heading's anchor, such as exam-hall. Its commands are its `sh` block, and
what they print replaces all that follows that block. With no names it runs them all, for hours.
"""

import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "figures.md"
SECTION = re.compile(
    r"^### (?P<title>.+)\n(?:(?!#).*\n)*?"
    r"```sh\n(?P<commands>(?:python .+\n)+)```\n"
    r"(?P<figures>(?:(?!##+ ).*\n)*)",
    re.MULTILINE,
)


def sections(text):
    return {one["title"].lower().replace(" ", "-"): one for one in SECTION.finditer(text)}


def output_of(command):
    """What it prints, as Markdown. One that misses a target exits with 1, and still counts."""
    print(command, flush=True)
    _, *arguments = shlex.split(command)
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout or "Traceback" in done.stderr:
        sys.exit(f"{done.stdout}{done.stderr}It failed, so its section is as it was.")
    printed = done.stdout.strip("\n")
    if not re.search(r"^\|", printed, re.MULTILINE):  # what has a table is Markdown already
        printed = f"```text\n{printed}\n```"
    return printed + ("\n\nIt exited with 1: a figure fell short." if done.returncode else "")


def rerun(name):
    commands = sections(PAGE.read_text("utf-8"))[name]["commands"].splitlines()
    today, load = datetime.now(UTC).date(), os.getloadavg()[0]
    parts = [f"*Printed on {today}, on {os.cpu_count()} cores whose load was {load:.1f} before.*"]
    for command in commands:
        parts += [f"`{command}`"] * (len(commands) > 1) + [output_of(command)]
    text = PAGE.read_text("utf-8")  # it may have been edited meanwhile
    start, end = sections(text)[name].span("figures")
    text = "\n\n".join([text[:start].rstrip(), *parts, text[end:]])
    PAGE.write_text(text.rstrip() + "\n", "utf-8")


def main(names):
    known = sections(PAGE.read_text("utf-8"))
    if not set(names) <= known.keys():
        sys.exit(f"{__doc__}\nThe sections are: {', '.join(known)}")
    for name in names or known:
        rerun(name)


if __name__ == "__main__":
    main(sys.argv[1:])
