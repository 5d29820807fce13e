"""An installation as an earlier hakari stored it, from tests/fixtures/stored."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from hakari.db import files
from hakari.db.copying import replace_rows
from hakari.db.migrate import upgrade
from tests.support.databases import connected

FOLDER = Path(__file__).parents[1] / "fixtures/stored"
REVISIONS = sorted(dump.stem for dump in FOLDER.glob("*.sql"))


def load_dump(settings, revision=None):
    """Fill a new database, and leave it at the dump's schema. By default, the latest dump's."""
    revision = revision or REVISIONS[-1]
    with tempfile.TemporaryDirectory() as folder, files.opened(Path(folder) / "dump") as dump:
        upgrade(dump, revision)
        with closing(sqlite3.connect(dump.file)) as connection:
            connection.executescript((FOLDER / f"{revision}.sql").read_text())
        with connected(settings) as database:
            upgrade(database, revision)
            with dump.snapshot() as source, database.transaction() as target:
                replace_rows(source, target)


def remembered(revision):
    """What the service said when the dump was made, and the tokens to ask it again."""
    return json.loads((FOLDER / f"{revision}.json").read_text())
