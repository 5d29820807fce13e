"""Many small writes in one commit: the wait for the disk is shared, and none is skipped."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Connection

from app.db.database import Database

T = TypeVar("T")
Work = Callable[[Connection], Any]

BATCH_LIMIT = 64


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[Work, asyncio.Future[Any]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Run work in a transaction, and give its result once that is committed."""
        reply: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, reply))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await reply

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:BATCH_LIMIT], self._waiting[BATCH_LIMIT:]
            try:
                outcomes = await asyncio.to_thread(self._commit, [work for work, _ in batch])
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, reply), outcome in zip(batch, outcomes, strict=True):
                if reply.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    reply.set_exception(outcome)
                else:
                    reply.set_result(outcome)

    def _commit(self, batch: list[Work]) -> list[Any]:
        outcomes = []
        with self._database.transaction() as connection:
            for work in batch:
                savepoint = connection.begin_nested()
                try:
                    outcomes.append(work(connection))
                except Exception as error:
                    savepoint.rollback()
                    outcomes.append(error)
                else:
                    savepoint.commit()
        return outcomes
