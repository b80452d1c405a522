"""From what a tracker returns to a message's objects, without importing its library."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from .errors import InputError
from .messages import UNTRACKED, Id, Track


class Columns(NamedTuple):
    """One frame. Each column is a list, an array or a tensor, or None."""

    ids: Any
    places: Any  # boxes, or points
    scores: Any = None
    classes: Any = None
    size: tuple[int, int] | None = None


def columns_of(result: Any) -> Columns:
    """Read an Ultralytics result or supervision's Detections."""
    if isinstance(result, list) and len(result) == 1:  # Ultralytics wraps a frame in a list
        result = result[0]
    if hasattr(result, "tracker_id"):
        classes = getattr(result, "data", {}).get("class_name", result.class_id)
        return _tracked(Columns(result.tracker_id, result.xyxy, result.confidence, classes))
    boxes = getattr(result, "boxes", result)
    if boxes is None:
        boxes = getattr(result, "obb", None)  # rotated boxes, whose xyxy is the upright hull
    if not hasattr(boxes, "xyxy"):
        raise InputError(
            "send() takes ids and boxes, an Ultralytics result or supervision Detections, "
            f"not a lone {type(result).__name__}"
        )
    names = getattr(result, "names", None)
    classes = [names[int(code)] for code in _listed(boxes.cls)] if names else boxes.cls
    shape = getattr(result, "orig_shape", None)
    size = None if shape is None else (int(shape[1]), int(shape[0]))
    return _tracked(Columns(boxes.id, boxes.xyxy, boxes.conf, classes, size))


def _tracked(columns: Columns) -> Columns:
    """Both libraries return detections without any ids while nothing is tracked."""
    return Columns([], [], size=columns.size) if columns.ids is None else columns


def tracks_of(columns: Columns, points: bool, warn: Callable[[str, str], None]) -> list[Track]:
    noun, form = ("points", "x, y") if points else ("boxes", "left, top, right, bottom")
    places = _rows(columns.places, 2 if points else 4)
    ids = _names(columns.ids)
    if places is None:
        raise InputError(f"{noun} must be rows of {form}")
    nothing = [None] * len(ids)
    scores = nothing if columns.scores is None else _scores(columns.scores)
    classes = nothing if columns.classes is None else _names(columns.classes)
    for name, column in (noun, places), ("scores", scores), ("classes", classes):
        if len(column) != len(ids):
            raise InputError(f"{len(ids)} ids but {len(column)} {name}")
    if _may_be_rounded(columns.ids, ids):
        warn("ids", "track ids are too large for the floats that hold them, and may have merged")
    if points:
        return list(map(Track, ids, nothing, scores, classes, places))
    return list(map(Track, ids, places, scores, classes))


def _listed(column: Any) -> list[Any]:
    try:
        values = column.tolist() if hasattr(column, "tolist") else list(column)
    except TypeError:
        values = None
    if not isinstance(values, list):
        raise InputError(f"send() takes a list, array or tensor for each column, not {column!r}")
    return values


def _scores(column: Any) -> list[float | None]:
    values = _listed(column)
    try:
        return [None if value is None else float(value) for value in values]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"scores must be a number or None for each object: {error}") from None


def _rows(column: Any, width: int) -> list[Any] | None:
    """Rows of plain numbers, or None if the column has another shape."""
    rows = _listed(column)
    try:
        if not hasattr(column, "tolist"):  # a list may hold arrays, or NumPy's own scalars
            rows = [[*map(float, row)] for row in rows]
        return rows if all(len(row) == width for row in rows) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _names(column: Any) -> list[Id]:
    values = _listed(column)
    kinds = set(map(type, values))
    # The usual columns are settled without a Python call for each value.
    if kinds == {str}:
        return values
    whole = kinds == {int} or (kinds == {float} and all(map(float.is_integer, values)))
    return list(map(int if whole and max(values) <= UNTRACKED else _name, values))


def _name(value: Any) -> Id:
    if isinstance(value, float):
        if value.is_integer():
            value = int(value)
        elif math.isnan(value):  # how a column of floats says None
            return None
        else:
            raise InputError(f"an id or class must be a whole number or a string, not {value}")
    if isinstance(value, int):
        return int(value) if value <= UNTRACKED else str(value)
    if value is None or type(value) is str:
        return value
    if isinstance(value, list):
        raise InputError("ids and classes must be flat, one for each object; did boxes come first?")
    return _name(value.tolist()) if hasattr(value, "tolist") else str(value)


def _may_be_rounded(column: Any, ids: list[Id]) -> bool:
    """Whether the tracker's own floats have run out of digits, as Ultralytics' do at 2**24."""
    if not ids or not isinstance(ids[-1], int) or ids[-1] < 2**24:
        return False
    kind = str(getattr(column, "dtype", type(_listed(column)[-1])))
    return "float32" in kind or ("float" in kind and ids[-1] >= 2**53)
