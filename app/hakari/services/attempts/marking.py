"""Marking outside the transaction, which many examinees share, for the kinds that are slow.

A process remembers the slow questions that it has asked, and marks the reply before it writes. If
it has none, or the key has changed, the transaction hands the question back and is run again.
"""

from typing import NamedTuple

from hakari.errors import HakariError, InvalidError
from hakari.messages import Message
from hakari.questions.content import Content, Json
from hakari.questions.item import FormReply, Reply
from hakari.services.cache import Cache


class Asked(NamedTuple):
    """All that a mark depends on, besides the reply."""

    key: Content
    shown: Json
    prefix: str

    def mark(self, reply: Reply | FormReply) -> tuple[Json, int]:
        answer = self.key.read_reply(reply, self.shown, self.prefix)
        return answer, self.key.mark(self.shown, answer)


class NotMarkedError(HakariError):
    """A refusal that has written nothing, so the rest of its batch stands."""

    def __init__(self, asked: Asked) -> None:
        super().__init__(Message("Type your answer."))
        self.asked = asked


_asked: Cache[Asked] = Cache(20_000)


def remember(attempt_id: str, position: int, asked: Asked) -> None:
    _asked.get((attempt_id, position), lambda: asked)


def recall(attempt_id: str, position: int) -> Asked | None:
    """Only a guess, which the transaction checks."""
    return _asked.pop((attempt_id, position))


class MarkedAhead:
    """One request's reply, marked before its transaction."""

    def __init__(self, reply: Reply | FormReply) -> None:
        self._reply = reply
        self._asked: Asked | None = None
        self._outcome: tuple[Json, int] | InvalidError

    def mark(self, asked: Asked) -> None:
        try:
            self._outcome = asked.mark(self._reply)
        except InvalidError as error:  # it is raised once the attempt is known to be theirs
            self._outcome = error
        self._asked = asked

    def outcome(self, asked: Asked) -> tuple[Json, int]:
        if asked != self._asked:
            raise NotMarkedError(asked)
        if isinstance(self._outcome, InvalidError):
            raise self._outcome
        return self._outcome
