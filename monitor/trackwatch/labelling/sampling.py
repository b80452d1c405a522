"""Draws clips from one camera's footage, each with a known chance.

A clip's chance is in proportion to its boxes, as its say in a score is. The clips are sorted by how
often tracks appear in them, which goes with poor scores, and taken at even steps along that order.
So every draw holds easy and hard footage in their true proportions. Footage in which the tracker
may have been blind gets clips of its own. docs/reports.md gives the measured gain.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trackwatch.labelling.candidates import Candidates
from trackwatch.model.frames import Bools, Floats, Ints
from trackwatch.model.survey import Draw

# Footage is taken to have at least this share of the camera's mean number of objects, so that any
# footage can be chosen.
_LEAST_SHARE = 0.2
# A little blindness moves a score a long way. So suspect footage gets up to this many times its
# share of the clips, to make up one whole clip.
_SUSPECT_BOOST = 8
_DRAW_KNOTS = 48


@dataclass(frozen=True, eq=False)
class Sample:
    draw: Draw
    chosen: Ints  # indexes into the candidates, ascending; the rest has an entry for each of them
    chances: Floats
    sizes: Floats
    ranks: Floats
    suspect: Bools


class Sampler:
    def __init__(self, candidates: Candidates, clips: int) -> None:
        c = self._candidates = candidates
        floor = _LEAST_SHARE * float(np.average(c.objects, weights=c.seconds)) or 1.0
        self._suspect = c.unseen > floor
        sizes = c.seconds * np.maximum(c.objects + c.unseen, floor)
        self._sizes = sizes * np.where(self._suspect, _boost(sizes, self._suspect, clips), 1)
        self.chances = _chances(self._sizes, clips)

        busy = c.objects > floor
        unrest = c.unrest / np.maximum(c.objects * c.seconds, 1e-9)
        order = np.lexsort((np.where(busy, unrest, c.objects + c.unseen), busy))
        order = order[self.chances[order] < 1]
        plain, suspect = order[~self._suspect[order]], order[self._suspect[order]]
        self._ranks = np.full(len(c), 0.5)
        for part in plain, suspect:
            chances = self.chances[part]
            self._ranks[part] = (chances.cumsum() - chances / 2) / chances.sum()
        # The second half is walked backwards, so that a harder clip there makes up for an easier
        # one in the first half.
        passed = self.chances[plain].cumsum()
        half = passed.searchsorted(round(self.chances[plain].sum()) // 2)
        self._order = np.concatenate([plain[:half], plain[half:][::-1], suspect])
        self._draw = self._describe()

    def sample(self, offset: float) -> Sample:
        """`offset` is uniformly random, from 0 to 1, and is all the randomness in a draw."""
        chances = self.chances[self._order]
        steps = offset + np.arange(round(chances.sum()))
        taken = self._order.take(chances.cumsum().searchsorted(steps, "right"), mode="clip")
        chosen = np.union1d(taken, np.flatnonzero(self.chances == 1))
        columns = self.chances[chosen], self._sizes[chosen], self._ranks[chosen]
        return Sample(self._draw, chosen, *columns, self._suspect[chosen])

    def _describe(self) -> Draw:
        c = self._candidates
        knots = np.unique(np.linspace(0, len(c), _DRAW_KNOTS).round().astype(np.int64))
        times = np.append(c.start, (c.start + c.seconds).max())[knots]
        amounts = self._sizes, self._suspect * c.unseen * c.seconds
        sizes, unseen = (np.append(0, each.cumsum())[knots].tolist() for each in amounts)
        return Draw(times.tolist(), sizes, unseen, len(c))


def _boost(sizes: Floats, suspect: Bools, clips: int) -> float:
    """What to multiply the sizes of suspect footage by. A whole number of clips there leaves
    nothing to luck, but a few clips cannot spare one."""
    if suspect.all() or not suspect.any():
        return 1
    fair = float(clips * sizes[suspect].sum() / sizes.sum())
    wanted = max(fair, min(_SUSPECT_BOOST * fair, clips / 4, 1))
    if wanted >= 1:
        wanted = min(round(wanted), clips - 1)
    return wanted / (clips - wanted) * (clips - fair) / fair


def _chances(sizes: Floats, clips: int) -> Floats:
    """In proportion to size, except that none exceeds 1. They add up to `clips`."""
    certain = np.full(len(sizes), clips >= len(sizes))
    while not certain.all():
        chances = sizes * ((clips - certain.sum()) / sizes[~certain].sum())
        if (chances[~certain] < 1).all():
            return np.where(certain, 1.0, chances)
        certain |= chances >= 1
    return np.ones(len(sizes))
