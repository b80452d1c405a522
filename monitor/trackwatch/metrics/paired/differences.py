"""From paired totals to each score's difference, its 95% interval, and a judgement.

The interval is for this footage with every frame labelled. Each tracker's estimate has its own
margin, and the two err together as far as their credits change together between labelled frames.

Two equally good trackers also differ on any one piece of footage, by the luck of which objects each
happens to lose. So a judgement asks for more: that the difference stands out among the objects.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from trackwatch.metrics.estimate import Interval, estimates_of
from trackwatch.metrics.paired.credits import NAMES
from trackwatch.metrics.paired.totals import PairedTotals

Judgement = Literal["better", "worse", "same", "unknown"]

NEGLIGIBLE = 0.005  # a difference that is not worth more labels
# Fitted with `python -m tests.benchmark.comparison`, in the order of NAMES
_MARGIN_SCALE = 0.9, 1.0, 1.0, 1.0, 0.75
_LUCK_SCALE = 1.25  # a swap spoils two objects at once, so objects are not quite independent
_POWER = 2.0  # times the labels that would just decide it, which do so in 4 cases of 5


@dataclass(frozen=True)
class Differences:
    """The other tracker minus the first. A score is absent unless both trackers have it."""

    intervals: dict[str, Interval] = field(default_factory=dict)
    judgements: dict[str, Judgement] = field(default_factory=dict)
    more_labels: int | None = None  # labelled frames that would decide an unknown HOTA
    needs_other_footage: bool = False  # denser labels on this footage would not decide it

    @property
    def judgement(self) -> Judgement:
        """HOTA's, which weighs detection and identity alike. One test keeps false calls rare."""
        return self.judgements.get("HOTA", "unknown")


def differences_of(totals: PairedTotals) -> Differences:
    first, other = estimates_of(totals.first_estimated), estimates_of(totals.other_estimated)
    intervals: dict[str, Interval] = {}
    judgements: dict[str, Judgement] = {}
    more_labels, needs_other_footage = None, False
    for index, name in enumerate(NAMES):
        ours, theirs = getattr(first, name.lower()), getattr(other, name.lower())
        if ours is None or theirs is None:
            continue
        value = theirs.value - ours.value
        margin = _MARGIN_SCALE[index] * _margin(ours, theirs, *totals.changes[:, index].tolist())
        luck = _luck(value, totals.objects, *totals.by_object[:, index].tolist())
        most = math.inf if name == "MOTA" else 1.0
        intervals[name] = Interval(value, max(value - margin, -most), min(value + margin, most))
        doubt = max(margin, luck)
        if abs(value) > doubt:
            judgements[name] = "better" if value > 0 else "worse"
        else:
            judgements[name] = "same" if abs(value) + doubt <= NEGLIGIBLE else "unknown"
        if name == "HOTA" and judgements[name] == "unknown":
            sought = max(abs(value), NEGLIGIBLE)
            growth = max(_POWER * (doubt / sought) ** 2, _POWER) - 1
            more_labels = _round_up(growth * totals.first.identified.frames)
            needs_other_footage = luck >= abs(value)
    return Differences(intervals, judgements, more_labels, needs_other_footage)


def _margin(first: Interval, other: Interval, ours: float, theirs: float, between: float) -> float:
    """The last three are squared changes of credit: each tracker's, and their difference's."""
    spreads = math.sqrt(ours), math.sqrt(theirs)
    # Twice one minus the correlation, in a form that is exactly 0 for a tracker against itself
    apart = (between - (spreads[0] - spreads[1]) ** 2) / (spreads[0] * spreads[1] or 1)
    halves = (first.high - first.low) / 2, (other.high - other.low) / 2
    return math.sqrt((halves[0] - halves[1]) ** 2 + np.clip(apart, 0, 4) * halves[0] * halves[1])


def _luck(value: float, objects: int, dd: float, dn: float, nn: float, n: float) -> float:
    """How far equally good trackers differ on so many objects, 95 times in 100."""
    if not n:
        return 0.0
    scatter = max(0.0, dd - 2 * value * dn + value**2 * nn)
    if objects < 2:  # no spread to go by, so the one object may be all luck
        return 2 * abs(value)
    student = 1.96 + 2.4 / (objects - 1) + 3 / (objects - 1) ** 2
    return student * math.sqrt(_LUCK_SCALE * scatter * objects / (objects - 1)) / n


def _round_up(count: float) -> int:
    """To one significant digit, which is all that a forecast like this one can bear."""
    unit = 10 ** math.floor(math.log10(max(count, 10)))
    return int(math.ceil(count / unit) * unit)
