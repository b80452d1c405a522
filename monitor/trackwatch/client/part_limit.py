"""Finding out how large a ZeroMQ part the monitor takes.

Past its `limits.message_bytes` it refuses a part without saying which. Past twice that, ZeroMQ
hangs up without a word, which looks the same as a broken network.
"""

from __future__ import annotations

from time import monotonic

from .outbox import Part

FIRST_BYTES = 2**16
_REMEMBER_SECONDS = 600.0
# A message is given up after so many hang-ups on it alone, unless it is too small to be the cause.
_HANG_UPS, _HARMLESS_BYTES = 3, 4096


class PartLimit:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """For a monitor that was away, and may come back with other settings."""
        self._bytes = FIRST_BYTES
        self._lowered_at = monotonic()
        self._largest_taken = 0
        self._probing = False  # whether a part larger than any taken so far must travel alone
        self._hang_ups = 0

    @property
    def bytes(self) -> int:
        if monotonic() - self._lowered_at > _REMEMBER_SECONDS:
            self._bytes, self._probing = FIRST_BYTES, False
        return self._bytes

    def travels_alone(self, size: int) -> bool:
        return self._probing and size > self._largest_taken

    def taken(self, part: Part) -> None:
        self._largest_taken = max(self._largest_taken, part.size)
        self._hang_ups = 0

    def refused(self, part: Part) -> bool:
        """Lower the limit below this part. Returns False if it is one message, which cannot be."""
        if len(part.seqs) > 1:
            self._bytes, self._lowered_at = min(self._bytes, part.buffer_bytes // 2), monotonic()
        return len(part.seqs) > 1

    def hung_up(self, parts: list[Part]) -> Part | None:
        """Note what was on its way at a hang-up. Returns a part that is to be given up."""
        if all(part.size <= self._largest_taken for part in parts):
            return None
        if not self._probing or len(parts) > 1:
            self._probing, self._lowered_at = True, monotonic()
        elif not self.refused(parts[0]) and parts[0].size > _HARMLESS_BYTES:
            self._hang_ups = (self._hang_ups + 1) % _HANG_UPS
            return None if self._hang_ups else parts[0]
        return None
