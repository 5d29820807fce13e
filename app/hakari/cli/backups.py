"""hakari backup, hakari restore and hakari move."""

from pathlib import Path
from typing import Annotated

import typer

from hakari.cli.terminal import tell
from hakari.errors import InvalidError
from hakari.messages import Message


def backup(
    file: Annotated[Path, typer.Argument(help="An earlier backup of this name is replaced.")],
) -> None:
    """Write all the data to one file. The service may keep running."""
    from hakari.server.installed import installed_database, place_of
    from hakari.services import backups

    with installed_database(Message("No backup was written")) as database:
        counts = backups.back_up(database, file)
    print(f"Backed up {place_of(database)} to {file}: {_summary(counts)}.")
    _warn_if_unused(counts)


def restore(file: Annotated[Path, typer.Argument(help="A file from hakari backup.")]) -> None:
    """Replace all the data with a backup, after backing up what is there. Stop hakari first."""
    from hakari.db import files
    from hakari.db.database import Database
    from hakari.server.installed import place_of, read_settings
    from hakari.services import backups, installation

    settings = read_settings()
    with installation.failing_as(Message("Nothing was restored")):
        database = Database.from_settings(settings)
        counts, kept = backups.restore(
            database, file, backups=installation.backups_folder(settings)
        )
    print(f"Restored {file} into {place_of(database)}: {_summary(counts)}.")
    if kept:
        print(f"What it replaced is in {kept}")
    if files.may_lack_its_wal(file):
        doubt = Message(
            "The latest data may be missing. {file} is no backup, but a copy of a database that "
            "was not closed cleanly. If the original has a -wal file, put a copy of that at "
            "{file}-wal and restore again.",
            file=str(file),
        )
        tell("Warning", [doubt])


def move(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://USER@HOST/NAME.")],
) -> None:
    """Copy this installation into another database, such as PostgreSQL. Stop hakari first."""
    from hakari.db.database import Database, parse_url
    from hakari.server.installed import installed_database, place_of, read_settings
    from hakari.services import backups

    settings, target_url = read_settings(), parse_url(url)
    # Opening it as the source would put the starter bank in it, and it would be empty no more.
    if settings.database_url and parse_url(settings.database_url) == target_url:
        raise InvalidError(
            "HAKARI_DATABASE_URL names the target already. Set it only after the move."
        )
    with installed_database(Message("Nothing was moved")) as source:
        counts = backups.move(source, Database(target_url))
    print(f"Copied {_summary(counts)} from {place_of(source)}, which is as it was.")
    print("Set HAKARI_DATABASE_URL to the new database, and start hakari.")
    _warn_if_unused(counts)


def _warn_if_unused(counts: dict[str, int]) -> None:
    if not counts["users"]:
        doubt = Message(
            "That database has no accounts. Are HAKARI_DATA_DIR and HAKARI_DATABASE_URL set as "
            "they are for the service?"
        )
        tell("Warning", [doubt])


def _summary(counts: dict[str, int]) -> str:
    named = ", ".join(f"{table} {counts[table]:,}" for table in ("users", "banks", "attempts"))
    return f"{sum(counts.values()):,} rows ({named})"
