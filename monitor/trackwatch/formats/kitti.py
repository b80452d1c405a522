"""KITTI tracking: a sequence's labels from label_02, or a tracker's results for it."""

from __future__ import annotations

import numpy as np

from trackwatch.formats.cells import number_in
from trackwatch.formats.columns import header_of
from trackwatch.formats.files import inside
from trackwatch.formats.reading import Side
from trackwatch.formats.rows import Row, Rows
from trackwatch.formats.table import Table
from trackwatch.model.errors import InputError
from trackwatch.model.ids import id_of

_LAYOUT = (
    "frame, id, type, truncation, occlusion, alpha, left, top, right, bottom, "
    "seven numbers of the 3D box and, in results, a score"
)


def recognises(text: str) -> bool:
    """By its first row. Under a header, the names decide instead."""
    table = Table(text[:20_000])
    numeric = [number_in(cell.strip(",")) is not None for cell in table.first_row]
    like_row = numeric[:17] == [True, True, False] + [True] * 14
    return like_row and not header_of(table)[1]


def read(text: str, side: Side) -> Rows:
    found = []
    try:
        for block in Table(text).blocks(18, 18, [1]):
            frames, boxes = block.numbers([0], True)[0], block.numbers(range(6, 17), True)[:4].T
            scores = block.numbers([17], False)[0]
            columns = block.lines, frames, block.columns[1], block.columns[2], boxes, scores
            for line, frame, id_, class_, box, score in zip(*columns, strict=True):
                with inside(place := f"line {line}"):
                    rating = score if side == "tracks" else None
                    found.append(Row(place, frame, id_of(id_), box, class_.strip(), rating))
    except InputError as error:
        raise InputError(f"{error}; a row of KITTI tracking is {_LAYOUT}") from None
    rows = Rows.of(found)
    rows.check()
    rows.frames += 1  # KITTI counts from 0
    ignored = rows.classes.map(lambda name: name.lower() == "dontcare", np.bool_)
    if side == "tracks":
        rows.used = ~ignored
    else:
        rows.regions = ignored
        rows.warnings.append(
            "read as KITTI tracking, with its DontCare regions; unlike here, the benchmark scores "
            "only cars and pedestrians, each on their own, and leaves out truncated and heavily "
            "occluded objects and unmatched tracks of 25 pixels or lower"
        )
    return rows
