"""Marking that must not hold up the transaction, which many examinees share.

Most replies are marked there. For one that takes long, the transaction hands the question back,
and is run again once the reply has been marked in a thread.
"""

from typing import NamedTuple

from hakari.errors import HakariError, InvalidError
from hakari.messages import Message
from hakari.questions.content import Content, Json
from hakari.questions.deadline import DEADLINE, Deadline, TooSlowError
from hakari.questions.item import FormReply, Reply

QUICK_SECONDS = 0.001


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


class MarkedAhead:
    """One request's reply, with its mark if that was worked out before the transaction."""

    def __init__(self, reply: Reply | FormReply) -> None:
        self._reply = reply
        self._asked: Asked | None = None
        self._outcome: tuple[Json, int] | InvalidError

    def mark(self, asked: Asked) -> None:
        try:
            self._outcome = asked.mark(self._reply)
        except InvalidError as error:
            self._outcome = error
        self._asked = asked

    def outcome(self, asked: Asked) -> tuple[Json, int]:
        if asked != self._asked:  # also if the key has been corrected meanwhile
            return self._quickly(asked)
        if isinstance(self._outcome, InvalidError):
            raise self._outcome
        return self._outcome

    def _quickly(self, asked: Asked) -> tuple[Json, int]:
        before = DEADLINE.set(Deadline(QUICK_SECONDS))
        try:
            return asked.mark(self._reply)
        except TooSlowError:
            raise NotMarkedError(asked) from None
        finally:
            DEADLINE.reset(before)
