"""hakari user, and hakari token."""

import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

user_commands = typer.Typer(help="Teachers and admins.", no_args_is_help=True)
token_commands = typer.Typer(help="API tokens.", no_args_is_help=True)


@user_commands.command()
def add(
    name: str,
    role: Annotated[
        Literal["admin", "teacher"], typer.Option(help="An admin reaches all.")
    ] = "teacher",
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Read the password from standard input.")
    ] = False,
) -> None:
    """Add a user. Without --password-stdin, the password is asked for."""
    from app.cli.installed import read_settings
    from app.services import fields, installation, passwords, users

    new = fields.parse(users.NewUser, {"name": name, "role": role})
    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    password_hash = passwords.hash_password(password)
    with installation.open_database(read_settings()).writing() as session:
        users.add_user(session, new, password_hash=password_hash, now=datetime.now(UTC))
    print(f'Added the {role} "{new.name}".')


@token_commands.command()
def create(
    name: Annotated[str, typer.Argument(help="The user whose token it will be.")],
) -> None:
    """Print a new API token. It cannot be shown again."""
    from app.cli.installed import read_settings
    from app.services import fields, installation, tokens, users

    name = fields.parse(users.NewUser, {"name": name}).name
    with installation.open_database(read_settings()).writing() as session:
        user = users.get_user_named(session, name)
        _, secret = tokens.create_token(session, user, label="command line", now=datetime.now(UTC))
    print(secret)
