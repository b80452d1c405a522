"""Time for estimates and the like, which cost several times the labelled score."""

from __future__ import annotations

import time

# While labels keep coming, a part's estimates are redone once for all that came in this many
# seconds. They are redone sooner only with spare time, so a few cameras see them at once.
PUT_OFF_SECONDS = 20.0
_SPARE_SHARE, _MOST_SHARE = 0.005, 0.6  # of the time that passes
_SAVINGS = 0.25  # seconds that can be saved up


class TimeBudget:
    """Once it is spent they are put off and redone in turn, so that they never delay a label."""

    def __init__(self) -> None:
        self._at = time.monotonic()
        self._spare = self._most = _SAVINGS

    def left(self, waited: float = PUT_OFF_SECONDS) -> bool:
        """Whether there is time now for work that has been put off for so many seconds."""
        now = time.monotonic()
        passed, self._at = now - self._at, now
        self._spare = min(self._spare + _SPARE_SHARE * passed, _SAVINGS)
        self._most = min(self._most + _MOST_SHARE * passed, _SAVINGS)
        return (self._most if waited >= PUT_OFF_SECONDS else self._spare) > 0

    def spend(self, seconds: float) -> None:
        # Debts are forgiven in time, but not so soon that a busy scorer has any to spare.
        self._spare = max(self._spare - seconds, -2 * PUT_OFF_SECONDS * _SPARE_SHARE)
        self._most = max(self._most - seconds, -10 * _MOST_SHARE)

    def refill(self) -> None:
        self._spare = self._most = _SAVINGS
