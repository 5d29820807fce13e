"""python -m tools.fuzz READER [MORE SAMPLE FILES]

A reader may take a file or refuse it with a HakariError. Anything else is a finding, and so is a
file that takes it too long. Each finding's file is saved, and the exit status is then 1.
"""

import argparse
import os
import signal
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from hakari.errors import HakariError
from tools.fuzz.mutations import Mutation
from tools.fuzz.readers import READERS, Reader
from tools.fuzz.samples import own_samples, pieces

HANG_SECONDS = 2
_MAX_KEPT_BYTES = 20_000


@dataclass
class Outcome:
    tried: int = 0
    read: int = 0
    sentences: set[str] = field(default_factory=set)
    findings: dict[str, bytes] = field(default_factory=dict)


def fuzz(
    read: Reader, mutate: Mutation, samples: list[bytes], seconds: float, seed: int
) -> Outcome:
    """Go on for this much CPU time. A file that draws a new sentence becomes a sample."""
    rng, outcome, end = Random(seed), Outcome(), _cpu_time() + seconds
    while _cpu_time() < end:
        data = rng.choice(samples)
        for _ in range(rng.choice([1, 1, 2, 3, 6])):
            data = mutate(rng, data, rng.choice(samples))
        said = try_file(read, rng, data, outcome)
        if not said <= outcome.sentences and len(data) < _MAX_KEPT_BYTES:
            samples = [*samples, data]
        outcome.sentences |= said
    return outcome


def try_file(read: Reader, rng: Random, data: bytes, outcome: Outcome) -> set[str]:
    outcome.tried += 1
    signal.signal(signal.SIGPROF, _hung)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        try:
            said = read(rng, data)
            outcome.read += 1
        except HakariError as error:
            said = [error.message, *(problem.why for problem in error.problems)]
        "".join(said).encode()  # a lone surrogate would break the reply
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-2 if type(error) is TimeoutError else -1]
        name = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        outcome.findings.setdefault(name, data)
        return set()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return {getattr(sentence, "template", "") for sentence in said}


def _hung(*_: object) -> None:
    raise TimeoutError


def _cpu_time() -> float:
    return sum(os.times()[:4])  # with the children, which open the workbooks


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("samples", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--findings", type=Path, default=Path("findings"), help="a folder")
    args = parser.parse_args()
    samples = own_samples(args.reader)
    samples += [piece for path in args.samples for piece in pieces(args.reader, path.read_bytes())]
    outcome = fuzz(*READERS[args.reader], samples, args.seconds, args.seed)
    for name, data in outcome.findings.items():
        args.findings.mkdir(exist_ok=True)
        (args.findings / f"{args.reader}-{name}").write_bytes(data)
        print(args.findings / f"{args.reader}-{name}")
    print(
        f"{args.reader}: {outcome.tried:,} files tried, {outcome.read:,} read, "
        f"{len(outcome.sentences)} different sentences, {len(outcome.findings)} findings"
    )
    sys.exit(bool(outcome.findings))


if __name__ == "__main__":
    main()
