"""How much a file may ask for. docs/files.md states these to users."""

from __future__ import annotations

from trackwatch.model.errors import InputError

MAX_BYTES = 256 * 2**20  # of a file, of a folder's files together, or of a zip member unpacked
MAX_DEPTH = 64  # of JSON and XML
MAX_ZIP_MEMBERS = 100_000
MAX_BOXES = 5_000_000
MAX_COLUMNS = 1_000
MAX_INTERPOLATED = 2_000_000  # lower, because two keyframes can ask for all of them
MAX_IN_FRAME = 2_000  # every label of a frame is compared with every track
MAX_FRAMES = 3_000_000  # from a sequence's first frame to its last: over a day at 30 fps
MAX_FRAME_NUMBER = 10**15  # exact as a float
MAX_COORDINATE = 1e12  # as on the socket


def at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what}; the limit is {limit:,}")
