"""A course in an LMS: python -m benchmarks.service.lms CHECK [--postgres]"""

import argparse
import random
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from subprocess import DEVNULL

import httpx2
from sqlalchemy import delete, insert, literal, select, update

from benchmarks.service.site import add_command, quietly_serving
from hakari.models import Attempt, Test
from hakari.models.lti import Activity, Watch
from hakari.services.lti import grades, outbox, rosters
from tests.support.api import Caller, add_user
from tests.support.databases import connected, installed
from tests.support.lms import running_lms
from tests.support.lti import Course, answer, launch, submit
from tests.support.server import working

AT_ONCE = 32
PATIENCE_SECONDS = 600


def arrivals(options):
    """A class launches and sits. Its grades go through a failing LMS and a dying worker."""
    with (
        installed(postgres=options.postgres) as (settings, _),
        quietly_serving(settings, "--no-worker", "--workers", "1") as server,
        running_lms(options.lms, server.url) as lms,
    ):
        teacher = connect(lms, settings, server)
        course = Course(lms, teacher, None, None)
        users = [f"s{number}" for number in range(options.students)]
        for user in users:
            lms.enrol(user)
        sit_all(course, server.url, users)
        lms.failing = 0.3
        began = time.monotonic()
        for kill in range(options.kills):
            with working(settings, stderr=DEVNULL) as worker:
                enough = lms.calls["items"] + len(users) // (options.kills + 2)
                wait_until(lambda enough=enough: lms.calls["items"] >= enough)
                worker.kill()
            if kill == options.kills // 2:  # so that there are older grades to go stale
                item_id = teacher.items(course.bank_id)["q1"]["id"]
                teacher.post(f"/banks/{course.bank_id}/items/{item_id}/key", {"options": [2]})
        with working(settings, stderr=DEVNULL):
            wait_until(
                lambda: {r["status"] for r in course.deliveries().values()} == {"arrived"}, 2
            )
        report(course, time.monotonic() - began, options.kills)


def connect(lms, settings, server):
    with connected(settings) as database:
        admin = Caller(server.client, add_user(database, "admin", "admin"))
    admin.post("/platforms", lms.settings())
    return admin


def sit_all(course, url, users):
    transport = httpx2.HTTPTransport()

    def enter(user):
        client = httpx2.Client(base_url=url, transport=transport, timeout=60, trust_env=False)
        page = launch(client, course.lms, user, course.activity)
        assert page.status_code == 200 and f"Name of {user}" in page.text, page.text
        return client, submit(client, page)

    def sit(entered):
        answer(*entered, random.choices(["right", "w1"], k=4))

    with transport, ThreadPoolExecutor(AT_ONCE) as pool:
        began = time.monotonic()
        entered = list(pool.map(enter, users))
        seconds = time.monotonic() - began
        print(f"{len(users)} launched and reached a question in {seconds:.1f} s.", flush=True)
        list(pool.map(sit, entered))


def wait_until(is_done, pause=0.005):
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        assert time.monotonic() < give_up, "The grades have stopped coming."
        time.sleep(pause)


def report(course, seconds, kills):
    final = {row["examinee"].removeprefix("Name of "): row["score"] for row in course.results()}
    cells, stale, corrected = course.activity.cells, 0, 0
    for user, cell in cells.items():
        is_final = [score["scoreGiven"] == final[user] for score in cell.scores]
        stale += is_final != sorted(is_final) or cell.value != final[user]
        corrected += not is_final[0]
    print(f"{len(cells)} of {len(final)} grades arrived in {seconds:.0f} s, and {stale} are stale.")
    print(f"{corrected} replaced an earlier grade. The worker was killed {kills} times.")
    print(f"The LMS failed 30% of {course.lms.calls['items']} calls, half of those after acting.")
    assert (len(cells), stale) == (len(final), 0)


def idle(options):
    """What the worker's look each second costs, beside one reading of every attempt's version."""
    with (
        installed(postgres=options.postgres) as (settings, _),
        quietly_serving(settings, "--no-worker", "--workers", "1") as server,
        running_lms("moodle", server.url) as lms,
        connected(settings) as database,
    ):
        teacher = connect(lms, settings, server)
        Course(lms, teacher, None, None).sit("s1")
        add_a_year(database, options.attempts)
        now = datetime.now(UTC)

        def look():
            assert not grades.collect(database, now)
            with database.reading() as session:
                outbox.platforms_due(session, now), rosters.platforms_due(session, now)

        def scan():
            with database.reading() as session:
                session.execute(select(Attempt.id, Attempt.version)).all()

        looking, scanning = (min(timeit.repeat(one, number=1, repeat=9)) for one in (look, scan))
    print(f"With {options.attempts:,} attempts, 1% of them abandoned, and 2,000 activities:")
    print(f"a look takes {looking * 1000:.1f} ms, {looking / scanning:.3f} of a scan's time.")


def add_a_year(database, count):
    with database.transaction() as connection:
        attempt = connection.execute(select(Attempt.__table__)).one()._asdict()
        activity = connection.execute(select(Activity.__table__)).one()._asdict()
        del attempt["pk"]
        ended = [attempt["ended_at"] if number % 100 else None for number in range(count)]
        rows = [attempt | {"id": str(n), "ended_at": at} for n, at in enumerate(ended)]
        connection.execute(insert(Attempt), rows)
        places = [activity | {"id": str(n), "resource_link_id": f"r{n}"} for n in range(1999)]
        connection.execute(insert(Activity), places)
        stamp = connection.scalar(select(Test.stamp).filter_by(id=activity["test_id"]))
        connection.execute(update(Activity).values(test_stamp=stamp))
        connection.execute(delete(Watch))
        abandoned = select(Attempt.pk, literal(-1)).filter_by(ended_at=None)
        connection.execute(insert(Watch).from_select(["attempt_pk", "seen_version"], abandoned))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    option = add_command(commands, arrivals)
    option("--students", type=int, default=600)
    option("--kills", type=int, default=10)
    option("--lms", choices=["moodle", "canvas"], default="moodle")
    add_command(commands, idle)("--attempts", type=int, default=100_000)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
