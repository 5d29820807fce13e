"""Keeps a job's lease alive and its progress visible while it runs."""

import logging
import threading
from datetime import UTC, datetime
from typing import Self

from sqlalchemy.exc import OperationalError

from app.db.database import Database
from app.services import jobs

log = logging.getLogger(__name__)

_BEAT_SECONDS = 1.0


class Heartbeat:
    def __init__(self, database: Database, lease: jobs.Lease) -> None:
        self._database, self._lease = database, lease
        self._progress = 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def report(self, progress: float) -> None:
        self._progress = progress

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._done.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._done.wait(_BEAT_SECONDS):
            try:
                with self._database.writing() as session:
                    jobs.renew(session, self._lease, progress=self._progress, now=datetime.now(UTC))
            except OperationalError as error:
                log.warning("A lease could not be renewed: %s", error.orig)
            except jobs.LeaseLostError:
                return
