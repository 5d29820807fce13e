"""`hakari serve`: a supervisor that keeps the web processes and the worker running."""

import gc
import logging
import multiprocessing
import os
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, partial
from importlib import import_module
from multiprocessing.connection import Connection, wait

import uvicorn
from fastapi import FastAPI

from hakari.children import STOP_SIGNALS, start_child
from hakari.config import Settings
from hakari.db import files
from hakari.db.database import Database
from hakari.db.sole_use import mark_in_use, stay_connected
from hakari.errors import UnavailableError
from hakari.logs import start_logging
from hakari.server import worker
from hakari.server.installed import installed_database, place_of, read_settings
from hakari.services.accounts import invitations
from hakari.web.http.connections import LimitedConnection
from hakari.web.http.metrics import RequestMetrics
from hakari.web.main import create_app

log = logging.getLogger(__name__)

# Longer than an examinee's usual pause, and than a proxy keeps its own idle connections.
_KEEP_ALIVE_SECONDS = 75
_BACKLOG = 4096
_ACCEPTS_A_TURN = 32
_OPEN_FILES = 65_536
_GIL_SWITCH_SECONDS = 0.0005
_GC_THRESHOLD = 20_000
_WORKER_NICENESS = 10


_Roles = dict[str, Callable[[], None]]

DRAIN_SECONDS = 8  # Docker kills after 10
# A child that cannot start must not keep a core busy with trying.
_RESTART_SECONDS = 0.5
_CHECKPOINT_SECONDS = 0.5


def serve(host: str, port: int, *, web_processes: int | None, with_worker: bool) -> None:
    settings = read_settings()
    start_logging(settings.log_level)
    listener = _listen(host, port)
    shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
        host, f"[{host}]" if ":" in host else host
    )
    address = settings.public_url or f"http://{shown_host}:{listener.getsockname()[1]}"
    with installed_database() as database, database.writing() as session:
        secret = invitations.invite_first_admin(session, datetime.now(UTC))
    log.info("The data is in %s", place_of(database))
    _application()
    # With PostgreSQL each request takes more CPU, and processes have no write lock to queue for.
    web_processes = web_processes or (1 if database.is_sqlite else 2)

    roles: _Roles = {}
    if with_worker:
        roles["worker"] = partial(_run_worker, settings, listener)
    for number, metrics in enumerate(RequestMetrics.shared_by(web_processes), 1):
        roles[f"web-{number}"] = partial(_run_web, settings, listener, metrics)
    # The port stays open while a web process is replaced, so callers wait and are not refused.
    with _supervising(database) as run, listener:
        _print_address(address, secret)
        run(roles)


def work() -> None:
    settings = read_settings()
    start_logging(settings.log_level)
    with installed_database() as database:
        log.info("The data is in %s", place_of(database))
    with _supervising(database) as run:
        run({"worker": partial(_run_worker, settings, None)})


@contextmanager
def _supervising(database: Database) -> Iterator[Callable[[_Roles], None]]:
    """SIGTERM or Ctrl-C ends the run, and the children then finish their requests."""
    stopped, stop = multiprocessing.Pipe(duplex=False)
    # Not an exception: Python drops one that is raised in a finalizer or in a hook of fork().
    _on_stop_signal(lambda: stop.send_bytes(b""))
    checkpoint = files.Checkpointer(database).run_if_due
    try:
        yield partial(_keep_running, stopped=stopped, checkpoint=checkpoint)
    finally:
        _on_stop_signal(lambda: None)  # make and uv pass on a signal that came here too
        _end_children()
        files.close(database)


@cache
def _application() -> FastAPI:
    """Built before the children are forked, so that a replacement answers at once."""
    settings = read_settings()
    app = create_app(settings, Database.from_settings(settings))
    import_module("hakari.questions.maths.marking")  # or the first expression holds up its batch
    app.url_path_for("metrics")  # FastAPI sets up its routes only as it looks through them
    return app


def _run_web(settings: Settings, listener: socket.socket, metrics: RequestMetrics) -> None:
    app = _application()
    app.state.metrics = metrics
    database = app.state.site.database
    _init_child(settings, database)
    if not database.is_sqlite:
        threading.Thread(target=stay_connected, args=[database], daemon=True).start()
    config = uvicorn.Config(
        app,
        http=LimitedConnection,
        backlog=_BACKLOG,
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        server_header=False,
        ws="none",
        log_config=None,
        access_log=False,  # it would hold query strings and invitation links
    )
    # Beside a busy thread, such as an import, each SQLite statement waits this long for the GIL.
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    # A batch keeps thousands of objects alive, which the default of 700 would scan many times.
    gc.set_threshold(_GC_THRESHOLD)
    # Each examinee holds a connection, and the usual limit is 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    uvicorn.Server(config).run(copies_of(listener))


def copies_of(listener: socket.socket) -> list[socket.socket]:
    """libuv accepts one connection a socket in each loop turn: too few when turns are long."""
    # dup() sets its socket's mode for every process, and a blocking one stalls them in accept().
    listener.setblocking(False)
    return [listener, *(listener.dup() for _ in range(1, _ACCEPTS_A_TURN))]


def _run_worker(settings: Settings, inherited: socket.socket | None) -> None:
    if inherited:
        inherited.close()
    os.nice(_WORKER_NICENESS)
    stop = threading.Event()
    # In a thread, as the handler may interrupt stop.wait() while that holds the event's lock.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop.set).start())
    database = Database.from_settings(settings)
    _init_child(settings, database)
    worker.work(settings, database, stop)


def _init_child(settings: Settings, database: Database) -> None:
    start_logging(settings.log_level)  # only a forked child has it already
    mark_in_use(database)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise UnavailableError(
            "Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port.",
            host=host,
            port=port,
            cause=error.strerror,
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _print_address(address: str, first_admin_secret: str | None) -> None:
    print(f"hakari is at {address}")
    if first_admin_secret:
        print(
            "There is no admin yet. Create one with this link, which works once, within a day:\n"
            f"  {address.rstrip('/')}{invitations.path_of(first_admin_secret)}\n"
            f"or with:\n  {sys.argv[0]} user add NAME --role admin"
        )
    sys.stdout.flush()


def _end_children() -> None:
    children = multiprocessing.active_children()
    for child in children:
        child.terminate()
    deadline = time.monotonic() + DRAIN_SECONDS + 1
    for child in children:
        child.join(max(0, deadline - time.monotonic()))
        child.kill()
        child.join()


def _keep_running(roles: _Roles, stopped: Connection, checkpoint: Callable[[], None]) -> None:
    """Replace any child that ends, and meanwhile call checkpoint about twice a second."""
    gc.freeze()  # what is imported stays shared with the children, and out of their collections
    running, started = {}, 0.0
    while True:
        for name, run in roles.items():
            if name not in running:
                running[name], started = start_child(name, run), time.monotonic()
                log.info("Started %s as process %s.", name, running[name].pid)
        ended = wait([stopped, *(one.sentinel for one in running.values())], _CHECKPOINT_SECONDS)
        if stopped.poll():
            return
        for name in [name for name, child in running.items() if child.sentinel in ended]:
            child = running.pop(name)
            child.join()
            log.error("%s ended with status %s, and is replaced.", name, child.exitcode)
        time.sleep(max(0, started + _RESTART_SECONDS - time.monotonic()))
        checkpoint()


def _on_stop_signal(act: Callable[[], None]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: act())
