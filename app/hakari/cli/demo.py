"""hakari demo."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer


def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="New or empty. By default, beside the data folder.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8001,
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Only fill the folder.")] = False,
) -> None:
    """Serve a simulated class from a separate data folder, to see every page with data."""
    from hakari.cli import demo_folder
    from hakari.cli.demo_class import USER
    from hakari.server import processes
    from hakari.server.installed import read_settings

    real = read_settings().data_dir.resolve()
    folder = folder.resolve() if folder else real.parent / f"{real.name}-demo"
    password = demo_folder.prepare(folder, real=real)
    print(f"The demo is in {folder}\nSign in as {USER}, with the password {password}")
    if no_serve:
        print(f"To serve it, with a new password: hakari demo {shlex.quote(str(folder))}")
        return
    # The server and its worker read these, and must not reach the real installation.
    os.environ.update(HAKARI_DATA_DIR=str(folder), HAKARI_DATABASE_URL="", HAKARI_PUBLIC_URL="")
    processes.serve("127.0.0.1", port, web_processes=1, with_worker=True)
