"""The demo's own data folder. No other is ever written to."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory

from hakari.cli import demo_class
from hakari.config import Settings
from hakari.db.database import Database
from hakari.errors import InvalidError, UnavailableError
from hakari.services.accounts import passwords, users
from hakari.services.installation import open_database

_MARKER = "SIMULATED.txt"
_NOTE = "hakari demo made this folder. Its people and their answers are simulated.\n"


def prepare(folder: Path, *, real: Path) -> str:
    """Fill the folder unless an earlier demo has, and give a new password for its user."""
    try:
        _fill_once(folder, real)
    except OSError as error:
        raise UnavailableError(
            "The folder {folder} cannot be used: {cause}. Name another.",
            folder=str(folder),
            cause=error.strerror,
        ) from None
    password = token_urlsafe(9)
    password_hash = passwords.hash_password(password)
    with _opened(folder) as database, database.writing() as session:
        user = users.get_user_named(session, demo_class.USER)
        users.set_password(session, user, password_hash, by=None, now=datetime.now(UTC))
    return password


def _fill_once(folder: Path, real: Path) -> None:
    """The database is moved in once it is whole, so a run that is cut short can be repeated."""
    held = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if _MARKER not in held and (held or folder == real):
        raise InvalidError(
            "{folder} is for other data, and the demo will not touch it. Name a new folder.",
            folder=str(folder),
        )
    if any(folder.glob("*.sqlite3")):
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _MARKER).write_text(_NOTE)
    with TemporaryDirectory(dir=folder) as draft:
        with _opened(Path(draft)) as database:
            demo_class.fill(database)
        shutil.move(next(Path(draft).glob("*.sqlite3")), folder)


@contextmanager
def _opened(folder: Path) -> Iterator[Database]:
    database = open_database(Settings(data_dir=folder, database_url=None))
    try:
        yield database
    finally:
        database.engine.dispose()
