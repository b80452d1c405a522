"""The ways in which four numbers describe a box."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from trackwatch.model.frames import Floats

Convention: TypeAlias = Literal["xywh", "xyxy", "cxcywh"]


def to_corners(values: Floats, convention: Convention) -> Floats:
    if convention == "xyxy":
        return values
    boxes = values.copy()
    for near in 0, 1:  # column by column, which NumPy does several times as fast as pairs
        if convention == "cxcywh":
            boxes[:, near] -= values[:, near + 2] / 2
        boxes[:, near + 2] += boxes[:, near]
    return boxes


def from_corners(boxes: Floats, convention: Convention) -> Floats:
    if convention == "xyxy":
        return boxes
    origin, size = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    return np.hstack([origin + size / 2 if convention == "cxcywh" else origin, size])


def around_turned(boxes: Floats, degrees: Floats, pivots: Floats) -> Floats:
    """The upright boxes around boxes that are turned clockwise about their pivots."""
    cos, sin = np.cos(np.radians(degrees))[:, None], np.sin(np.radians(degrees))[:, None]
    across, down = boxes[:, [0, 2, 2, 0]] - pivots[:, :1], boxes[:, [1, 1, 3, 3]] - pivots[:, 1:]
    x, y = pivots[:, :1] + across * cos - down * sin, pivots[:, 1:] + across * sin + down * cos
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])
