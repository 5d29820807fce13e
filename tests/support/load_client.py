"""Simulated examinees over HTTP, light enough to share a small machine with the server.

An examinee is a coroutine that takes one attempt through a Link: `over_rest` or `through_pages`.
"""

import asyncio
import gc
import json
import random
import re
import resource
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import uvloop

from tests.support.kinds import any_answer

run = uvloop.run

_LENGTH = re.compile(rb"content-length: (\d+)")
_LOCATION = re.compile(rb"location: (\S+)")
_COOKIE = re.compile(rb"set-cookie: ([^;]+)")
_ACTION = re.compile(rb'action="(/attempts/[^"]+)"')
_OPTION = re.compile(rb'name="choice" value="(\w+)"')
_JSON = "content-type: application/json\r\n"
_FORM = "content-type: application/x-www-form-urlencoded\r\nsec-fetch-site: same-origin\r\n"
_IN_PLACE = _FORM + "hakari-in-place: true\r\n"
_numbers = count(1)


class Reply(NamedTuple):
    status: int
    head: bytes
    body: bytes


class Refused(Exception):
    """A reply with another status than the one expected."""


@dataclass
class Tally:
    """When each request was sent (by time.monotonic), its seconds, and what went wrong."""

    sent: list[float] = field(default_factory=list)
    took: list[float] = field(default_factory=list)
    errors: Counter = field(default_factory=Counter)
    attempts: int = 0

    def percentile_ms(self, percent):
        return 1000 * float(np.percentile(self.took, percent))


class Link(asyncio.Protocol):
    """One kept-alive connection to loopback. Like a browser, it opens again if it was closed."""

    def __init__(self, port, tally):
        self.port, self.tally = port, tally
        self._transport, self._reply, self._received = None, None, b""

    async def send(self, method, path, headers="", body="", *, expect=200):
        """Raises Refused, or an OSError if the server cannot be reached."""
        loop, began = asyncio.get_running_loop(), time.monotonic()
        request = (
            f"{method} {path} HTTP/1.1\r\nhost: 127.0.0.1:{self.port}\r\n{headers}"
            f"content-length: {len(body)}\r\n\r\n{body}"
        )
        if self._transport is None:
            await loop.create_connection(lambda: self, "127.0.0.1", self.port)
        self._reply = loop.create_future()
        self._transport.write(request.encode())
        reply = await self._reply
        self.tally.sent.append(began)
        self.tally.took.append(time.monotonic() - began)
        if reply.status != expect:
            raise Refused(reply.status)
        return reply

    def close(self):
        if self._transport:
            self._transport.close()

    def connection_made(self, transport):
        self._transport, self._received = transport, b""

    def data_received(self, data):
        self._received += data
        head, ended, body = self._received.partition(b"\r\n\r\n")
        if ended and len(body) >= int(_LENGTH.search(head)[1]):
            self._received = b""
            if not self._reply.done():
                self._reply.set_result(Reply(int(head[9:12]), head, body))

    def connection_lost(self, error):
        self._transport = None
        if self._reply and not self._reply.done():
            self._reply.set_exception(ConnectionResetError())


async def over_rest(link, test_id, *, token=None, think=None):
    """A start, anonymous or with the owner's token, and an answer to each question."""
    name = f'{{"examinee": "Student {next(_numbers)}"}}'
    headers = _JSON + _bearer(token)
    reply = await link.send("POST", f"/api/v1/tests/{test_id}/attempts", headers, name, expect=201)
    attempt = json.loads(reply.body)
    answers = f"/api/v1/attempts/{attempt['id']}/answers"
    headers = _JSON + _bearer(attempt["token"])
    while question := attempt["question"]:
        if think:
            await think()
        answer = json.dumps(any_answer(question))
        reply = await link.send("PUT", f"{answers}/{question['position']}", headers, answer)
        attempt = json.loads(reply.body)


async def through_pages(link, test_id, *, access_code=None, think=None):
    """What a browser with JavaScript sends up to the result. A guest's name is a plain form."""
    home = f"/t/{test_id}"
    if access_code:
        await link.send("GET", home)
        code = f"access_code={access_code}"
        cookie = _cookies(await link.send("POST", f"{home}/code", _IN_PLACE, code))
        page = await link.send("POST", home, _IN_PLACE + cookie)
    else:
        reply = await link.send("POST", home, _FORM, f"examinee=No+{next(_numbers)}", expect=303)
        cookie = _cookies(reply)
        page = await link.send("GET", _LOCATION.search(reply.head)[1].decode(), cookie)
    while action := _ACTION.search(page.body):
        if think:
            await think()
        options = _OPTION.findall(page.body)
        answer = f"choice={random.choice(options).decode()}" if options else "text=1"
        page = await link.send("POST", action[1].decode(), _IN_PLACE + cookie, answer)


async def flat_out(port, examinee, *, connections=64, seconds=np.inf, attempts=np.inf):
    """Each connection takes one attempt after another. Gives the tally and the seconds taken."""
    tally, began, started = Tally(), time.monotonic(), count()

    async def keep_going():
        link = Link(port, tally)
        while time.monotonic() - began < seconds and next(started) < attempts:
            await counted(examinee, link)
        link.close()

    await asyncio.gather(*(keep_going() for _ in range(connections)))
    return tally, time.monotonic() - began


async def at_a_pace(port, examinees, *, within=10, pause=(2, 4)):
    """They arrive within some seconds, on a connection each, and think before each answer."""
    tally, (soft, hard) = Tally(), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, len(examinees) + 100), hard))

    async def sit(examinee):
        await asyncio.sleep(random.uniform(0, within))
        link = Link(port, tally)
        await counted(partial(examinee, think=lambda: asyncio.sleep(random.uniform(*pause))), link)
        link.close()

    gc.freeze()  # or the collector's pauses here would count as the server's
    await asyncio.gather(*map(sit, examinees))
    return tally


async def counted(examinee, link):
    """One attempt, entered in the link's tally as finished or as an error."""
    try:
        await examinee(link)
    except (Refused, OSError) as error:
        link.tally.errors[repr(error)] += 1
    else:
        link.tally.attempts += 1


def _cookies(reply):
    return f"cookie: {b'; '.join(_COOKIE.findall(reply.head)).decode()}\r\n"


def _bearer(token):
    return f"authorization: Bearer {token}\r\n" if token else ""
