"""hakari backup, hakari restore and hakari move."""

from pathlib import Path
from typing import Annotated

import typer

from app.messages import Message


def backup(
    file: Annotated[Path, typer.Argument(help="An earlier backup of this name is replaced.")],
) -> None:
    """Write all the data to one file. The service may keep running."""
    from app.cli.installed import read_settings
    from app.services import backups, installation

    database = installation.open_database(read_settings())
    with installation.failing_as(Message("No backup was written")):
        counts = backups.back_up(database, file)
    print(f"Backed up to {file}: {_summary(counts)}.")


def restore(file: Annotated[Path, typer.Argument(help="A file from hakari backup.")]) -> None:
    """Replace all the data with a backup, after backing up what is there. Stop hakari first."""
    from app.cli.installed import read_settings
    from app.db.database import Database
    from app.services import backups, installation

    settings = read_settings()
    with installation.failing_as(Message("Nothing was restored")):
        counts, kept = backups.restore(
            Database.from_settings(settings), file, backups=installation.backups_folder(settings)
        )
    print(f"Restored {file}: {_summary(counts)}.")
    if kept:
        print(f"What it replaced is in {kept}")


def move(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://USER@HOST/NAME.")],
) -> None:
    """Copy this installation into another database, such as PostgreSQL. Stop hakari first."""
    from app.cli.installed import read_settings
    from app.db.database import Database, parse_url
    from app.services import backups, installation

    target = Database(parse_url(url))
    source = installation.open_database(read_settings())
    with installation.failing_as(Message("Nothing was moved")):
        counts = backups.move(source, target)
    print(f"Copied {_summary(counts)}. The old database is as it was.")
    print("Set HAKARI_DATABASE_URL to the new one, and start hakari.")


def _summary(counts: dict[str, int]) -> str:
    named = ", ".join(f"{table} {counts[table]:,}" for table in ("users", "banks", "attempts"))
    return f"{sum(counts.values()):,} rows ({named})"
