"""Delimited text as programs and spreadsheets save it, to named columns."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from trackwatch.formats.boxes import Convention
from trackwatch.formats.limits import MAX_BOXES, at_most
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Floats
from trackwatch.model.ids import NO_VALUE

ORDER = "frame", "id", "a", "b", "c", "d", "score", "class", "visibility", "z"
EXPECTED = "frame, id, left, top, width, height and up to four more columns"

_BLOCK = 20_000  # lines split at a time, which bounds the memory that cells take
_MOST_TITLES = 100
_MOST_COLUMNS = 200
_EMPTY = ' \t,;|"\xa0\x1a'
_GROUPED = re.compile(r"-?[1-9][0-9]?[.,][0-9]{3}")
_THOUSANDS = re.compile(r"(?<=\d)(,(?=\d{3}\.)|\.(?=\d{3},)|['\xa0\u202f](?=\d{3}))")  # for sure

# Headings in lower case, without punctuation or a prefix such as "bb_". Earlier ones win.
_HEADINGS = {
    "frame": "frame frameid framenumber framenum frameno frameidx frameindex",
    "id": "trackid trackerid objectid objid targetid instanceid id track identity",
    "score": "conf confidence score mark flag notignored active consider",
    "class": "class classid cls category categoryid label classname",
    "visibility": "visibility vis occluded ignore time timestamp",  # known, so as not to be read
}
_LEFT, _TOP = "left x1 xmin xtl x", "top y1 ymin ytl y"
_BOX_HEADINGS: dict[Convention, tuple[str, ...]] = {
    "xyxy": (_LEFT, _TOP, "right x2 xmax xbr", "bottom y2 ymax ybr"),
    "xywh": (_LEFT, _TOP, "width w", "height h"),  # beside corners, these may be the picture's
    "cxcywh": ("cx xc xcenter centerx", "cy yc ycenter centery", "width w", "height h"),
}
_NO_HEADER: tuple[dict[str, int], Convention] = {}, "xywh"


@dataclass(frozen=True)
class Block:
    """Some rows of a table. Columns have the names in ORDER; a to d are the box."""

    lines: Sequence[int]
    columns: dict[str, Sequence[str]]
    delimiter: str
    convention: Convention

    def text(self, name: str) -> Sequence[str]:
        return self.columns.get(name) or [""] * len(self.lines)

    def numbers(self, *names: str, required: bool = True) -> Floats:
        """One column for each name. An empty cell is NaN unless it is required."""
        if not required and not self.columns.keys() & names:
            return np.full((len(self.lines), len(names)), np.nan)
        cells = pointed = list(chain.from_iterable(map(self.text, names)))
        if self.delimiter != "," or "," in "".join(cells):
            self._check_marks(cells)
            pointed = [cell.replace(",", ".") for cell in cells]
        try:
            values = np.array(pointed, np.float64)
        except ValueError:
            values = np.array([self._number(cells, i, required) for i in range(len(cells))])
        return values.reshape(len(names), -1).T

    def _number(self, cells: Sequence[str], index: int, required: bool) -> float:
        cell = cells[index].strip()
        if not required and cell.lower() in NO_VALUE:
            return math.nan
        if (value := number_in(cell)) is None:
            cause = f"{cell[:40]!r} is not a number" if cell else "a value is missing"
            raise self._error(index, f"{cause}; a row is {EXPECTED}")
        return value

    def _check_marks(self, cells: Sequence[str]) -> None:
        """Refuse to guess whether 1,234 is about one or over a thousand."""
        commas = [index for index, cell in enumerate(cells) if "," in cell]
        points = [index for index, cell in enumerate(cells) if "." in cell]
        marked = commas or (points if self.delimiter == ";" else [])
        grouped = [index for index in marked + points if _GROUPED.fullmatch(cells[index].strip())]
        if grouped and (
            (commas and points) or (set(grouped) == set(marked) and len(marked) < len(cells))
        ):
            raise self._error(
                grouped[0],
                f"{cells[grouped[0]]!r} may have a decimal mark or a thousands separator; "
                "save the file with decimal points and no thousands separators",
            )

    def _error(self, index: int, cause: str) -> InputError:
        return InputError(f"line {self.lines[index % len(self.lines)]}: {cause}")


def number_in(cell: str) -> float | None:
    try:
        return float(_THOUSANDS.sub("", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def blocks(text: str) -> Iterator[Block]:
    """The rows below any title and header. Without a header, columns are as in ORDER."""
    at_most(MAX_BOXES, max(text.count("\n"), text.count("\r")), "lines")
    lines = text.replace("\ufeff", "").splitlines()  # files joined end to end repeat their BOM
    filled = [n for n, line in enumerate(lines, 1) if line.strip(_EMPTY)]
    start, delimiter = _first_row(lines, filled)
    titles = [lines[n - 1] for n in filled[:start]]
    headers = (_header(title, mark) for title in reversed(titles) for mark in delimiter + ",;\t")
    named, convention = next(filter(None, headers), _NO_HEADER)
    if start == len(filled) and not named and any(title[0] != "#" for title in titles):
        raise InputError(
            f"line {filled[0]}: {titles[0][:60]!r} starts no format that trackwatch reads; "
            f"a row of MOTChallenge text is {EXPECTED}"
        )
    skipped = set(titles)  # a header may come again
    body = [n for n in filled[start:] if lines[n - 1] not in skipped and lines[n - 1][0] != "#"]
    positions = named or {name: position for position, name in enumerate(ORDER)}
    most = min(max(len(ORDER), positions.get("last", 0) + 1), _MOST_COLUMNS)
    for at in range(0, len(body), _BLOCK):
        numbers = body[at : at + _BLOCK]
        cells = _columns([lines[n - 1] for n in numbers], numbers, delimiter, most)
        columns = {
            name: cells[position] for name, position in positions.items() if cells[position:]
        }
        yield Block(numbers, columns, delimiter, convention)


def _first_row(lines: Sequence[str], filled: Sequence[int]) -> tuple[int, str]:
    """Where the rows start in `filled`, and their delimiter."""
    for at, number in enumerate(filled[:_MOST_TITLES]):
        line = lines[number - 1][:4000]
        splits = {mark: _cells(line, mark) for mark in ";\t,| "}
        numeric = {
            mark: [number_in(cell) is not None for cell in cells] for mark, cells in splits.items()
        }
        # Spaces come last, because they also split a cell such as "person 1" into more numbers.
        marks = [mark for mark in ";\t,|" if sum(numeric[mark]) >= 4] or list(numeric)
        mark = max(marks, key=lambda mark: sum(numeric[mark]))
        counting = [str(n) for n in range(len(splits[mark]))]  # the header that pandas makes up
        if line[0] == "#" or (len(counting) >= 6 and splits[mark] == counting):
            continue
        # A damaged first row must be refused as a row, not passed over as a title.
        if sum(numeric[mark]) >= 4 or numeric[mark][:2] == [True, True]:
            return at, mark
    return len(filled), ","


def _header(line: str, delimiter: str) -> tuple[dict[str, int], Convention] | None:
    """The position of each column, if the line names the frame, the id and a box."""
    words = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in _cells(line[:4000], delimiter)]
    words = [re.sub("^(bbox|bb|box)|(px|pixels)$", "", word) for word in words]

    def find(headings: dict[str, str]) -> dict[str, int]:
        found = {
            name: [words.index(word) for word in spellings.split() if word in words]
            for name, spellings in headings.items()
        }
        return {name: positions[0] for name, positions in found.items() if positions}

    named, convention = find(_HEADINGS), _NO_HEADER[1]
    for each, headings in _BOX_HEADINGS.items():
        if len(box := find(dict(zip("abcd", headings, strict=True)))) == 4:
            named, convention = named | box, each
            break
    else:
        if len(words) < 6 or not {"frame", "id"} <= named.keys():
            return None
        if {named["frame"], named["id"]} != {0, 1}:
            raise InputError(f"the header {line[:80]!r} names no left, top, width and height")
    if all(2 <= named.get(name, 2) <= 5 for name in "abcd"):
        # MOTChallenge's layout, so a column under an unknown name is what it always is there.
        named = {name: at for at, name in enumerate(ORDER) if at not in named.values()} | named
    if "frame" not in named:
        raise InputError(f"the header {line[:80]!r} names no `frame` column")
    return named | {"last": len(words) - 1}, convention


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = " ".join(line.split())
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _columns(
    lines: Sequence[str], numbers: Sequence[int], delimiter: str, most: int
) -> Sequence[Sequence[str]]:
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    widths = {line.count(delimiter) + 1 for line in lines}
    joined = delimiter.join(lines)
    if len(widths) == 1 and (width := widths.pop()) <= most and '"' not in joined:
        cells = joined.split(delimiter)  # three times as fast as a list for each row
        return [cells[column::width] for column in range(width)]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1:
                raise csv.Error("a quotation mark is not closed")
            if "".join(row[most:]).strip():
                raise csv.Error(
                    f"{len(row)} columns, where a row is {EXPECTED}; name each in a header, "
                    "or use semicolons if commas are decimal marks"
                )
            rows.append(row[:most])
    except csv.Error as error:
        raise InputError(f"line {numbers[len(rows)]}: {error}") from None
    return list(zip_longest(*rows, fillvalue=""))
