"""Between messages and `Frames`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np

from trackwatch.client.messages import Box, Label, Point, Track, is_untracked
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames, Role


def tracks_from(frames: Sequence[tuple[int, Sequence[Track]]]) -> Frames:
    """Frames from (frame number, objects) pairs. Untracked detections are dropped."""
    rows = [(n, item) for n, objects in frames for item in objects if not is_untracked(item.id)]
    scores = [math.nan if item.score is None else item.score for _, item in rows]
    return _build([n for n, _ in frames], rows, [item.id for _, item in rows], scores=scores)


def labels_from(frames: Sequence[tuple[int, Sequence[Label]]]) -> Frames:
    """Frames from (frame number, objects) pairs. One scored object without an id voids all ids."""
    rows = [(n, item) for n, objects in frames for item in objects]
    roles = [role_of(item) for _, item in rows]
    ids, identities = [item.id for _, item in rows], True
    for row in compress(count(), map(is_untracked, ids)):
        ids[row] = f"\0{row}"
        identities &= roles[row] is not Role.SCORED
    return replace(_build([n for n, _ in frames], rows, ids, roles=roles), identities=identities)


def role_of(label: Label) -> Role:
    return Role.DISTRACTOR if label.ignore else Role.UNSCORED if label.unscored else Role.SCORED


def track_objects(tracks: Frames) -> Iterator[list[Track]]:
    """The objects of each frame in turn."""
    for index in range(len(tracks)):
        scores = tracks.scores[tracks.rows(index)].tolist()
        yield [
            Track(id_, box, None if math.isnan(score) else score, class_, point)
            for (id_, box, class_, point), score in zip(_rows(tracks, index), scores, strict=True)
        ]


def label_objects(labels: Frames) -> Iterator[list[Label]]:
    """The objects of each frame in turn."""
    for index in range(len(labels)):
        roles = labels.roles[labels.rows(index)].tolist()
        yield [
            Label(
                id_ if labels.identities else None,
                box,
                class_,
                point,
                ignore=role == Role.DISTRACTOR,
                unscored=role == Role.UNSCORED,
            )
            for (id_, box, class_, point), role in zip(_rows(labels, index), roles, strict=True)
        ]


def _rows(frames: Frames, index: int) -> Iterator[tuple[str, Box | None, str | None, Point | None]]:
    rows = frames.rows(index)
    columns = frames.ids[rows].tolist(), frames.boxes[rows].tolist(), frames.classes[rows].tolist()
    for id_, (left, top, right, bottom), class_ in zip(*columns, strict=True):
        box, point = (None, (left, top)) if frames.points else ((left, top, right, bottom), None)
        yield frames.id_names[id_], box, frames.class_names[class_] or None, point


def _build(
    numbers: list[int],
    rows: Sequence[tuple[int, Track | Label]],
    ids: Sequence[object],
    scores: list[float] | None = None,
    roles: list[Role] | None = None,
) -> Frames:
    points = bool(rows) and rows[0][1].box is None
    boxes = [item.point and item.point * 2 if points else item.box for _, item in rows]
    if None in boxes:
        frame = rows[boxes.index(None)][0]
        raise InputError(f"frame {frame}: every object needs a `box`, or every object a `point`")
    built = Frames.from_rows(
        [n for n, _ in rows],
        ids,
        np.array(boxes, np.float64),
        numbers=numbers,
        scores=scores,
        classes=["" if item.class_ is None else item.class_ for _, item in rows],
        roles=roles,
    )
    return replace(built, points=points)
