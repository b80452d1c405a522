"""A table's columns by meaning. With a header, names decide; without one, MOTChallenge's order."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trackwatch.formats import header
from trackwatch.formats.boxes import Convention, to_corners
from trackwatch.formats.cells import number_in
from trackwatch.formats.header import BOXES, Layout
from trackwatch.formats.names import Names
from trackwatch.formats.reading import Side
from trackwatch.formats.table import Table, cells_of
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Bools, Floats, Ints
from trackwatch.model.ids import id_of

# MOTChallenge's order. Its last two columns vary, and are named here as VisDrone uses them.
_ORDER = "frame id left top width height confidence class truncation occlusion"
_EXPECTED = "frame, id, left, top, width, height and up to four more columns"
_GRADES = "truncation", "occlusion", "unread", "absent", "angle"
_ABSENT = "outside", "lost", "ignore", "ignored", "iscrowd"  # headings under which 1 is no label
_ANGLES = "angle", "rotation", "theta"  # whose unit and pivot no heading says
_NAMED = "id", "class", "video", *_GRADES
_RATINGS = "confidence", "mark"


@dataclass(frozen=True)
class Columns:
    lines: Ints
    frames: Floats
    values: Floats  # four numbers a box
    convention: Convention
    ratings: dict[str, Floats]  # "confidence" and "mark", where the table has them
    names: dict[str, Names]  # "id", and the others in _NAMED that it has
    headings: Sequence[str]  # none if the columns were taken in MOTChallenge's order
    warnings: list[str]

    def take(self, rows: Bools) -> Columns:
        return replace(
            self,
            lines=self.lines[rows],
            frames=self.frames[rows],
            values=self.values[rows],
            ratings={meaning: values[rows] for meaning, values in self.ratings.items()},
            names={meaning: names.take(rows) for meaning, names in self.names.items()},
        )


def read_columns(text: str, side: Side, given: Sequence[str]) -> Columns:
    """`given` is the value of --label-columns or --track-columns."""
    table = Table(text)
    layout, headings = _layout(table, side, given)
    # A header may stop short of the -1s that fill up a row. One cell more may be a row's name.
    surplus = [cell.strip() for cell in table.first_row[len(headings) :]]
    filled_up = len(surplus) > 1 and set(surplus) == {"-1"}
    try:
        lines, numbers, names = _read(
            table, layout, table.width if headings and filled_up else len(headings) or 10
        )
    except InputError as error:
        if headings:
            raise
        raise InputError(
            f"{error}; without a header, a row is {_EXPECTED}; "
            f"{header.option(side)} names other columns"
        ) from None

    warnings = []

    def disagree(meaning: str, first: int, second: int) -> None:
        text = (
            f"the columns {headings[first]!r} and {headings[second]!r} both name the {meaning}, "
            f"and differ; choose one, as {header.option(side)} {meaning}={headings[first]}"
        )
        if side == "labels" or meaning not in ("class", "confidence"):
            raise InputError(text)
        warnings.append(f"{text}, which is what was read")

    values: dict[str, Floats] = {}
    named: dict[str, Names] = {}
    for meaning, (first, *rivals) in layout.items():
        if meaning == "video":
            named[meaning] = _joined([names[at] for at in sorted(layout[meaning])])
        elif meaning == "absent":
            warnings += [
                f"the column {headings[at]!r} is not read, so rows that have 1 there are scored; "
                "remove them if they are no labels"
                for at in layout[meaning]
                if any(number_in(cell) == 1 for cell in names[at].names)
            ]
        elif meaning == "angle":
            warnings += [
                f"the column {headings[at]!r} is not read, so the boxes are taken as upright; "
                "if they are rotated, save the upright boxes around them"
                for at in layout[meaning]
                if any(number_in(cell) for cell in names[at].names)
            ]
        elif meaning in _NAMED:
            named[meaning] = names[first]
            for rival in rivals:
                if not _alike(names[first], names[rival], meaning):
                    disagree(meaning, first, rival)
        else:
            values[meaning] = numbers[first]
            for rival in rivals:
                if not np.array_equal(numbers[first], numbers[rival], equal_nan=True):
                    disagree(meaning, first, rival)
    named["id"] = _spelled(named["id"], lines)
    convention, boxes = _boxes(values, header.conventions(layout), side)
    ratings = {meaning: values[meaning] for meaning in _RATINGS if meaning in values}
    return Columns(lines, values["frame"], boxes, convention, ratings, named, headings, warnings)


def _layout(table: Table, side: Side, given: Sequence[str]) -> tuple[Layout, Sequence[str]]:
    line, headings = header_of(table)
    if not table.width:
        for number, title in table.titles.items():
            if title[0] != "#" and number > line:
                raise InputError(
                    f"line {number}: {title[:60]!r} starts no format that trackwatch reads; "
                    f"a row of MOTChallenge text is {_EXPECTED}"
                )
    if not given and not headings:
        return {meaning: [at] for at, meaning in enumerate(_ORDER.split())}, ()
    layout = header.named_layout(given, headings, side) if given else header.layout_of(headings)
    if given and "=" not in "".join(given):
        if 0 < table.width < len(given):
            raise InputError(
                f"has {table.width} columns, and {header.option(side)} names {len(given)}"
            )
        line, headings = 0, [*given, *[""] * (table.width - len(given))]
    if header.lacking(layout):
        source = f"line {line}: the header" if line else header.option(side)
        raise InputError(f"{source} {header.unsettled(layout, headings, side)}")
    read = {at for positions in layout.values() for at in positions}
    if not given and (angles := [at for at, h in enumerate(headings) if h.lower() in _ANGLES]):
        layout["angle"] = angles
        read.update(angles)
    if side == "labels" and not given:
        if absent := [at for at, heading in enumerate(headings) if heading.lower() in _ABSENT]:
            layout["absent"] = absent
        if len(headings) > 6 and 6 not in (*read, *absent):
            layout["unread"] = [6]  # where MOTChallenge has the mark
    layout.pop("mark" if side == "tracks" else "", None)
    return layout, headings


def header_of(table: Table) -> tuple[int, list[str]]:
    """Of the lines above the rows, the one that names most, if it is not just a title."""
    found = []
    for number, title in table.titles.items():
        for mark in dict.fromkeys(table.delimiter + ",;\t"):
            cells = [cell.strip() for cell in cells_of(title.lstrip("# "), mark)]
            words = sum(bool(cell) and number_in(cell) is None for cell in cells)
            known = len(header.layout_of(cells))
            # A sentence has many spaces, and a comment commas, so only the rows' width is a sign.
            prose = mark == " " or title[0] == "#"
            wide = words == table.width if prose else words >= min(table.width or 6, 6)
            if known >= 4 or (wide and words >= 5 and not _made_up(cells)):
                found.append((known, number, cells))
    return max(found)[1:] if found else (0, [])


def _made_up(cells: Sequence[str]) -> bool:
    """Headings given to a file that has none, such as R's V1, V2, … or Excel's Column1, …."""
    word = re.sub(r"\d+$", "", cells[0])
    return any(all(c == f"{word}{n}" for n, c in enumerate(cells, first)) for first in (0, 1))


def _read(
    table: Table, layout: Layout, most: int
) -> tuple[Ints, dict[int, Floats], dict[int, Names]]:
    def positions(meanings: Sequence[str]) -> list[int]:
        return [at for meaning in dict.fromkeys(meanings) for at in layout.get(meaning, ())]

    box = positions([meaning for each in header.conventions(layout) for meaning in BOXES[each]])
    groups = [(positions(["frame"]), True), (box, True), (positions(_RATINGS), False)]
    named, needed = positions(_NAMED), max(box + positions(["frame", "id"])) + 1
    grades = positions(_GRADES)
    lines = [np.zeros(0, np.int64)]
    numbers: dict[int, list[Floats]] = defaultdict(list)
    names: dict[int, list[Names]] = defaultdict(list)
    for block in table.blocks(needed, most, positions(["id", "video"])):
        count, width = len(block.lines), len(block.columns)
        lines.append(block.lines)
        for group, required in groups:
            there = [at for at in group if at < width]
            read = dict(zip(there, block.numbers(there, required), strict=True)) if there else {}
            for at in group:
                numbers[at].append(read[at] if at in read else np.full(count, np.nan))
        for at in named:
            column = block.grades if at in grades else block.names
            names[at].append(column(at) if at < width else Names.blank(count))
    every = [at for each in layout.values() for at in each]
    return (
        np.concatenate(lines),
        {at: np.concatenate([np.zeros(0), *numbers.pop(at, [])]) for at in every},
        {at: Names.concat(names.pop(at, [])) for at in dict.fromkeys(named)},
    )


def _alike(first: Names, second: Names, meaning: str) -> bool:
    """Whether two columns group the rows alike, as a class's number and its name do."""
    if meaning == "id" and len(first.names) < len(second.names) == len(second.codes):
        return True  # an `id` that differs in every row, beside a `track_id`, numbers the rows
    return np.array_equal(first.take(slice(None)).codes, second.take(slice(None)).codes)


def _joined(columns: Sequence[Names]) -> Names:
    if len(columns) == 1:
        return columns[0].renamed(str.strip)
    cells = (column.map(str.strip, object) for column in columns)
    return Names.of(map("/".join, zip(*cells, strict=True)))


def _spelled(ids: Names, lines: Ints) -> Names:
    def spell(cell: str) -> str:
        try:
            return id_of(cell) or ""
        except InputError as error:
            raise InputError(f"line {lines[ids.among({cell}).argmax()]}: {error}") from None

    return ids.renamed(spell)


def _boxes(
    values: dict[str, Floats], conventions: list[Convention], side: Side
) -> tuple[Convention, Floats]:
    """A header may give the box in several ways, which must then be one box."""
    first, *others = (np.column_stack([values[m] for m in BOXES[each]]) for each in conventions)
    for convention, boxes in zip(conventions[1:], others, strict=True):
        corners, sizes = to_corners(first, conventions[0]), boxes[:, 2:]
        if not len(boxes) or (
            (sizes == sizes[0]).all()
            and (np.median(corners, axis=0).reshape(2, 2) < sizes[0]).all()
        ):
            continue  # the picture's width and height
        slack = 1.5 if np.abs(corners).max() > 2 else 0.002  # for rounding, in pixels or fractions
        if (np.abs(to_corners(boxes, convention) - corners) > slack).any():
            raise InputError(
                f"the columns for {', '.join(BOXES[conventions[0]])} and those for "
                f"{', '.join(BOXES[convention])} give different boxes; "
                f"leave some out, as {header.option(side)}=-=HEADING"
            )
    return conventions[0], first
