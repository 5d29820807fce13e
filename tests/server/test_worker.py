"""Jobs that die, hang, fail or are taken away."""

import os
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from hakari.models import Job
from hakari.server import running
from hakari.server import worker as loop
from hakari.services.calibration import workflow
from hakari.services.jobs import jobs
from tests.support.answers import response_file
from tests.support.api import choice_item, spread_items
from tests.support.processes import all_ended, child_named, eventually
from tests.support.server import working

# A real worker, in which a calibration of the 1PL never ends.
_HANGING = """
import time
from hakari.cli import main
from hakari.services.calibration import workflow

real = workflow.recalibrate
workflow.recalibrate = lambda evidence, *, method, **rest: (
    time.sleep(120) if method.model == "1pl" else real(evidence, method=method, **rest)
)
main()
"""
HANGING = [sys.executable, "-c", _HANGING]


def answered_bank(teacher, **fields):
    bank = teacher.bank([choice_item(item["code"]) for item in spread_items()], **fields)
    teacher.import_responses(bank, response_file(spread_items()))
    return bank


def ask(teacher, bank, **choices):
    return teacher.post(f"/banks/{bank}/calibrations", choices)["id"]


def claim(database, *, after=timedelta()):
    with database.writing() as session:
        return jobs.claim(session, running.HANDLERS, datetime.now(UTC) + after)


def test_a_dead_workers_job_is_taken_again_and_its_late_result_is_dropped(teacher, database):
    bank = answered_bank(teacher)
    run_id, before = ask(teacher, bank), teacher.items(bank)
    first, taken_over = claim(database), []
    assert claim(database) is None

    def lose_the_lease(_progress):
        taken_over.append(taken_over or claim(database, after=2 * jobs.LEASE))

    with pytest.raises(jobs.LeaseLostError):
        workflow.calibrate_bank(database, first, lose_the_lease)
    assert teacher.items(bank) == before
    running.run_job(database, taken_over[0])
    assert teacher.get(f"/calibrations/{run_id}")["published"]


def test_a_job_that_outlives_three_workers_is_given_up(teacher, database):
    run_id = ask(teacher, teacher.bank())
    leases = [claim(database, after=2 * turn * jobs.LEASE) for turn in range(5)]
    assert [lease and lease.try_number for lease in leases] == [1, 2, 3, None, None]
    run = teacher.get(f"/calibrations/{run_id}")
    assert run["status"] == "failed"
    assert "3 times" in run["reason"]


@pytest.mark.parametrize(
    ("error", "tries", "reason"),
    [
        (ZeroDivisionError(), 1, "ZeroDivisionError"),
        (OperationalError("", None, OSError("disk full")), 3, "the database"),
    ],
)
def test_a_job_that_always_fails_says_why(teacher, database, monkeypatch, error, tries, reason):
    def fail(*_):
        raise error

    monkeypatch.setattr(workflow, "take_snapshot", fail)
    run_id = ask(teacher, teacher.bank())
    for turn in range(tries):
        running.run_job(database, claim(database, after=turn * timedelta(seconds=2)))
    run = teacher.get(f"/calibrations/{run_id}")
    assert run["status"] == "failed"
    assert reason in run["reason"]
    assert run["reason"] in teacher.get("/audit")["data"][0]["detail"]


def test_a_new_kind_of_job_needs_only_a_handler(database):
    now, seen = datetime.now(UTC), []

    def send(database, lease, _progress):
        with database.writing() as session:
            jobs.finish(session, lease, now)
        seen.append(lease.job_id)

    with database.writing() as session:
        session.add_all(Job(id=one, kind="mail", queue="out", created_at=now) for one in "ab")
    for _ in range(2):
        with database.writing() as session:
            handlers = {"mail": jobs.Handler(send, on_failure=lambda *_: None)}
            lease = jobs.claim(session, handlers, now)
            assert jobs.claim(session, handlers, now) is None  # one queue, one at a time
        running.run_job(database, lease)
    assert sorted(seen) == ["a", "b"]


def test_damaged_rows_of_one_bank_hold_up_no_other(teacher, database, calibrate):
    banks = [answered_bank(teacher, auto_calibrate=True) for _ in range(3)]
    for bank in (banks[0], banks[2]):
        calibrate(bank)
        teacher.import_responses(bank, response_file(spread_items(), seed=1))
    unreadable = ask(teacher, teacher.bank())
    with database.transaction() as connection:
        connection.execute(text("""UPDATE calibrations SET report = '{"$message": 1}'"""))
    loop.queue_due(database, 150, datetime.now(UTC) + timedelta(minutes=1))
    while loop.run_next(database):
        pass
    assert teacher.get(f"/banks/{banks[1]}/calibrations")["data"][0]["published"]
    with database.snapshot() as connection:
        query = text("SELECT status FROM jobs WHERE id = :id")
        assert connection.scalar(query, {"id": unreadable}) == "failed"


@pytest.mark.server
def test_a_real_worker_gets_past_a_hung_job_and_a_killed_one(teacher, settings):
    bank = answered_bank(teacher)
    with working(
        settings, command=HANGING, variables={"HAKARI_JOB_TIME_LIMIT_SECONDS": "2"}
    ) as top:
        worker = child_named(top.pid, "worker")
        hung = ask(teacher, bank, model="1pl")
        job = child_named(worker, "job")
        assert os.getpriority(os.PRIO_PROCESS, job) == min(19, os.nice(0) + 10)
        os.kill(job, signal.SIGKILL)
        again = child_named(worker, "job", other_than=job)
        assert "time limit of 2 s" in teacher.await_run(hung)["reason"]
        assert all_ended(again)
        assert child_named(top.pid, "worker") == worker


@pytest.mark.server
def test_a_stopped_worker_hands_its_job_back_and_a_killed_one_takes_it_along(
    teacher, settings, database
):
    ask(teacher, teacher.bank(), model="1pl")
    with working(settings, command=HANGING) as top:
        worker = child_named(top.pid, "worker")
        job = child_named(worker, "job")
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: all_ended(job))
        with database.transaction() as connection:  # instead of waiting for the lease to run out
            connection.execute(text("UPDATE jobs SET lease_until = created_at"))
        worker = child_named(top.pid, "worker", other_than=worker)
        job = child_named(worker, "job")
        top.terminate()
        assert top.wait(60) == 0
    assert all_ended(worker, job)
    assert claim(database).try_number == 2


@pytest.mark.server
def test_a_slow_job_holds_up_no_other_bank_and_can_be_cancelled(teacher, settings):
    slow, quick = answered_bank(teacher), answered_bank(teacher)
    with working(settings, command=HANGING) as top:
        hung = ask(teacher, slow, model="1pl")
        job = child_named(child_named(top.pid, "worker"), "job")
        successor = ask(teacher, slow)
        assert teacher.await_run(ask(teacher, quick))["published"]
        statuses = [teacher.get(f"/calibrations/{run}")["status"] for run in (hung, successor)]
        assert statuses == ["running", "queued"]
        assert teacher.post(f"/calibrations/{hung}/cancel")["cancelled"]
        eventually(lambda: all_ended(job))
        assert teacher.await_run(successor)["published"]
    assert teacher.get(f"/calibrations/{hung}")["status"] == "failed"
    teacher.post(f"/calibrations/{successor}/cancel", status=409)


def test_a_cancelled_job_never_starts_or_stores_its_result(teacher, database):
    bank = answered_bank(teacher)
    before, queued = teacher.items(bank), ask(teacher, bank)
    for _ in range(2):
        assert "cancelled" in teacher.post(f"/calibrations/{queued}/cancel")["reason"]
    assert claim(database) is None
    started = ask(teacher, bank)
    with pytest.raises(jobs.LeaseLostError):
        workflow.calibrate_bank(
            database, claim(database), lambda _: teacher.post(f"/calibrations/{started}/cancel")
        )
    assert teacher.items(bank) == before


def test_one_persons_analyses_take_turns(teacher, database):
    for _ in range(2):
        teacher.post("/analyses", files={"file": ("a.csv", response_file(spread_items()))})
    ask(teacher, teacher.bank())
    leases = [claim(database) for _ in range(3)]
    assert {lease and lease.kind for lease in leases} == {"analysis", "calibration", None}
