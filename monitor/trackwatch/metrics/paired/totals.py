"""What a part that two trackers share reduces to: sums that add up over parts and cameras."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from trackwatch.metrics.arrays import earlier, owners
from trackwatch.metrics.estimate import EstimateTotals, Presence, estimate_part
from trackwatch.metrics.matching import Matching
from trackwatch.metrics.paired.credits import NAMES, credits_of
from trackwatch.metrics.part import Part
from trackwatch.metrics.scores import scores_of
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.totals import Additive, Totals
from trackwatch.model.frames import Floats, Frames


@dataclass(frozen=True, eq=False)
class ScoredPart:
    """One tracker's side of a comparison."""

    matching: Matching
    presence: Presence  # within the span that the labels stand for
    labelled: Totals
    estimated: EstimateTotals


def score_part(
    labels: Frames,
    tracks: Frames,
    presence: Presence,
    span: tuple[int, int],
    fps: float,
    scoring: Scoring,
) -> ScoredPart:
    """`tracks` holds at least the labelled frames, and `presence` all the frames of the span."""
    part = Part(scoring, fps)
    part.extend(labels, tracks.only(labels.numbers))
    estimated = estimate_part(part.matching(), presence, span, fps, scoring)
    return ScoredPart(part.matching(), presence.between(*span), part.totals(), estimated)


def _per_score(rows: int) -> Floats:
    return np.zeros((rows, len(NAMES)))


@dataclass(frozen=True, eq=False)
class PairedTotals(Additive):
    """Arrays have a column for each of NAMES."""

    first: Totals = field(default_factory=Totals)
    other: Totals = field(default_factory=Totals)
    first_estimated: EstimateTotals = field(default_factory=EstimateTotals)
    other_estimated: EstimateTotals = field(default_factory=EstimateTotals)
    frames: int = 0  # of the first tracker, labelled or not
    # Squared changes of credit between labelled frames: the first's, the other's, the difference's
    changes: Floats = field(default_factory=lambda: _per_score(3))
    # Over objects, with an object's share d of the difference and its labels n: d², dn, n², n
    by_object: Floats = field(default_factory=lambda: _per_score(4))
    objects: int = 0


def pair_parts(first: ScoredPart, other: ScoredPart, scoring: Scoring) -> PairedTotals:
    """Both sides were scored on the same label rows, which each may number in its own frames."""
    labels = first.matching.labels
    if not np.array_equal(labels.starts, other.matching.labels.starts):
        raise ValueError("both trackers must be scored on the same labels")
    scores = [scores_of(side.labelled, scoring) for side in (first, other)]
    ours, theirs = credits_of(first.matching, scores[0]), credits_of(other.matching, scores[1])
    gain = theirs - ours
    frames = len(first.presence.numbers)
    gap = max(1.0, frames / len(labels))

    # Each tracker is taken to hide one change of its own, unless the two are seen to be alike.
    unlike = 1.0 if gain.any() else _share_of_unlike_stretches(first.presence, other.presence)
    hidden = np.array([1, 1, 2 * unlike])[:, None]
    changes = np.array([_squared_changes(labels, each) for each in (ours, theirs, gain)]) + hidden

    # Boxes on no label count as one more object, which has no labels.
    objects = np.append(labels.ids, np.full(len(labels), len(labels.id_names)))
    sizes = gap * np.bincount(labels.ids, minlength=len(labels.id_names) + 1)
    values = np.array([[getattr(each, name.lower()) or 0.0 for name in NAMES] for each in scores])
    shares = gap * np.array([np.bincount(objects, row) for row in gain])
    shares += np.outer(values[1] - values[0], sizes)
    same = np.ones(len(NAMES))
    moments = (shares**2).sum(1), shares @ sizes, same * (sizes @ sizes), same * sizes.sum()
    # Labels without identity add to DetA only, so they say nothing of the other scores' spread.
    counts = np.array([bool(first.estimated.labels) or name == "DetA" for name in NAMES])
    return PairedTotals(
        first=first.labelled,
        other=other.labelled,
        first_estimated=first.estimated,
        other_estimated=other.estimated,
        frames=frames,
        changes=changes * max(gap * (gap - 1), 1) * counts,
        by_object=np.array(moments) * counts,
        objects=int(np.count_nonzero(sizes)),
    )


def _squared_changes(labels: Frames, credits: Floats) -> Floats:
    """For each score, how much credit changes from one labelled frame to the next.

    Whole frames catch errors that come together, and single objects give many more observations,
    so this is the mean of the two.
    """
    count = len(labels)
    if count == 1:
        alone: Floats = (credits**2).sum(1)
        return alone
    frame = np.append(owners(labels.starts), np.arange(count))
    previous = earlier(np.append(labels.ids, np.full(count, len(labels.id_names))))
    linked = (previous >= 0) & (frame[previous] == frame - 1)
    neighbours = (frame > 0) * 1.0 + (frame < count - 1)
    objects = credits**2 @ neighbours - 2 * (credits * credits[:, previous]) @ linked
    sums = np.array([np.bincount(frame, row) for row in credits])
    mean: Floats = (np.maximum(objects, 0) + (np.diff(sums) ** 2).sum(1)) / 2
    return mean


def _share_of_unlike_stretches(first: Presence, other: Presence) -> float:
    """The share of stretches that the other tracker does not begin and end in the same frames."""
    if len(first.numbers) != len(other.numbers):
        return 1.0
    keys = [side.starts * (len(side.numbers) + 1) + side.stops for side in (first, other)]
    signs = np.repeat([1, -1], [len(side) for side in keys])
    groups = np.unique(np.concatenate(keys), return_inverse=True)[1]
    return float(np.abs(np.bincount(groups, signs)).sum() / max(1, len(signs)))
