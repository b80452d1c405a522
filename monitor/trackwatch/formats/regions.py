"""Ignored regions: parts of a picture that nobody labelled, as KITTI and VisDrone mark them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trackwatch.model.frames import Bools, Floats, Frames, Role, starts_of

REGION = len(Role)  # the role of a region's row, until `without_regions` takes it out


def without_regions(labels: Frames, tracks: Frames | None, keep_inside: bool) -> Frames:
    """Each track that lies in a region and matches no label gets a distractor that excuses it.

    Labels that lie in a region stay only if `keep_inside`. Without tracks, the best that can be
    done is to make each region a distractor.
    """
    region = labels.roles == REGION
    keep = np.ones(len(region), np.bool_) if tracks is None else ~region
    excused = np.zeros(0 if tracks is None else len(tracks.ids), np.bool_)
    positions = {} if tracks is None else {n: at for at, n in enumerate(tracks.numbers.tolist())}
    for index, number in enumerate(labels.numbers.tolist()):
        rows = labels.rows(index)
        if not len(regions := labels.boxes[rows][region[rows]]):
            continue
        if not keep_inside:
            keep[rows] &= region[rows] | ~_inside(labels.boxes[rows], regions)
        if tracks is not None and number in positions:
            theirs = tracks.rows(positions[number])
            if (inside := _inside(tracks.boxes[theirs], regions)).any():
                matched = _matched(tracks.boxes[theirs], labels.boxes[rows][keep[rows]])
                excused[theirs] = inside & ~matched
    roles = np.where(region, Role.DISTRACTOR, labels.roles).astype(np.uint8)
    labels = replace(labels, roles=roles).where(keep)
    return labels if tracks is None else _with_distractors(labels, tracks.where(excused))


def _shared(first: Floats, second: Floats) -> Floats:
    sides = np.minimum(first[:, None, 2:], second[:, 2:])
    sides -= np.maximum(first[:, None, :2], second[:, :2])
    shared: Floats = sides.clip(0).prod(axis=2)
    return shared


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return areas


def _inside(boxes: Floats, regions: Floats) -> Bools:
    """By more than half, in one region."""
    inside: Bools = _shared(boxes, regions).max(axis=1) > np.abs(_areas(boxes)) / 2
    return inside


def _matched(tracks: Floats, labels: Floats) -> Bools:
    from scipy.optimize import linear_sum_assignment  # slow to import, and rarely needed

    shared = _shared(tracks, labels)
    iou = shared / np.maximum(_areas(tracks)[:, None] + _areas(labels) - shared, 1e-30)
    iou[iou < 0.5] = 0
    rows, columns = linear_sum_assignment(-iou)
    return np.isin(np.arange(len(tracks)), rows[iou[rows, columns] > 0])


def _with_distractors(labels: Frames, tracks: Frames) -> Frames:
    frames = np.append(labels.row_frames, tracks.row_frames)
    order, count = frames.argsort(kind="stable"), len(tracks.ids)
    class_names = list(dict.fromkeys([*labels.class_names, ""]))
    counts = np.bincount(labels.numbers.searchsorted(frames), minlength=len(labels))
    return replace(
        labels,
        starts=starts_of(counts),
        ids=np.append(labels.ids, len(labels.id_names) + tracks.ids)[order],
        id_names=[*labels.id_names, *(f"ignored {name}" for name in tracks.id_names)],
        boxes=np.vstack([labels.boxes, tracks.boxes])[order],
        scores=np.full(len(frames), np.nan),
        classes=np.append(labels.classes, np.full(count, class_names.index("")))[order],
        class_names=class_names,
        roles=np.append(labels.roles, np.full(count, Role.DISTRACTOR, np.uint8))[order],
    )
