"""Tells a task that nobody finished from one whose pictures are really empty.

Labelling tools do not record whether anyone looked at a picture. The tracker is the only witness,
and it is also on trial, so only plain cases count: a wrong refusal would hide its false positives.
"""

from __future__ import annotations

import numpy as np

from trackwatch.metrics.similarity import similar_pairs
from trackwatch.model.frames import Bools, Frames, Ints

ON_OBJECT = 0.3  # IoU at which a label accounts for a tracker's box
LEAST_PICTURES = 3  # fewer can be a false track that passed by
CROWD = 3  # objects in one picture that a tracker is unlikely to have all made up
ROUNDING = 0.02  # pixels
STILL = 0.25  # of its size: a track that never moves farther may be a poster or a reflection


def why_unfinished(labels: Frames, tracks: Frames, *, submitted: bool) -> str | None:
    """Both hold the same frames. `submitted` is whether a person declared the task done."""
    label_rows, rows, overlaps = similar_pairs(labels, tracks, distance=1)
    unexplained = np.ones(len(tracks.ids), np.bool_)
    unexplained[rows[overlaps >= ON_OBJECT]] = False
    if submitted or len(labels.ids):
        unexplained &= ~_fixtures(tracks, unexplained)
    confirmed = _by_picture(labels, np.unique(label_rows[overlaps >= ON_OBJECT]))
    astray = _filled_in(labels) & (confirmed < labels.counts / 2)
    overlooked = _by_picture(tracks, np.flatnonzero(unexplained)) * (astray | (labels.counts == 0))
    doubted = np.flatnonzero(overlooked) + 1
    many = len(doubted) >= min(len(tracks), max(LEAST_PICTURES, len(tracks) / 3))
    if not many and np.count_nonzero(overlooked >= CROWD) < 2:
        return None
    what = "boxes that the tool filled in" if astray[doubted - 1].all() else "no boxes"
    return (
        f"{len(doubted)} of its {len(tracks)} pictures, from number {doubted[0]} on, have {what}, "
        f"and the tracker has {overlooked.sum():,} boxes there that no label accounts for"
    )


def _by_picture(frames: Frames, rows: Ints) -> Ints:
    pictures = np.repeat(np.arange(len(frames)), frames.counts)
    return np.bincount(pictures[rows], minlength=len(frames))


def _filled_in(labels: Frames) -> Bools:
    """Pictures whose every box was carried on from the one before, or lies midway between two."""
    pictures = np.repeat(np.arange(len(labels)), labels.counts).tolist()
    boxes = dict(zip(zip(pictures, labels.ids.tolist(), strict=True), labels.boxes, strict=True))
    filled, none = np.ones(len(labels), np.bool_), np.full(4, np.nan)
    for (picture, id_), box in boxes.items():
        before, after = boxes.get((picture - 1, id_), none), boxes.get((picture + 1, id_), none)
        guesses = np.array([before, (before + after) / 2])
        filled[picture] &= (np.abs(guesses - box) < ROUNDING).all(axis=1).any()
    return filled


def _fixtures(tracks: Frames, unexplained: Bools) -> Bools:
    """The rows of tracks that stand still and that no label ever confirms, if they are few."""
    found = []
    for id_ in np.setdiff1d(tracks.ids, tracks.ids[~unexplained]):
        boxes = tracks.boxes[tracks.ids == id_]
        sides = np.tile(boxes[0, 2:] - boxes[0, :2], 2)
        if len(boxes) > 1 and (np.abs(boxes - boxes[0]) <= STILL * sides).all():
            found.append(id_)
    return np.isin(tracks.ids, found if len(found) < CROWD else [])
