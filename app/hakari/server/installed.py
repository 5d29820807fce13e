"""What the commands that need the database have in common. Import it only as they run."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hakari.config import Settings
from hakari.db import files
from hakari.db.database import Database
from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.services import installation


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = [
            Problem(f"HAKARI_{str(fault['loc'][0]).upper()}", _cause(fault))
            for fault in error.errors()
        ]
        raise InvalidError("A setting cannot be used.", problems=problems) from None


@contextmanager
def installed_database(failure: Message | None = None) -> Iterator[Database]:
    """Ready for use. If it fails in the block, the command ends with the cause."""
    database = installation.open_database(read_settings())
    try:
        with installation.failing_as(failure or Message("The database failed")):
            yield database
    finally:
        files.close(database)


def place_of(database: Database) -> str:
    """Commands name it, since a forgotten setting silently means another database."""
    if database.is_sqlite:
        return str(database.file)
    url = database.engine.url  # not to be shown whole, as it may hold a password
    return f"postgresql://{url.host or ''}/{url.database or ''}"


def _cause(fault: ErrorDetails) -> str:
    match fault["loc"][0]:
        case "public_url":
            return Message(
                "Give an address such as https://tests.example.org or http://192.168.1.5:8000, "
                "with no path."
            )
        case "trusted_proxies":
            return Message(
                '"{value}" is neither an address such as 10.0.0.5 nor a network such as '
                "10.0.1.0/24.",
                value=fault["input"],
            )
    return fault["msg"]
