"""The application in this process, with a clock that tests can move."""

from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from app.web.main import create_app
from app.worker import loop
from tests.support.api import Caller, add_user


class Clock:
    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def client(settings, database, clock):
    with TestClient(create_app(settings, database, clock)) as client:
        yield client


@pytest.fixture
def stranger(client):
    return Caller(client)


@pytest.fixture
def teacher(client, database):
    return Caller(client, add_user(database, "teacher"))


@pytest.fixture
def colleague(client, database):
    return Caller(client, add_user(database, "colleague"))


@pytest.fixture
def admin(client, database):
    return Caller(client, add_user(database, "admin", "admin"))


@pytest.fixture
def calibrate(teacher, database):
    """Ask for a run, do the worker's job here, and give the run."""

    def run(bank_id, **choices):
        queued = teacher.post(f"/banks/{bank_id}/calibrations", choices, status=202)
        assert loop.run_next(database)
        return teacher.get(f"/calibrations/{queued['id']}")

    return run
