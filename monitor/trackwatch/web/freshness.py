"""Has the scorer take in the labels that it has kept back, before any request is answered."""

from __future__ import annotations

import time

import anyio
from starlette.types import ASGIApp, Receive, Scope, Send

from trackwatch.scoring.readers import PATIENCE, Readers


class FreshScores:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, readers: Readers) -> None:
        self._app, self._readers = app, readers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != "/healthz":
            self._readers.look()
            deadline = time.monotonic() + PATIENCE
            while self._readers.should_wait and time.monotonic() < deadline:
                await anyio.sleep(0.02)
        await self._app(scope, receive, send)
