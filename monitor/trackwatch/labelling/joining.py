"""Finds the stored frame that a label is about, in each of its camera's streams."""

from __future__ import annotations

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from trackwatch.model.frame_rate import frame_rate
from trackwatch.model.frames import Floats, Ints
from trackwatch.model.labelled_frame import Address
from trackwatch.model.stream import Stream
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.joins import JoinRow
from trackwatch.store.labels import LabelRow
from trackwatch.store.tracks import StoredTracks

# Half a frame is taken to be no longer than this, in seconds.
REACH = 5.0
_READ_FRAMES = 256


class Join(NamedTuple):
    run: Run
    frame: int
    time: float


class Joiner:
    """Remembers what it reads, so make a new one whenever frames may have come."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, tracks = catalog, StoredTracks(catalog)
        self._streams = cache(catalog.streams)
        # Not methods: that cycle would keep what they read until the collector's rare next run.
        self._numbered = cache(partial(_read_numbered, tracks))
        self._timed = cache(partial(_read_timed, tracks))

    def rows(self, camera: str, label: LabelRow) -> list[JoinRow]:
        """Production's row, joined or not, and then one for each shadow that has the frame."""

        def row(
            shadow: str, run: int | None, frame: int | None, time: float | None, distance: int
        ) -> JoinRow:
            return JoinRow(
                label.id,
                camera,
                shadow,
                label.clip,
                run,
                frame,
                time,
                distance,
                label.digest,
                label.arrived,
            )

        _, frame, time = label.address
        run, distance = None, 0
        if len(found := self.candidates(Stream(camera), label.address, label.points)) == 1:
            # A file may have more frames than the tracker. A message corrects what came before it.
            distance = 0 if label.file_frame is None else _distance(time, found[0].time)
            run, frame, time = found[0].run.id, found[0].frame, found[0].time
        rows = [row("", run, frame, time, distance)]
        for shadow in self._streams(camera)[1:] if time is not None else ():
            # Where a shadow was replayed twice over the same footage, its newer run counts.
            for join in self.candidates(shadow.stream, Address(None, None, time), label.points)[
                -1:
            ]:
                both = _distance(time, join.time) << 32 | distance
                rows.append(row(shadow.shadow, join.run.id, join.frame, join.time, both))
        return rows

    def candidates(self, stream: Stream, address: Address, points: bool | None) -> list[Join]:
        """The frames that an address may mean. It joins one only if there is no other."""
        runs = self._catalog.runs_reaching(stream, address, REACH)
        if address.time is None:
            # If the first run to get so far lost this frame, a later run's is another picture.
            runs = runs[:1]
        runs = [run for run in runs if points is None or run.points in (None, points)]
        return [join for run in runs if (join := self._find(run, address))]

    def why_unjoined(self, camera: str, label: LabelRow) -> str:
        stream, (name, frame, time) = Stream(camera), label.address
        if len(found := self.candidates(stream, label.address, label.points)) > 1:
            names = " and ".join(repr(join.run.name) for join in found[:3])
            return f"waiting, as runs {names} overlap at that time; name one with --run"
        runs = [run for run in self._catalog.runs(stream) if name in (None, run.name)]
        if not runs:
            return f"waiting, as the monitor has no tracks of that {'run' if name else 'camera'}"
        at = (time if frame is None else frame) or 0
        if at > max(run.last_time if frame is None else run.last_frame for run in runs):
            return "waiting, as they lie after the newest tracker frame"
        if at < min(run.first_time if frame is None else run.first_frame for run in runs):
            return "waiting, as they lie before the first tracker frame"
        return "waiting, as the tracker's message for them never came"

    def _find(self, run: Run, address: Address) -> Join | None:
        if address.frame is not None:
            time = self._numbered(run.id, address.frame // _READ_FRAMES).get(address.frame)
            return None if time is None else Join(run, address.frame, time)
        assert address.time is not None
        numbers, times, half_frame = self._timed(run.id, address.time // REACH)
        if not len(numbers):
            return None
        nearest = np.abs(times - address.time).argmin()
        if abs(times[nearest] - address.time) > half_frame:
            return None
        return Join(run, int(numbers[nearest]), float(times[nearest]))


def _distance(wanted: float | None, found: float) -> int:
    """Above 0 and below 2**32. Of two that are equally near, the earlier one is less."""
    if wanted is None:
        return 1
    return 1 + 2 * round(min(abs(wanted - found), 1000) * 1e6) + (wanted > found)


def _read_numbered(tracks: StoredTracks, run: int, block: int) -> dict[int, float]:
    first = block * _READ_FRAMES
    numbers, times = tracks.stamps(run, "frame", first, first + _READ_FRAMES - 1)
    return dict(zip(numbers.tolist(), times.tolist(), strict=True))


def _read_timed(tracks: StoredTracks, run: int, block: float) -> tuple[Ints, Floats, float]:
    """The frames around a stretch of REACH seconds, and how far a label may be from one."""
    since, until = (block - 1) * REACH, (block + 2) * REACH
    numbers, times = tracks.stamps(run, "time", since, until)
    rate = frame_rate(numbers, times)
    return numbers, times, min(0.5005 / rate if rate else 0, REACH) + 1e-6
