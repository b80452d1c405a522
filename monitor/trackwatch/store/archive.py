"""The files in tracks/. Each is written for a while, then only read, and expires whole."""

from __future__ import annotations

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import zstandard

from trackwatch.model.frames import Frames
from trackwatch.store import chunks, database
from trackwatch.store.catalog import Catalog

log = logging.getLogger(__name__)
T = TypeVar("T")

_SCHEMA = """
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    first_frame INTEGER NOT NULL,
    last_frame INTEGER NOT NULL,
    first_time REAL NOT NULL,
    last_time REAL NOT NULL,
    frames INTEGER NOT NULL,
    stamps BLOB NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX chunks_by_frame ON chunks (run, last_frame, first_frame);
CREATE INDEX chunks_by_time ON chunks (run, last_time, first_time)
"""


class Chunk(NamedTuple):
    run: int
    first_frame: int
    last_frame: int
    first_time: float
    last_time: float
    frames: int
    stamps: bytes
    data: bytes

    @classmethod
    def of(cls, run: int, tracks: Frames) -> Chunk:
        assert tracks.times is not None
        extent = *tracks.numbers[[0, -1]].tolist(), tracks.times.min(), tracks.times.max()
        return cls._make((run, *extent, len(tracks), *chunks.encode(tracks)))


class Moved(Exception):
    """Retention replaced the file while it was being read."""


class Archive:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._db = catalog.db

    def path(self, file: int) -> Path:
        return self._catalog.folder / "tracks" / f"{file:08}.sqlite"

    def select(
        self, file: int, read: Callable[..., T], query: str, *arguments: object
    ) -> list[T] | None:
        """`read` of each row that a query finds. None if the file is damaged, which is noted."""
        path = self.path(file)
        try:
            with closing(database.connect(path)) as db:
                rows = db.execute(query, arguments).fetchall()
            return [read(*row) for row in rows]
        except (sqlite3.Error, zstandard.ZstdError, msgspec.DecodeError, TypeError) as error:
            if isinstance(error, sqlite3.Error) and path.exists() and not database.is_damage(error):
                raise
            self.note_damage(file, error)
            return None

    def note_damage(self, file: int, error: Exception) -> None:
        query = "SELECT damage FROM files WHERE id = ? AND state != 'doomed'"
        row = self._db.execute(query, (file,)).fetchone()
        if row is None:
            raise Moved from error
        if row[0] is None:
            log.error("%s is damaged (%s); the rest is served", self.path(file), error)
            with suppress(sqlite3.OperationalError):
                self._db.execute("UPDATE files SET damage = ? WHERE id = ?", (str(error), file))

    def damaged(self) -> list[Path]:
        rows = self._db.execute("SELECT id FROM files WHERE damage IS NOT NULL")
        return [self.path(file) for (file,) in rows]

    def create(self) -> int:
        """A new file. It starts doomed, so that a crash before `record` leaves nothing behind."""
        now = time.time()
        query = "INSERT INTO files (state, opened_at, written_at) VALUES ('doomed', ?, ?)"
        file = self._db.execute(query, (now, now)).lastrowid or 0
        database.create(self.path(file), _SCHEMA)
        return file

    def write(self, file: int, new: Iterable[Chunk]) -> list[tuple[Any, ...]]:
        """Put chunks on disk. They count once `record` has what this returns."""
        known = self._catalog.value("SELECT last_chunk FROM files WHERE id = ?", file)
        with closing(database.connect(self.path(file))) as db, database.transaction(db):
            db.execute("DELETE FROM chunks WHERE id > ?", (known,))
            db.executemany("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", new)
            return db.execute(
                "SELECT run, min(first_frame), max(last_frame), min(first_time), max(last_time),"
                " sum(frames), max(id) FROM chunks NOT INDEXED WHERE id > ? GROUP BY run",
                (known,),
            ).fetchall()

    def record(self, file: int, state: str, written: list[tuple[Any, ...]], at: float) -> None:
        """Call inside a transaction of the catalog."""
        self._db.executemany(
            "INSERT INTO holdings VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " first_frame = min(first_frame, excluded.first_frame),"
            " last_frame = max(last_frame, excluded.last_frame),"
            " first_time = min(first_time, excluded.first_time),"
            " last_time = max(last_time, excluded.last_time), frames = frames + excluded.frames",
            [(file, *row[:-1]) for row in written],
        )
        last_chunk, size = max(row[-1] for row in written), self.path(file).stat().st_size
        self._db.execute(
            "UPDATE files SET state = ?, written_at = ?, last_chunk = ?, bytes = ? WHERE id = ?",
            (state, at, last_chunk, size, file),
        )

    def sweep(self) -> None:
        for (file,) in self._db.execute("SELECT id FROM files WHERE state = 'doomed'").fetchall():
            database.remove(self.path(file))
            self._db.execute("DELETE FROM files WHERE id = ?", (file,))

    def check(self) -> None:
        """Read the end of every file. That finds one that is gone, cut short or overwritten."""
        self._db.execute("UPDATE files SET damage = NULL WHERE damage IS NOT NULL")
        query = "SELECT id, last_chunk FROM files WHERE state != 'doomed'"
        for file, chunk in self._db.execute(query).fetchall():
            last = "SELECT stamps, data FROM chunks WHERE id = ?"
            if self.select(file, chunks.decode, last, chunk) == []:
                self.note_damage(file, EOFError("its last chunk is missing"))

    def bytes(self) -> int:
        """The size of the store, but for SQLite's logs, which come and go."""
        total: int = self._catalog.value("SELECT coalesce(sum(bytes), 0) FROM files")
        for path in self._catalog.folder.glob("*.sqlite"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total
