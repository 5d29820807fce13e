from random import Random

import pytest

from hakari.errors import InvalidError
from tools.fuzz import __main__ as fuzzer
from tools.fuzz.mutations import mutate_text
from tools.fuzz.readers import READERS
from tools.fuzz.samples import own_samples


def crash(rng, data):
    return [data.decode("ascii")]


def hang(rng, data):
    while True:
        data = bytes(reversed(data))


def refuse(rng, data):
    raise InvalidError("The file is empty.")


@pytest.mark.parametrize(
    ("read", "found"), [(crash, {"UnicodeDecodeError"}), (hang, {"TimeoutError"}), (refuse, set())]
)
def test_a_crash_and_a_hang_are_findings_and_a_refusal_is_none(read, found, monkeypatch):
    monkeypatch.setattr(fuzzer, "HANG_SECONDS", 0.2 if read is hang else 60)
    outcome = fuzzer.fuzz(read, mutate_text, ["é".encode() * 50], seconds=0.1, seed=0)
    assert {name.partition("-")[0] for name in outcome.findings} == found


@pytest.mark.parametrize("reader", READERS)
def test_each_reader_has_samples_that_it_reads(reader):
    read, _ = READERS[reader]
    outcome = fuzzer.Outcome()
    for sample in own_samples(reader)[:4]:
        fuzzer.try_file(read, Random(1), sample, outcome)
    assert outcome.read and not outcome.findings
