"""Finds where labels fit in tracks of any length, which it reads a piece at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from trackwatch.alignment.sample import fit, mutual_fit, spread
from trackwatch.model.frames import Floats, Frames, Ints

ReadTracks: TypeAlias = Callable[[int, int], Frames]  # from a first frame to a last

POOR = 0.4  # below this fit, it is worth looking elsewhere
_PROBES = 64  # label boxes that vote
_CANDIDATES = 4
_PIECE = 10_000  # frames
_SECONDS = 60  # of the labels, which is plenty to know them by
_LEAST_FIT, _LEAST_BOXES = 0.25, 12


class Located(NamedTuple):
    fit: float
    offset: int  # to add to the labels' frames


def locate(
    labels: Frames, read: ReadTracks, first: int, last: int, fps: float, piece: int = 0
) -> Located | None:
    """The offset at which scored labels fit the tracks clearly, and better than at any other."""
    if len(labels.ids) < _LEAST_BOXES:
        return None
    frames = labels.row_frames
    labels = labels.between(frames[0], max(frames[0] + round(_SECONDS * fps), frames[:50][-1]))
    probes = spread(np.arange(len(labels.ids)), _PROBES)
    frames, boxes = labels.row_frames[probes], labels.boxes[probes]
    offsets: Ints = np.zeros(0, np.int64)
    votes: Floats = np.zeros(0)
    step = piece or max(
        _PIECE, round(_PIECE * fps / 1000)
    )  # frames may be numbered by a fast clock
    for low in range(first, last + 1, step):
        found, weights = _votes(frames, boxes, read(low, min(low + step - 1, last)))
        offsets, places = np.unique(np.append(offsets, found), return_inverse=True)
        votes = np.bincount(places, np.append(votes, weights)).astype(np.float64)
        # No later piece adds to these offsets, so only the best of them need stay.
        closed = np.flatnonzero(offsets < low + step - frames[-1])
        dropped = closed[np.argsort(-votes[closed])[2000:]]
        offsets, votes = np.delete(offsets, dropped), np.delete(votes, dropped)

    tried: list[Located] = []
    while len(offsets) and len(tried) < _CANDIDATES:
        leader = int(offsets[votes.argmax()])
        tracks = read(int(labels.numbers[0]) + leader - 2, int(labels.numbers[-1]) + leader + 2)
        near = [leader + by for by in ((0,) if tried else (0, -1, 1, -2, 2))]
        fits = [mutual_fit(replace(labels, numbers=labels.numbers + by), tracks) for by in near]
        best = int(np.argmax([min(each) for each in fits]))
        tried.append(Located(float(np.sqrt(np.prod(fits[best]))), near[best]))
        far = np.abs(offsets - leader) > 3 * fps
        offsets, votes = offsets[far], votes[far]
    winner, *others = sorted(tried, reverse=True) or [Located(0, 0)]
    # Traffic in a lane fits at many times, so the place must stand out from the next best.
    rival = others[0].fit if others else 0
    return winner if winner.fit >= max(_LEAST_FIT, rival + 0.1) else None


def _votes(frames: Ints, boxes: Floats, tracks: Frames) -> tuple[Ints, Floats]:
    """Each track that a label box lies on votes for the offset between their frames."""
    order = tracks.boxes[:, 0].argsort()
    lefts, theirs = tracks.boxes[order, 0], tracks.row_frames
    offsets, weights = [np.zeros(0, np.int64)], [np.zeros(0)]
    for frame, box in zip(frames.tolist(), boxes, strict=True):
        reach = (box[2] - box[0]) * 0.4
        low, high = lefts.searchsorted([box[0] - reach, box[0] + reach])
        rows = order[low:high]
        rows = rows[np.abs(tracks.boxes[rows, 1] - box[1]) < (box[3] - box[1]) * 0.4]
        fits = fit(tracks.boxes[rows], box[None, None])
        offsets.append(theirs[rows[fits > 0.25]] - frame)
        weights.append(fits[fits > 0.25])
    return np.concatenate(offsets), np.concatenate(weights)
