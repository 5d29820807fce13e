import asyncio
import fcntl
import os
import sqlite3
import threading
from datetime import UTC, datetime

import pytest
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError, OperationalError

from hakari.db import batching
from hakari.db.batching import Writer, pause_writers
from hakari.db.database import Database
from hakari.db.prepared import Lookup, Prepared, run_together
from hakari.db.write_lock import locked
from hakari.errors import ConflictError, InvalidError, TooManyError, UnavailableError
from hakari.models import Throttle
from hakari.services.attempts.caches import get_selection
from hakari.services.attempts.entry.admission import current_test
from hakari.services.attempts.entry.open import GuestLimits
from hakari.services.attempts.starting import NewAttempt, start_attempt

NOW = datetime(2030, 1, 2, 3, 4, 5, 6, UTC)


def add(key, *, then_fail=False):
    def work(connection):
        connection.execute(insert(Throttle).values(key=key, count=0, expires_at=NOW))
        if then_fail:
            raise ConflictError("No.")
        return key

    return work


def count_up(key):
    """A read and then a write, as an answer is: only the row's lock keeps it from being lost."""

    def work(connection):
        so_far = connection.scalar(select(Throttle.count).filter_by(key=key).with_for_update())
        connection.execute(update(Throttle).filter_by(key=key).values(count=so_far + 1))

    return work


def together(writer, works):
    async def write_all():
        return await asyncio.gather(*map(writer.write, works), return_exceptions=True)

    return asyncio.run(write_all())


def counts(database):
    with database.snapshot() as connection:
        return dict(connection.execute(select(Throttle.key, Throttle.count)).all())


def test_failed_work_leaves_no_trace_and_the_rest_of_its_batch_stands(database):
    works = [add("a"), add("b", then_fail=True), add("a"), count_up("a"), add("c")]
    outcomes = together(Writer(database), works)
    assert [type(one).__name__ for one in outcomes] == [
        "str",
        "ConflictError",
        "IntegrityError",
        "NoneType",
        "str",
    ]
    assert counts(database) == {"a": 1, "c": 0}


def test_a_refusal_that_wrote_nothing_does_not_run_its_batch_again(database):
    runs = []

    def counted(key):
        return lambda connection: runs.append(add(key)(connection))

    def refuse(connection):
        connection.scalar(select(Throttle.count).with_for_update())
        raise InvalidError("No.")

    outcomes = together(Writer(database), [counted("a"), refuse, counted("b")])
    assert (runs, type(outcomes[1])) == (["a", "b"], InvalidError)
    assert counts(database).keys() == {"a", "b"}


def test_a_refusal_after_a_prepared_write_is_rolled_back(database):
    def work(connection):
        Prepared(insert(Throttle)).run(connection, key="b", count=0, expires_at=NOW)
        raise ConflictError("No.")

    together(Writer(database), [add("a"), work])
    assert counts(database).keys() == {"a"}


@pytest.mark.parametrize("fails", ["before writing", "after writing"])
def test_starts_beside_a_failure_are_counted_once_in_memory(teacher, database, fails):
    test, now = teacher.test(), datetime.now(UTC)
    room_for_22 = GuestLimits("here", starts=100, questions=22 * 5)

    def start(connection):
        new = NewAttempt(examinee="Student")
        return start_attempt(connection, test, new, user=None, now=now, guest_limits=room_for_22)

    def fail(connection):
        if fails == "after writing":
            start(connection)
        raise InvalidError("No.")

    outcomes = together(Writer(database), [*[start] * 20, fail, start])
    assert sum(isinstance(one, Exception) for one in outcomes) == 1
    with database.snapshot() as connection:
        current = current_test(connection, test)
        exposure = get_selection(
            connection, current.test, current.bank_stamp, current.set_id
        ).exposure
    assert (exposure.attempts, exposure.served.sum()) == (21, 21)
    last_place, full = together(Writer(database), [start, start])
    assert (isinstance(last_place, Exception), type(full)) == (False, TooManyError)


def test_nothing_is_acknowledged_when_the_commit_fails(database):
    def break_a_deferred_rule(connection):
        for sql in (
            "CREATE TABLE late (id int PRIMARY KEY, "
            "other int REFERENCES late (id) DEFERRABLE INITIALLY DEFERRED)",
            "INSERT INTO late VALUES (1, 2)",
        ):
            connection.exec_driver_sql(sql)

    writer = Writer(database)
    outcomes = together(writer, [add("a"), break_a_deferred_rule])
    assert [type(one).__name__ for one in outcomes] == ["IntegrityError"] * 2
    assert together(writer, [add("b")]) == ["b"]
    assert counts(database) == {"b": 0}


def test_two_writers_that_lock_in_opposite_orders_lose_nothing(settings, database):
    keys = [f"key {n}" for n in range(10)]
    together(Writer(database), map(add, keys))
    outcomes, both_ready = [], threading.Barrier(2)

    def process(order):
        own = Database.from_settings(settings)
        for _ in range(5):
            both_ready.wait()
            outcomes.extend(together(Writer(own), map(count_up, order)))
        own.engine.dispose()

    threads = [threading.Thread(target=process, args=[order]) for order in (keys, keys[::-1])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes == [None] * 100
    assert counts(database) == dict.fromkeys(keys, 10)


def test_a_locked_row_holds_up_no_other(database):
    if database.is_sqlite:
        pytest.skip("SQLite has one lock")
    writer = Writer(database)
    together(writer, [add("held"), add("free")])

    async def write_both():
        with database.transaction() as connection:
            count_up("held")(connection)
            held = asyncio.ensure_future(writer.write(count_up("held")))
            await writer.write(count_up("free"))
            assert not held.done()
        await held

    asyncio.run(write_both())
    assert counts(database) == {"held": 2, "free": 1}


def test_work_past_the_queues_limit_is_refused_and_not_done(database, monkeypatch):
    monkeypatch.setattr(batching, "QUEUE_LIMIT", 2)
    outcomes = together(Writer(database), map(add, "abc"))
    assert outcomes[:2] == ["a", "b"]
    assert isinstance(outcomes[2], UnavailableError)
    assert counts(database).keys() == {"a", "b"}


def test_work_that_was_given_up_during_a_pause_is_not_done_after_it(database, monkeypatch):
    writer = Writer(database)

    async def write_both():
        with monkeypatch.context() as patch, database.transaction() as connection:
            patch.setattr(batching, "GIVE_UP_SECONDS", 0.1)
            pause_writers(connection)
            with pytest.raises(UnavailableError):
                await writer.write(add("given up"))
        await writer.write(add("later"))

    asyncio.run(write_both())
    assert counts(database).keys() == {"later"}


def test_a_commit_waits_for_the_disk(database):
    setting = "PRAGMA synchronous" if database.is_sqlite else "SHOW synchronous_commit"
    [value] = together(Writer(database), [lambda c: c.exec_driver_sql(setting).scalar()])
    assert value == (2 if database.is_sqlite else "on")  # 2 is FULL


def test_no_other_commit_can_start_until_a_commit_and_its_checkpoint_are_over(database):
    """SQLite frees its own lock before the checkpoint, which is part of the COMMIT statement."""
    if not database.is_sqlite:
        pytest.skip("a race in SQLite")
    folder, found = os.open(database.file.parent, os.O_RDONLY), []

    def is_locked():
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(folder, fcntl.LOCK_UN)
        return False

    def watched(connection):
        driver = connection.connection.driver_connection
        driver.set_trace_callback(lambda sql: sql == "COMMIT" and found.append(is_locked()))

    together(Writer(database), [watched])
    with database.transaction() as connection:
        watched(connection)
    assert (found, is_locked()) == ([True, True], False)
    os.close(folder)


def test_a_checkpoint_keeps_writers_out(database, monkeypatch):
    if not database.is_sqlite:
        pytest.skip("a race in SQLite")
    monkeypatch.setattr("hakari.db.database.LOCK_WAIT_SECONDS", 0.01)
    with locked(database.file, 0), pytest.raises(OperationalError), database.transaction():
        pass


def test_sqlite_flushes_the_drive_and_must_be_new_enough(database, monkeypatch):
    if not database.is_sqlite:
        pytest.skip("SQLite's settings")
    with database.snapshot() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
    database.engine.dispose()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(InvalidError, match=r"needs 3\.35"):
        counts(database)


def test_a_cached_read_is_shared_by_a_batch_and_never_outlives_it(database):
    query = select(Throttle.count).filter_by(key=bindparam("key"))
    cached, plain, writer = Prepared(query, cached=True), Prepared(query), Writer(database)

    def read(key):
        return lambda connection: [one.run(connection, key=key) for one in (cached, plain)]

    found = together(writer, [add("a"), read("a"), count_up("a"), read("a"), read("none")])
    assert found[3:] == [[[[0]], [[1]]], [[], []]]
    assert together(writer, [read("a")]) == [[[[1]], [[1]]]]


def test_a_lookup_gives_each_request_its_own_rows_as_the_one_before_left_them(database):
    query = select(Throttle.count, Throttle.expires_at).filter_by(key=bindparam("id"))
    lookup, writer, keys = Lookup(query.with_for_update()), Writer(database), ["a", 'b",%s}']
    together(writer, [*map(add, keys), count_up("a")])

    def read_and_count_up(key):
        def work(connection):
            found = lookup.run(connection, id=key)
            if found:
                count_up(key)(connection)
            return found

        return writer.write(work, id=key)

    async def batch():
        return await asyncio.gather(*map(read_and_count_up, [*keys, "none", "a"]))

    assert asyncio.run(batch()) == [[[1, NOW]], [[0, NOW]], [], [[2, NOW]]]
    assert asyncio.run(batch()) == [[[3, NOW]], [[1, NOW]], [], [[4, NOW]]]


def test_a_lookup_does_not_hand_out_what_a_request_without_the_key_has_changed(database):
    query = select(Throttle.count).filter_by(key=bindparam("row"), expires_at=bindparam("at"))
    lookup, writer = Lookup(select(query.subquery()), "row"), Writer(database)
    together(writer, map(add, "abc"))

    def read_and_count_up(key, at=NOW, **keys):
        def work(connection):
            found = lookup.run(connection, row=key, at=at)
            count_up(key)(connection)
            return found

        return writer.write(work, **keys)

    async def batch():
        return await asyncio.gather(
            read_and_count_up("a", row="a"),
            read_and_count_up("b"),
            read_and_count_up("b", row="b"),
            read_and_count_up("c", NOW.replace(year=2000), row="c"),
        )

    assert asyncio.run(batch()) == [[[0]], [[0]], [[1]], []]


def add_together(*keys):
    statement = Prepared(insert(Throttle))
    changes = [statement.given(key=key, count=0, expires_at=NOW) for key in keys]
    return lambda connection: run_together(connection, changes)


def test_changes_that_run_together_are_seen_by_the_next_statement(database):
    keys = Prepared(select(Throttle.key).order_by(Throttle.key))
    works = [add_together(*"ab"), keys.run, add_together(*"cd"), count_up("d"), add_together(*"ef")]
    assert together(Writer(database), works)[1] == [["a"], ["b"]]
    assert counts(database) == dict.fromkeys("abcef", 0) | {"d": 1}


@pytest.mark.parametrize("others", [[], ["z"]])
def test_changes_that_fail_together_fail_only_their_own_request(database, others):
    works = [add_together(*"ab"), add_together(*"ca"), add_together(*"de"), *map(add, others)]
    outcomes = together(Writer(database), works)
    assert isinstance(outcomes.pop(1), IntegrityError)
    assert outcomes == [None, None, *others]
    assert counts(database).keys() == {*"abde", *others}


def test_a_prepared_statement_stores_and_reads_as_sqlalchemy_does(database):
    query = select(Throttle.__table__).where(Throttle.expires_at == bindparam("at")).limit(5)
    with database.transaction() as connection:
        add("theirs")(connection)
        Prepared(insert(Throttle)).run(connection, key="ours", count=3, expires_at=NOW.astimezone())
        expected = [["ours", 3, NOW], ["theirs", 0, NOW]]
        assert sorted(map(list, connection.execute(query, {"at": NOW}))) == expected
        assert sorted(Prepared(query).run(connection, at=NOW)) == expected
