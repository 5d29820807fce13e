"""The limits on a connection, on a real socket, with its timer turned by hand."""

import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
import uvicorn
from uvicorn.server import ServerState

from hakari.web.http import connections
from hakari.web.http.connections import HEAD_LIMIT, LimitedConnection

GET = b"GET / HTTP/1.1\r\nhost: here\r\n"
POST = b"POST / HTTP/1.1\r\ncontent-length: 1000000\r\n\r\n"
CHUNKED = b"POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n"


async def application(scope, receive, send):
    if scope["path"] == "/busy":
        await asyncio.Event().wait()
    while scope["path"] != "/early" and (await receive()).get("more_body"):
        pass
    body = bytes(5_000_000 if scope["path"] == "/large" else 0)
    headers = [(b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


class Client:
    def __init__(self, ours, connection):
        self.socket, self.connection = ours, connection

    async def settle(self):
        for _ in range(20):
            await asyncio.sleep(0)

    async def send(self, data):
        await asyncio.get_running_loop().sock_sendall(self.socket, data)
        await self.settle()

    async def wait(self, seconds):
        for _ in range(seconds // connections.CHECK_SECONDS):
            if self.is_open:
                self.connection._check()
            await self.settle()

    @property
    def is_open(self):
        return not self.connection.transport.is_closing()

    def status(self):
        return int(self.socket.recv(1000).split()[1])


@asynccontextmanager
async def connected():
    config = uvicorn.Config(application, log_config=None, ws="none", timeout_keep_alive=75)
    ours, theirs = socket.socketpair()
    with ours:
        ours.setblocking(False)
        transport, connection = await asyncio.get_running_loop().connect_accepted_socket(
            lambda: LimitedConnection(config, ServerState(), {}), theirs
        )
        yield Client(ours, connection)
        transport.abort()


@pytest.fixture
def anyio_backend():
    return "asyncio"


pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("head", "status"),
    [
        (GET + b"x: " + b"y" * (HEAD_LIMIT - 100), 200),
        (GET + b"x: " + b"y" * HEAD_LIMIT, 431),
        (GET + b"x: " + b"y" * 3_000_000, 431),
        (GET + b"x: y\r\n" * 20_000 + b"x: y", 431),
        (b"GET /" + b"y" * 100_000 + b" HTTP/1.1", 414),
    ],
    ids=["fits", "just over", "huge", "many", "address"],
)
async def test_the_head_is_limited_for_each_request(head, status):
    async with connected() as client:
        await client.send(GET + b"x: " + b"y" * 60_000 + b"\r\n\r\n")
        assert client.status() == 200
        await client.send(head + b"\r\n\r\n")
        assert client.status() == status


@pytest.mark.parametrize(
    "sent",
    [
        CHUNKED + b"0\r\nx: " + b"y" * 140_000,
        CHUNKED + b"1;" + b"y" * 140_000,
        b"GET /busy HTTP/1.1\r\n\r\n" * 200,
    ],
    ids=["trailer", "chunk extension", "pipeline"],
)
async def test_nothing_else_piles_up_unseen(sent):
    async with connected() as client:
        await client.send(sent)
        assert not client.is_open


@pytest.mark.parametrize(
    ("first", "drip"),
    [
        (b"", b""),
        (GET, b""),
        (GET + b"x: ", b"y"),
        (GET + b"\r\n", b"\r\n"),
        (POST, b""),
        (POST, b"y"),
        (POST.replace(b"/", b"/early", 1), b"y"),
    ],
)
async def test_a_silent_or_dripping_client_is_dropped(first, drip):
    async with connected() as client:
        await client.send(first)
        for second in range(0, 70, 5):
            assert client.is_open or second > 25
            if client.is_open:
                await client.send(drip)
            await client.wait(5)
        assert not client.is_open


async def test_a_slow_upload_with_stalls_arrives():
    async with connected() as client:
        await client.send(POST)
        for _ in range(20):
            await client.wait(50)
            await client.send(bytes(50_000))
        assert client.status() == 200


@pytest.mark.parametrize("sent", [b"GET /busy HTTP/1.1\r\n\r\n", POST.replace(b"/", b"/busy", 1)])
async def test_the_servers_own_delay_is_not_held_against_the_client(sent):
    async with connected() as client:
        await client.send(sent + bytes(100_000 * sent.startswith(b"POST")))
        await client.wait(600)
        assert client.is_open


async def test_a_reply_is_dropped_only_once_nobody_reads_it():
    async with connected() as client:
        await client.send(b"GET /large HTTP/1.1\r\n\r\n")
        for _ in range(3):
            await client.wait(200)
            client.socket.recv(1_000_000)
            await client.settle()
        assert client.is_open
        await client.wait(310)
        assert not client.is_open
