"""Checks and copies what a caller hands over for one frame, and gathers such frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from trackwatch.model.errors import InputError
from trackwatch.model.frames import Floats, Frames

NO_ID = 0  # the code of None, of negative ids and of 2^64 - 1


class Names(dict[Any, int]):
    """Gives a code to each id or class that is looked up. 7, 7.0 and "7" get the same one."""

    def __init__(self, ids: bool) -> None:
        self._ids = ids
        self._codes = {"": NO_ID}

    def __missing__(self, given: Any) -> int:
        value = given.item() if hasattr(given, "item") else given
        if isinstance(value, float):
            if not value.is_integer() or abs(value) >= 2**53:
                raise ValueError(f"{value!r} is not a whole number that a float can hold exactly")
            value = int(value)
        unset = self._ids and isinstance(value, int) and (value < 0 or value == 2**64 - 1)
        name = "" if value is None or unset else str(value)
        code = self[given] = self._codes.setdefault(name, len(self._codes))
        return code

    @property
    def names(self) -> list[str]:
        return list(self._codes)

    def encode(self, argument: str, values: Any, count: int) -> list[int]:
        if values is None:
            return [NO_ID] * count
        try:
            if isinstance(values, (str, bytes)):
                raise TypeError("it is text")
            listed = values.tolist() if hasattr(values, "tolist") else values
            codes = list(map(self.__getitem__, listed))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{argument} must be a flat list of integers or text: {error}"
            ) from None
        if len(codes) != count:
            raise InputError(f"{argument} has {len(codes)} values for {count} boxes")
        return codes


def coordinates(argument: str, given: ArrayLike) -> Floats:
    """Four columns for boxes, or two for points."""
    try:
        values = np.asarray(given, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{argument} must be rows of numbers: {error}") from None
    if values.ndim != 2 or values.shape[1] not in (4, 2):
        if values.shape[:1] == (0,):
            return np.zeros((0, 4))
        raise InputError(
            f"{argument} has the shape {values.shape}; give a row of left, top, right, bottom for "
            "each box, or of x, y for each point"
        )
    if not math.isfinite(np.vdot(values, values)):  # the quickest test, and areas need it too
        raise InputError(f"{argument} holds a coordinate that is NaN, infinite or absurdly large")
    return values


def column(argument: str, given: ArrayLike, kind: DTypeLike, count: int) -> Any:
    """A copy with one value for each box."""
    try:
        values = np.asarray(given, np.float64).astype(kind)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{argument} must be a list of numbers or booleans: {error}") from None
    if values.shape != (count,):
        raise InputError(f"{argument} has the shape {values.shape} for {count} boxes")
    return values


class Rows:
    """One side of the frames that wait to be scored."""

    def __init__(self) -> None:
        self._starts = [0]
        self._ids: list[int] = []
        self._coordinates = bytearray()
        self._optional: list[tuple[int, dict[str, Any]]] = []  # first row, and columns by name

    def append(self, ids: list[int], boxes: Floats, optional: dict[str, Any]) -> None:
        if optional:
            self._optional.append((len(self._ids), optional))
        self._ids += ids
        self._coordinates += boxes.tobytes()
        self._starts.append(len(self._ids))

    def frames(self, numbers: Sequence[int], ids: Names, classes: Names) -> Frames:
        count = len(self._ids)
        boxes = np.frombuffer(self._coordinates).reshape(count, -1) if count else np.zeros((0, 4))
        points = boxes.shape[1] == 2
        columns: dict[str, Any] = {
            "scores": np.full(count, np.nan),
            "classes": np.full(count, NO_ID),
            "roles": np.zeros(count, np.uint8),
        }
        for first, given in self._optional:
            for name, values in given.items():
                columns[name][first : first + len(values)] = values
        return Frames(
            numbers=np.array(numbers, np.int64),
            starts=np.array(self._starts),
            ids=np.fromiter(self._ids, np.int64, count),
            id_names=ids.names,
            boxes=np.tile(boxes, 2) if points else boxes.copy(),
            class_names=classes.names,
            points=points,
            **columns,
        )
