"""A few hundred label boxes, and how well tracks fit them under one guess or another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from trackwatch.model.frames import Floats, Frames, Ints, starts_of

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
    def of(cls, labels: Frames, tracks: Frames, most: int = _LABELS) -> Sample:
        """`labels` must have a box. Frames without tracks say nothing about alignment."""
        if not tracks.counts.all():
            tracks = tracks.take(np.flatnonzero(tracks.counts))
        crowd = int(tracks.counts.max())
        wanted = min(most, max(50, _PAIRS // crowd))
        rows = spread(np.arange(len(labels.ids)), wanted)
        return cls(
            labels.numbers[labels.starts.searchsorted(rows, "right") - 1],
            labels.boxes[rows],
            tracks,
        )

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
        """`frames` has a frame for each label, or a row of them for each guess."""
        tracks, flat = self.tracks, frames.ravel()
        at = np.minimum(tracks.numbers.searchsorted(flat), len(tracks) - 1)
        known = np.flatnonzero(tracks.numbers[at] == flat)
        first = tracks.starts[at[known]]
        counts = tracks.starts[at[known] + 1] - first
        starts = starts_of(counts)
        rows = np.repeat(first - starts[:-1], counts) + np.arange(starts[-1])
        mine = self.boxes[known % len(self.boxes)]
        # Few tracks are near a label, so one edge each way sorts out most before the rest is read.
        pairs = np.flatnonzero(
            (tracks.boxes[:, 0][rows] < mine[:, 2].repeat(counts))
            & (tracks.boxes[:, 2][rows] > mine[:, 0].repeat(counts))
        )
        owners = np.arange(len(known)).repeat(counts)[pairs]
        fits = np.full(len(flat), np.nan)
        fits[known] = 0
        close = fit(mine.take(owners, axis=0), tracks.boxes.take(rows[pairs], axis=0)[:, None])
        np.maximum.at(fits, known[owners], close)
        return fits.reshape(frames.shape)

    @cached_property
    def fits(self) -> Floats:
        """Of each label, as it is placed."""
        return self.fit_at(self.frames)

    @property
    def as_placed(self) -> float:
        return float(np.nan_to_num(self.fits).mean())

    def thinned(self, count: int) -> Sample:
        return replace(self, frames=spread(self.frames, count), boxes=spread(self.boxes, count))


def mutual_fit(labels: Frames, tracks: Frames) -> tuple[float, float]:
    """How well tracks fit the labels, and labels the tracks of the labelled frames."""
    tracks = tracks.only(labels.numbers)
    if not len(labels.ids) or not len(tracks.ids):
        return 0, 0
    return Sample.of(labels, tracks, 200).as_placed, Sample.of(tracks, labels, 200).as_placed


def spread(items: NDArray[Scalar], count: int) -> NDArray[Scalar]:
    """At most `count` items from end to end, by the golden ratio so as to follow no period."""
    if len(items) <= count:
        return items
    places = (np.arange(count) + np.arange(count) * 0.6180339887 % 1) * len(items) / count
    whole = places.astype(np.int64)
    chosen: NDArray[Scalar] = items[whole[np.diff(whole, prepend=-1) > 0]]
    return chosen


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
        return cls.of_each(before, after[None])[0]

    @classmethod
    def of_each(cls, before: Floats, after: Floats) -> list[Gain]:
        """`after` has a row for each guess."""
        # A frame without tracks is evidence for neither side.
        known = before[~np.isnan(before)]
        before = np.where(np.isnan(before), known.mean() if len(known) else 0, before)
        gains, count = np.where(np.isnan(after), 0, after - before), len(before)
        errors = np.sqrt((gains.var(axis=1) + 0.1 / count) / count)  # few boxes prove little
        start, pairs = float(before.mean()), zip(gains.mean(axis=1), errors, strict=True)
        return [cls(start, start + gain, gain / error) for gain, error in pairs]

    def exceeds(self, gain: float, certainty: float) -> bool:
        return (
            self.after - self.before >= gain and self.certainty >= certainty and self.after >= _POOR
        )
