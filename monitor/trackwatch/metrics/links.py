"""A link is a label object and a track that overlap at some time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trackwatch.metrics.arrays import compact
from trackwatch.model.frames import Ints

_NONE = np.zeros(0, np.int64)


class Links(NamedTuple):
    """In order of label, then track, however the frames were batched."""

    of_pair: Ints = _NONE
    label: Ints = _NONE
    track: Ints = _NONE

    def extended(self, labels: Ints, tracks: Ints) -> Links:
        """With more pairs, given by the codes of their two ends."""
        labels, tracks = np.concatenate([self.label, labels]), np.concatenate([self.track, tracks])
        height, width = int(labels.max(initial=0)) + 1, int(tracks.max(initial=0)) + 1
        distinct, places = compact(labels * width + tracks, height * width)
        of_pair = np.concatenate([places[self.of_pair], places[len(self.label) :]])
        return Links(of_pair, *np.divmod(distinct, width))

    def among(self, pairs: Ints) -> Links:
        """The links of only these pairs."""
        used, of_pair = compact(self.of_pair[pairs], len(self.label))
        return Links(of_pair, self.label[used], self.track[used])
