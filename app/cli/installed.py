"""What the commands that need the database have in common. Import it only as they run."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from app.config import Settings
from app.db.database import Database
from app.errors import InvalidError, Problem
from app.messages import Message
from app.services import installation


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = [
            Problem(f"HAKARI_{str(fault['loc'][0]).upper()}", fault["msg"])
            for fault in error.errors()
        ]
        raise InvalidError("A setting cannot be used.", problems=problems) from None


@contextmanager
def installed_database() -> Iterator[Database]:
    """Ready for use. If it fails in the block, the command ends with the cause."""
    database = installation.open_database(read_settings())
    with installation.failing_as(Message("The database failed")):
        yield database
    database.engine.dispose()
