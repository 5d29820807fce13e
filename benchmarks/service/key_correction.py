"""Correcting a key that many have answered: python -m benchmarks.service.key_correction

In a bank of 96, the most served item is in a quarter of the attempts. Meanwhile a second connection
keeps asking for SQLite's write lock, as examinees do. The baseline is the same on fewer attempts.
"""

import gc
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from hakari.config import Settings
from hakari.models import BankItem, Step
from hakari.services.accounts.users import get_user_named
from hakari.services.corrections.keys import correct_key, preview
from hakari.services.corrections.planning import NewKey
from hakari.services.installation import open_database
from hakari.services.paging import Window
from tests.support.large_data import fill


def longest_wait(database, work):
    """The longest time for which the write lock could not be had while work ran."""
    other = sqlite3.connect(database.engine.url.database, timeout=0, isolation_level=None)
    with closing(other), ThreadPoolExecutor(1) as pool:
        running, free_at, longest = pool.submit(work), time.perf_counter(), 0.0
        while not running.done():
            with suppress(sqlite3.OperationalError):
                other.executescript("BEGIN IMMEDIATE; ROLLBACK")
                free_at = time.perf_counter()
            time.sleep(0.002)
            longest = max(longest, time.perf_counter() - free_at)
        running.result()
    return longest


def measure(database, n_attempts):
    filled = fill(database, n_items=96, n_attempts=n_attempts, class_size=10)
    gc.freeze()  # as `hakari serve` does
    change, now = (NewKey(options=[2]), Window(limit=200)), datetime.now(UTC)
    with database.reading() as session:
        user = get_user_named(session, filled.user)
        served = select(BankItem).join(Step).group_by(BankItem.pk).order_by(func.count().desc())
        item = session.scalars(served).first()
        began = time.perf_counter()
        effect = preview(session, item, *change, user=user, now=now)
    previewed = time.perf_counter()
    wait = longest_wait(
        database, lambda: correct_key(database, item.bank_id, item.id, *change, user=user, now=now)
    )
    times = (previewed - began, time.perf_counter() - previewed, wait)
    print(f"| {effect.answers:,} | {effect.now_right + effect.now_wrong:,} |", end="")
    print("".join(f" {seconds:.2f} |" for seconds in times))


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as every command does
    print("| answers | changed | preview, s | correction, s | longest lock, s |")
    print("| --- " * 5 + "|")
    for n_attempts in (10_000, 100_000):
        with TemporaryDirectory() as folder:
            database = open_database(Settings(data_dir=Path(folder), database_url=None))
            measure(database, n_attempts)
            database.engine.dispose()
