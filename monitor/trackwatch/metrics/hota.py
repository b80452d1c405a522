"""HOTA's matching (Luiten et al., 2021).

It weighs each overlap by how well the two objects align over the whole part, so a later frame can
change an earlier frame's matches. Only a pair's share of its overlaps can be kept as it is.
"""

from __future__ import annotations

import numpy as np

from trackwatch.metrics.arrays import owners
from trackwatch.metrics.assignment import assign_frames
from trackwatch.metrics.links import Links
from trackwatch.metrics.matching import Overlaps
from trackwatch.metrics.similarity import CELLS, EPSILON
from trackwatch.model.frames import Bools, Floats, Ints, starts_of

ALPHAS = 0.05 + 0.05 * np.arange(19)
LEVELS = len(ALPHAS) + 1  # a similarity reaches none of them, or up to all


class Hota:
    """Matches again from the first frame in which a weight has changed."""

    def __init__(self) -> None:
        self._shares: Floats = np.zeros(0)
        self._weights: Floats = np.zeros(0)
        self._matched: Bools = np.zeros(0, np.bool_)

    def extend(self, new: Overlaps) -> None:
        self._shares = np.concatenate([self._shares, _shares(new)])

    def matched(self, whole: Overlaps, links: Links) -> Bools:
        """The pairs that count at the lowest threshold or above."""
        labels, tracks, weights = whole.labels, whole.tracks, whole.similarity
        if labels.identities:
            together = np.bincount(links.of_pair, self._shares)
            lengths = np.bincount(labels.ids)[links.label] + np.bincount(tracks.ids)[links.track]
            weights = (together / (lengths - together))[links.of_pair] * weights
        changed = np.ones(len(weights), np.bool_)
        changed[: len(self._weights)] = weights[: len(self._weights)] != self._weights
        if changed.any():
            frame = labels.starts.searchsorted(whole.pair_label[changed.argmax()], "right") - 1
            top, left = labels.starts[frame], tracks.starts[frame]
            low = whole.pair_label.searchsorted(top)
            again = assign_frames(
                *(whole.pair_label[low:] - top, whole.pair_track[low:] - left, weights[low:]),
                *(labels.starts[frame:] - top, tracks.starts[frame:] - left),
                wanted=whole.similarity[low:] >= ALPHAS[0] - EPSILON,
            )
            self._weights, self._matched = weights, np.concatenate([self._matched[:low], again])
        return self._matched


def _shares(overlaps: Overlaps) -> Floats:
    """Each pair's similarity, relative to all that its two boxes have."""
    rows, columns, similarity = overlaps.pair_label, overlaps.pair_track, overlaps.similarity
    around = np.bincount(columns, similarity)[columns] + _row_sums(overlaps)[rows] - similarity
    return np.where(around > EPSILON, similarity / around, 0.0)


def _row_sums(overlaps: Overlaps) -> Floats:
    """Each label row's similarities, added up in the order that NumPy takes for a whole matrix.

    Between identical boxes, the last bit of this sum decides TrackEval's ties. So rows are laid out
    in full, each behind the zero that `sum` starts from.
    """
    rows, tracks = overlaps.pair_label, overlaps.tracks
    frames = owners(overlaps.labels.starts)
    starts = starts_of(tracks.counts[frames] + 1)
    cells = (starts[:-1] + 1 - tracks.starts[frames])[rows] + overlaps.pair_track
    sums = np.zeros(len(frames))
    step = 1 + CELLS // (1 + int(tracks.counts.max()))
    for low in range(0, len(frames), step):
        edges = starts[low : low + step + 1]
        pairs = slice(*cells.searchsorted(edges[[0, -1]]))
        laid_out = np.zeros(edges[-1] - edges[0])
        laid_out[cells[pairs] - edges[0]] = overlaps.similarity[pairs]
        sums[low : low + step] = np.add.reduceat(laid_out, edges[:-1] - edges[0])
    return sums


def passing(levels: Ints, weights: Floats | None = None) -> Floats:
    """At each threshold, the number or total weight of the matches that reach it."""
    return np.bincount(levels, weights, LEVELS)[:0:-1].cumsum(dtype=np.float64)[::-1]


def levels(similarity: Floats) -> Ints:
    """How many of the thresholds each similarity reaches."""
    return (ALPHAS - EPSILON).searchsorted(similarity, "right")


def reaching(levels: Ints, groups: Ints, count: int, weights: Floats | None = None) -> Floats:
    """Threshold by group: the number or total weight of the matches that reach it."""
    table = np.bincount(levels * count + groups, weights, count * LEVELS).reshape(LEVELS, count)
    sums = table[1:].astype(np.float64, copy=False)
    for level in reversed(range(len(sums) - 1)):  # several times as fast as cumsum over few rows
        sums[level] += sums[level + 1]
    return sums
