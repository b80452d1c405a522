"""How much of a camera's footage in a period each answered request stands for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trackwatch.metrics.estimate.totals import EstimateTotals
from trackwatch.model.survey import Draw, DrawnClip

# Next to nothing, but not 0: such a draw's clips may still have to stand for its other footage.
_OVERRULED = 1e-15


class Weighted(NamedTuple):
    clip: DrawnClip
    totals: EstimateTotals
    weight: float  # the clips like it that it stands for, itself included
    draw: int  # the same for a camera's clips that were drawn together
    apart: bool  # it stands for suspect footage only, as its draw has other clips for the rest


class Weighing(NamedTuple):
    clips: list[Weighted]
    spans: list[tuple[float, float]]  # the times that they stand for, ascending and apart
    unchecked: float = (
        0  # object-seconds that the tracker may have missed, for all that the clips show
    )


def weigh(
    draws: Sequence[tuple[Draw, Sequence[DrawnClip]]],
    answers: Mapping[str, EstimateTotals],
    since: float,
    until: float,
) -> Weighing:
    """`draws` are one camera's, oldest first. `answers` are by request id.

    A clip weighs the inverse of its chance. The answered clips of a draw are then scaled to the
    known size of its footage in the period, which makes up for unanswered requests and for a draw
    that the period cuts. A draw without an answer in the period stands for nothing.
    """
    asked = [(draw, [c for c in clips if since <= c.middle < until]) for draw, clips in draws]
    asked = [(draw, clips) for draw, clips in asked if any(c.request in answers for c in clips)]
    answered = [(draw, [c for c in clips if c.request in answers]) for draw, clips in asked]
    if not answered:
        return Weighing([], [])
    spans = np.array([(max(d.since, since), min(d.until, until)) for d, _ in answered])
    edges = np.unique(spans)
    # Where draws overlap they share the footage, by how closely each has sampled it.
    shares = (spans[:, :1] <= edges[:-1]) & (edges[1:] <= spans[:, 1:])
    covered = shares.any(0)
    shares = shares * np.array([[_precision(draw, clips)] for draw, clips in answered])
    for index, (draw, _) in enumerate(answered):
        if draw.overrules:
            own = shares[index] > 0
            shares[:index, own] = shares[:index, own].clip(max=_OVERRULED)
    shares /= np.where(covered, shares.sum(0), 1)

    weighted: list[Weighted] = []
    unchecked = 0.0
    for index, (draw, clips) in enumerate(answered):
        at = (edges.searchsorted([c.middle for c in clips], "right") - 1).clip(0, len(edges) - 2)
        chances, sizes = np.array([(c.chance, c.size) for c in clips]).T
        weights = shares[index, at] / chances * _making_up(asked[index][1], clips)
        whole = shares[index] @ np.diff(np.interp(edges, draw.times, draw.sizes))
        # Clips that were certain to be chosen stand for themselves, if others can do the rest.
        scaled = (chances < 1) | (chances == 1).all()
        rest = whole - weights[~scaled] @ sizes[~scaled]
        if len(clips) < draw.candidates:
            weights[scaled] *= max(rest, 0) / (weights[scaled] @ sizes[scaled])
        # Suspect footage can be blind in part only, which one or two clips of it may not show.
        pairs = zip(clips, weights.tolist(), strict=True)
        found = [answers[c.request].object_seconds * weight for c, weight in pairs if c.suspect]
        usual = shares[index] @ np.diff(np.interp(edges, draw.times, draw.unseen))
        if len(clips) < draw.candidates:
            unchecked += max(0, usual - sum(found)) * min(1, 2 / (1 + len(found) ** 2))
        # Later draws left these clips out, so there they stand for themselves.
        weights += shares[index + 1 :, at].sum(0)
        mixed = len(found) < len(clips)
        weighted += [
            Weighted(clip, answers[clip.request], max(1.0, weight), index, clip.suspect and mixed)
            for clip, weight in zip(clips, weights.tolist(), strict=True)
        ]
    ends = edges[np.diff(covered, prepend=False, append=False)].tolist()
    return Weighing(weighted, list(zip(ends[::2], ends[1::2], strict=True)), unchecked)


def _making_up(asked: Sequence[DrawnClip], answered: Sequence[DrawnClip]) -> list[float]:
    """Suspect clips stand in for unanswered suspect ones, and the others for the others.

    A single suspect clip has no stand-in. It then shares in the weight of all unanswered ones,
    which on average makes up for the times that it goes unanswered itself.
    """
    wanted, got = (Counter(c.suspect for c in clips if c.chance < 1) for clips in (asked, answered))
    if wanted[True] < 2:
        return [1] * len(answered)
    return [wanted[c.suspect] / got[c.suspect] if c.chance < 1 else 1 for c in answered]


def _precision(draw: Draw, answered: Sequence[DrawnClip]) -> float:
    """The odds that a candidate was labelled: next to infinite if all were."""
    return len(answered) / max(draw.candidates - len(answered), 1e-9)
