"""Reading stored tracks, wherever they are at the moment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from trackwatch.client.messages import Block
from trackwatch.model.blocks import frames_of, widened
from trackwatch.model.frames import Floats, Frames, Ints
from trackwatch.store import chunks, pending
from trackwatch.store.archive import Archive, Moved
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.pending import Axis

T = TypeVar("T")


class StoredTracks:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._archive = Archive(catalog)

    def tracks(self, run: Run, first: int, last: int) -> Frames:
        """The stored frames of a run from `first` to `last`, both included."""
        new, old = self._find(run.id, "frame", first, last, "stamps, data", chunks.decode)
        pieces = [piece.between(first, last) for piece in old]
        if new:
            pieces.append(widened(frames_of(new).between(first, last)))
        tracks = Frames.concat(pieces)
        return run.describe(tracks if len(tracks) else replace(tracks, times=np.empty(0)))

    def stamps(self, run: int, axis: Axis, low: float, high: float) -> tuple[Ints, Floats]:
        """Numbers and times of the stored frames in a range, and maybe of some around it."""
        new, old = self._find(run, axis, low, high, "stamps", chunks.decode_stamps)
        numbers = np.frombuffer(b"".join([block.frames for block in new]), "<i8")
        times = np.frombuffer(b"".join([block.times for block in new]), "<f8")
        all_numbers, all_times = map(np.concatenate, zip(*old, (numbers, times), strict=True))
        unique, positions = np.unique(all_numbers, return_index=True)
        return unique, all_times[positions]

    def frames_around(self, run: Run, since: float, until: float) -> tuple[int, int] | None:
        """Bounds on the numbers of the frames between two times, found without reading a file."""
        where = "WHERE run = ?1 AND last_time >= ?2 AND first_time <= ?3"
        ((first, last),) = self._catalog.db.rows(
            "SELECT min(first_frame), max(last_frame) FROM ("
            f" SELECT first_frame, last_frame FROM holdings {where} UNION ALL"
            f" SELECT first_frame, last_frame FROM pending {where})",
            *(run.id, since, until),
        )
        return None if first is None else (first, last)

    def _find(
        self, run: int, axis: Axis, low: float, high: float, columns: str, read: Callable[..., T]
    ) -> tuple[list[Block], list[T]]:
        where = f"WHERE run = ? AND last_{axis} >= ? AND first_{axis} <= ?"
        arguments = run, low, high
        # Pending rows first: frames that move to the archive meanwhile are seen twice, not missed.
        new = pending.overlapping(self._catalog, run, axis, low, high)
        old: list[T] = []
        try:
            for (file,) in self._catalog.db.rows(f"SELECT file FROM holdings {where}", *arguments):
                query = f"SELECT {columns} FROM chunks {where}"
                old += self._archive.select(file, read, query, *arguments) or []
        except Moved:
            return self._find(run, axis, low, high, columns, read)
        return new, old
