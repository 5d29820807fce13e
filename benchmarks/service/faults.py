"""What the service survives: python -m benchmarks.service.faults CHECK [--postgres]"""

import argparse
import statistics
from itertools import pairwise

from benchmarks.service.site import add_command
from tests.support.databases import installed
from tests.support.faults import AT_ONCE, back_up_under_load, share_one_database, survive_kills


def kills(options):
    """kill -9 under load, again and again."""
    with installed(postgres=options.postgres) as (settings, token):
        seen, pauses = survive_kills(settings, token, kills=options.kills)
    print(f"{seen.acknowledged:,} answers were acknowledged, and each is stored once.")
    print(f"{seen.resumed:,} attempts were cut off, and each resumed on its question.")
    for victim, seconds in pauses.items():
        if seconds:
            median = statistics.median(seconds)
            print(
                f"{len(seconds)} kills of the {victim}: answering again in a median {median:.2f} s."
            )


def backup(options):
    """A backup under load, restored elsewhere."""
    with (
        installed(postgres=options.postgres) as (settings, token),
        installed(postgres=options.postgres) as (elsewhere, _),
    ):
        due, meanwhile, backup, restore = back_up_under_load(
            settings, token, elsewhere, answers_first=options.answers
        )
    print(f"The backup took {backup:.1f} s, while {meanwhile:,} answers came in without an error.")
    print(
        f"The restore took {restore:.1f} s. It is consistent, and has all {due:,} earlier answers."
    )


def processes(options):
    """Two servers and two workers on one database."""
    with installed(postgres=options.postgres) as (settings, token):
        worst, triggers, jobs = share_one_database(settings, token, attempts=200, runs=5)
    waited = sum(later.created_at < earlier.ended_at for earlier, later in pairwise(jobs))
    print(f"200 interleaved attempts: θ is within {worst:.0e} of a brute-force integral.")
    print(f"{triggers} triggers, {AT_ONCE} at once, made {len(jobs)} calibrations.")
    print(f"None overlapped, though {waited} were queued while the one before was running.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    option = add_command(commands, kills)
    option("--kills", type=int, default=55)
    option = add_command(commands, backup)
    option("--answers", type=int, default=10_000, help="given before the backup")
    add_command(commands, processes)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
