"""The record of how clips were chosen, from which period scores are worked out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Draw:
    """One probability sample of clips from some of one camera's footage.

    The footage is described at a few ascending `times`, by how much of it lies before each.
    That is enough to cut it at the edge of any period, long after its tracks have gone.
    """

    times: list[float]
    seconds: list[float]
    sizes: list[float]  # the sum of what chances were in proportion to
    candidates: int  # clips that could have been chosen

    @property
    def since(self) -> float:
        return self.times[0]

    @property
    def until(self) -> float:
        return self.times[-1]

    def size_between(self, since: float, until: float) -> float:
        before, after = np.interp([since, until], self.times, self.sizes)
        return float(after - before)


@dataclass(frozen=True)
class DrawnClip:
    request: str  # the request's id, which is also the name of the clip that answers it
    start: float
    end: float
    chance: float
    size: float
    rank: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2
