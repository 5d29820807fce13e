"""What the service survives: python -m benchmarks.service.faults CHECK [--postgres]"""

import argparse
import shutil
import statistics
import sys
import tempfile
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from benchmarks.service.site import add_command
from hakari.config import Settings
from hakari.services.installation import open_database
from tests.support import races
from tests.support.api import add_user
from tests.support.cluster import own_cluster
from tests.support.databases import installed
from tests.support.faults import (
    AT_ONCE,
    back_up_under_load,
    outlast_full_disks,
    share_one_database,
    survive_kills,
)

LMS_STUDENTS = 4  # at a time
LARGEST_TO_FILL = 256 * 2**20


def report(day):
    in_all = day.guests.acknowledged + day.in_lms.acknowledged
    print(f"{in_all:,} answers were acknowledged, and each is stored once.")
    print(f"{day.grades:,} grades were owed to the LMS, and each is there.")


def kills(options):
    """kill -9 under load, again and again."""
    with installed(postgres=options.postgres) as (settings, token):
        # All its guests have one address, and on a fast machine pass that limit within minutes.
        settings = settings.model_copy(update={"guest_starts": 1_000_000})
        day, pauses = survive_kills(settings, token, kills=options.kills, lms_students=LMS_STUDENTS)
    report(day)
    print(f"{day.guests.resumed:,} attempts were cut off, and each resumed on its question.")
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
        day, due, meanwhile, backup, restore = back_up_under_load(
            settings, token, elsewhere, answers_first=options.answers, lms_students=LMS_STUDENTS
        )
    print(f"The backup took {backup:.1f} s, while {meanwhile:,} answers came in without an error.")
    print(
        f"The restore took {restore:.1f} s. It is consistent, and has all {due:,} earlier answers."
    )
    print(f"The restored service sent the LMS all {day.grades:,} grades that it owed.")


def full(options):
    """A disk that fills up under load. On PostgreSQL it starts a server of its own there."""
    if shutil.disk_usage(options.folder).total > LARGEST_TO_FILL:
        sys.exit("Name a folder on a file system of at most 256 MB, such as a new tmpfs.")
    tempfile.tempdir = str(options.folder)
    with ExitStack() as stack:
        cluster = stack.enter_context(own_cluster()) if options.postgres else None
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = Settings(data_dir=data, database_url=cluster and cluster.url, public_url=None)
        database = open_database(settings)
        token = add_user(database, "teacher")
        database.engine.dispose()
        revive = cluster.revive if cluster else lambda: None
        day = outlast_full_disks(settings, token, data, times=options.times, revive=revive)
    print(f"It was full {options.times} times. {day.guests.faults['503']} requests got a 503.")
    report(day)


def race(options):
    """Answering while a teacher corrects, edits, erases and deletes."""
    with installed(postgres=options.postgres) as (settings, token):
        report(races.answer_while_correcting(settings, token, rounds=options.rounds))
    with installed(postgres=options.postgres) as (settings, token):
        for name, outcomes in races.run_pairs(settings, token, rounds=options.rounds).items():
            print(f"{name}: {dict(outcomes)}")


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
    option("--kills", type=int, default=200)
    option = add_command(commands, backup)
    option("--answers", type=int, default=10_000, help="given before the backup")
    option = add_command(commands, full)
    option("folder", type=Path, help="on a small file system, which will be filled")
    option("--times", type=int, default=5)
    add_command(commands, race)("--rounds", type=int, default=30)
    add_command(commands, processes)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
