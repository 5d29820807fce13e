"""A real `hakari serve` process on loopback."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest

from tests.support.processes import child_named

HAKARI = [sys.executable, "-m", "hakari.cli"]


def environment(settings):
    ours = {"HAKARI_DATA_DIR": str(settings.data_dir), "HAKARI_DATABASE_URL": settings.database_url}
    if "guest_starts" in settings.model_fields_set:
        ours["HAKARI_GUEST_STARTS"] = str(settings.guest_starts)
    others = {name: value for name, value in os.environ.items() if not name.startswith("HAKARI_")}
    return others | {name: value for name, value in ours.items() if value}


def run_hakari(settings, *arguments, **kwargs):
    return subprocess.run(
        [*HAKARI, *arguments], env=environment(settings), capture_output=True, text=True, **kwargs
    )


class Server:
    def __init__(self, process):
        self.process = process
        greeting = process.stdout.readline()
        assert "http" in greeting, f"the server did not start: {greeting!r}"
        self.url = re.search(r"http://\S+", greeting)[0]
        self.client = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)

    @property
    def port(self):
        return self.client.base_url.port

    @property
    def web_pid(self):
        """The first web process. self.process only supervises."""
        return child_named(self.process.pid, "web-1")

    def stop(self):
        """Gives whatever else it printed."""
        self.process.terminate()
        return self.process.stdout.read()


@contextmanager
def serving(settings, *options, command=HAKARI, variables=(), **kwargs):
    """Its socket listens before it prints its address, so a request may be sent at once."""
    with subprocess.Popen(
        [*command, "serve", "--port", "0", *options],
        env=environment(settings) | dict(variables),
        stdout=subprocess.PIPE,
        text=True,
        **kwargs,
    ) as process:
        try:
            server = Server(process)
            with server.client:
                yield server
        finally:
            process.terminate()


@contextmanager
def working(settings, *, command=HAKARI, variables=(), **kwargs):
    """A real `hakari worker`."""
    env = environment(settings) | dict(variables)
    with subprocess.Popen([*command, "worker"], env=env, **kwargs) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def server(settings):
    with serving(settings) as server:
        yield server
