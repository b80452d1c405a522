"""Keeps the summary of production's footage, and reads it back as clips that can be chosen."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from trackwatch.labelling.candidates import Candidates, candidates_of
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.screening import confident
from trackwatch.model.activity import BLOCK, Activity
from trackwatch.model.blocks import frames_of
from trackwatch.model.frames import Frames
from trackwatch.model.stream import Stream
from trackwatch.model.survey import WEEK, Period
from trackwatch.store import activity, pending
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.tracks import StoredTracks

_FRAMES_A_BATCH = 3000
_BATCHES_IN_PASSING = 50  # of uncounted frames, that choosing reads for itself


def count(catalog: Catalog, camera: str, run: int, tracks: Frames, scoring: Scoring) -> None:
    if len(tracks):
        activity.add(catalog, camera, run, confident(tracks, scoring))


def uncounted(catalog: Catalog, run: Run) -> Iterator[Frames]:
    """The archived tracks that a store of format 1 brought along, newest first, in batches."""
    tracks, below = StoredTracks(catalog), None
    usual = span = _FRAMES_A_BATCH * max(run.step, 1)
    while (held := activity.archived_before(catalog, run.id, below)) and (
        held[1] > run.expired_frame
    ):
        below = max(held[0], held[1] - span + 1, run.expired_frame + 1)
        batch = tracks.tracks(run, below, held[1])
        span = usual if len(batch) else 2 * span
        yield batch


class CatchUp:
    """Counts the `uncounted` tracks of all cameras."""

    def __init__(self, catalog: Catalog, scoring: Scoring) -> None:
        self._catalog, self._scoring = catalog, scoring
        self._steps = self._start()

    def step(self) -> bool:
        """One batch. Returns whether there was one."""
        try:
            return next(self._steps, False)
        except Exception:
            self._steps = self._start()  # a generator that has raised is finished
            raise

    def _start(self) -> Iterator[bool]:
        for camera in self._catalog.cameras():
            for run in reversed(self._catalog.runs(camera.stream)):
                for batch in uncounted(self._catalog, run):
                    with self._catalog.transaction():
                        count(self._catalog, run.camera, run.id, batch, self._scoring)
                    yield True


def counted_seconds(catalog: Catalog, camera: str, period: Period) -> float:
    """Roughly how much footage there is to choose from, found without reading it."""
    runs = catalog.runs_between(Stream(camera), *period)
    kept = [max(run.first_time, run.expired_time) for run in runs if _has_tracks(run)]
    since = max(period.since, min(kept, default=math.inf))
    return activity.seconds(catalog, camera, since, period.until) if kept else 0.0


def candidates(
    catalog: Catalog,
    camera: str,
    period: Period,
    seconds: int,
    taken: Mapping[int, Sequence[tuple[float, float]]],
    scoring: Scoring,
) -> Candidates:
    """All of a camera's footage in a period that still has its tracks, but for what is `taken`."""
    runs: dict[int, Activity] = {}
    with catalog.db.snapshot():  # or tracks that are being archived would count twice
        for run in filter(_has_tracks, catalog.runs_between(Stream(camera), *period)):
            since = max(period.since, math.floor(run.expired_time) + 1)
            batches = list(islice(uncounted(catalog, run), _BATCHES_IN_PASSING))
            if blocks := pending.overlapping(catalog, run.id, "time", *period):
                batches.append(frames_of(blocks))
            pieces = [Activity.of(confident(batch, scoring)) for batch in batches if len(batch)]
            if pieces := pieces + activity.of_run(catalog, run.id, since):
                runs[run.id] = Activity.sum(pieces).between(since, period.until)
    ends = [int(each.seconds[at]) for each in runs.values() if len(each.seconds) for at in (0, -1)]
    around = (min(ends) - WEEK - BLOCK, max(ends) + WEEK) if ends else (0, 0)
    return candidates_of(runs, seconds, activity.mean_objects(catalog, camera, *around), taken)


def _has_tracks(run: Run) -> bool:
    return run.expired_frame < run.last_frame
