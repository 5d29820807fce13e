"""Stored data under migrations: those that exist, and one that is made up here."""

import multiprocessing
import shutil
import stat
from datetime import datetime

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import MetaData, Table, inspect, text

from hakari.config import Settings
from hakari.db import migrate
from hakari.errors import ConflictError, UnavailableError
from hakari.services.installation import open_database
from hakari.web.main import create_app
from tests.support.answers import chance
from tests.support.api import AttemptCaller, Caller
from tests.support.databases import connected, everything
from tests.support.results import eap
from tests.support.stored import REVISIONS, load_dump, remembered

LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", "{head}"

def upgrade():
    with op.batch_alter_table("attempts") as table:  # on SQLite, this rebuilds the table
        table.alter_column("theta", type_=sa.Float(53), comment="ability")
    op.create_table("added", sa.Column("pk", sa.Integer, primary_key=True))
    {more}
"""


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(more=""):
        scripts = shutil.copytree(migrate.SCRIPTS, tmp_path / "migrations")
        head = migrate.known_revisions()[0]
        (scripts / "versions/later.py").write_text(LATER.format(head=head, more=more))
        monkeypatch.setattr(migrate, "SCRIPTS", scripts)
        migrate.known_revisions.cache_clear()

    yield add
    migrate.known_revisions.cache_clear()


def as_far_as_stored(reply, stored):
    """A later version may add fields to a reply."""
    if isinstance(stored, dict) and isinstance(reply, dict):
        return {name: as_far_as_stored(reply.get(name), part) for name, part in stored.items()}
    if isinstance(stored, list) and isinstance(reply, list):
        return [as_far_as_stored(*pair) for pair in zip(reply, stored, strict=True)]
    return pytest.approx(reply, rel=1e-12) if isinstance(reply, float) else reply


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_dump_upgrades_and_reads_as_it_did(empty_settings, revision):
    load_dump(empty_settings, revision)
    said, database = remembered(revision), open_database(empty_settings)
    app = create_app(empty_settings, database, lambda: datetime.fromisoformat(said["now"]))
    with TestClient(app) as client:
        for asked in said["replies"]:
            reply = Caller(client, asked["token"]).get(asked["path"])
            assert as_far_as_stored(reply, asked["reply"]) == asked["reply"]
        halfway = said["replies"][-1]
        attempt = AttemptCaller(client, {**halfway["reply"], "token": halfway["token"]})
        result = attempt.finish()["result"]
    database.engine.dispose()
    items = {item["code"]: item for item in said["replies"][-3]["reply"]["data"]}
    served = [items[code] for code in (*said["answered"], *attempt.codes)]
    marks = [*said["answered"].values(), *(True for _ in attempt.codes)]
    theta = eap(served, marks)[0]
    assert (len(served), result["theta"]) == (5, pytest.approx(theta, abs=1e-4))
    expected = sum(chance(item, theta) for item in served)
    assert result["score"] == pytest.approx(100 * expected / 5, abs=0.01)


def test_the_latest_dump_has_rows_in_every_table(empty_settings):
    load_dump(empty_settings)
    with connected(empty_settings) as database:
        migrate.migrate(database)
    lacking = [table for table, rows in everything(empty_settings).items() if not rows]
    assert lacking == [], "Fill them in tools/stored_data.py, and run it."


def test_a_migration_keeps_every_row_and_a_copy_from_before(empty_settings, add_migration):
    load_dump(empty_settings)
    open_database(empty_settings).engine.dispose()
    before, head = everything(empty_settings), migrate.known_revisions()[0]
    add_migration()
    start_together(empty_settings)
    assert everything(empty_settings) == before
    (backup,) = empty_settings.data_dir.glob(f"backups/before-upgrade-from-{head}-*")
    assert everything(Settings(database_url=f"sqlite:///{backup}")) == before


def test_the_copy_from_before_an_upgrade_has_the_old_schema_and_every_row(empty_settings):
    load_dump(empty_settings, "0001")
    open_database(empty_settings).engine.dispose()
    (backup,) = empty_settings.data_dir.glob("backups/*")
    copy = Settings(database_url=f"sqlite:///{backup}")
    with connected(copy) as database, database.snapshot() as connection:
        assert migrate.revision_of(connection) == "0001"
        steps = connection.scalar(text("SELECT count(option_order) FROM steps"))
    assert steps == len(everything(empty_settings)["steps"]) > 0


def test_nothing_is_upgraded_without_its_copy(empty_settings):
    load_dump(empty_settings, "0001")
    empty_settings.data_dir.mkdir(exist_ok=True)
    (empty_settings.data_dir / "backups").touch()
    with pytest.raises(UnavailableError, match="backups"):
        open_database(empty_settings)
    with connected(empty_settings) as database, database.snapshot() as connection:
        assert migrate.revision_of(connection) == "0001"


def test_a_migration_that_fails_changes_nothing(settings, database, add_migration):
    head = migrate.known_revisions()[0]
    add_migration('op.execute("SELECT * FROM absent")')
    with pytest.raises(UnavailableError, match="absent"):
        open_database(settings)
    with database.snapshot() as connection:
        assert migrate.revision_of(connection) == head
        assert not inspect(connection).has_table("added")


def test_a_newer_schema_is_refused(settings, database):
    with database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer hakari"):
        open_database(settings)


def test_several_first_starts_at_once_install_once(empty_settings, on_postgres):
    start_together(empty_settings)
    assert len(everything(empty_settings)["banks"]) == 2
    if not on_postgres:
        assert stat.S_IMODE((empty_settings.data_dir / "hakari.sqlite3").stat().st_mode) == 0o600


def start_together(settings):
    context = multiprocessing.get_context("fork")
    gate = context.Barrier(4)

    def start():
        gate.wait()
        open_database(settings)

    starts = [context.Process(target=start) for _ in range(gate.parties)]
    for process in starts:
        process.start()
    for process in starts:
        process.join()
    assert [process.exitcode for process in starts] == [0] * gate.parties


def test_a_flag_keeps_the_option_that_it_suggests(empty_settings):
    load_dump(empty_settings, "0001")
    with connected(empty_settings) as database:
        with database.transaction() as connection:
            flags = Table("flags", MetaData(), autoload_with=connection)
            like = connection.execute(flags.select()).first()._asdict()
            connection.execute(flags.insert(), like | {"kind": "wrong_key", "suggested_option": 0})
        migrate.migrate(database)
    found = {flag.kind: flag.suggested for flag in everything(empty_settings)["flags"]}
    assert found == {like["kind"]: None, "wrong_key": {"choice": [0]}}


def test_answers_of_every_shape_become_json(empty_settings):
    typed = 'a "b" \\ \n 日本'
    order = list(range(26))[::-1]
    cases = [  # option_order, choice, text, correct; then answer, marks, chosen
        (order, 1 << 25, None, True, {"choice": [25]}, 1, 25),
        (order, 1, None, False, {"choice": [0]}, 0, 0),
        (order, 1 << 10 | 5, None, True, {"choice": [0, 2, 10]}, 1, None),
        (order, None, None, False, {}, 0, None),
        (order, None, None, None, None, None, None),
        ([], None, typed, False, {"text": typed}, 0, None),
        ([], None, "007", True, {"text": "007"}, 1, None),
    ]
    load_dump(empty_settings, "0001")
    with connected(empty_settings) as database:
        with database.transaction() as connection:
            steps = Table("steps", MetaData(), autoload_with=connection)
            like = connection.execute(steps.select()).first()._asdict()
            for position, case in enumerate(cases, start=100):
                old = zip(("option_order", "choice", "text", "correct"), case, strict=False)
                connection.execute(steps.insert(), {**like, **dict(old), "position": position})
        migrate.migrate(database)
    rows = everything(empty_settings)
    added = [step for step in rows["steps"] if step.position >= 100]
    assert [(one.answer, one.marks, one.chosen) for one in added] == [case[4:] for case in cases]
    assert [one.shown for one in added] == [{"order": order}] * 5 + [{}] * 2
    assert {step.max_marks for step in rows["steps"]} == {1}
    assert all(
        (one.marks, one.max_marks) == (one.correct, one.answered) for one in rows["attempts"]
    )
    answered = {one.pk: one.answered for one in rows["attempts"]}
    assert {
        (one.marks - one.correct, one.max_marks - answered[one.attempt_pk])
        for one in rows["former_results"]
    } == {(0, 0)}
