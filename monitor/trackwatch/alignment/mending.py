"""The whole correction for some labels: every mistake in turn, until the check finds no more."""

from __future__ import annotations

import math
from functools import reduce

from trackwatch.alignment.checking import check, comparable
from trackwatch.alignment.correction import Correction
from trackwatch.alignment.findings import Finding
from trackwatch.alignment.sample import mutual_fit
from trackwatch.alignment.search import POOR, Place, ReadTracks, locate
from trackwatch.metrics.scoring import Scoring
from trackwatch.model.frames import Frames

_MOST_STEPS = 8
_SECONDS = 120  # of labels that are checked, and held in memory with their tracks


def mend(
    labels: Frames, read: ReadTracks, fps: float, scoring: Scoring, origin: int | None
) -> tuple[list[Correction], list[Finding]]:
    """The corrections to apply in order, and what is still wrong after them."""
    steps: list[Correction] = []
    for attempt in range(_MOST_STEPS + 1):
        mended = reduce(lambda frames, step: step.apply(frames), steps, labels)
        if not len(mended):
            return [], []
        sample, tracks = _opening(mended, read, fps)
        moved = None if origin is None else origin + sum(step.offset for step in steps)
        found = check(sample, tracks, fps, scoring, stored=True, origin=moved, mending=bool(steps))
        step = next((finding.correction for finding in found if finding.correction), None)
        if step is None or attempt == _MOST_STEPS:
            break
        unscaled = [each for each in steps if each.scale == (1, 1)]
        # Another mistake skews the estimate of a scale, so it is made anew once that is mended.
        again = step.scale != (1, 1) and len(unscaled) < len(steps) and steps[-1] in unscaled
        steps = unscaled if again else [*steps, step]
    return steps, found


def fit_as_placed(labels: Frames, read: ReadTracks, fps: float, scoring: Scoring) -> float:
    """From 0 to 1, by the measure of `better_place`."""
    _, scored, tracks = comparable(*_opening(labels, read, fps), scoring)
    return math.sqrt(math.prod(mutual_fit(scored, tracks)))


def better_place(
    labels: Frames, read: ReadTracks, frames: range, fps: float, scoring: Scoring, placed: float
) -> Place | None:
    """Where in `frames` the labels fit clearly better than they do as `placed`."""
    if placed >= POOR:
        return None
    _, scored, _ = comparable(labels, Frames.empty(), scoring)

    def tracks(first: int, last: int) -> Frames:
        return comparable(Frames.empty(), read(first, last), scoring)[2]

    place = locate(scored, tracks, frames.start, frames.stop - 1, fps)
    return place if place and place.fit >= placed + 0.15 else None


def _opening(labels: Frames, read: ReadTracks, fps: float) -> tuple[Frames, Frames]:
    """The first labels, with tracks that reach as far as another frame rate may take them."""
    first = int(labels.row_frames[0] if len(labels.ids) else labels.numbers[0])
    labels = labels.between(first, first + round(_SECONDS * fps))
    reach = math.ceil(10 * fps)
    return labels, read(first - reach, 2 * int(labels.numbers[-1]) - first + reach)
