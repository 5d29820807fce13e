"""Small reads from the event loop, without a thread and a transaction for each."""

import asyncio
from collections.abc import Callable

from sqlalchemy import Connection

from hakari.db.batching import Batch, Batcher, Outcomes, T


class Reader(Batcher):
    async def read(self, work: Callable[[Connection], T]) -> T:
        """Run work on a snapshot that is no older than this call."""
        return await self._submit(work)

    async def _transact(self, batch: Batch) -> Outcomes:
        if self._database.is_sqlite:  # a reader never waits there
            return self._read(batch)
        return await asyncio.to_thread(self._read, batch)

    def _read(self, batch: Batch) -> Outcomes:
        with self._database.snapshot() as connection:
            outcomes = batch(connection)
            connection.commit()  # after a rollback, psycopg would prepare its statements again
        return outcomes
