"""An installation with one of every kind of thing, and the five kinds of people who call it."""

import sqlite3
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import delete, func, select, update

from hakari.models import Bank, BankItem, Base, Job, Step, Test, User, lti, new_id
from hakari.server import worker
from hakari.services.accounts import passwords
from hakari.services.uploads import File, keep
from hakari.web.attempts.attempt import TOKEN_COOKIE
from hakari.web.http.staff import LOGIN_COOKIE, csrf_token
from hakari.web.main import create_app
from tests.support.accounts import PASSWORD, hash_cheaply
from tests.support.api import Caller, add_user
from tests.support.databases import connected, new_settings
from tests.support.large_data import fill
from tests.support.quizzes import png
from tests.support.site import Clock, login_secret

SMALL = {"n_items": 24, "n_attempts": 30, "class_size": 10}
_TABLES = Base.metadata.sorted_tables
QUESTIONS = b"What is 2 + 2?\nA. 4\nB. 5\nANSWER: A\n"
PLATFORM = {
    **{"name": "LMS", "issuer": "https://lms.example", "client_id": "new", "deployment_ids": ["1"]},
    **{f"{name}_url": f"https://lms.example/{name}" for name in ("auth", "token", "jwks")},
}


def responses(seed):
    """A wide file of answers to the first items of a filled bank."""
    rng, n_persons, n_items = np.random.default_rng(seed), 200, 12
    marks = rng.logistic(size=(n_persons, n_items)) < 1.7 * rng.normal(size=(n_persons, 1))
    rows = [[f"q{index:05}" for index in range(n_items)], *marks.astype(int).astype(str)]
    return "\n".join(map(",".join, rows)).encode()


@dataclass(frozen=True)
class Person:
    """What they send to the API, what they send to a page, and what their forms carry."""

    bearer: dict
    cookie: dict
    csrf: dict


STRANGER = Person({}, {}, {})


class School:
    """things holds the ids of each teacher's things, by the names that the table of calls uses."""

    def __init__(self, client, database, clock):
        self.client, self.database, self.clock = client, database, clock
        self.admin = Caller(client, add_user(database, "admin", "admin"))
        self.people = {"stranger": STRANGER, "admin": self._staff(self.admin.token)}
        self.things = {}

    def add_teacher(self, name, **size):
        filled = fill(self.database, name, **size)
        self.clock.advance(minutes=1)
        teacher, self.people[name] = Caller(self.client, filled.token), self._staff(filled.token)
        self.things[name] = (
            self._bank_things(name, teacher, filled.bank_id)
            | self._test_things(teacher, filled)
            | self._lms_things(name, teacher, filled)
            | self._account_things(name, teacher, filled.bank_id, filled.class_id)
        )

    def add_owner(self, **size):
        """The teacher whose things are asked for, and someone in the middle of a test of theirs."""
        self.add_teacher("owner", **size)
        token = self.things["owner"]["attempt_token"]
        self.people["examinee"] = Person(_bearer(token), {"Cookie": f"{TOKEN_COOKIE}={token}"}, {})
        with self.database.writing() as session:
            session.execute(update(User).values(password_hash=passwords.hash_password(PASSWORD)))
        self.remember()

    def send(self, call, who, things=None, **changes):
        """One of the table's calls, about the owner's things unless others are given."""
        request = call.request(self.people[who], things or self.things["owner"]) | changes
        self.client.cookies.clear()
        return self.client.request(**request)

    def rows(self):
        with self.database.snapshot() as connection:
            return {
                table: connection.execute(select(table).order_by(*table.primary_key)).all()
                for table in _TABLES
            }

    def remember(self):
        """The state that put_back returns to."""
        if self.database.is_sqlite:
            self._kept = sqlite3.connect(":memory:")
            with self.database.engine.connect() as connection:
                connection.connection.driver_connection.backup(self._kept)
        else:
            self._run(f"CREATE TABLE kept_{table} AS TABLE {table}" for table in _TABLES)

    def put_back(self):
        if self.database.is_sqlite:
            with self.database.engine.connect() as connection:
                self._kept.backup(connection.connection.driver_connection)
                connection.exec_driver_sql("PRAGMA wal_checkpoint")  # or the next request would
        else:
            self._run([*map(_rewriting, _TABLES), *map(_pruning, reversed(_TABLES))])

    def _run(self, statements):
        with self.database.transaction() as connection:
            connection.exec_driver_sql(";".join(statements))

    def _staff(self, token):
        secret = login_secret(self.database, token, self.clock())
        cookie = {"Cookie": f"{LOGIN_COOKIE}={secret}"}
        return Person(_bearer(token), cookie, {"csrf": csrf_token(secret)})

    def _bank_things(self, name, teacher, bank):
        here, person = f"/banks/{bank}", self.people[name]

        def waiting(what, data):
            reply = self.client.post(
                f"{here}/uploads/{what}",
                data=person.csrf,
                files={what: ("upload.txt", data)},
                headers=person.cookie,
            )
            return reply.headers["location"].rpartition("/")[2]

        def kept(data):
            with self.database.reading() as session:
                user = session.scalar(select(User).filter_by(name=name))
            return keep(self.database, None, File("a.csv", data), user=user, now=self.clock())

        def done(job):
            assert worker.run_next(self.database)
            return job["id"]

        def left_queued(job):
            """At the back of the queue, where done never reaches it."""
            with self.database.writing() as session:
                session.get(Job, job["id"]).created_at += timedelta(days=1)
            return job["id"]

        with self.database.reading() as session:
            served = select(BankItem.id).filter_by(bank_id=bank).join(Step).group_by(BankItem.id)
            item = session.scalar(served.order_by(func.count().desc()).limit(1))
        teacher.import_responses(bank, responses(seed=1))
        edited = teacher.get(f"{here}/items/{item}") | {"explanation": "A second version."}
        teacher.post(f"{here}/items", [edited])
        read = teacher.send("GET", f"{here}/items/{item}")
        image = teacher.post(f"{here}/images", files={"file": ("dot.png", png())})
        return {
            "bank": bank,
            "unused_bank": teacher.bank(),
            "set": teacher.patch(here, {"needs_approval": True})["live_set_id"],
            "item": item,
            "item_code": read.json()["code"],
            "item_version": read.headers["etag"].strip('"'),
            "image": image["url"].rpartition("/")[2],
            "import": teacher.get(f"{here}/imports/responses")["data"][0]["id"],
            "items_file": waiting("items", QUESTIONS),
            "responses_file": waiting("responses", responses(seed=2)),
            "analysis_file": kept(responses(seed=5)),
            "roster_file": kept(b"name,id\nNew pupil,new-1"),
            "run": done(teacher.post(f"{here}/calibrations", {})),
            "queued_run": left_queued(teacher.post(f"{here}/calibrations", {})),
            "analysis": done(teacher.post("/analyses", files={"file": ("a.csv", responses(3))})),
        }

    def _test_things(self, teacher, filled):
        timed_test = teacher.test(filled.bank_id, time_limit_seconds=60, feedback="each")
        expired = teacher.start(timed_test)
        self.clock.advance(minutes=2)
        under_way = teacher.start(timed_test, "Student 02")
        under_way.reply({"skip": True})
        result = teacher.get(f"/tests/{filled.test_id}/results?limit=1")["data"][0]
        examinee = teacher.get(f"/classes/{filled.class_id}/examinees?limit=1")["data"][0]
        reserving_test = teacher.test(teacher.bank(), class_id=filled.class_id)
        teacher.post(f"/tests/{reserving_test}/reserve")
        practice_bank = teacher.bank()
        teacher.call("PUT", f"/classes/{filled.class_id}/practice/{practice_bank}")
        return {
            "practice_bank": practice_bank,
            "reserving_test": reserving_test,
            "test": filled.test_id,
            "attempt": result["attempt_id"],
            "entry_test": filled.class_test_ids[0],
            "exit_test": filled.class_test_ids[1],
            "untaken_test": teacher.test(filled.bank_id, class_id=filled.class_id),
            "timed_test": timed_test,
            "expired": expired.id,
            "under_way": under_way.id,
            "attempt_token": under_way.token,
            "class": filled.class_id,
            "unused_class": teacher.post("/classes", {"name": "Unused"})["id"],
            "examinee": examinee["id"],
            "access_code": examinee["access_code"],
        }

    def _lms_things(self, name, teacher, filled):
        """Nothing here calls the platform, which is not there."""
        platform = self.admin.post("/platforms", PLATFORM | {"client_id": name})["id"]
        test_id, user_id = filled.class_test_ids[0], teacher.get("/me")["id"]
        teacher.post(f"/tests/{test_id}/lti-link")
        with self.database.writing() as session:
            ours = {"platform_id": platform, "class_id": filled.class_id}
            session.add(lti.Course(**ours, deployment_id="1", context_id=name))
            session.flush()
            place = {"class_id": filled.class_id, "resource_link_id": "1", "key_digest": ""}
            session.add(lti.Activity(**place, test_id=test_id))
            linked = {"platform_id": platform, "subject": name, "created_at": self.clock()}
            session.add(lti.Identity(id=(identity := new_id()), user_id=user_id, **linked))
        return {"platform": platform, "identity": identity}

    def _account_things(self, name, teacher, bank, class_id):
        friend = self.admin.post("/users", {"name": f"{name}'s friend"})
        teacher.post(f"/banks/{bank}/shares", {"name": friend["name"]})
        teacher.post(f"/classes/{class_id}/shares", {"name": friend["name"]})
        return {
            "user": friend["id"],
            "invitation": self.admin.post(f"/users/{friend['id']}/invitations")["secret"],
            "token": self.admin.post("/tokens", {"user_id": teacher.get("/me")["id"]})["id"],
        }


def _rewriting(table):
    """Only the rows that differ: emptying and refilling the tables soon bloats them."""
    key = ", ".join(table.primary_key.columns.keys())
    values = ", ".join(f'"{one.name}" = excluded."{one.name}"' for one in table.columns)
    return (
        f"INSERT INTO {table} SELECT * FROM kept_{table} kept "
        f"WHERE kept::text NOT IN (SELECT live::text FROM {table} live) "
        f"ON CONFLICT ({key}) DO UPDATE SET {values}"
    )


def _pruning(table):
    key = ", ".join(table.primary_key.columns.keys())
    return f"DELETE FROM {table} WHERE ({key}) NOT IN (SELECT {key} FROM kept_{table})"


def _bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def empty_school(settings, database):
    clock = Clock()
    with TestClient(create_app(settings, database, clock), follow_redirects=False) as client:
        yield School(client, database, clock)


@pytest.fixture(scope="session")
def _school(tmp_path_factory, on_postgres, _installed):
    folder = tmp_path_factory.mktemp("school") / "data"
    with new_settings(folder, on_postgres, _installed) as made, connected(made) as database:
        with database.writing() as session:  # the starter banks would slow put_back
            session.execute(delete(Test))
            session.execute(delete(Bank))
        with empty_school(made, database) as school:
            with pytest.MonkeyPatch.context() as patch:
                hash_cheaply(patch)
                school.add_teacher("colleague", **SMALL)
                school.add_owner(**SMALL)
            school.as_built = school.rows()
            yield school


@pytest.fixture
def school(_school, monkeypatch):
    """Shared by all tests. One that changes it calls put_back()."""
    hash_cheaply(monkeypatch)
    return _school
