"""Times each command in a process of its own."""

import json
import resource
import subprocess

import numpy as np
import typer

from hakari.cli import cli
from hakari.irt.simulate import simulate_bank, simulate_responses
from tests.support.accounts import PASSWORD
from tests.support.api import spread_items
from tests.support.server import HAKARI, environment, serving

# Each is given the files of _write_files, and the installation that the routes were timed on.
COMMANDS = [
    "user add newcomer --password-stdin",
    "user password newcomer --password-stdin",
    "token create newcomer",
    "backup backup.hakari",
    "restore backup.hakari",
    "move sqlite:///moved.sqlite3",
    "calibrate answers.csv --json",
    "calibrate answers.csv --report report.html",
    "calibrate answers.csv --evidence --out results.xlsx",
    "evaluate wide.csv --splits 3",
    "equate answers.csv answers.csv",
    "items check items.json",
    "simulate attempts items.json",
    "simulate recovery wide.csv --runs 3",
    "demo demo --no-serve",
]


def time_commands(settings, folder, size, words):
    """Gives the milliseconds by line, and the commands that were not timed."""
    lines = [f"hakari {line}" for line in ("serve", *COMMANDS)]
    lines = [line for line in lines if not words or any(word in line for word in words)]
    if lines:
        _write_files(folder, size["n_items"], size["n_attempts"])
    found = {}
    for line in lines:
        began = _children_seconds()
        _run(line, settings, folder)
        found[line] = 1000 * (_children_seconds() - began)
    names = _names(typer.main.get_command(cli), "hakari")
    return found, {name for name in names if not any(line.startswith(name) for line in lines)}


def _run(line, settings, folder):
    if line == "hakari serve":  # up to its first reply
        with serving(settings, "--no-worker", stderr=subprocess.DEVNULL) as server:
            server.client.get("/healthz").raise_for_status()
        return
    ran = subprocess.run(
        [*HAKARI, *line.split()[1:]],
        input=PASSWORD,
        cwd=folder,
        env=environment(settings),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, (line, ran.stderr)


def _children_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _names(command, name):
    if not hasattr(command, "commands"):
        return [name]
    return [
        one for word, inner in command.commands.items() for one in _names(inner, f"{name} {word}")
    ]


def _write_files(folder, n_items, n_attempts):
    """answers.csv has five answers a person. wide.csv has 24, from a fiftieth of the people."""
    rng = np.random.default_rng(0)
    for name, items, people, length in (
        ("answers.csv", n_items, n_attempts, 5),
        ("wide.csv", 24, max(n_attempts // 50, 100), 24),
    ):
        bank, theta = simulate_bank(items, rng), rng.normal(size=people)
        given = simulate_responses(bank, theta, rng, length=length, adaptive=False)
        cells = np.column_stack([given.person, given.item, given.marks])
        np.savetxt(folder / name, cells, "p%d,q%d,%d", header="person,item,correct", comments="")
    (folder / "items.json").write_text(json.dumps(spread_items(n_items)))
