"""The hakari command run inside the test's own process, and simulated files for it to read."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

from hakari.cli import main
from hakari.formats.responses.export import write_responses
from hakari.irt.simulate import simulate_bank, simulate_form


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))


@pytest.fixture
def hakari(monkeypatch, capsys, tmp_path):
    """Runs in tmp_path. An exception that would print a traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["hakari", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Run(stopped.value.code, *capsys.readouterr())

    return run


def simulated_form(persons, items, seed=0):
    rng = np.random.default_rng(seed)
    return simulate_form(simulate_bank(items, rng), rng.normal(size=persons), rng)


def as_csv(responses, codes=None):
    persons = [f"p{number}" for number in range(responses.n_persons)]
    codes = codes or [f"q{number}" for number in range(responses.n_items)]
    return write_responses(persons, codes, responses, "csv")
