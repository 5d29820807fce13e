"""Recalibration with the database in the loop: python -m benchmarks.service_calibration.

benchmarks.recalibration measures the method on arrays. Here every answer is stored as a real one
is, and a real worker makes the runs. It needs HAKARI_REFERENCE_DIR.
"""

import csv
import os
import time
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np

from app.db.database import Database
from app.irt.scores import rmse
from app.irt.simulate import perturb, simulate_bank
from app.services.accounts import tokens
from app.services.attempts.answering import Reply, answer_question
from app.services.attempts.starting import Entrant, start_attempt
from benchmarks.load_site import running
from benchmarks.seeded import main
from tests.support.answers import chance
from tests.support.api import choice_item


def recalibrate(bank_id):
    teacher = site.teacher
    return teacher.await_run(teacher.post(f"/banks/{bank_id}/calibrations", {})["id"])


def timss(_seed):
    """4,668 × 174 real answers, imported over REST into a bank with no parameters."""
    folder = Path(os.environ["HAKARI_REFERENCE_DIR"]) / "data"
    mirt = list(csv.DictReader((folder / "ref/timss2011_g4_aut_mirt.csv").read_text().splitlines()))
    bank_id = site.teacher.bank([choice_item(row["item"]) for row in mirt])
    site.teacher.import_responses(bank_id, (folder / "timss2011_g4_aut.csv").read_bytes())
    began = time.perf_counter()
    assert recalibrate(bank_id)["published"]
    seconds = time.perf_counter() - began
    items = site.teacher.items(bank_id)
    pairs = [(items[row["item"]]["b"], float(row["b"])) for row in mirt if float(row["a"]) >= 0.3]
    return {
        "seconds from trigger to publication": seconds,
        "correlation of b with R's mirt": np.corrcoef(np.array(pairs).T)[0, 1],
    }


def one_run(seed):
    """96 measured items whose b start 0.4 off, and one run after 5,000 attempts."""
    return b_errors(seed, [(5000, 0.0)])


def closed_loop(seed):
    """The same bank and test, with a run after every 500. The last eight cohorts are 0.7 abler."""
    return b_errors(seed, [(500, 0.7 * (number >= 2)) for number in range(10)])


def b_errors(seed, rounds):
    rng = np.random.default_rng(seed)
    truth = simulate_bank(96, rng)
    start = perturb(truth, rng)
    bank_id = site.teacher.bank(
        [choice_item(str(j), a=start.a[j], b=start.b[j]) for j in range(96)]
    )
    test_id = site.teacher.test(bank_id)
    for attempts, mean in rounds:
        for abilities in np.split(rng.normal(mean, 1, attempts), attempts // 100):
            with database().transaction() as connection:
                for theta in abilities:
                    take_test(connection, test_id, truth, theta, rng)
        recalibrate(bank_id)
    items = site.teacher.items(bank_id).values()
    b, answers = np.array([(item["b"], item["answer_count"]) for item in items]).T
    busy, before = answers >= 100, rmse(start.b, truth.b)
    return {
        "b RMSE": rmse(b, truth.b),
        "with 100 answers": rmse(b[busy], truth.b[busy]),
        "of its start": rmse(b, truth.b) / before,
        "of its start, with 100 answers": rmse(b[busy], truth.b[busy]) / before,
        "bias": (b - truth.b).mean(),
    }


def take_test(connection, test_id, truth, theta, rng):
    now, entrant = datetime.now(UTC), Entrant(examinee=f"Student {rng.integers(10**12)}")
    started = start_attempt(connection, test_id, entrant, user=owner(), now=now)
    attempt = started.attempt
    while question := attempt.question:
        j = int(question.stem_html.split("Item ")[1].split("<")[0])
        text = "right" if rng.random() < chance({"a": truth.a[j], "b": truth.b[j]}, theta) else "w1"
        reply = Reply(choice=[option.id for option in question.options if option.html == text])
        attempt = answer_question(
            connection, attempt.id, question.position, reply, secret=started.token, now=now
        )


@cache
def database():
    return Database.from_settings(site.settings)


@cache
def owner():
    with database().reading() as session:
        return tokens.authenticate(session, site.teacher.token)


if __name__ == "__main__":
    with running() as site:
        main(timss, one_run, closed_loop)
