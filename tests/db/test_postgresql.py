"""What only PostgreSQL can get wrong: its own defaults, a pooler, and writes side by side."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from hakari.config import Settings
from hakari.db.sole_use import sole_use
from hakari.errors import ConflictError, InvalidError
from hakari.models import User
from hakari.services import backups
from hakari.services.banks import banks
from hakari.services.installation import open_database
from tests.support.answers import response_file
from tests.support.api import choice_item, spread_items
from tests.support.cluster import pgbouncer
from tests.support.processes import child_named, eventually
from tests.support.server import serving

_WAITING_FOR_ME = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
_HOLDERS = "SELECT pid FROM pg_locks WHERE locktype = 'advisory'"
_OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
_OTHERS += " AND backend_type = 'client backend'"


@pytest.fixture(autouse=True)
def _only_there(on_postgres):
    if not on_postgres:
        pytest.skip("needs --database=postgresql")


@pytest.mark.parametrize(("theirs", "ours"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_writes_do_not_inherit_the_servers_defaults(database, theirs, ours):
    alter = f"ALTER DATABASE {database.engine.url.database} SET"
    with database.transaction() as connection:
        connection.exec_driver_sql(f"{alter} synchronous_commit = {theirs}")
        connection.exec_driver_sql(f"{alter} default_transaction_isolation = serializable")
    database.engine.dispose()
    for _ in range(2):  # the second time, on a connection that has served a snapshot
        with database.transaction() as connection:
            shown = [f"SHOW {name}" for name in ("synchronous_commit", "transaction_isolation")]
            found = [connection.exec_driver_sql(sql).scalar() for sql in shown]
        assert found == [ours, "read committed"]
        with database.snapshot() as connection:
            connection.execute(select(1))


@pytest.mark.parametrize("mode", ["transaction", "statement"])
def test_a_pooler_that_shares_sessions_is_refused(settings, hakari, monkeypatch, tmp_path, mode):
    with pgbouncer(settings.database_url, mode) as url:
        with pytest.raises(InvalidError, match="pool_mode to session"):
            open_database(Settings(database_url=url))
        monkeypatch.setenv("HAKARI_DATA_DIR", str(tmp_path))
        monkeypatch.setenv("HAKARI_DATABASE_URL", settings.database_url)
        assert hakari("backup", "file").status == 0
        monkeypatch.setenv("HAKARI_DATABASE_URL", url)
        assert "pool_mode to session" in hakari("restore", "file").err


def test_a_pooler_in_session_mode_works(settings):
    with pgbouncer(settings.database_url, "session") as url:
        database = open_database(Settings(database_url=url))
        for _ in range(10):
            with database.writing() as session:
                assert session.scalar(select(1)) == 1
        database.engine.dispose()


@pytest.mark.server
def test_a_restore_never_leaves_an_idle_web_process_with_stale_caches(settings, database, tmp_path):
    def run(sql):
        with database.transaction() as connection:
            return connection.exec_driver_sql(sql).all()

    def cut_off():
        run(f"SELECT pg_terminate_backend(pid, 5000) {_OTHERS}")

    backups.back_up(database, file := tmp_path / "backup")
    with serving(settings, "--no-worker", "--workers", "1") as server:
        server.client.get("/livez")
        cut_off()
        eventually(lambda: run(f"SELECT 1 {_OTHERS} AND pid IN ({_HOLDERS})"))
        with pytest.raises(ConflictError, match="is running"), sole_use(database):
            pass

        first = server.web_pid
        os.kill(first, signal.SIGSTOP)  # as if its machine could not be reached
        try:
            cut_off()
            backups.restore(database, file, backups=tmp_path)
        finally:
            os.kill(first, signal.SIGCONT)
        child_named(server.process.pid, "web-1", other_than=first)
        assert server.client.get("/healthz").status_code == 200


def test_a_change_that_meets_the_deletion_of_its_bank_is_refused(teacher, database):
    answers = {"file": ("answers.csv", response_file(spread_items()))}
    for method, path, sent in [
        ("POST", "/tests", lambda bank: {"json": {"bank_id": bank, "title": "Quiz"}}),
        ("POST", "/banks/{}/items", lambda _: {"json": [choice_item("new")]}),
        ("POST", "/banks/{}/imports/responses", lambda _: {"files": answers}),
        ("POST", "/banks/{}/calibrations", lambda _: {"json": {}}),
        ("PATCH", "/banks/{}", lambda _: {"json": {"name": "Other"}}),
        ("DELETE", "/banks/{}", lambda _: {}),
    ]:
        bank = teacher.bank()
        with ThreadPoolExecutor(1) as pool, database.writing() as session:
            owner = session.get(User, banks.lock(session, bank).owner_id)
            banks.delete_bank(session, bank, user=owner, now=datetime.now(UTC))
            reply = pool.submit(teacher.send, method, path.format(bank), **sent(bank))
            eventually(lambda: session.connection().exec_driver_sql(_WAITING_FOR_ME).scalar())
        assert reply.result().status_code in (404, 409), path
