"""The catalog file, and its cameras and runs."""

from __future__ import annotations

import math
import sqlite3
from dataclasses import dataclass, fields, replace
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames
from trackwatch.store import database

FILE = "catalog.sqlite"


class CameraRow(NamedTuple):
    name: str
    frames_total: int
    stored_frames: int
    missing_frames: int
    waiting_labels: int
    last_frame_at: float | None
    last_label_at: float | None
    tracker: str | None


@dataclass(slots=True, eq=False)
class Run:
    id: int  # 0 until it is stored
    camera: str
    name: str
    first_frame: int
    last_frame: int
    first_time: float
    last_time: float
    last_frame_time: float
    frames: int = 0
    step: int = 0  # between frame numbers: some senders report only every nth frame
    points: bool | None = None
    width: int | None = None
    height: int | None = None
    tracker: str | None = None
    expired_frame: int = -1
    expired_time: float = -1

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None

    @property
    def missing_frames(self) -> int:
        if not self.step:
            return 0
        return (self.last_frame - self.first_frame) // self.step + 1 - self.frames

    @property
    def fps(self) -> float | None:
        seconds = self.last_frame_time - self.first_time
        return (self.last_frame - self.first_frame) / seconds or None if seconds > 0 else None

    def describe(self, tracks: Frames) -> Frames:
        """Add to some of its frames what is stored once for the whole run."""
        return replace(tracks, size=self.size, points=bool(self.points))

    def include(self, frame: int, time: float) -> None:
        self.frames += 1
        if self.step != 1:
            self.step = math.gcd(self.step, frame - self.first_frame)
        if frame > self.last_frame:
            self.last_frame, self.last_frame_time = frame, time
        elif frame < self.first_frame:
            self.first_frame = frame
        if time > self.last_time:
            self.last_time = time
        elif time < self.first_time:
            self.first_time = time


# The receiver owns these columns. Retention owns the two after them.
_GROWING = [field.name for field in fields(Run)[3:-2]]
_growing = attrgetter(*_GROWING)
_UPDATE_RUN = f"UPDATE runs SET {' = ?, '.join(_GROWING)} = ? WHERE id = ?"
_INSERT_RUN = (
    f"INSERT INTO runs (camera, name, {', '.join(_GROWING)}) VALUES (?, ?{', ?' * len(_GROWING)})"
)


class Catalog:
    """One connection, for one thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.db = database.connect(folder / FILE)

    @classmethod
    def prepare(cls, folder: Path) -> Catalog:
        """Open the catalog of a data folder, which may be new."""
        path = folder / FILE
        (folder / "tracks").mkdir(exist_ok=True)
        if not path.exists():
            if any((folder / "tracks").iterdir()):
                raise InputError(f"{path} is missing: restore it from a backup")
            database.create(path, (files(__package__) / "catalog.sql").read_text(), wal=True)
        try:
            catalog = cls(folder)
            database.check_format(catalog.db, path)
            catalog.cameras()
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
            raise InputError(f"{path} is damaged ({error}): restore it from a backup") from error
        return catalog

    def close(self) -> None:
        self.db.close()

    def value(self, query: str, *arguments: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(query, arguments).fetchone()
        return row[0] if row else None

    def cameras(self) -> list[CameraRow]:
        return [CameraRow(*row) for row in self.db.execute("SELECT * FROM cameras ORDER BY name")]

    def camera(self, name: str) -> CameraRow | None:
        row = self.db.execute("SELECT * FROM cameras WHERE name = ?", (name,)).fetchone()
        return CameraRow(*row) if row else None

    def run(self, id_: int) -> Run:
        return self._runs("id = ?", id_)[0]

    def run_named(self, camera: str, name: str) -> Run | None:
        return next(iter(self._runs("camera = ? AND name = ?", camera, name)), None)

    def runs(self, camera: str, newest: int = -1) -> list[Run]:
        """A camera's runs, or only the newest ones, in the order in which they began."""
        return self._runs("camera = ? ORDER BY id DESC LIMIT ?", camera, newest)[::-1]

    def save_run(self, run: Run) -> None:
        if run.id:
            self.db.execute(_UPDATE_RUN, (*_growing(run), run.id))
        else:
            cursor = self.db.execute(_INSERT_RUN, (run.camera, run.name, *_growing(run)))
            run.id = cursor.lastrowid or 0

    def versions(self, camera: str) -> list[tuple[float, str]]:
        """Each `tracker` version with the capture time at which it took over."""
        query = "SELECT time, tracker FROM versions WHERE camera = ? ORDER BY time"
        return self.db.execute(query, (camera,)).fetchall()

    def _runs(self, condition: str, *arguments: object) -> list[Run]:
        rows = self.db.execute(f"SELECT * FROM runs WHERE {condition}", arguments)
        return [Run(*row) for row in rows]
