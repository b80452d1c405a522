"""Tells the scorer when its scores are being read, and the readers when to wait for it."""

from __future__ import annotations

import math
import time
from multiprocessing.sharedctypes import RawValue

PATIENCE = 1.0  # seconds that a reader waits at most
_LINGER = 0.25  # seconds for which one look is taken for the first of several


class Readers:
    """Shared between processes. Each value has one writer."""

    def __init__(self) -> None:
        self._looked_at, self._wait_until = RawValue("d", -math.inf), RawValue("d")
        self._checked_at = -math.inf

    def look(self) -> None:
        self._looked_at.value = time.monotonic()

    def have_looked(self) -> bool:
        """Since this was last called, or just before."""
        since, self._checked_at = self._checked_at, time.monotonic()
        return bool(self._looked_at.value + _LINGER > since)

    @property
    def should_wait(self) -> bool:
        """Whether the scores lack labels that were only kept back for want of a reader."""
        return bool(time.monotonic() < self._wait_until.value)

    def ask_to_wait(self) -> None:
        self._wait_until.value = math.inf

    def let_in(self, after: float = 0) -> None:
        """No later than `after` so many seconds."""
        self._wait_until.value = min(self._wait_until.value, time.monotonic() + after)
