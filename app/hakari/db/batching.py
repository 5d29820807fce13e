"""Batches: the small reads and writes of many requests, run in one transaction.

A batch of writes shares one wait for the disk, and each is acknowledged only after the commit.
"""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError

from hakari.db.database import OUTAGES, Database, busy_error
from hakari.db.prepared import BatchCache, run_sql, send_changes
from hakari.db.write_lock import FairWriter
from hakari.errors import HakariError

log = logging.getLogger(__name__)

T = TypeVar("T")
Outcomes = dict[asyncio.Future[Any], Any]  # for each reply, a result or an error
Batch = Callable[[Connection], Outcomes]

BATCH_LIMIT = 128
QUEUE_LIMIT = 5000
# New work is refused once the oldest has waited this long, and any work fails after the second.
BEHIND_SECONDS = 2.0
GIVE_UP_SECONDS = 5.0
# On PostgreSQL a transaction costs as much as several answers, so a small batch waits for more.
_SMALL_BATCH, _LINGER_SECONDS = 16, 0.004

# Batches lock rows in order of arrival and could deadlock, so a lock soon times out and that work
# is retried. A sequential scan, planned while a table was small, would stay as an exam fills it.
_POSTGRES_SETTINGS = (
    "set_config('lock_timeout', '20ms', true), set_config('enable_seqscan', 'off', true), "
    "set_config('jit', 'off', true)"
)

_RETRY_SECONDS = 0.05
_WRITERS_LOCK = 0x68616B617271


class _Request(NamedTuple):
    work: Callable[[Connection], Any]
    keys: dict[str, str]
    reply: asyncio.Future[Any]
    since: float
    undo: list[Callable[[], None]]


def on_rollback(connection: Connection, undo: Callable[[], None]) -> None:
    """For work in a batch that has changed something in memory: how to take that back."""
    connection.info.get("undo", []).append(undo)


class Batcher(ABC):
    """Work may be run more than once, so it registers changes in memory with on_rollback.

    Its keys name the rows that it is about, which a Lookup reads with the others' rows.
    """

    _opening = f"SELECT {_POSTGRES_SETTINGS}"  # each batch's first statement on PostgreSQL
    _begin = "BEGIN"  # on SQLite, to run a batch again

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[_Request] = deque()
        self._running: list[_Request] = []
        self._draining: asyncio.Task[None] | None = None

    @abstractmethod
    async def _transact(self, batch: Batch) -> Outcomes:
        """Run the batch in one transaction, and give its outcomes once that has ended."""

    def _submit(self, work: Callable[[Connection], T], keys: dict[str, str]) -> asyncio.Future[T]:
        loop, waiting = asyncio.get_running_loop(), self._waiting
        now = loop.time()
        if len(waiting) >= QUEUE_LIMIT or (waiting and now - waiting[0].since > BEHIND_SECONDS):
            raise busy_error()
        reply: asyncio.Future[T] = loop.create_future()
        waiting.append(_Request(work, keys, reply, now, []))
        if self._draining is None or self._draining.done():
            self._draining = loop.create_task(self._drain())
        return reply

    async def _drain(self) -> None:
        self._refuse_overdue()
        try:
            while waiting := self._waiting:
                self._running = [waiting.popleft() for _ in range(min(len(waiting), BATCH_LIMIT))]
                await self._run_batch(self._running)
                if not self._database.is_sqlite and 0 < len(waiting) < _SMALL_BATCH:
                    await asyncio.sleep(_LINGER_SECONDS)
        finally:
            self._running = []
            self._timer.cancel()

    async def _run_batch(self, batch: list[_Request]) -> None:
        try:
            outcomes = await self._transact(partial(_run_all, batch, self._opening, self._begin))
        except Exception as error:
            _undo(*batch)
            if outage := isinstance(error, OUTAGES):
                log.warning("The database failed: %s", getattr(error, "orig", error))
            outcomes = {one.reply: busy_error() if outage else error for one in batch}
        for reply, outcome in outcomes.items():
            _resolve(reply, outcome)

    def _refuse_overdue(self) -> None:
        """One timer serves all the requests, since they fall due in their order."""
        loop, seconds = asyncio.get_running_loop(), GIVE_UP_SECONDS
        for one in chain(self._running, self._waiting):
            if (left := one.since + GIVE_UP_SECONDS - loop.time()) > 0:
                seconds = left
                break
            _resolve(one.reply, busy_error())
        self._timer = loop.call_later(seconds, self._refuse_overdue)


def _resolve(reply: asyncio.Future[Any], outcome: Any) -> None:
    if reply.done():
        return
    if isinstance(outcome, Exception):
        reply.set_exception(outcome)
    else:
        reply.set_result(outcome)


def _run_all(batch: list[_Request], opening: str, begin: str, connection: Connection) -> Outcomes:
    """Work that fails leaves no trace, and the rest stands."""
    if on_postgres := connection.dialect.name == "postgresql":
        run_sql(connection, f"{opening}; SAVEPOINT batch")
    # The opening may have waited, and work whose caller was refused meanwhile must not be done.
    wanted = [one for one in batch if not one.reply.done()]
    try:
        return _run_shared(wanted, connection)
    except Exception:
        # Under a savepoint, SQLite would copy each page that a batch changes to a temporary file.
        for sql in ["ROLLBACK TO batch"] if on_postgres else ["ROLLBACK", begin]:
            run_sql(connection, sql)
        _undo(*wanted)
    # Such failures are rare, so only a batch that holds one pays for a savepoint each.
    return {one.reply: _run_alone(one, connection) for one in wanted}


def _run_shared(batch: list[_Request], connection: Connection) -> Outcomes:
    """A refusal that has written nothing leaves nothing to roll back. Any other error is raised."""
    cache, info, outcomes = BatchCache(one.keys for one in batch), connection.info, {}
    info["batch"] = cache
    try:
        for one in batch:
            cache.running_keys, info["undo"], info["may_have_written"] = one.keys, one.undo, False
            try:
                outcomes[one.reply] = one.work(connection)
            except HakariError as refusal:
                if info["may_have_written"]:
                    raise
                _undo(one)
                outcomes[one.reply] = refusal
        send_changes(connection, cache)
    finally:
        info.pop("batch", None)
        info.pop("undo", None)
    return outcomes


def _run_alone(one: _Request, connection: Connection) -> Any:
    run_sql(connection, "SAVEPOINT work")
    info = connection.info
    info["undo"] = one.undo
    try:
        outcome = one.work(connection)
    except Exception as error:
        if isinstance(error, OUTAGES) and not _is_lock_conflict(error):
            raise
        run_sql(connection, "ROLLBACK TO work")
        _undo(one)
        outcome = error
    finally:
        info.pop("undo", None)
    run_sql(connection, "RELEASE work")
    return outcome


def _undo(*works: _Request) -> None:
    for one in reversed(works):
        while one.undo:
            one.undo.pop()()


def _is_lock_conflict(error: Exception) -> bool:
    """On PostgreSQL: lock_not_available, or deadlock_detected."""
    return getattr(getattr(error, "orig", None), "sqlstate", None) in ("55P03", "40P01")


class Reader(Batcher):
    async def read(self, work: Callable[[Connection], T], **keys: str) -> T:
        """Run work on a snapshot that is no older than this call."""
        return await self._submit(work, keys)

    async def _transact(self, batch: Batch) -> Outcomes:
        if self._database.is_sqlite:  # a reader never waits there
            return self._read(batch)
        return await asyncio.to_thread(self._read, batch)

    def _read(self, batch: Batch) -> Outcomes:
        with self._database.snapshot() as connection:
            outcomes = batch(connection)
            connection.commit()  # after a rollback, psycopg would prepare its statements again
        return outcomes


def pause_writers(connection: Connection) -> None:
    """Wait for the batches under way, in every process, and start none until this transaction ends.

    On SQLite its write lock does this already.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_WRITERS_LOCK)))


def join_writers(connection: Connection) -> None:
    """Heed pause_writers. A transaction that serves a question outside a batch begins with this."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock_shared(_WRITERS_LOCK)))


class Writer(Batcher):
    # The advisory lock comes first, so that the wait for it is not cut short by lock_timeout.
    _opening = f"SELECT pg_advisory_xact_lock_shared({_WRITERS_LOCK}), {_POSTGRES_SETTINGS}"
    _begin = "BEGIN IMMEDIATE"  # it still holds its turn

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        if database.is_sqlite:
            self._write_lock = FairWriter(database.file)

    async def write(self, work: Callable[[Connection], T], **keys: str) -> T:
        """Run work in a transaction, and give its result once that is durable."""
        began = time.monotonic()
        while (waited := time.monotonic() - began) < GIVE_UP_SECONDS:
            try:
                return await self._submit(work, keys)
            except OperationalError as error:
                if not _is_lock_conflict(error):
                    raise
            await asyncio.sleep(_RETRY_SECONDS + waited)  # then it joins a later batch
        raise busy_error()

    async def _transact(self, batch: Batch) -> Outcomes:
        if self._database.is_sqlite:
            return await self._on_sqlite(batch)
        return await asyncio.to_thread(self._on_postgres, batch)

    async def _on_sqlite(self, batch: Batch) -> Outcomes:
        """Only the commit goes to a thread, which would queue for the GIL after each statement."""
        with (
            self._database.engine.connect() as connection,
            self._write_lock.turn(connection, GIVE_UP_SECONDS) as pauses,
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
