"""Real processes under load, with checks that no acknowledged answer is lost."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice, pairwise
from tempfile import TemporaryFile

from sqlalchemy import select

from hakari.models import Job
from tests.support.answers import response_file
from tests.support.api import Caller, spread_items
from tests.support.databases import connected
from tests.support.exam_day import exam_day
from tests.support.processes import child_named, eventually
from tests.support.results import eap
from tests.support.server import run_hakari, serving, working
from tests.support.witnesses import assert_stored_once, lost, stored_answers, witnessed

AT_ONCE = 20


def survive_kills(settings, token, *, kills, examinees=32, lms_students=0):
    """Gives the ExamDay, and the seconds from each kill of each kind to an answer.

    Each kill ends the web process or, one time in five, the supervisor, which is then started again
    on its port. Every other time the worker is killed too, with a calibration just asked for.
    """
    chance, pauses = random.Random(0), {"web process": [], "supervisor": []}
    with ExitStack() as stack:

        def start(port):
            options = ("--port", str(port), "--workers", "1")
            return stack.enter_context(serving(settings, *options, stderr=subprocess.DEVNULL))

        server = start(0)
        teacher, port = Caller(server.client, token), server.port
        day = stack.enter_context(exam_day(settings, server, token, lms_students))
        with day.under_way(examinees) as seen:
            for number in range(1, kills + 1):
                worker_too = number % 2 == 1
                victim = "web process" if number % 5 else "supervisor"
                seen.await_answers(chance.randint(1, 3 * examinees))
                if worker_too:
                    calibrations = f"/banks/{day.bank_id}/calibrations"
                    teacher.post(calibrations, {}, headers={"Connection": "close"})
                    time.sleep(chance.uniform(0.2, 0.8))
                    os.kill(child_named(server.process.pid, "worker"), signal.SIGKILL)
                pids = {"web process": server.web_pid, "supervisor": server.process.pid}
                killed_at = time.monotonic()
                os.kill(pids[victim], signal.SIGKILL)
                if victim == "supervisor":
                    server = start(port)
                    teacher = Caller(server.client, token)
                seen.await_answers(examinees + 1)  # more than can have been on their way
                pauses[victim].append(time.monotonic() - killed_at)
        day.assert_nothing_lost()
    assert seen.resumed >= kills
    return day, pauses


def back_up_under_load(settings, token, elsewhere, *, answers_first, examinees=32, lms_students=0):
    """Gives the answers due in the backup and those given during it, and the seconds taken.

    No worker runs until the backup is restored, so every grade in it is still owed.
    """
    settings.data_dir.mkdir(exist_ok=True)  # on PostgreSQL nothing else has made it
    file = settings.data_dir / "backup"
    quiet = {"stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        server = stack.enter_context(serving(settings, "--no-worker", **quiet))
        day = stack.enter_context(exam_day(settings, server, token, lms_students))
        with day.under_way(examinees) as seen:
            while seen.acknowledged < answers_first:
                seen.await_answers(100)
            due, began = seen.acknowledged, time.monotonic()
            run_hakari(settings, "backup", file, check=True)
            meanwhile, backed_up = seen.acknowledged - due, time.monotonic()
        day.assert_answers_stored()
        assert meanwhile > 0
        assert not seen.faults, seen.faults
        server.stop()
        restoring = time.monotonic()
        run_hakari(elsewhere, "restore", file, check=True)
        seconds = backed_up - began, time.monotonic() - restoring
        stored = stored_answers(elsewhere)
        assert lost(seen, stored, before=began) + lost(day.in_lms, stored, before=began) == []
        if lms_students:
            stack.enter_context(serving(elsewhere, "--port", str(server.port), **quiet))
            day.await_grades()
    return day, due, meanwhile, *seconds


def outlast_full_disks(settings, token, folder, *, times, revive=lambda: None):
    """Fills the file system that holds the folder and the database, and frees it again."""
    with (
        serving(settings, "--workers", "1", stderr=subprocess.DEVNULL) as server,
        exam_day(settings, server, token, lms_students=4) as day,
    ):
        with day.under_way(examinees=8) as seen:
            for _ in range(times):
                seen.await_answers(200)
                enough = seen.faults["503"] + 40
                with TemporaryFile(dir=folder, buffering=0) as ballast:
                    while seen.faults["503"] < enough:
                        with suppress(OSError):
                            while ballast.write(bytes(4096)):
                                pass
                        time.sleep(0.1)
                revive()
            seen.await_answers(200)
        day.assert_nothing_lost()
    assert set(seen.faults) == {"503"}
    return day


def share_one_database(settings, token, *, attempts, runs):
    """Gives the worst error in θ, the number of triggers, and the calibrations.

    Two servers and two workers run. Attempts are interleaved, and each request goes to either
    server. Meanwhile a second bank gets bursts of requests to calibrate.
    """
    quiet = {"stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(working(settings, **quiet))
        servers = [stack.enter_context(serving(settings, "--no-worker", **quiet)) for _ in range(2)]
        teachers = [Caller(server.client, token) for server in servers]
        ports = [server.port for server in servers]
        test_id, other_bank = teachers[0].test(), teachers[1].bank(spread_items(40))
        teachers[0].import_responses(other_bank, response_file(spread_items(40), 5000))
        with witnessed(ports, test_id, examinees=attempts, attempts=attempts) as seen:
            triggers = trigger_until(teachers, other_bank, runs)
            eventually(lambda: len(seen.results) == attempts)
    assert_stored_once(seen, settings)
    return worst_theta_error(seen), triggers, calibrations_in_turn(settings)


def trigger_until(teachers, bank_id, runs):
    def trigger(teacher):
        return teacher.post(f"/banks/{bank_id}/calibrations", {}, status=202)["id"]

    run_ids, triggers, deadline = set(), 0, time.monotonic() + 120
    with ThreadPoolExecutor(AT_ONCE) as pool:
        while len(run_ids) < runs:
            assert time.monotonic() < deadline
            run_ids.update(pool.map(trigger, islice(cycle(teachers), AT_ONCE)))
            triggers += AT_ONCE
            time.sleep(0.2)
    assert all(teachers[0].await_run(run_id)["status"] == "succeeded" for run_id in run_ids)
    return triggers


def worst_theta_error(seen):
    items = {item["code"]: item for item in spread_items()}
    worst = 0.0
    for attempt_id, answers in seen.answers.items():
        theta, _ = eap([items[answer.code] for answer in answers], [a.right for a in answers])
        worst = max(worst, abs(seen.results[attempt_id]["theta"] - theta))
    assert worst < 1e-4
    return worst


def calibrations_in_turn(settings):
    with connected(settings) as database, database.reading() as session:
        jobs = session.scalars(select(Job).order_by(Job.started_at)).all()
    assert all(job.tries == 1 for job in jobs)
    assert all(earlier.ended_at <= later.started_at for earlier, later in pairwise(jobs))
    return jobs
