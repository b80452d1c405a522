"""Pools a camera's parts into `recent`, `baseline` and `all`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, NamedTuple

from trackwatch import drift
from trackwatch.metrics.estimate import Estimates, estimates_of
from trackwatch.metrics.scores import Scores, scores_by, scores_of
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.totals import Breakdown
from trackwatch.scoring.evaluation import estimates_dict
from trackwatch.settings import Settings, Windows
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import PartRow, Results
from trackwatch.store.sums import Sums

# Only whole parts count: one that reaches past either time holds footage that was not chosen.
WITHIN = "camera = ?1 AND last_time BETWEEN ?2 AND ?3 AND first_time >= ?2 AND NOT misaligned"


class Baseline(NamedTuple):
    """The capture times that a baseline is drawn from. `until` is set when it is pinned."""

    since: float = -math.inf
    until: float | None = None


@dataclass(frozen=True)
class Window:
    sums: Sums
    scores: Scores
    estimates: Estimates

    @classmethod
    def of(cls, sums: Sums, scoring: Scoring) -> Window:
        return cls(sums, scores_of(sums.labelled, scoring), estimates_of(sums.estimated))

    def as_dict(self) -> dict[str, Any]:
        """In the shape of `trackwatch evaluate --json`."""
        return {
            "labelled": self.scores.as_dict(),
            "estimated": estimates_dict(self.estimates),
            "caveats": self.estimates.caveats,
            "settings": asdict(self.scores.scoring),
        }


@dataclass(frozen=True)
class Summary:
    """What a camera's labels say. A window without labels is left out."""

    windows: dict[str, Window]
    recent: list[PartRow]
    baseline: list[PartRow]
    judgement: drift.Judgement
    classes: dict[str, Scores]  # of `recent`, like `sizes`
    sizes: dict[str, Scores]

    @property
    def misaligned_clips(self) -> int:
        return len({part.clip for part in self.recent if part.misaligned})


def baselines(catalog: Catalog) -> dict[str, Baseline]:
    """The baselines that were pinned or reset."""
    rows = catalog.db.execute("SELECT camera, since, until FROM baselines")
    return {camera: Baseline(since, until) for camera, since, until in rows}


def summarise(results: Results, camera: str, chosen: Baseline, settings: Settings) -> Summary:
    """Call inside a read transaction, so that all windows are of one moment."""
    newest = results.parts("camera = ? ORDER BY last_time DESC, run DESC, clip DESC", camera)
    recent = _fill(newest, settings.windows.recent_seconds)
    analysis = cache(results.analysis)

    def judge(now: Iterable[PartRow], before: Iterable[PartRow]) -> drift.Judgement:
        aligned = [analysis(part).evidence for part in now if not part.misaligned]
        return drift.judge(aligned, [analysis(part).evidence for part in before], settings.drift)

    # The earliest footage, not the one just before `recent`: that would follow a slow decline.
    earliest = results.parts(
        f"{WITHIN} ORDER BY last_time, run, clip",
        *(camera, chosen.since, math.inf if chosen.until is None else chosen.until),
    )
    if chosen.until is None:
        baseline = _healthy_start(earliest, set(recent), judge, settings.windows)
    else:
        baseline = _fill(earliest, settings.windows.baseline_seconds)

    sums = {
        "recent": results.pool(recent),
        "baseline": results.pool(baseline),
        "all": results.total(camera),
    }
    windows = {
        name: Window.of(total, settings.scoring)
        for name, total in sums.items()
        if total.labelled.detected.frames
    }
    breakdown = sum((analysis(part).breakdown for part in recent), Breakdown())
    classes = scores_by(breakdown.classes, settings.scoring)
    sizes = scores_by(breakdown.sizes, settings.scoring)
    return Summary(windows, recent, baseline, judge(recent, baseline), classes, sizes)


def _healthy_start(
    earliest: Iterable[PartRow],
    recent: set[PartRow],
    judge: Callable[[list[PartRow], list[PartRow]], drift.Judgement],
    windows: Windows,
) -> list[PartRow]:
    """The parts before `recent`, up to the first drift among them.

    Otherwise a fault would go into a baseline that is still filling, and end its own alert.
    """
    parts = _fill(earliest, windows.baseline_seconds + windows.recent_seconds)
    baseline = _fill((part for part in parts if part not in recent), windows.baseline_seconds)
    unjudged = 0.0
    for count, part in enumerate(baseline[:-1], 1):
        unjudged += part.seconds
        if unjudged >= windows.recent_seconds / 4:
            unjudged = 0.0
            if judge(_fill(parts[count:], windows.recent_seconds), baseline[:count]).drift:
                return baseline[:count]
    return baseline


def _fill(parts: Iterable[PartRow], seconds: float) -> list[PartRow]:
    """Whole parts, until they hold this much footage."""
    taken, missing = [], seconds
    for part in parts:
        taken.append(part)
        # A lone frame counts for a second, which bounds the number of parts in a window.
        missing -= max(part.seconds, 1)
        # The frame rate is measured, so a full part may fall a hair short of its length.
        if missing <= seconds / 1000:
            break
    return taken
