import socket

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hakari.models import Base
from tests.support.api import Caller
from tests.support.databases import everything
from tests.support.server import run_hakari, serving

pytestmark = pytest.mark.server


def test_the_first_start_opens_the_demo_and_a_second_changes_nothing(empty_settings):
    with serving(empty_settings) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert "Start the demo test" in server.client.get("/").text
        assert "user add NAME --role admin" in server.stop()
    first = everything(empty_settings)
    assert first["users"] == []
    with serving(empty_settings, "--no-worker") as server:
        assert server.client.get("/healthz").json() == {"status": "ok"}
    second = everything(empty_settings)
    # Each start prints a link of its own, as only a digest of the last one was kept.
    assert (len(first.pop("invitations")), len(second.pop("invitations"))) == (1, 2)
    assert second == first


def test_the_migrations_match_the_models(database):
    with database.snapshot() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_user_and_a_token_from_the_command_line(settings, client):
    add = ("user", "add", "head", "--role", "admin", "--password-stdin")
    assert run_hakari(settings, *add, input="a long pass phrase\n").returncode == 0
    token = run_hakari(settings, "token", "create", "head").stdout
    assert Caller(client, token.removesuffix("\n")).get("/me")["role"] == "admin"
    again = run_hakari(settings, *add, input="a long pass phrase\n")
    assert (again.returncode, again.stderr) == (1, 'Error: There is already a user named "head".\n')


def test_a_port_in_use_is_explained(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = run_hakari(settings, "serve", "--port", str(taken.getsockname()[1]), timeout=60)
    assert refused.returncode == 1
    assert refused.stderr.startswith("Error: Cannot listen")
