"""Labels that fit no better than chance, told apart from a tracker that has failed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trackwatch.alignment.findings import Case, Finding
from trackwatch.alignment.sample import fit, mutual_fit, spread
from trackwatch.alignment.search import POOR
from trackwatch.model.frames import Frames

_LEAST_BOXES, _LEAST_FRAMES = 20, 3
_SHIFTS = 2, -2, 5, -5, 11, -11  # seconds, after which a tracker should fit much less well


def findings(case: Case, scored: Frames) -> list[Finding]:
    if not at_chance(scored, case.tracks, case.fps) or not looks_healthy(case.tracks, scored):
        return []
    message = (
        "the labels fit the tracks no better than chance, though the tracks look sound; "
        "they may be of other footage"
    )
    return [Finding("chance", message)]


def at_chance(scored: Frames, tracks: Frames, fps: float) -> bool:
    """Whether enough labels fit poorly, and no better than they do some seconds away."""
    if len(scored.ids) < _LEAST_BOXES or np.count_nonzero(scored.counts) < _LEAST_FRAMES:
        return False
    here = np.array(mutual_fit(scored, tracks))
    if here.max() >= POOR:
        return False
    moved = (replace(scored, numbers=scored.numbers + round(by * fps)) for by in _SHIFTS)
    shared = (each.only(tracks.numbers) for each in moved)
    elsewhere = [mutual_fit(each, tracks) for each in shared if 2 * len(each) >= len(scored)]
    return bool((here <= 1.25 * np.max([(0, 0), *elsewhere], axis=0) + 0.03).all())


def looks_healthy(tracks: Frames, labels: Frames) -> bool:
    """A failing tracker has far too few or too many boxes, or they freeze, jump or flicker."""
    seen = tracks.only(labels.numbers)
    if not len(seen.ids) or not 1 / 4 <= len(seen.ids) / len(labels.ids) <= 4:
        return False
    sizes = [np.median(side.boxes[:, 2:] - side.boxes[:, :2], axis=0) for side in (seen, labels)]
    if not ((sizes[0] < 3 * sizes[1]) & (sizes[1] < 3 * sizes[0])).all():
        return False
    order = tracks.ids.argsort(kind="stable")
    follows = np.flatnonzero(np.diff(tracks.ids[order]) == 0)
    if len(follows) < 0.75 * len(order):
        return False
    follows = spread(follows, 2000)
    before, after = tracks.boxes[order[follows]], tracks.boxes[order[follows + 1]]
    frozen = (before == after).all(axis=1).mean() > 0.9
    return bool(not frozen and np.median(fit(before, after[:, None])) > 0.4)
