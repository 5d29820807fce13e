"""hakari user, and hakari token."""

import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

user_commands = typer.Typer(help="Teachers and admins.", no_args_is_help=True)
token_commands = typer.Typer(help="API tokens.", no_args_is_help=True)

PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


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
