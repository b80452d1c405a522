"""Numbers as programs and spreadsheets write them in cells."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from trackwatch.model.errors import InputError
from trackwatch.model.frames import Floats
from trackwatch.model.ids import NO_VALUE

_GROUPED = re.compile(r"-?[1-9][0-9]?[.,][0-9]{3}")
_THOUSANDS = re.compile(r"(?<=\d)(,(?=\d{3}\.)|\.(?=\d{3},)|['\xa0\u202f](?=\d{3}))")  # for sure


def number_in(cell: str) -> float | None:
    try:
        return float(_THOUSANDS.sub("", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def numbers_in(cells: Sequence[str], lines: Sequence[int], mark: str, required: bool) -> Floats:
    """`cells` are whole columns end to end. An empty one is NaN, unless it is required."""
    pointed = cells
    if mark != "," or "," in "".join(cells):
        if (at := _ambiguous(cells, mark)) is not None:
            raise InputError(
                f"line {lines[at % len(lines)]}: {cells[at]!r} may have a decimal mark or a "
                "thousands separator; save the file with decimal points and no thousands separators"
            )
        pointed = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(pointed, np.float64)
    except ValueError:
        values = [number_in(cell) for cell in cells]
    for at, cell in enumerate(map(str.strip, cells)):
        if values[at] is None and (required or cell.lower() not in NO_VALUE):
            cause = f"{cell[:40]!r} is not a number" if cell else "a value is missing"
            raise InputError(f"line {lines[at % len(lines)]}: {cause}")
    return np.array([math.nan if value is None else value for value in values])


def _ambiguous(cells: Sequence[str], delimiter: str) -> int | None:
    """The first cell such as 1,234 that may be about one or over a thousand."""
    commas = [index for index, cell in enumerate(cells) if "," in cell]
    points = [index for index, cell in enumerate(cells) if "." in cell]
    marked = commas or (points if delimiter == ";" else [])
    grouped = [index for index in marked + points if _GROUPED.fullmatch(cells[index].strip())]
    unsure = (commas and points) or (set(grouped) == set(marked) and len(marked) < len(cells))
    return grouped[0] if grouped and unsure else None
