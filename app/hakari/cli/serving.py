"""hakari serve, and hakari worker."""

from typing import Annotated

import typer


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
