"""The web server and the worker as processes: how they start, and how they end together."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime

from app.cli.installed import read_settings
from app.errors import UnavailableError
from app.services import installation, invitations


def serve(host: str, port: int, *, web_processes: int, with_worker: bool) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    settings = read_settings()
    database = installation.open_database(settings)
    listener = _listen(host, port)
    shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
        host, f"[{host}]" if ":" in host else host
    )
    address = settings.public_url or f"http://{shown_host}:{listener.getsockname()[1]}"
    with database.writing() as session:
        secret = invitations.invite_first_admin(session, datetime.now(UTC))
    _greet(address, secret)
    database.engine.dispose()

    config = uvicorn.Config(
        "app.web.main:serve_app",
        factory=True,
        workers=web_processes,
        access_log=False,
        log_level="warning",
        server_header=False,
    )
    # uvicorn sends the signal again once it has drained, which would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _child_worker() if with_worker else nullcontext():
        if web_processes == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, sockets=[listener]).run()


def work(*, is_child: bool) -> None:
    from app.worker import loop

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    if is_child:
        threading.Thread(target=_end_with_parent, daemon=True).start()
    settings = read_settings()
    loop.work(settings, installation.open_database(settings), stop)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        raise UnavailableError(
            "Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port.",
            host=host,
            port=port,
            cause=error.strerror,
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(address: str, first_admin_secret: str | None) -> None:
    print(f"hakari is at {address}")
    if first_admin_secret:
        print(
            "There is no admin yet. Create one with this link, which works once, within a day:\n"
            f"  {address.rstrip('/')}{invitations.path_of(first_admin_secret)}\n"
            f"or with:\n  {sys.argv[0]} user add NAME --role admin"
        )
    sys.stdout.flush()


@contextmanager
def _child_worker() -> Iterator[None]:
    """A worker that is started again if it dies, and ends with this process however that ends."""
    stopping = threading.Event()

    def supervise() -> None:
        command = [sys.executable, "-P", "-m", "app.cli", "worker", "--child"]
        while not stopping.is_set():
            with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
                while child.poll() is None and not stopping.wait(0.5):
                    pass
            stopping.wait(1)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def _end_with_parent() -> None:
    """The parent holds the other end of standard input. A job cut short is taken again."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
