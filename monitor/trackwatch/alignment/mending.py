"""The whole correction for some labels: every mistake in turn, until the check finds no more."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce

from trackwatch.alignment.chance import at_chance, looks_healthy
from trackwatch.alignment.checking import check, comparable
from trackwatch.alignment.correction import Correction
from trackwatch.alignment.search import Located, ReadTracks, locate
from trackwatch.metrics.scoring import Scoring
from trackwatch.model.frames import Frames

_MOST_STEPS = 8
_SECONDS = 120  # of labels that are checked, and held in memory with their tracks


class Fit(Enum):
    NEAR = auto()  # better than chance, or the check knows a correction
    CHANCE = auto()  # no better than chance, which the tracker's failure may explain
    OTHER_FOOTAGE = auto()  # no better than chance, though the tracks look sound
    UNKNOWN = auto()  # there are no tracks to compare with


def mend(
    labels: Frames,
    read: ReadTracks,
    fps: float,
    scoring: Scoring,
    origin: int | None,
    known: Sequence[Correction] = (),
) -> list[Correction]:
    """The corrections to apply in order, the `known` ones first. No label is ever dropped."""
    steps = list(known)
    for _ in range(_MOST_STEPS):
        mended = reduce(lambda frames, step: step.apply(frames), steps, labels)
        if not len(mended):
            return []
        sample, tracks = _opening(mended, read, fps)
        moved = None if origin is None else origin + sum(step.offset for step in steps)
        found = check(sample, tracks, fps, scoring, stored=True, origin=moved, mending=bool(steps))
        step = next((each.correction for each in found if each.misaligned), None)
        if step is None:
            break
        unscaled = [each for each in steps if each.scale == (1, 1)]
        # Another mistake skews the estimate of a scale, so it is made anew once that is mended.
        again = step.scale != (1, 1) and len(unscaled) < len(steps) and steps[-1] in unscaled
        steps = unscaled if again else [*steps, step]
    return steps


def fit_as_placed(labels: Frames, read: ReadTracks, fps: float, scoring: Scoring) -> Fit:
    sample, tracks = _opening(labels, read, fps)
    _, scored, confident = comparable(sample, tracks, scoring)
    if not at_chance(scored, confident, fps):
        return Fit.NEAR
    reach = math.ceil(2 * fps)  # as the monitor's own check has it
    near = tracks.between(int(sample.numbers[0]) - reach, int(sample.numbers[-1]) + reach)
    for finding in check(sample, near, fps, scoring, stored=True):
        if finding.misaligned and finding.cause != "chance":
            return Fit.NEAR
    return Fit.OTHER_FOOTAGE if looks_healthy(confident, scored) else Fit.CHANCE


def better_place(
    labels: Frames, read: ReadTracks, frames: range, fps: float, scoring: Scoring
) -> Located | None:
    """The one place in `frames` at which the labels fit well."""
    _, scored, _ = comparable(labels, Frames.empty(), scoring)

    def tracks(first: int, last: int) -> Frames:
        return comparable(Frames.empty(), read(first, last), scoring)[2]

    return locate(scored, tracks, frames.start, frames.stop - 1, fps)


def _opening(labels: Frames, read: ReadTracks, fps: float) -> tuple[Frames, Frames]:
    """The first labels, and the tracks around them."""
    first = int(labels.row_frames[0] if len(labels.ids) else labels.numbers[0])
    labels = labels.between(first, first + round(_SECONDS * fps))
    reach = math.ceil(10 * fps)
    return labels, read(first - reach, int(labels.numbers[-1]) + reach)
