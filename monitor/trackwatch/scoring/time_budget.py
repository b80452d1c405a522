"""Time for estimates and the like, which cost several times the labelled score."""

from __future__ import annotations

import time


class TimeBudget:
    """Once it is spent they are put off and redone in turn, so that they never delay a label."""

    SHARE = 0.3  # of the time that passes
    MOST = 0.25  # seconds that can be saved up

    def __init__(self) -> None:
        self._seconds, self._at = self.MOST, time.monotonic()

    def left(self) -> bool:
        now = time.monotonic()
        self._seconds = min(self._seconds + self.SHARE * (now - self._at), self.MOST)
        self._at = now
        return self._seconds > 0

    def spend(self, seconds: float) -> None:
        self._seconds = max(self._seconds - seconds, -self.SHARE * 10)

    def refill(self) -> None:
        self._seconds = self.MOST
