"""The application in this process, with a clock that tests can move."""

import copy
import socket
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta

import pytest
import uvicorn
from fastapi.testclient import TestClient
from starlette.datastructures import State

from hakari.db.batching import Writer
from hakari.server import worker
from hakari.services.accounts import signing_in, tokens
from hakari.web.http.deps import Site
from hakari.web.http.metrics import RequestMetrics
from hakari.web.http.staff import LOGIN_COOKIE, csrf_token
from hakari.web.main import create_app
from tests.support.api import Caller, add_user
from tests.support.databases import connected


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


@pytest.fixture(scope="session")
def new_app(_installed):
    """Like create_app, but the routes, which hold no state and are slow to build, are shared."""
    with connected(_installed) as unused:
        routed = create_app(_installed, unused)
    # hakari has no start-up work, and FastAPI would search every route for some, for each client.
    routed.router.lifespan_context = lambda app: nullcontext()

    def new(settings, database, clock):
        app = copy.copy(routed)
        site = Site(settings, database, Writer(database), clock)
        app.state = State({"site": site, "metrics": RequestMetrics.shared_by(1)[0]})
        return app

    return new


@pytest.fixture
def client(new_app, settings, database, clock):
    with TestClient(new_app(settings, database, clock)) as client:
        yield client


@contextmanager
def on_loopback(client, app=None):
    """The address at which a browser reaches the client's application, or one around it.

    Unlike a process, it shares the test's clock and its patches.
    """
    config = uvicorn.Config(app or client.app, lifespan="off", log_config=None, ws="none")
    config.timeout_graceful_shutdown = 2  # the page may outlive this, and keep a connection open
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = client.portal.start_task_soon(server.serve, [listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            serving.result()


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


class Browser:
    """A caller's pages, as if they had signed in. Forms go with their CSRF token."""

    def __init__(self, caller, database, now):
        self.client = caller.client
        self.secret = login_secret(database, caller.token, now)

    def get(self, path, **kwargs):
        self.client.cookies.set(LOGIN_COOKIE, self.secret)
        return self.client.get(path, **kwargs)

    def post(self, path, data=None, **kwargs):
        self.client.cookies.set(LOGIN_COOKIE, self.secret)
        return self.client.post(
            path, data={"csrf": csrf_token(self.secret), **(data or {})}, **kwargs
        )


def login_secret(database, api_token, now=None):
    """The value of the login cookie for this token's user."""
    with database.writing() as session:
        user = tokens.authenticate(session, api_token)
        return signing_in.open_login(session, user, now or datetime.now(UTC))


@pytest.fixture
def pages_of(database, clock):
    return lambda caller: Browser(caller, database, clock())


@pytest.fixture
def calibrate(teacher, database):
    """Ask for a run, do the worker's job here, and give the run."""

    def run(bank_id, **choices):
        queued = teacher.post(f"/banks/{bank_id}/calibrations", choices, status=202)
        assert worker.run_next(database)
        return teacher.get(f"/calibrations/{queued['id']}")

    return run
