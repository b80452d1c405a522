"""A shadow's time for a moment of production, where no recording tells either one's lag."""

from __future__ import annotations

import math
from functools import lru_cache, partial

import numpy as np

from trackwatch.alignment.trailing import AROUND, SEARCH, trailing
from trackwatch.model.frames import Frames
from trackwatch.model.stream import Stream
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.tracks import StoredTracks

_BLOCK = 4  # seconds of frames that are read together


class ShadowTimes:
    """Remembers what it reads, so make a new one whenever frames may have come."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lags = catalog, dict[tuple[int, Stream, float], float]()
        self._block = lru_cache(32)(partial(_read_block, catalog))

    def of(self, shadow: Stream, production: Run, time: float) -> float:
        second = math.floor(time) + 0.5
        key = production.id, shadow, second
        if key not in self._lags:
            self._lags[key] = 0.0
            for run in self._catalog.runs_between(shadow, second - SEARCH, second + SEARCH)[-1:]:
                ours = self._near(production, second, AROUND)
                self._lags[key] = trailing(ours, self._near(run, second, AROUND + SEARCH), second)
        return time + self._lags[key]

    def _near(self, run: Run, time: float, reach: float) -> Frames:
        first, last = (math.floor((time + end) / _BLOCK) for end in (-reach, reach))
        return Frames.concat([self._block(run.id, block) for block in range(first, last + 1)])


def _read_block(catalog: Catalog, run_id: int, block: int) -> Frames:
    tracks, run = StoredTracks(catalog), catalog.run(run_id)
    numbers, times = tracks.stamps(run_id, "time", block * _BLOCK, (block + 1) * _BLOCK)
    numbers = numbers[np.floor(times / _BLOCK) == block]
    if run is None or not len(numbers):
        return Frames.empty()
    # In pieces, because after a clock was set back, these numbers may be far apart.
    extent = int(numbers[0]), int(numbers[-1])
    return Frames.concat(tracks.summarised(run, *extent, lambda piece: piece.only(numbers)))
