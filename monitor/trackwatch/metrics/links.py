"""A link is a label object and a track that overlap at some time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trackwatch.metrics.arrays import Growing, compact, recoded
from trackwatch.model.frames import Ints


class Links(NamedTuple):
    """In order of their first pairs, however the frames were batched."""

    of_pair: Ints
    label: Ints
    track: Ints

    def among(self, pairs: Ints) -> Links:
        """The links of only these pairs."""
        used, of_pair = compact(self.of_pair[pairs], len(self.label))
        return Links(of_pair, self.label[used], self.track[used])


class _Numbering(dict[int, int]):
    def __missing__(self, key: int) -> int:
        code = self[key] = len(self)
        return code


class LinkTable:
    """Numbers the links of a part as its pairs arrive."""

    def __init__(self) -> None:
        self._codes = _Numbering()  # by label << 32 | track
        self._of_pair, self._ends = Growing(np.int64), Growing(np.int64)

    def __len__(self) -> int:
        return len(self._codes)

    def extend(self, labels: Ints, tracks: Ints, height: int, width: int) -> Ints:
        """The links of more pairs, whose ends have codes below `height` and `width`."""

        def encode(cells: Ints) -> Iterable[int]:
            keys = cells + cells // width * (2**32 - width)
            return map(self._codes.__getitem__, keys.tolist())

        links = recoded(labels * width + tracks, height * width, encode)
        self._of_pair.append(links)
        if added := len(self._codes) - len(self._ends):
            self._ends.append(np.fromiter(reversed(self._codes), np.int64, added)[::-1])
        return links

    def links(self) -> Links:
        ends = self._ends.values
        return Links(self._of_pair.values, ends >> 32, ends & 0xFFFFFFFF)
