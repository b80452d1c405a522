"""Reading stored tracks, wherever they are at the moment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from trackwatch.model.frames import Floats, Frames, Ints
from trackwatch.store import chunks, fresh
from trackwatch.store.archive import Archive, Moved
from trackwatch.store.catalog import Catalog, Run

T = TypeVar("T")
Axis = Literal["frame", "time"]


class Footage:
    def __init__(self, catalog: Catalog) -> None:
        self._db = catalog.db
        self._archive = Archive(catalog)

    def tracks(self, run: Run, first: int, last: int) -> Frames:
        """The stored frames of a run from `first` to `last`, both included."""
        new, old = self._find(run, "frame", first, last, "stamps, data", chunks.decode)
        pieces = [*old, fresh.read(new)] if new else old
        tracks = Frames.concat([piece.between(first, last) for piece in pieces])
        return run.describe(tracks if len(tracks) else replace(tracks, times=np.empty(0)))

    def stamps(self, run: Run, axis: Axis, low: float, high: float) -> tuple[Ints, Floats]:
        """Numbers and times of the stored frames in a range, and maybe of some around it."""
        new, old = self._find(run, axis, low, high, "stamps", chunks.decode_stamps)
        numbers, times = zip(*old, fresh.read_stamps([row[0] for row in new]), strict=True)
        unique, positions = np.unique(np.concatenate(numbers), return_index=True)
        return unique, np.concatenate(times)[positions]

    def _find(
        self, run: Run, axis: Axis, low: float, high: float, columns: str, read: Callable[..., T]
    ) -> tuple[list[Any], list[T]]:
        where = f"WHERE run = ? AND last_{axis} >= ? AND first_{axis} <= ?"
        arguments = run.id, low, high
        # Fresh rows first: frames that move to the archive meanwhile are seen twice, not missed.
        new = self._db.execute(f"SELECT {columns} FROM fresh {where}", arguments).fetchall()
        old: list[T] = []
        try:
            for (file,) in self._db.execute(
                f"SELECT file FROM holdings {where}", arguments
            ).fetchall():
                query = f"SELECT {columns} FROM chunks {where}"
                old += self._archive.select(file, read, query, *arguments) or []
        except Moved:
            return self._find(run, axis, low, high, columns, read)
        return new, old
