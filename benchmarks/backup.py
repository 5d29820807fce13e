"""A backup under load, restored elsewhere: python -m benchmarks.backup [--postgres]"""

import argparse
import subprocess
import time

from benchmarks import load_site
from benchmarks.witnesses import assert_stored_once, lost, stored_answers, witnessed
from tests.support.api import Caller
from tests.support.server import run_hakari, serving


def run(settings, token, elsewhere, *, answers_first, examinees=32):
    """Gives the answers due in the backup and those given during it, and the seconds taken."""
    settings.data_dir.mkdir(exist_ok=True)  # on PostgreSQL nothing else has made it
    file = settings.data_dir / "backup"
    with serving(settings, "--no-worker", stderr=subprocess.DEVNULL) as server:
        test_id = Caller(server.client, token).test()
        with witnessed([server.port], test_id, examinees=examinees) as seen:
            while seen.acknowledged < answers_first:
                seen.await_answers(100)
            due, began = seen.acknowledged, time.monotonic()
            run_hakari(settings, "backup", file, check=True)
            meanwhile, backed_up = seen.acknowledged - due, time.monotonic()
    assert_stored_once(seen, settings)
    assert meanwhile > 0
    assert not seen.faults
    restoring = time.monotonic()
    run_hakari(elsewhere, "restore", file, check=True)
    seconds = backed_up - began, time.monotonic() - restoring
    assert lost(seen, stored_answers(elsewhere), before=began) == 0
    return due, meanwhile, *seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=10_000, help="given before the backup")
    load_site.add_database_option(parser)
    options = parser.parse_args()
    with (
        load_site.installed(postgres=options.postgres) as (settings, token),
        load_site.installed(postgres=options.postgres) as (elsewhere, _),
    ):
        due, meanwhile, backup, restore = run(
            settings, token, elsewhere, answers_first=options.answers
        )
    print(f"The backup took {backup:.1f} s, while {meanwhile:,} answers came in without an error.")
    print(
        f"The restore took {restore:.1f} s. It is consistent, and has all {due:,} earlier answers."
    )


if __name__ == "__main__":
    main()
