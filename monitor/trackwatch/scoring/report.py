"""The period scores of cameras, of groups of them and of the fleet, with what they rest on."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from trackwatch.labelling.evidence import Evidence
from trackwatch.metrics.estimate import Estimates, Interval
from trackwatch.metrics.estimate.period import period_scores
from trackwatch.metrics.estimate.weights import Weighing
from trackwatch.model.survey import Period

SCORES = "HOTA", "IDF1", "MOTA", "DetA", "AssA", "switch_rate"
OUTCOMES = "answered", "open", "expired", "unusable", "cancelled"
STEPS = 7  # into which a period is cut to show its course
_PRELABELLED = (
    "Some clips came back mostly as the tracker's own boxes had been put in, which flatters it."
)


@dataclass(frozen=True)
class Row:
    """A camera, a group or the fleet. Scores are None without evidence."""

    name: str
    cameras: list[str]
    estimated: dict[str, Interval] | None
    previous: dict[str, Interval] | None  # for the period before
    change: dict[str, Interval] | None
    footage_seconds: float
    share: float  # of that footage, which the scores stand for
    requests: dict[str, int]  # for footage of the period, by OUTCOMES
    unanswered: int  # all that gave no score
    caveats: dict[str, str]


@dataclass(frozen=True)
class Step:
    since: float
    until: float
    estimated: dict[str, Interval] | None


@dataclass(frozen=True)
class Report:
    since: float
    until: float
    by: str | None  # the camera label that makes the groups
    cameras: list[Row]  # the lowest HOTA first, and those without a score last
    groups: list[Row]
    fleet: Row
    course: list[Step]  # the fleet's scores through the period before and this one


class Reporter:
    def __init__(
        self,
        cameras: Sequence[Evidence],
        labels: Mapping[str, Mapping[str, str]],
        period: Period,
        before: Period,
    ) -> None:
        """`labels` are each camera's, from the settings."""
        self._cameras, self._labels, self._period = cameras, labels, period
        self._before = before
        self._weigh = cache(Evidence.weigh)
        self._seconds = cache(Evidence.seconds)

    def report(self, by: str | None) -> Report:
        period = self._period
        edges = [period.since + period.length * step / STEPS for step in range(-STEPS, STEPS + 1)]
        steps = [Period(*ends) for ends in pairwise(edges) if ends[0] >= 0]
        course = [Step(*step, _by_name(self._scores(self._cameras, step))) for step in steps]
        groups = [] if by is None else self.groups(by)
        return Report(*period, by, self.cameras(), groups, self.fleet(), course)

    def cameras(self) -> list[Row]:
        return _worst_first([self._row(each.camera, [each]) for each in self._cameras])

    def groups(self, label: str) -> list[Row]:
        """Cameras without the label form the group with the empty name."""
        groups: dict[str, list[Evidence]] = {}
        for each in self._cameras:
            groups.setdefault(self._labels[each.camera].get(label, ""), []).append(each)
        return _worst_first([self._row(name, members) for name, members in groups.items()])

    def fleet(self) -> Row:
        return self._row("fleet", self._cameras)

    def _row(self, name: str, cameras: Sequence[Evidence]) -> Row:
        period = self._period
        weighings = [self._weigh(each, period) for each in cameras]
        estimates = period_scores(weighings)
        now, before = _by_name(estimates), _by_name(self._scores(cameras, self._before))
        footage = sum(self._seconds(each, period) for each in cameras)
        covered = sum(map(Evidence.seconds_covered, cameras, weighings))
        outcomes = Counter(outcome for each in cameras for outcome in each.outcomes_in(period))
        flattered = any(map(_has_prelabels, cameras, weighings))
        return Row(
            name=name,
            cameras=[each.camera for each in cameras],
            estimated=now,
            previous=before,
            change=_change(before, now),
            footage_seconds=footage,
            share=min(1.0, covered / footage) if footage else 0.0,
            requests={outcome: outcomes[outcome] for outcome in OUTCOMES},
            unanswered=outcomes.total() - outcomes["answered"],
            caveats=estimates.caveats | ({"prelabelled": _PRELABELLED} if flattered else {}),
        )

    def _scores(self, cameras: Sequence[Evidence], period: Period) -> Estimates:
        return period_scores([self._weigh(each, period) for each in cameras])


def _has_prelabels(camera: Evidence, weighing: Weighing) -> bool:
    return any(each.clip.request in camera.prelabelled for each in weighing.clips)


def _by_name(estimates: Estimates) -> dict[str, Interval] | None:
    return {name: each for name in SCORES if (each := getattr(estimates, name.lower()))} or None


def _change(
    before: dict[str, Interval] | None, now: dict[str, Interval] | None
) -> dict[str, Interval] | None:
    """The two periods rest on different clips, so their errors add as independent ones do."""
    changes = {}
    for name, new in (now or {}).items():
        if old := (before or {}).get(name):
            value = new.value - old.value
            down = math.hypot(new.value - new.low, old.high - old.value)
            up = math.hypot(new.high - new.value, old.value - old.low)
            changes[name] = Interval(value, value - down, value + up)
    return changes or None


def _worst_first(rows: list[Row]) -> list[Row]:
    def key(row: Row) -> tuple[float, str]:
        hota = (row.estimated or {}).get("HOTA")
        return hota.value if hota else math.inf, row.name

    return sorted(rows, key=key)
