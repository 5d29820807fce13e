"""A database for each test: SQLite or, with --database=postgresql, one on a real server."""

import os
import secrets
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from pathlib import Path

import pytest
from sqlalchemy import Dialect, create_engine, select

from hakari.config import Settings
from hakari.db.database import Database, parse_url
from hakari.models import Base
from hakari.services.installation import open_database
from tests.support.api import add_user
from tests.support.needs import missing


class _CompiledSql(dict):
    """One cache for all engines of a kind, or each test would compile every statement again."""

    def get(self, key):
        return super().get(self._shared(key))

    def __setitem__(self, key, compiled):
        super().__setitem__(self._shared(key), compiled)

    def _shared(self, key):
        return tuple(part.name if isinstance(part, Dialect) else part for part in key)


_COMPILED_SQL = _CompiledSql()


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite")


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, run only the tests that a database can make a difference to."""
    if config.getoption("database") == "postgresql":
        others = [item for item in items if "on_postgres" not in item.fixturenames]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if "on_postgres" in item.fixturenames]


@contextmanager
def postgres_database(template_url=None, encoding=None):
    """The URL of a new database, which is dropped afterwards."""
    server = os.environ.get("HAKARI_TEST_POSTGRES_URL")
    if not server:
        missing("PostgreSQL (set HAKARI_TEST_POSTGRES_URL)")
    name = f"hakari_test_{secrets.token_hex(6)}"
    template = parse_url(template_url).database if template_url else "template0"
    engine = create_engine(parse_url(server), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        options = f"ENCODING {encoding} LOCALE 'C'" if encoding else ""
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
    try:
        yield engine.url.set(database=name).render_as_string(hide_password=False)
    finally:
        with engine.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
        engine.dispose()


@contextmanager
def connected(settings):
    """The installation's database as it stands, with no connection left open afterwards."""
    database = Database.from_settings(settings)
    database.engine.update_execution_options(compiled_cache=_COMPILED_SQL)
    try:
        yield database
    finally:
        database.engine.dispose()


def everything(settings):
    """The rows of each table, in the order of their keys."""
    rows = {}
    with connected(settings) as database, database.snapshot() as connection:
        for name, table in Base.metadata.tables.items():
            keys = table.primary_key.columns.keys()
            rows[name] = sorted(connection.execute(select(table)), key=attrgetter(*keys))
    return rows


@contextmanager
def new_settings(folder, on_postgres, template=None):
    if on_postgres:
        with postgres_database(template and template.database_url) as url:
            yield Settings(data_dir=folder, database_url=url, public_url=None)
    else:
        if template:
            shutil.copytree(template.data_dir, folder)
        yield Settings(data_dir=folder, database_url=None, public_url=None)


@contextmanager
def installed(*, postgres=False):
    """Gives the settings of a new installation, and the token of its teacher."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hakari-")))
        url = stack.enter_context(postgres_database()) if postgres else None
        settings = Settings(data_dir=folder, database_url=url, public_url=None)
        database = open_database(settings)
        token = add_user(database, "teacher")
        database.engine.dispose()
        yield settings, token


@pytest.fixture(scope="session")
def on_postgres(request):
    return request.config.getoption("database") == "postgresql"


@pytest.fixture(scope="session")
def _installed(tmp_path_factory, on_postgres):
    with new_settings(tmp_path_factory.mktemp("installed"), on_postgres) as settings:
        open_database(settings).engine.dispose()
        yield settings


@pytest.fixture
def empty_settings(tmp_path, on_postgres):
    """Where hakari has never run."""
    with new_settings(tmp_path / "empty", on_postgres) as settings:
        yield settings


@pytest.fixture
def settings(tmp_path, on_postgres, _installed):
    """A copy of a fresh install, built by the migrations."""
    with new_settings(tmp_path / "data", on_postgres, _installed) as settings:
        yield settings


@pytest.fixture
def database(settings):
    with connected(settings) as database:
        yield database
