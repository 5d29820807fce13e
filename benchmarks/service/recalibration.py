"""Recalibration with the database in the loop: python -m benchmarks.service.recalibration.

benchmarks.irt.accuracy measures the method on arrays. Here every answer is stored as a real one
is, and a real worker makes the runs. It needs HAKARI_REFERENCE_DIR.
"""

import argparse
import csv
import os
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks.irt.accuracy import add_options, report
from benchmarks.service.site import running
from hakari.irt.diagnostics import rmse
from hakari.irt.simulate import simulate_bank
from hakari.services.accounts import tokens
from hakari.services.attempts.answering import Reply, answer_question
from hakari.services.attempts.starting import NewAttempt, start_attempt
from tests.support.adaptive import perturb
from tests.support.answers import chance
from tests.support.api import choice_item
from tests.support.databases import connected


class Scenarios:
    def __init__(self, teacher, database):
        self.teacher, self.database = teacher, database
        with database.reading() as session:
            self.owner = tokens.authenticate(session, teacher.token)

    def timss(self, _seed):
        """4,668 × 174 real answers, imported over REST into a bank with no parameters."""
        folder = Path(os.environ["HAKARI_REFERENCE_DIR"]) / "data"
        with (folder / "ref/timss2011_g4_aut_mirt.csv").open() as file:
            mirt = list(csv.DictReader(file))
        bank_id = self.teacher.bank([choice_item(row["item"]) for row in mirt])
        self.teacher.import_responses(bank_id, (folder / "timss2011_g4_aut.csv").read_bytes())
        began = time.perf_counter()
        assert self.recalibrate(bank_id)["published"]
        seconds = time.perf_counter() - began
        items = self.teacher.items(bank_id)
        steep = [row for row in mirt if float(row["a"]) >= 0.3]
        pairs = [(items[row["item"]]["b"], float(row["b"])) for row in steep]
        return {
            "seconds from trigger to publication": seconds,
            "correlation of b with R's mirt": np.corrcoef(np.array(pairs).T)[0, 1],
        }

    def one_run(self, seed):
        """96 measured items whose b start 0.4 off, and one run after 5,000 attempts."""
        return self.b_errors(seed, [(5000, 0.0)])

    def closed_loop(self, seed):
        """The same, with a run after every 500. The last eight cohorts are 0.7 abler."""
        return self.b_errors(seed, [(500, 0.7 * (number >= 2)) for number in range(10)])

    def b_errors(self, seed, rounds):
        rng = np.random.default_rng(seed)
        truth = simulate_bank(96, rng)
        start = perturb(truth, rng)
        bank_id = self.teacher.bank(
            [choice_item(str(j), a=start.a[j], b=start.b[j]) for j in range(96)]
        )
        test_id = self.teacher.test(bank_id)
        for attempts, mean in rounds:
            for abilities in np.split(rng.normal(mean, 1, attempts), attempts // 100):
                with self.database.transaction() as connection:
                    for theta in abilities:
                        take_test(connection, test_id, self.owner, truth, theta, rng)
            self.recalibrate(bank_id)
        items = self.teacher.items(bank_id).values()
        b, answers = np.array([(item["b"], item["answer_count"]) for item in items]).T
        busy, before = answers >= 100, rmse(start.b, truth.b)
        return {
            "b RMSE": rmse(b, truth.b),
            "with 100 answers": rmse(b[busy], truth.b[busy]),
            "of its start": rmse(b, truth.b) / before,
            "of its start, with 100 answers": rmse(b[busy], truth.b[busy]) / before,
            "bias": (b - truth.b).mean(),
        }

    def recalibrate(self, bank_id):
        return self.teacher.await_run(self.teacher.post(f"/banks/{bank_id}/calibrations", {})["id"])


def take_test(connection, test_id, owner, truth, theta, rng):
    now, new = datetime.now(UTC), NewAttempt(examinee=f"Student {rng.integers(10**12)}")
    started = start_attempt(connection, test_id, new, user=owner, now=now)
    attempt = started.attempt
    while question := attempt.question:
        j = int(question.stem_html.split("Item ")[1].split("<")[0])
        text = "right" if rng.random() < chance({"a": truth.a[j], "b": truth.b[j]}, theta) else "w1"
        reply = Reply(choice=[option.id for option in question.options if option.html == text])
        attempt = answer_question(
            connection, attempt.id, question.position, reply, secret=started.token, now=now
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    with running() as site, connected(site.settings) as database:
        scenarios = Scenarios(site.teacher, database)
        report([scenarios.timss, scenarios.one_run, scenarios.closed_loop], options)
