"""The folder that `yolo track save_txt=True` writes: a file for each frame that has a box."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from trackwatch.formats.cells import number_in
from trackwatch.formats.files import Members, frame_lines, inside
from trackwatch.formats.reading import Reading
from trackwatch.formats.rows import Row, Rows
from trackwatch.formats.tasks import Task
from trackwatch.model.errors import InputError

NAME = re.compile(r"(.*?)[_-]?([0-9]{1,14})\.txt", re.IGNORECASE)
_LAYOUT = "class, centre x, centre y, width and height as fractions, perhaps a confidence, and id"


def looks_like_rows(lines: list[str]) -> bool:
    rows = [[number_in(word) for word in line.split()] for line in lines if line.strip()]
    fractions = all(
        len(row) >= 5 and None not in row and all(-0.5 <= (n or 0) <= 1.5 for n in row[1:5])
        for row in rows
    )
    return fractions and any((row[1] or 0) % 1 for row in rows)  # which no id would have


def tasks(members: Members) -> list[Task]:
    videos: dict[str, dict[int, PurePosixPath]] = defaultdict(dict)
    for path in members:
        if match := NAME.fullmatch(path.name):
            files, frame = videos[match[1]], int(match[2])
            if files.setdefault(frame, path) != path:
                raise InputError(f"{files[frame]} and {path} are both frame {frame}; give one run")
    return [Task(name, partial(_rows, members, files), "videos") for name, files in videos.items()]


def _rows(members: Members, files: dict[int, PurePosixPath], reading: Reading) -> Rows:
    if not reading.size and reading.track_scale == (1, 1):
        raise InputError(
            "Ultralytics save_txt gives boxes as fractions of the picture; "
            "give its size, as --size 1920x1080"
        )
    found = []
    for place, frame, line in frame_lines(members, dict(sorted(files.items()))):
        with inside(place):
            found.append(_row(place, frame, line))
    rows = Rows.of(found, convention="cxcywh")
    rows.check()
    # A scale in the hundreds can only be the picture's size.
    if reading.size and min(reading.track_scale) < 100:
        rows.values *= np.tile(reading.size, 2)
        rows.size = reading.size
    return rows


def _row(place: str, frame: int, line: str) -> Row:
    words = line.split()
    numbers = [number for number in map(number_in, words) if number is not None]
    if len(numbers) == len(words) > 7:
        raise InputError(
            "is Ultralytics save_txt of masks, poses or oriented boxes, which cannot be scored; "
            "save each result's to_json() instead"
        )
    if len(numbers) < max(5, len(words)) or (len(words) == 7 and numbers[6] % 1):
        raise InputError(f"{line.strip()[:60]!r} is not {_LAYOUT}")
    # Untracked detections end with their confidence, or with their box.
    extra = numbers[5:]
    id_ = extra.pop() if extra and extra[-1].is_integer() else None
    if id_ is not None and id_ > 1e6 and "e" in words[-1].lower():
        raise InputError(f"the id {words[-1]} has lost digits, as save_txt writes only six")
    name = None if id_ is None or id_ < 0 else str(int(id_))
    return Row(place, frame, name, numbers[1:5], f"{numbers[0]:g}", extra[0] if extra else None)
