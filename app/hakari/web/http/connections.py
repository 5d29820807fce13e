"""Limits on what a connection may cost before, between and after its requests.

uvicorn only closes one that is idle after a reply. The size of a body is limited by middleware.
"""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_LIMIT = 64_000  # the request line and the headers
PIPELINE_LIMIT = 100
# How many seconds a client may fall behind the slowest rate. Any real link is faster than that,
# so only a stall counts, however long an upload takes.
SLOWEST_BYTES_A_SECOND = 200
HEAD_SECONDS, BODY_SECONDS, REPLY_SECONDS = 30, 60, 300
CHECK_SECONDS = 5


class LimitedConnection(HttpToolsProtocol):
    """A request only updates a few counts. One slow timer for each connection looks at them."""

    _head_bytes = 0  # also of a chunk's extensions and of trailers, which the parser keeps whole
    _received = _unsent = 0
    _behind = 0.0
    _in_body = _refused = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and not self._refused and not self.transport.is_closing():
            room = HEAD_LIMIT - self._head_bytes
            part, data = data[:room], data[room:]
            self._head_bytes += len(part)
            self._received += len(part)
            super().data_received(part)
            if len(self.pipeline) > PIPELINE_LIMIT:
                self.transport.abort()
            elif self._head_bytes >= HEAD_LIMIT:
                in_address = len(getattr(self, "url", b"")) > HEAD_LIMIT / 2
                why = f"The address and the headers may hold at most {HEAD_LIMIT // 1000} KB."
                self._refuse(HTTPStatus(414 if in_address else 431), why)

    def on_headers_complete(self) -> None:
        self._head_bytes, self._behind, self._in_body = 0, 0.0, True
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes, self._behind, self._in_body = 0, 0.0, False
        super().on_message_complete()

    def _check(self) -> None:
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        unsent = self.transport.get_write_buffer_size()
        moved = self._received + abs(unsent - self._unsent)
        self._received, self._unsent = 0, unsent
        if (timeout := self._timeout()) is None:
            self._behind = 0.0
            return
        self._behind = max(0.0, self._behind + CHECK_SECONDS - moved / SLOWEST_BYTES_A_SECOND)
        if self._behind < timeout:
            return
        if self._head_bytes and not self._refused:
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, "The request took too long to arrive.")
        else:
            self.transport.abort()

    def _timeout(self) -> float | None:
        """None while the wait is not the client's doing, or uvicorn is timing it."""
        if self._unsent:
            return REPLY_SECONDS
        if self._refused:
            return HEAD_SECONDS
        if self._in_body:
            held_back = self.flow.read_paused or self.cycle.waiting_for_100_continue
            return None if held_back else BODY_SECONDS
        return None if self._is_replying() or self.timeout_keep_alive_task else HEAD_SECONDS

    def _is_replying(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _refuse(self, status: HTTPStatus, why: str) -> None:
        """What still arrives is dropped. To close at once would reset, and lose the reply."""
        self._refused = True
        if self._in_body or self._is_replying() or self.transport.is_closing():
            self.transport.abort()
            return
        self.logger.info("Refused a request: %d", status)
        self.transport.write(
            f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: text/plain\r\n"
            f"content-length: {len(why)}\r\nconnection: close\r\n\r\n{why}".encode()
        )
        self.transport.write_eof()
