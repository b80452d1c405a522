"""What the monitor's processes tell each other through shared memory, which a full disk spares."""

from __future__ import annotations

import time
from enum import IntEnum
from multiprocessing.sharedctypes import RawArray

from trackwatch.model.refusal import Reason

_REASONS = {reason: index for index, reason in enumerate(Reason)}
STALLED_AFTER = 120.0


class Worker(IntEnum):
    RECEIVER = 0
    ARCHIVER = 1
    SCORER = 2


class Health:
    """Each value has one writer, so none needs a lock."""

    def __init__(self) -> None:
        self._refused = RawArray("q", len(Reason))
        self._beats = RawArray("d", len(Worker))
        self._failing = RawArray("b", len(Worker))

    def count(self, reason: Reason) -> None:
        self._refused[_REASONS[reason]] += 1

    def refused(self) -> dict[Reason, int]:
        return dict(zip(Reason, self._refused, strict=True))

    def beat(self, worker: Worker) -> None:
        self._beats[worker] = time.monotonic()

    def stalled(self) -> list[Worker]:
        """Workers that have not started yet, or that hang."""
        since = max(time.monotonic() - STALLED_AFTER, 0)
        return [worker for worker in Worker if self._beats[worker] <= since]

    def wrote(self, worker: Worker, succeeded: bool) -> bool:
        """Note how a write went. Returns whether that is news."""
        news = bool(self._failing[worker]) == succeeded
        self._failing[worker] = not succeeded
        return news

    @property
    def writable(self) -> bool:
        return not any(self._failing)
