"""Many small writes in one commit: the wait for the disk is shared, and none is skipped."""

import asyncio
import time
from collections.abc import Callable

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError

from hakari.db.batching import (
    GIVE_UP_SECONDS,
    POSTGRES_SETTINGS,
    Batch,
    Batcher,
    Outcomes,
    T,
    met_a_lock,
)
from hakari.db.database import Database, busy_error
from hakari.db.driver import run_sql
from hakari.db.write_lock import Contender

_REJOIN_SECONDS = 0.05
_GATE = 0x68616B617271


def pause_writers(connection: Connection) -> None:
    """Wait for the batches under way, in every process, and start none until this transaction ends.

    On SQLite its write lock does this already.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_GATE)))


class Writer(Batcher):
    # The gate comes first, so that the wait for it is not cut short by lock_timeout.
    _opening = f"SELECT pg_advisory_xact_lock_shared({_GATE}), {POSTGRES_SETTINGS}"

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        if database.is_sqlite:
            self._contender = Contender(database.file)

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Run work in a transaction, and give its result once that is durable."""
        began = time.monotonic()
        while (waited := time.monotonic() - began) < GIVE_UP_SECONDS:
            try:
                return await self._submit(work)
            except OperationalError as error:
                if not met_a_lock(error):
                    raise
            await asyncio.sleep(_REJOIN_SECONDS + waited)  # then it joins a later batch
        raise busy_error()

    async def _transact(self, batch: Batch) -> Outcomes:
        if self._database.is_sqlite:
            return await self._on_sqlite(batch)
        return await asyncio.to_thread(self._on_postgres, batch)

    async def _on_sqlite(self, batch: Batch) -> Outcomes:
        """Only the commit goes to a thread, which would queue for the GIL after each statement."""
        with (
            self._database.engine.connect() as connection,
            self._contender.turn(connection, GIVE_UP_SECONDS) as pauses,
        ):
            connection.begin()
            for pause in pauses:
                await asyncio.sleep(pause)
            outcomes = batch(connection)
            await asyncio.to_thread(run_sql, connection, "COMMIT")
        return outcomes

    def _on_postgres(self, batch: Batch) -> Outcomes:
        with self._database.transaction() as connection:
            return batch(connection)
