"""The commands that run an installation: serve, worker, demo, backups, users and tokens."""

import os
import shlex
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from hakari.cli.terminal import tell
from hakari.errors import InvalidError
from hakari.messages import Message

user_commands = typer.Typer(help="Teachers and admins.", no_args_is_help=True)
token_commands = typer.Typer(help="API tokens.", no_args_is_help=True)

PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=64, help="Web processes.", show_default="1, or 2 on PostgreSQL"),
    ] = None,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help="Leave background jobs to `hakari worker`.")
    ] = False,
) -> None:
    """Serve the pages and the REST API, with a worker for background jobs."""
    from hakari.server import processes

    processes.serve(host, port, web_processes=workers, with_worker=not no_worker)


def worker() -> None:
    """Run background jobs alone."""
    from hakari.server import processes

    processes.work()


def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="New or empty. By default, beside the data folder.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8001,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Only fill the folder.")] = False,
) -> None:
    """Serve a simulated class from a separate data folder, to see every page with data."""
    from hakari.cli.demo import USER, prepare_folder
    from hakari.server import processes
    from hakari.server.installed import read_settings

    real = read_settings().data_dir.resolve()
    folder = folder.resolve() if folder else real.parent / f"{real.name}-demo"
    password = prepare_folder(folder, real=real)
    print(f"The demo is in {folder}\nSign in as {USER}, with the password {password}")
    if no_serve:
        print(f"To serve it, with a new password: hakari demo {shlex.quote(str(folder))}")
        return
    # The server and its worker read these, and must not reach the real installation.
    os.environ.update(HAKARI_DATA_DIR=str(folder), HAKARI_DATABASE_URL="", HAKARI_PUBLIC_URL="")
    processes.serve("127.0.0.1", port, web_processes=1, with_worker=True)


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


@user_commands.command()
def add(
    name: str,
    role: Annotated[
        Literal["admin", "teacher"], typer.Option(help="An admin reaches all.")
    ] = "teacher",
    password_stdin: PasswordStdin = False,
) -> None:
    """Add a user. Without --password-stdin, the password is asked for."""
    from hakari.server.installed import installed_database, place_of
    from hakari.services import fields
    from hakari.services.accounts import users

    new = fields.parse(users.NewUser, {"name": name, "role": role})
    password_hash = _new_password(new.name, password_stdin)
    with installed_database() as database, database.writing() as session:
        users.open_account(
            session, new, password_hash=password_hash, by=None, now=datetime.now(UTC)
        )
    print(f'Added the {role} "{new.name}" to {place_of(database)}.')


@user_commands.command()
def password(name: str, password_stdin: PasswordStdin = False) -> None:
    """Set a user's password and end their logins and tokens: the way back in for an admin."""
    from hakari.server.installed import installed_database
    from hakari.services.accounts import users

    with installed_database() as database:
        with database.reading() as session:
            user = users.get_user_named(session, name)
        users.refuse_disabled(user)
        password_hash = _new_password(user.name, password_stdin)
        with database.writing() as session:
            locked = users.lock_user(session, user.id)
            users.set_password(session, locked, password_hash, by=None, now=datetime.now(UTC))
    print(f'Set a new password for "{user.name}".')


@token_commands.command()
def create(
    name: Annotated[str, typer.Argument(help="The user whose token it will be.")],
) -> None:
    """Print a new API token. It cannot be shown again."""
    from hakari.server.installed import installed_database
    from hakari.services.accounts import tokens, users

    with installed_database() as database, database.writing() as session:
        user = users.get_user_named(session, name)
        _, secret = tokens.issue_token(
            session, user, label="command line", by=None, now=datetime.now(UTC)
        )
    print(secret)


def _new_password(name: str, from_stdin: bool) -> str:
    """Gives its hash."""
    from hakari.services.accounts import passwords

    if from_stdin:
        typed = sys.stdin.readline().rstrip("\r\n")
    else:
        typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return passwords.hash_password(typed, name=name)
