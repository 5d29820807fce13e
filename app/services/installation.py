"""Making a database ready for use."""

from datetime import UTC, datetime

from sqlalchemy.exc import DatabaseError

from app.config import Settings
from app.db.database import Database
from app.db.migrate import lock_out_other_starts, migrate
from app.errors import UnavailableError
from app.services import starter


def open_database(settings: Settings) -> Database:
    """Create or migrate it, and load the starter bank. A second call changes nothing."""
    try:
        database = Database.from_settings(settings)
        migrate(database)
    except (DatabaseError, OSError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise UnavailableError("The database cannot be opened: {cause}", cause=cause) from error
    with database.writing() as session:
        lock_out_other_starts(session.connection())
        starter.install(session, datetime.now(UTC))
    return database
