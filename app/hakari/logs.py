"""The log: a line an event, on standard error, with nothing that a person has typed."""

import io
import logging
import sys
import time
import traceback
from contextvars import ContextVar
from typing import Any

# The id of the current request or job.
working_on: ContextVar[str] = ContextVar("working_on", default="-")

# These errors describe the code or the system. Any other message may quote an answer or a secret.
_SAFE_TO_QUOTE = (AttributeError, ImportError, MemoryError, NameError, OSError, TypeError)


class Lines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created))
        return (
            f"{moment}.{int(record.msecs):03}Z {record.levelname} {record.processName} "
            f"{working_on.get()} {record.message}"
        )

    def formatException(self, exc_info: Any) -> str:
        chain: list[BaseException] = []
        error = exc_info[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\nwhich led to:\n".join(map(_trace, reversed(chain)))


def _trace(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    said = f": {error}" if isinstance(error, _SAFE_TO_QUOTE) else ""
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}{said}"


def start_logging(level: str) -> None:
    # With no buffer, a full disk costs the lines and nothing more: text stuck in the buffer of
    # sys.stderr would make every start of a child process fail.
    raw = io.FileIO(sys.stderr.fileno(), "w", closefd=False)
    stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
    logging.raiseExceptions = False
    handler = logging.StreamHandler(stream)
    handler.setFormatter(Lines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("hakari").setLevel(level.upper())
