"""Finds the stored frame that a label is about."""

from __future__ import annotations

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from trackwatch.client.messages import Labels
from trackwatch.model.frames import Floats, Ints
from trackwatch.model.refusal import Reason, Refusal
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.footage import Footage

# Half a frame is taken to be no longer than this, in seconds.
REACH = 5.0
_BLOCK = 64
_LIVE = "SELECT 1 FROM fresh WHERE run = ?"


class Address(NamedTuple):
    """How a label names its frame."""

    run: str | None
    frame: int | None
    time: float | None

    @classmethod
    def of(cls, message: Labels) -> Address:
        return cls(None if message.run is None else str(message.run), message.frame, message.time)


class Place(NamedTuple):
    run: Run
    frame: int
    time: float


class Joiner:
    """Remembers what it reads, so make a new one whenever frames may have come."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, footage = catalog, Footage(catalog)
        self._run = cache(catalog.run)
        # Not methods: that cycle would keep what they read until the collector's rare next run.
        self._numbered = cache(partial(_read_numbered, footage))
        self._timed = cache(partial(_read_timed, footage))

    def place(self, camera: str, address: Address, *, waited: bool = False) -> Place | None:
        """None while the frame has not come. Refuses a label that can never be joined."""
        runs = self._candidates(camera, address)
        if waited and address.time is None:
            # The run that it waited for lost this frame; a later run's frame is another picture.
            runs = runs[:1]
        places = [place for run in runs if (place := self._find(run, address))]
        what = f"time {address.time}" if address.frame is None else f"frame {address.frame}"
        # A run whose tracks have expired may still be the one that the label means.
        found = [place.run for place in places]
        holders = [run for run in runs if run in found or _expired(run, address)]
        if places and len(holders) > 1:
            names = ", ".join(repr(run.name) for run in holders[-10:])
            raise Refusal(Reason.AMBIGUOUS, f"{what} is in runs {names}: name one with `run`")
        if holders and not places:
            raise Refusal(Reason.EXPIRED, f"the tracks of {what} have expired; see [retention]")
        return places[0] if places else None

    def _candidates(self, camera: str, address: Address) -> list[Run]:
        """The runs that reach to the address, oldest first."""
        where = ["camera = :camera"]
        if address.run is not None:
            where.append("name = :run")
        if address.frame is not None:
            where.append(":frame BETWEEN first_frame AND last_frame")
        if address.time is not None and (address.run is None or address.frame is None):
            where.append(f":time BETWEEN first_time - {REACH} AND last_time + {REACH}")
        query = f"SELECT id FROM runs WHERE {' AND '.join(where)} ORDER BY id DESC LIMIT 20"
        rows = self._catalog.db.execute(query, {"camera": camera, **address._asdict()}).fetchall()
        return [self._run(id_) for (id_,) in reversed(rows)]

    def _find(self, run: Run, address: Address) -> Place | None:
        if address.frame is not None:
            time = self._numbered(run, address.frame // _BLOCK).get(address.frame)
            return None if time is None else Place(run, address.frame, time)
        assert address.time is not None
        numbers, times, period = self._timed(run, address.time // REACH)
        if not len(numbers):
            return None
        nearest = np.abs(times - address.time).argmin()
        if abs(times[nearest] - address.time) > min(period / 2, REACH) + 1e-6:
            return None
        # While frames still come, the next may be nearer. The archiver asks again when they stop.
        newest = numbers[nearest] == run.last_frame
        if newest and address.time > times[nearest] + 1e-3 and self._catalog.value(_LIVE, run.id):
            return None
        return Place(run, int(numbers[nearest]), float(times[nearest]))


def _read_numbered(footage: Footage, run: Run, block: int) -> dict[int, float]:
    numbers, times = footage.stamps(run, "frame", block * _BLOCK, (block + 1) * _BLOCK)
    return dict(zip(numbers.tolist(), times.tolist(), strict=True))


def _read_timed(footage: Footage, run: Run, block: float) -> tuple[Ints, Floats, float]:
    numbers, times = footage.stamps(run, "time", (block - 1) * REACH, (block + 2) * REACH)
    periods = np.diff(times) / np.diff(numbers)
    return numbers, times, max(float(np.median(periods)), 0) if len(periods) else 0


def _expired(run: Run, address: Address) -> bool:
    if address.frame is not None:
        return address.frame <= run.expired_frame
    return run.first_time <= (address.time or 0) <= run.expired_time
