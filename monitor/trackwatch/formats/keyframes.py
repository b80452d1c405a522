"""Notices labels that were drawn on a few frames, and that the tool filled in between."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trackwatch.formats.rows import Rows
from trackwatch.model.frames import Ints

_LEAST_STEP = 5  # frames; interpolating over fewer is how every frame gets labelled
_LEAST_FRAMES = 3
_MOST = 0.75  # the share of keyframes that makes a pattern


@dataclass(frozen=True)
class Grid:
    frames: Ints  # those that somebody looked at
    step: int  # between them; typically, unless `regular`
    regular: bool


def sparse_grid(rows: Rows) -> Grid | None:
    """Where objects come and go there are keyframes on any frame, so only the others count."""
    if rows.keyframes is None or not rows.keyframes.any():
        return None
    order = np.lexsort((rows.frames, rows.ids.codes))
    frames, ids = rows.frames[order].astype(np.int64), rows.ids.codes[order]
    keyed = rows.keyframes[order]
    shown, places = np.unique(frames, return_inverse=True)
    continues = (np.diff(ids) == 0) & (np.diff(places) == 1)
    inner = frames[keyed & np.append(False, continues) & np.append(continues, False)]
    stretches = np.append(0, np.cumsum(~continues))[keyed]
    gaps = np.diff(frames[keyed])[np.diff(stretches) == 0]
    if not len(inner) or np.count_nonzero(keyed) > len(keyed) / 2:
        return None

    step = _commonest(gaps)
    on_grid = inner % max(step, 1) == (phase := _commonest(inner % max(step, 1)))
    if step >= _LEAST_STEP and on_grid.mean() >= _MOST:
        drawn = np.unique(frames[keyed & (frames % step == phase)])
        if len(drawn) >= _LEAST_FRAMES:
            return Grid(shown[shown % step == phase], step, regular=True)
    # By eye, the steps vary, but each stop still gives nearly every object a keyframe.
    keys = np.bincount(places, keyed)
    stops = keys >= _MOST * np.bincount(places)
    if stops.sum() >= _LEAST_FRAMES and np.isin(inner, shown[stops & (keys > 1)]).mean() >= _MOST:
        step = int(np.median(np.diff(shown[stops])))
        return Grid(shown[stops], step, regular=False) if step >= _LEAST_STEP else None
    return None


def _commonest(values: Ints) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]) if len(values) else 0
