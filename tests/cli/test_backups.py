"""hakari backup, restore and move, on an installation with rows in every table."""

import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from hakari.config import Settings
from hakari.db import files
from hakari.services.audit import recording
from hakari.services.installation import open_database
from tests.support.api import Caller, add_user
from tests.support.databases import connected, everything, postgres_database
from tests.support.processes import eventually
from tests.support.server import serving
from tests.support.stored import load_dump


@pytest.fixture
def on(hakari, monkeypatch):
    """Runs a command on the installation with these settings."""

    def run(settings, *arguments):
        monkeypatch.setenv("HAKARI_DATA_DIR", str(settings.data_dir))
        monkeypatch.setenv("HAKARI_DATABASE_URL", settings.database_url or "")
        return hakari(*arguments)

    return run


@pytest.fixture
def full(empty_settings):
    load_dump(empty_settings)
    open_database(empty_settings).engine.dispose()
    return empty_settings


@pytest.fixture
def file(on, full, tmp_path):
    assert on(full, "backup", tmp_path / "my backup?").status == 0
    return tmp_path / "my backup?"


def change(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(statement)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def takes_new_rows(settings):
    """An audit event takes its key from a sequence, which must have moved on."""
    with connected(settings) as database, database.writing() as session:
        recording.record(session, "account", "New", user=None, bank_id=None, now=datetime.now(UTC))


def test_a_restore_brings_back_every_row_and_can_itself_be_undone(on, full, settings, file):
    before = everything(settings)
    restored = on(settings, "restore", file)
    assert everything(settings) == everything(full)
    takes_new_rows(settings)
    kept = Path(restored.out.split()[-1])
    assert (mode_of(file), mode_of(kept), mode_of(kept.parent)) == (0o600, 0o600, 0o700)
    assert list(kept.parent.iterdir()) == [kept]
    assert on(settings, "restore", kept).status == 0
    assert everything(settings) == before


def test_an_unusable_file_changes_nothing(on, settings, file, tmp_path):
    whole, bad, before = file.read_bytes(), tmp_path / "bad", everything(settings)
    middle = len(whole) // 8192 * 4096
    for data, statement, why in [
        (b"", None, "not made by hakari"),
        (b"name,score\n", None, "not made by hakari"),
        (whole[:middle], None, "damaged"),
        (whole[:middle] + bytes(len(whole) - middle), None, "damaged"),
        (whole[:16] + bytes(4000), None, "damaged"),
        (whole, "DELETE FROM items", "damaged"),
        (whole, "DROP TABLE alembic_version", "not made by hakari"),
        (whole, "DROP TABLE throttles", "not those of hakari"),
        (whole, "UPDATE alembic_version SET version_num = '9999'", "newer hakari"),
    ]:
        bad.write_bytes(data)
        if statement:
            change(bad, statement)
        refused = on(settings, "restore", bad)
        assert (refused.status, why in refused.err) == (1, True), (why, refused.err)
    assert "no file" in on(settings, "restore", tmp_path / "absent").err
    assert everything(settings) == before


@pytest.mark.server
def test_nothing_is_restored_or_moved_under_a_running_server(on, settings, file, tmp_path):
    with serving(settings, "--no-worker") as server:
        server.client.get("/livez")
        for command in (("restore", file), ("move", f"sqlite:///{tmp_path}/moved")):
            assert "hakari is running" in on(settings, *command).err
    assert on(settings, "restore", file).status == 0


def names_in(file):
    with closing(sqlite3.connect(file)) as connection:
        return {name for [name] in connection.execute("SELECT name FROM banks")}


@pytest.mark.server
def test_after_a_clean_stop_the_one_file_is_whole_and_a_copy_from_before_is_doubted(on, tmp_path):
    settings = Settings(data_dir=tmp_path / "live", database_url=None)
    other = Settings(data_dir=tmp_path / "other", database_url=None)
    live = settings.data_dir / "hakari.sqlite3"
    with serving(settings) as server:
        with connected(settings) as database:
            teacher = Caller(server.client, add_user(database, "teacher"))
        teacher.bank(name="Latest")
        early = shutil.copy(live, tmp_path / "early")
    late = shutil.copy(live, tmp_path / "late")
    assert not list(settings.data_dir.glob("*-wal"))
    assert "Latest" in names_in(late)
    assert not on(other, "restore", late).err
    for _ in range(2):
        assert "latest data may be missing" in on(other, "restore", early).err


def test_a_command_leaves_the_file_whole_while_another_process_has_it_open(on, tmp_path):
    settings = Settings(data_dir=tmp_path / "live", database_url=None)
    database = open_database(settings)
    assert on(settings, "backup", tmp_path / "backup").status == 0
    assert len(names_in(shutil.copy(database.file, tmp_path / "copy"))) == 2
    database.engine.dispose()


@pytest.mark.server
def test_an_erased_name_soon_leaves_the_files_of_a_running_server(tmp_path):
    def is_on_disk():
        return any("山田".encode() in f.read_bytes() for f in tmp_path.glob("hakari.sqlite3*"))

    settings = Settings(data_dir=tmp_path, database_url=None)
    with serving(settings, "--no-worker") as server:
        with connected(settings) as database:
            teacher = Caller(server.client, add_user(database, "teacher"))
        test = teacher.test()
        sitting = teacher.start(test, "山田 太郎")
        assert is_on_disk()
        teacher.call("DELETE", f"/tests/{test}/attempts/{sitting.id}/examinee")
        eventually(lambda: not is_on_disk(), 20)


@pytest.mark.parametrize("when", ["quiet", "closed"])
def test_an_erasure_takes_the_copies_that_moved_rows_left_behind(tmp_path, monkeypatch, when):
    database = open_database(Settings(data_dir=tmp_path, database_url=None))
    with database.transaction() as connection:
        # A real leftover is rare and depends on how pages split, so this makes one for certain.
        for sql in (
            "PRAGMA secure_delete=OFF",
            "INSERT INTO throttles VALUES ('Ann Lee', 0, ''), ('stays', 0, '')",
            "DELETE FROM throttles WHERE key = 'Ann Lee'",
        ):
            connection.exec_driver_sql(sql)
        files.note_erasure(connection)
    if when == "closed":
        files.close(database)
    else:
        monkeypatch.setattr(files.time, "time", lambda: 0)
        checkpointer = files.Checkpointer(database)
        checkpointer.run_if_due()
        assert b"Ann Lee" in database.file.read_bytes()
        checkpointer.run_if_due()
    assert not any(b"Ann Lee" in file.read_bytes() for file in tmp_path.glob("hakari.sqlite3*"))
    database.engine.dispose()


def test_a_backup_replaces_only_an_earlier_backup(on, full, file, tmp_path, on_postgres):
    assert on(full, "backup", file).status == 0
    (notes := tmp_path / "notes").write_text("mine")
    live = [] if on_postgres else [full.data_dir / f"hakari.sqlite3{end}" for end in ("", "-wal")]
    for target in (notes, tmp_path, tmp_path / "no/folder", *live):
        assert on(full, "backup", target).status == 1
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("fault", ["damaged", "newer", "gone"])
def test_a_sqlite_database_that_cannot_be_opened_can_be_restored(on, full, file, tmp_path, fault):
    settings = Settings(data_dir=tmp_path / "broken", database_url=None)
    settings.data_dir.mkdir()
    live = settings.data_dir / "hakari.sqlite3"
    if fault != "gone":
        live.write_bytes(file.read_bytes()[: 10_000 if fault == "damaged" else None])
    if fault == "newer":
        change(live, "UPDATE alembic_version SET version_num = '9999'")
    assert on(settings, "restore", file).status == 0
    assert everything(settings) == everything(full)
    assert len(list(settings.data_dir.glob("backups/*.sqlite3"))) == (fault != "gone")


def test_one_command_moves_to_postgresql_and_will_not_do_so_twice(on, tmp_path):
    source = Settings(data_dir=tmp_path / "source", database_url=None)
    load_dump(source)
    with postgres_database() as url:
        # Times must arrive as they were, wherever the server is.
        target = Settings(
            database_url=f"{url}{'&' if '?' in url else '?'}options=-ctimezone%3DJapan"
        )
        assert on(source, "move", target.database_url).status == 0
        assert everything(target) == everything(source)
        takes_new_rows(target)
        moved = everything(target)
        assert "holds data" in on(source, "move", url).err
        assert everything(target) == moved
        assert on(target, "backup", tmp_path / "back").status == 0
        assert on(source, "restore", tmp_path / "back").status == 0
        assert everything(source) == moved


def test_setting_the_new_address_too_soon_leaves_the_target_empty(on, tmp_path):
    target = Settings(data_dir=tmp_path, database_url=f"sqlite:///{tmp_path}/new")
    assert "only after the move" in on(target, "move", target.database_url).err
    assert not (tmp_path / "new").exists()


def test_a_backup_of_the_wrong_folder_says_so(on, full, tmp_path):
    made = on(Settings(data_dir=tmp_path / "typo", database_url=None), "backup", tmp_path / "copy")
    assert str(tmp_path / "typo") in made.out
    assert "no accounts" in made.err
    assert not on(full, "backup", tmp_path / "copy").err


def test_a_backup_of_the_wrong_folder_never_replaces_a_real_one(on, file, tmp_path):
    before = file.read_bytes()
    refused = on(Settings(data_dir=tmp_path / "typo", database_url=None), "backup", file)
    assert (refused.status, file.read_bytes()) == (1, before)
    assert "was kept" in refused.err


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_postgresql_database_must_be_in_utf8(on, tmp_path, encoding):
    with postgres_database(encoding=encoding) as url:
        refused = on(Settings(data_dir=tmp_path, database_url=None), "move", url)
    assert (refused.status, f"is in {encoding}" in refused.err) == (1, True)


def test_a_move_that_fails_halfway_leaves_the_target_empty(on, tmp_path):
    source = Settings(data_dir=tmp_path / "source", database_url=None)
    load_dump(source)
    change(source.data_dir / "hakari.sqlite3", "UPDATE steps SET theta = 'not a number'")
    with postgres_database() as url:
        assert "Nothing was moved" in on(source, "move", url).err
        assert not any(everything(Settings(database_url=url)).values())
