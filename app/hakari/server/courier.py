"""The worker's child that talks to LMSs: it sends grades and reads rosters.

Each platform has tasks of its own, so one that is slow or down holds up no other.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from multiprocessing.process import BaseProcess

from sqlalchemy import exists, select

from hakari.children import start_child
from hakari.config import Settings
from hakari.db.database import Database
from hakari.logs import start_logging
from hakari.models.lti import Platform
from hakari.server.running import logging_errors
from hakari.services.lti import grades, outbox, platforms, rosters
from hakari.services.lti.access import Access
from hakari.services.lti.calls import CallError
from hakari.services.lti.claims import ROSTER_SCOPE, SCORE_SCOPE

log = logging.getLogger(__name__)

_IDLE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30.0

Step = Callable[[Access], Awaitable[list[CallError | None]]]
_SERVICES = {
    SCORE_SCOPE: (outbox.platforms_due, outbox.send_some),
    ROSTER_SCOPE: (rosters.platforms_due, rosters.read_next),
}


def keep_running(
    child: BaseProcess | None, settings: Settings, database: Database
) -> BaseProcess | None:
    """Start the process, if there is a platform and none is running."""
    if child and child.is_alive():
        return child
    with database.reading() as session:
        if not session.scalar(select(exists().select_from(Platform))):
            return None
    database.engine.dispose()
    return start_child("courier", partial(_run, settings))


def _run(settings: Settings) -> None:
    start_logging(settings.log_level)
    logging.getLogger("httpx2").setLevel(logging.WARNING)
    asyncio.run(Courier(Database.from_settings(settings), partial(datetime.now, UTC)).run())


class Courier:
    def __init__(self, database: Database, clock: Callable[[], datetime]) -> None:
        self.database, self.clock = database, clock
        # Both by platform id and scope.
        self.tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        self.accesses: dict[tuple[str, str], Access] = {}

    async def run(self) -> None:
        while True:
            busy = False
            with logging_errors():
                busy = await asyncio.to_thread(grades.collect, self.database, self.clock())
            with logging_errors():
                await self.start_due()
            await asyncio.sleep(0.1 if busy else _IDLE_SECONDS)

    async def start_due(self) -> None:
        for key in await asyncio.to_thread(self._find_due):
            if key not in self.tasks or self.tasks[key].done():
                step = _SERVICES[key[1]][1]
                self.tasks[key] = asyncio.create_task(_drain(step, self.accesses[key]))

    def _find_due(self) -> list[tuple[str, str]]:
        with self.database.reading() as session:
            due = [
                (platform_id, scope)
                for scope, (platforms_due, _) in _SERVICES.items()
                for platform_id in platforms_due(session, self.clock())
            ]
            for key in set(due) - self.accesses.keys():
                platform = platforms.get_platform(session, key[0])
                self.accesses[key] = Access(self.database, platform, key[1], self.clock)
        return due


async def _drain(step: Step, access: Access) -> None:
    """A platform that is down is given growing pauses, however many grades are waiting."""
    outages = 0
    with logging_errors():
        while errors := await step(access):
            if first := next(filter(None, errors), None):
                log.warning("An LMS did not take a grade, and will be asked again: %s", first)
            is_down = all(error and not error.is_refusal for error in errors)
            outages = outages + 1 if is_down else 0
            if outages > 2:
                pause = outbox.wait_after(outages - 2).total_seconds()
                await asyncio.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
