"""The record of how clips were chosen, from which period scores are worked out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from trackwatch.model.errors import InputError

WEEK = 7 * 86400
END_OF_TIME = 1e11  # Unix seconds, in the year 5138


class Period(NamedTuple):
    """Capture times from `since`, and before `until`."""

    since: float
    until: float

    @classmethod
    def of(cls, since: float | None, until: float | None, now: float) -> Period:
        """By default it ends now, and is a week long."""
        until = now if until is None else until
        since = max(0.0, until - WEEK) if since is None else since
        if not 0 <= since < until < END_OF_TIME:
            raise InputError("since must be before until, which is now unless it is given")
        return cls(since, until)

    @property
    def length(self) -> float:
        return self.until - self.since

    def overlap(self, other: Period) -> float:
        return max(0.0, min(self.until, other.until) - max(self.since, other.since))

    @property
    def before(self) -> Period:
        return Period(max(0.0, self.since - self.length), self.since)


@dataclass(frozen=True)
class Draw:
    """One probability sample of clips from some of one camera's footage.

    The footage is described at a few ascending `times`, by how much of it lies before each.
    That is enough to cut it at the edge of any period, long after its tracks have gone.
    """

    times: list[float]
    sizes: list[float]  # the sum of what chances were in proportion to
    unseen: list[float]  # object-seconds that are usual where the tracker may have been blind
    candidates: int  # clips that could have been chosen
    known: dict[int, float] | None = None  # the time of the newest runs' last frames, by run id
    overrules: bool = False  # it knew of footage in earlier draws' times that they did not

    @property
    def since(self) -> float:
        return self.times[0]

    @property
    def until(self) -> float:
        return self.times[-1]


@dataclass(frozen=True)
class DrawnClip:
    request: str  # the request's id, which is also the name of the clip that answers it
    start: float
    end: float
    chance: float
    size: float  # what its chance was in proportion to
    rank: float  # its place in the order that was sampled along, from 0 to 1
    suspect: bool  # whether the tracker may have been blind

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2
