"""Examinees who carry on through faults, and remember all that the service has told them.

Afterwards the database is held against their memory.
"""

import asyncio
import json
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from sqlalchemy import select

from hakari.models import Attempt, BankItem, Step
from tests.support import load_client
from tests.support.api import code_of
from tests.support.databases import connected
from tests.support.kinds import known_answer
from tests.support.load_client import Link, Refused, Tally
from tests.support.processes import eventually

PATIENCE_SECONDS = 120


class Answer(NamedTuple):
    code: str
    right: bool
    acknowledged_at: float


@dataclass
class Memory:
    """By attempt id. faults counts the requests that met no service, by what came instead."""

    answers: dict[str, list[Answer]] = field(default_factory=dict)
    results: dict[str, dict] = field(default_factory=dict)
    faults: Counter = field(default_factory=Counter)
    acknowledged: int = 0
    resumed: int = 0

    def await_answers(self, more):
        wanted = self.acknowledged + more
        eventually(lambda: self.acknowledged >= wanted, PATIENCE_SECONDS)


class Witness:
    """Takes a test whose answers are known. Each request goes to any one of the ports."""

    def __init__(self, ports, memory, seed):
        self.links = [Link(port, Tally()) for port in ports]
        self.memory, self.random = memory, random.Random(seed)

    async def take(self, test_id):
        start = ("POST", f"/tests/{test_id}/attempts", None, {"examinee": "Student"})
        state = await self._insist(*start, expect=201)
        path, token = f"/attempts/{state['id']}", state["token"]
        answers = self.memory.answers[state["id"]] = []
        while question := state["question"]:
            assert question["position"] == len(answers) + 1, state
            code, right = code_of(state), self.random.random() < 0.5
            body = known_answer(question, right)
            request = ("PUT", f"{path}/answers/{question['position']}", token, body)
            state = await self._try(*request) or await self._resume(path, question, request)
            answers.append(Answer(code, right, time.monotonic()))
            self.memory.acknowledged += 1
        self.memory.results[state["id"]] = state["result"]

    async def _resume(self, path, question, request):
        """The answer may or may not have been stored. Either way it is sent again."""
        found = await self._insist("GET", path, request[2], None)
        state = await self._insist(*request)
        assert found["question"] in (question, state["question"]), (question, found)
        self.memory.resumed += 1
        return state

    async def _insist(self, *request, expect=200):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (reply := await self._try(*request, expect=expect)):
                await asyncio.sleep(0.1)
        return reply

    async def _try(self, method, path, token, body, expect=200):
        """None after a broken connection or a 503. Any other refusal ends the run."""
        headers = "content-type: application/json\r\n"
        headers += f"authorization: Bearer {token}\r\n" if token else ""
        link, text = self.random.choice(self.links), json.dumps(body) if body else ""
        try:
            reply = await link.send(method, f"/api/v1{path}", headers, text, expect=expect)
        except OSError:
            self.memory.faults["no connection"] += 1
        except Refused as refusal:
            if refusal.args[0] != 503:
                raise
            self.memory.faults["503"] += 1
        else:
            return json.loads(reply.body)
        return None


@contextmanager
def witnessed(ports, test_id, *, examinees=32, attempts=float("inf")):
    """Gives their Memory. As the block ends, each finishes the attempt in hand."""
    memory, enough, started = Memory(), threading.Event(), count()
    abandoned = Future()

    async def keep_going(witness):
        try:
            while not enough.is_set() and next(started) < attempts:
                await witness.take(test_id)
        finally:
            for link in witness.links:
                link.close()

    async def everyone():
        going = asyncio.gather(*(keep_going(Witness(ports, memory, n)) for n in range(examinees)))
        await asyncio.wait([going, asyncio.wrap_future(abandoned)], return_when="FIRST_COMPLETED")
        going.result()

    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(load_client.run, everyone())
        try:
            yield memory
        except BaseException:
            if not load.done():
                abandoned.set_result(None)
                raise
            load.result()  # what stopped the examinees is the cause
            raise
        enough.set()
        load.result()


def stored_answers(settings):
    """Each attempt's answers as (code, right), once they are seen to agree with its own row."""
    steps = defaultdict(list)
    shown = select(Step.attempt_pk, BankItem.code, Step.marks == Step.max_marks)
    shown = shown.join_from(Step, BankItem)
    with connected(settings) as database, database.snapshot() as connection:
        for pk, code, right in connection.execute(shown.order_by(Step.position)):
            steps[pk].append((code, right))
        attempts = connection.execute(select(Attempt)).all()
    stored = {}
    for attempt in attempts:
        given = stored[attempt.id] = [step for step in steps[attempt.pk] if step[1] is not None]
        waiting = len(steps[attempt.pk]) - len(given)
        assert (attempt.answered, attempt.correct) == (len(given), sum(r for _, r in given))
        assert waiting == (0 if attempt.ended_at else 1), attempt
    return stored


def lost(memory, stored, before=float("inf")):
    """The answers acknowledged before that time that are not stored in their place."""
    return [
        (attempt_id, index + 1, answer)
        for attempt_id, answers in memory.answers.items()
        for index, answer in enumerate(answers)
        if answer.acknowledged_at < before
        and stored.get(attempt_id, [])[index : index + 1] != [answer[:2]]
    ]


def assert_stored_once(memory, settings):
    stored = stored_answers(settings)
    assert lost(memory, stored) == []
    assert sum(map(len, stored.values())) == memory.acknowledged > 0
