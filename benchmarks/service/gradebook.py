"""CPU time and queries of a large class's gradebook: python -m benchmarks.service.gradebook

Each test is on a parameter set of its own, as when the bank calibrates itself. The baseline is
reading the class's attempts and steps as plain rows.
"""

import argparse
import gc
import time
from datetime import UTC, datetime
from statistics import median

import numpy as np
from fastapi.testclient import TestClient
from sqlalchemy import event, select
from threadpoolctl import threadpool_limits

from hakari.cli.demo import add_numbered_class
from hakari.irt.simulate import simulate_bank
from hakari.models import Attempt, Step
from hakari.services.accounts import tokens
from hakari.services.banks import banks
from hakari.services.cache import Cache
from hakari.services.items.saving import prepare, save_items
from hakari.services.tests import tests
from hakari.services.tests.settings import TestSettings
from hakari.web.main import create_app
from tests.support.adaptive import perturb
from tests.support.api import Caller
from tests.support.databases import connected, installed
from tests.support.large_data import add_attempts, items_of
from tests.support.site import Browser


def fill(database, token, size, n_tests):
    rng, now = np.random.default_rng(0), datetime.now(UTC)
    truth, theta = simulate_bank(96, rng), rng.normal(size=size)
    with database.writing() as session:
        user = tokens.authenticate(session, token)
        bank = banks.create_bank(session, banks.NewBank(name="Bank"), owner=user, now=now)
        people = add_numbered_class(session, "Class", size, owner=user, now=now)
        roster = [(one.name, one.id) for one in people]
        for week in range(1, n_tests + 1):
            save_items(session, bank, prepare(items_of(perturb(truth, rng))), user=user, now=now)
            settings = TestSettings(title=f"Week {week}", class_id=people[0].class_id)
            test = tests.add_test(session, bank, settings, owner=user, now=now)
            theta += rng.normal(0.02, 0.1, size)
            add_attempts(session, test, roster, truth, theta, rng, until=now)
        return people[0].class_id, people[0].id


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=600)
    parser.add_argument("--tests", type=int, default=30)
    parser.add_argument("--postgres", action="store_true", help="its own CPU time is left out")
    options = parser.parse_args()
    with (
        installed(postgres=options.postgres) as (settings, token),
        connected(settings) as database,
        TestClient(create_app(settings, database)) as client,
    ):
        class_id, examinee_id = fill(database, token, options.students, options.tests)
        api, home, queries = Caller(client, token), f"/classes/{class_id}", []
        pages = Browser(api, database, None)
        caches = [one for one in gc.get_objects() if isinstance(one, Cache)]
        gc.freeze()  # as the server does

        def plain_rows():
            with database.reading() as session:
                session.execute(select(Attempt.pk, Attempt.examinee_id, Attempt.theta)).all()
                session.execute(select(Step.attempt_pk, Step.item_pk, Step.marks)).all()

        def uncached():
            for cache in caches:
                cache.clear()
            return pages.get(home)

        cases = {
            "Baseline: the plain rows": plain_rows,
            "The page, with empty caches": uncached,
            "The page": lambda: pages.get(home),
            "A student's page": lambda: pages.get(f"{home}/students/{examinee_id}"),
            "REST, every row": lambda: api.send("GET", f"{home}/gradebook"),
            "The sheet, as CSV": lambda: pages.get(f"{home}/gradebook.csv"),
            "Reports to print, 200 at once": lambda: pages.get(f"{home}/reports"),
        }
        event.listen(database.engine, "before_cursor_execute", lambda *_: queries.append(1))
        found = {name: [] for name in cases}
        for _ in range(6):
            for name, run in cases.items():
                began, before = time.process_time(), len(queries)
                reply = run()
                found[name].append((time.process_time() - began, len(queries) - before))
                assert reply is None or reply.is_success
    print("| | CPU ms | To the baseline | Queries |\n| --- | --- | --- | --- |")
    seconds = {name: median(one for one, _ in runs[1:]) for name, runs in found.items()}
    for name, own in seconds.items():
        ratio = own / next(iter(seconds.values()))
        print(f"| {name} | {1000 * own:.0f} | {ratio:.1f} | {found[name][-1][1]} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
