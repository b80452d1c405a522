"""Where a camera's video is, and which of its files cover a stretch of time."""

from __future__ import annotations

import glob
import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

DAY = 86_400  # also the longest that a segment can be
LONGEST_SEARCH = 120  # seconds: all pictures that are searched are held in memory
FIELDS = {
    "%Y": r"\d{4}",
    **dict.fromkeys(["%y", "%m", "%d", "%H", "%M", "%S"], r"\d\d"),
    "%f": r"\d{1,6}",
    "%s": r"\d{9,10}",
    "%z": r"Z|[+-]\d\d:?\d\d",
}
DATE_FIELDS = {"%Y", "%y", "%m", "%d"}


@dataclass(frozen=True)
class Recording:
    """One `file` (a video or a folder of images), or a recorder's `folder` of segments."""

    file: Path | None = None
    first_frame: int | None = None  # the tracker's number for the file's first picture; default 1
    start_time: float | datetime | None = None  # or that picture's capture time
    folder: Path | None = None
    pattern: str | None = None  # a segment's path within the folder: "%Y-%m-%d/%H-%M-%S.mp4"
    timezone: str | None = None  # of times that do not state theirs: "Europe/Oslo"
    lag: float | None = None  # seconds by which frames' times are behind; default: measured
    lag_search: float = 10  # how far to either side the lag is looked for, in seconds
    # Whether frame numbers go on through a hole in the file, or count the pictures that it has.
    numbering: Literal["timestamps", "count"] = "timestamps"

    def __post_init__(self) -> None:
        if (self.file is None) == (self.folder is None):
            raise ValueError("a recording needs either `file` or `folder`")
        kind = "file" if self.folder is None else "folder"
        for name in ["pattern"] if kind == "file" else ["first_frame", "start_time"]:
            if getattr(self, name) is not None:
                raise ValueError(f"`{name}` does not go with `{kind}`")
        if self.first_frame is not None and self.start_time is not None:
            raise ValueError("give `first_frame` or `start_time`, not both")
        if isinstance(self.start_time, float | int) and not 0 <= self.start_time < 1e10:
            raise ValueError(f"`start_time` must be in Unix seconds, not {self.start_time}")
        if self.lag is not None and not self.by_time:
            raise ValueError("`lag` needs `folder` or `start_time`: change `first_frame` instead")
        if self.lag is not None and not abs(self.lag) <= DAY:
            raise ValueError(f"`lag` must be in seconds, and at most a day, not {self.lag}")
        if not 2 <= self.lag_search <= LONGEST_SEARCH:
            raise ValueError(f"`lag_search` must be from 2 to {LONGEST_SEARCH} seconds")
        if self.folder is not None:
            self._check_pattern()
        try:
            self._zone()
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f'`timezone` {self.timezone!r} is unknown: use a name like "Europe/Oslo" or "UTC"'
            ) from None
        # A guess that is wrong by hours would put the boxes on other people without any sign.
        naive = isinstance(self.start_time, datetime) and self.start_time.tzinfo is None
        if self.timezone is None and (naive or (self.pattern and not self._names_state_zone)):
            source = "`start_time`" if naive else "`pattern`"
            raise ValueError(f'{source} states no time zone: add `timezone`, such as "UTC"')

    @property
    def by_time(self) -> bool:
        """Whether pictures are found by capture time, rather than by frame number."""
        return self.folder is not None or self.start_time is not None

    @property
    def first(self) -> int:
        return 1 if self.first_frame is None else self.first_frame

    def segments(self, first: float, last: float) -> list[tuple[float, Path]]:
        """The start time and path of each file that may hold a moment from `first` to `last`."""
        if self.file is not None:
            start = self.start_time or 0.0
            if isinstance(start, datetime):
                start = start.replace(tzinfo=start.tzinfo or self._zone()).timestamp()
            return [(start, Path(self.file))]
        found = sorted(self._segments_near(first, last))
        earlier = [segment for segment in found if segment[0] <= first]
        return earlier[-1:] + [segment for segment in found if first < segment[0] <= last]

    def explain_missing(self, time: float) -> str:
        """Why there is no picture at this time, with what was looked for and where."""
        when = f"{datetime.fromtimestamp(time, self._zone()):%Y-%m-%d %H:%M:%S %Z}"
        if self.folder is None:
            return f"{self.file} has no picture for {when}"
        wanted = f"a segment named like {self.pattern} that holds {when}"
        try:
            os.scandir(self.folder).close()
        except FileNotFoundError:
            return f"the recording folder {self.folder} does not exist (looked for {wanted})"
        except OSError as error:
            return f"cannot read {self.folder}: {error.strerror} (looked for {wanted})"
        return f"{self.folder} lacks {wanted}"

    def versions(self, first: float, last: float) -> list[object]:
        """Changes whenever a file that may hold a moment from `first` to `last` does."""
        found: list[object] = []
        for _, path in self.segments(first, last):
            with suppress(OSError):
                files = sorted(path.rglob("*")) if path.is_dir() else [path]
                found.append((str(path), hash(tuple(map(file_version, files)))))
        return found

    def _segments_near(self, first: float, last: float) -> list[tuple[float, Path]]:
        """Only the days in question are searched, so a folder may hold years of segments."""
        folder, parts = Path(self.folder or ""), self._parts
        wildcard = {"*": "[^/]*"} | {field: f"({digits})" for field, digits in FIELDS.items()}
        shape = re.compile("".join(wildcard.get(part) or re.escape(part) for part in parts))
        fields = [part for part in parts if part in FIELDS]
        days = range(math.floor(first / DAY) - 2, math.floor(last / DAY) + 2)  # in any time zone
        globs = {_glob(parts, datetime.fromtimestamp(day * DAY, UTC)) for day in days}
        found = []
        for name in (name for each in globs for name in glob.iglob(each, root_dir=folder)):  # noqa: PTH207
            if match := shape.fullmatch(name):
                start = self._start(dict(zip(fields, match.groups(), strict=True)), folder, name)
                if start is not None:
                    found.append((start, folder / name))
        return found

    def _start(self, values: dict[str, str], folder: Path, name: str) -> float | None:
        if "%s" in values:
            return float(f"{values['%s']}.{values.get('%f', 0)}")
        try:
            time = datetime.strptime(" ".join(values.values()), " ".join(values))
            time = time.replace(tzinfo=time.tzinfo or self._zone())
            starts = {time.timestamp(), time.replace(fold=1).timestamp()}
            if len(starts) == 1:
                return starts.pop()
            # When clocks go back an hour comes twice. The time of writing tells which is meant.
            written = (folder / name).stat().st_mtime
            return next((start for start in starts if 0 <= written - start < 3600), None)
        except (ValueError, OSError):  # not a date, or deleted by the recorder just now
            return None

    def _check_pattern(self) -> None:
        example = 'such as "%Y-%m-%d_%H-%M-%S.mp4"'
        if not self.pattern or self.pattern.startswith("/"):
            raise ValueError(f"`pattern` must give the segments' names within `folder`, {example}")
        fields = {part for part in self._parts if part.startswith("%")}
        if unknown := fields - FIELDS.keys():
            raise ValueError(f"`pattern` has {min(unknown)}, but may have only {' '.join(FIELDS)}")
        if "%s" not in fields and not (fields & {"%Y", "%y"} and fields >= {"%m", "%d", "%H"}):
            raise ValueError(f"`pattern` must hold the date and the time of day, {example}")

    @property
    def _parts(self) -> list[str]:
        return re.findall(r"%.?|\*|[^%*]+", self.pattern or "")

    @property
    def _names_state_zone(self) -> bool:
        return "%s" in self._parts or "%z" in self._parts

    def _zone(self) -> tzinfo:
        return UTC if self.timezone in (None, "UTC") else ZoneInfo(self.timezone or "")


def _glob(parts: list[str], day: datetime) -> str:
    """Matches the names of one day's segments."""
    known = dict.fromkeys([*FIELDS, "*"], "*") | {f: day.strftime(f) for f in DATE_FIELDS}
    return "".join(known.get(part) or glob.escape(part) for part in parts)


def file_version(path: Path) -> tuple[int, ...]:
    """A repair can keep a file's size and modification time, but not its `ctime`."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
