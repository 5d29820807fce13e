"""What the commands that need the database have in common. Import it only as they run."""

from pydantic import ValidationError

from app.config import Settings
from app.errors import InvalidError, Problem


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = [
            Problem(f"HAKARI_{str(fault['loc'][0]).upper()}", fault["msg"])
            for fault in error.errors()
        ]
        raise InvalidError("A setting cannot be used.", problems=problems) from None
