"""A large installation in seconds.

One teacher has a bank of 5,000 items, an open test with 100,000 finished attempts, and a class of
500 that has taken two tests. The attempts are simulated in bulk, and stored as live ones are.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import insert

from hakari.cli.demo import add_numbered_class
from hakari.irt.scoring import score_paths
from hakari.irt.simulate import simulate_bank, simulate_responses
from hakari.models import Attempt, Bank, Step, new_id
from hakari.questions.item import Item
from hakari.services.accounts import passwords, tokens, users
from hakari.services.banks import banks
from hakari.services.items.saving import prepare, save_items
from hakari.services.secrets import digest, new_secret
from hakari.services.tests import tests
from hakari.services.tests.domains import store_domain
from hakari.services.tests.settings import TestSettings
from tests.support.adaptive import perturb

N_OPTIONS = 4
TOPICS = ("algebra", "functions", "geometry", "number", "probability")
PACE = timedelta(seconds=30)


@dataclass(frozen=True)
class Filled:
    user: str
    password: str
    token: str
    bank_id: str
    test_id: str
    class_id: str
    class_test_ids: list[str]


def fill(database, name="teacher", *, n_items=5000, n_attempts=100_000, class_size=500, seed=0):
    rng, now = np.random.default_rng(seed), datetime.now(UTC)
    truth, password = simulate_bank(n_items, rng), new_secret()
    upload = prepare(items_of(perturb(truth, rng)))
    password_hash = passwords.hash_password(password)
    with database.writing() as session:
        new_user = users.NewUser(name=name)
        teacher = users.add_user(session, new_user, password_hash=password_hash, now=now)
        _, token = tokens.create_token(session, teacher, label="benchmark", now=now)
        new_bank = banks.NewBank(name="Large bank", auto_calibrate=False)
        bank = banks.create_bank(session, new_bank, owner=teacher, now=now)
        save_items(session, bank, upload, user=teacher, now=now)

        def taken_test(people, theta, **settings):
            test = tests.add_test(session, bank, TestSettings(**settings), owner=teacher, now=now)
            add_attempts(session, test, people, truth, theta, rng, until=now)
            return test.id

        guests = [(f"Student {number:06}", None) for number in range(1, n_attempts + 1)]
        test_id = taken_test(guests, rng.normal(size=n_attempts), title="Large open test")
        listed = add_numbered_class(session, "Large class", class_size, owner=teacher, now=now)
        class_id, roster = listed[0].class_id, [(one.name, one.id) for one in listed]
        theta = rng.normal(size=class_size)
        class_test_ids = [
            taken_test(roster, theta + gain, title=title, class_id=class_id, length=15)
            for title, gain in (("Entry test", 0.0), ("Exit test", 0.5))
        ]
        return Filled(teacher.name, password, token, bank.id, test_id, class_id, class_test_ids)


def add_attempts(session, test, people, truth, theta, rng, *, until):
    """One finished attempt for each (name, examinee id). Each item's first option is its key."""
    bank = session.get_one(Bank, test.bank_id)
    bank_pool, length, count = tests.pool_of(session, bank), test.rules["length"], len(people)
    believed = bank_pool.pool.parameters
    given = simulate_responses(truth, theta, rng, length=length, believed=believed)
    path = score_paths(given, believed)
    starts = [until - PACE * (length + count - person) for person in range(count)]
    if test.access == "roster":
        test.pinned_set_id = bank.live_set_id

    domain_id = store_domain(session.connection(), bank.id, bank_pool.item_pks)
    results = zip(
        given.marks.reshape(count, length).sum(axis=1).tolist(),
        path.theta[length - 1 :: length].tolist(),
        path.se[length - 1 :: length].tolist(),
        strict=True,
    )
    attempts = [
        {
            "id": new_id(),
            "test_id": test.id,
            "set_id": bank.live_set_id,
            "domain_id": domain_id,
            "examinee_id": examinee_id,
            "name": name,
            "token_digest": digest(new_secret()),
            "preview": False,
            "started_at": start,
            "ended_at": start + PACE * length,
            "stop_reason": "length",
            "answered": length,
            "correct": correct,
            "marks": correct,
            "max_marks": length,
            "theta": estimate,
            "se": se,
        }
        for (name, examinee_id), start, (correct, estimate, se) in zip(
            people, starts, results, strict=True
        )
    ]
    connection = session.connection()
    pk_of = dict(
        connection.execute(insert(Attempt).returning(Attempt.id, Attempt.pk), attempts).all()
    )

    chosen = np.where(given.marks, 0, rng.integers(1, N_OPTIONS, len(given.marks)))
    orders = rng.permuted(np.tile(np.arange(N_OPTIONS), (len(chosen), 1)), axis=1)
    columns = (given.person, given.item, orders, chosen, path.theta, path.se)
    steps = [
        {
            "attempt_pk": pk_of[attempts[person]["id"]],
            "position": cell % length + 1,
            "item_pk": bank_pool.item_pks[item],
            "revision": bank_pool.revisions[item],
            "shown": {"order": order},
            "max_marks": 1,
            "scored": True,
            "answered_at": starts[person] + PACE * (cell % length + 1),
            "answer": {"choice": [option]},
            "chosen": option,
            "marks": int(option == 0),
            "counted": True,
            "theta": estimate,
            "se": se,
        }
        for cell, (person, item, order, option, estimate, se) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        )
    ]
    connection.execute(insert(Step), steps)


def items_of(parameters):
    return [
        Item.model_validate(
            {
                "code": f"q{index:05}",
                "kind": "choice",
                "stem": f"What is {index} + 1?",
                "topic": TOPICS[index % len(TOPICS)],
                "options": [
                    {"text": str(index + 1 + off), "correct": not off} for off in range(N_OPTIONS)
                ],
                "a": a,
                "b": b,
            }
        )
        for index, (a, b) in enumerate(zip(parameters.a, parameters.b, strict=True))
    ]
