"""A few hundred label boxes, and how well tracks fit them under one guess or another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from trackwatch.model.frames import Floats, Frames, Ints

Scalar = TypeVar("Scalar", bound=np.generic)

_LABELS = 400  # boxes in a sample; the time that a check takes depends on little else
_PAIRS = 20_000  # of a label and a track; fewer labels are sampled in a dense crowd
_POOR = 0.1  # a fit that unrelated boxes can reach by chance


@dataclass(frozen=True)
class Sample:
    """Label boxes, each with the number of its frame, and all the tracks."""

    frames: Ints
    boxes: Floats
    tracks: Frames

    @classmethod
    def of(cls, labels: Frames, tracks: Frames) -> Sample:
        """`labels` must have a box. Frames without tracks say nothing about alignment."""
        tracks = tracks.take(np.flatnonzero(tracks.counts))
        crowd = int(tracks.counts.max())
        wanted = min(_LABELS, max(50, _PAIRS // crowd))
        rows = spread(np.arange(len(labels.ids)), wanted)
        return cls(labels.row_frames[rows], labels.boxes[rows], tracks)

    def tracks_at(self, frames: Ints) -> Floats:
        """Label by track by edge: the tracks in the frame given for each label, padded with NaN."""
        tracks = self.tracks
        at = np.minimum(np.searchsorted(tracks.numbers, frames), len(tracks) - 1)
        first = tracks.starts[at]
        counts = np.where(tracks.numbers[at] == frames, tracks.starts[at + 1] - first, 0)
        places = np.arange(max(counts.max(), 1))
        boxes = tracks.boxes.take(first[:, None] + places, axis=0, mode="clip")
        boxes[places >= counts[:, None]] = np.nan
        return boxes

    def fit_at(self, frames: Ints) -> Floats:
        return fit(self.boxes, self.tracks_at(frames))

    def thinned(self, count: int) -> Sample:
        return replace(self, frames=spread(self.frames, count), boxes=spread(self.boxes, count))


def spread(items: NDArray[Scalar], count: int) -> NDArray[Scalar]:
    """At most `count` items from end to end, by the golden ratio so as to follow no period."""
    if len(items) <= count:
        return items
    places = (np.arange(count) + np.arange(count) * 0.6180339887 % 1) * len(items) / count
    return items.take(np.unique(places.astype(np.int64)), axis=0)


def fit(labels: Floats, tracks: Floats) -> Floats:
    """Each label's best IoU, squared to mute chance overlaps. NaN where its frame has no tracks."""
    a, b = labels.T[:, :, None], tracks.transpose(2, 0, 1)
    width = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared
    best: Floats = np.fmax.reduce(shared / np.maximum(union, 1e-30), axis=1)
    return best**2


@dataclass(frozen=True)
class Gain:
    """How much better a guess fits than the files as they are."""

    before: float
    after: float
    certainty: float  # the gain in standard errors

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Gain:
        # A frame without tracks is evidence for neither side.
        known = before[~np.isnan(before)]
        before = np.where(np.isnan(before), known.mean() if len(known) else 0, before)
        gains = np.where(np.isnan(after), 0, after - before)
        error = np.sqrt((gains.var() + 0.1 / len(gains)) / len(gains))  # few boxes prove little
        return cls(before.mean(), before.mean() + gains.mean(), gains.mean() / error)

    def exceeds(self, gain: float, certainty: float) -> bool:
        return (
            self.after - self.before >= gain and self.certainty >= certainty and self.after >= _POOR
        )
