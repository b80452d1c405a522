"""Moves acknowledged tracks into the archive, shows them to the watchers, and expires old ones."""

from __future__ import annotations

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np

from trackwatch.drift import Suspect, Watcher
from trackwatch.model.frames import Frames
from trackwatch.service.health import Health, Worker
from trackwatch.service.workers import repeat
from trackwatch.settings import Settings
from trackwatch.store import database, fresh, retention, watchers
from trackwatch.store.archive import Archive, Chunk
from trackwatch.store.catalog import Catalog
from trackwatch.store.join import Joiner
from trackwatch.store.labels import LabelStore
from trackwatch.store.results import Results

log = logging.getLogger(__name__)

CHUNK_FRAMES = 300
# A camera's tracks move when there is a chunk's worth, or they are this old, or it has gone quiet.
OLD, QUIET = 10.0, 2.0
_FRAMES_A_STEP = 6000


class Watched(NamedTuple):
    before: bytes | None
    after: tuple[str, bytes, bytes]
    suspects: list[tuple[int, Suspect]]


class Archiver:
    def __init__(self, catalog: Catalog, results: Results, settings: Settings) -> None:
        self._catalog, self._results, self._settings = catalog, results, settings
        self._db = catalog.db
        self._archive = Archive(catalog)
        self._tidied = -1.0

    def step(self) -> float:
        """Returns how long to wait before the next."""
        # First, because on a full disk this is what can make room.
        if time.monotonic() > self._tidied + 1 and not self.tidy():
            self._tidied = time.monotonic()
        return 0 if self.archive() else 0.25

    def archive(self, *, everything: bool = False) -> bool:
        """Returns whether more is due."""
        rows: list[int] = []
        cameras: dict[str, list[tuple[int, Frames]]] = {}
        room = _FRAMES_A_STEP
        for camera, runs in self._due(everything).items():
            if room > 0:
                cameras[camera] = list(self._take(runs, rows))
                room -= sum(len(tracks) for _, tracks in cameras[camera])
        if not cameras:
            return False
        file = self._open_file()
        chunks = [Chunk.of(*piece) for pieces in cameras.values() for piece in pieces]
        try:
            written = self._archive.write(file, chunks)
        except sqlite3.Error as error:
            if self._archive.path(file).exists() and not database.is_damage(error):
                raise
            self._archive.note_damage(file, error)
            return True
        watched = {camera: self._watch(camera, pieces) for camera, pieces in cameras.items()}
        with database.transaction(self._db):
            self._archive.record(file, "open", written, time.time())
            self._db.executemany("DELETE FROM fresh WHERE id = ?", zip(rows))
            for camera, seen in watched.items():
                if watchers.state(self._catalog, camera) != seen.before:  # pinned or reset since
                    seen = self._watch(camera, cameras[camera])
                watchers.save(self._catalog, seen.after)
                watchers.add_suspects(self._catalog, camera, seen.suspects)
            for id_ in {chunk.run for chunk in chunks}:
                run = self._catalog.run(id_)
                end = [run.last_frame], [run.last_frame_time]
                LabelStore(self._catalog).join_waiting(Joiner(self._catalog), run, *end)
        return room <= 0

    def tidy(self) -> bool:
        """Returns whether more is due."""
        settings = self._settings
        self._close_full_files()
        self._archive.sweep()
        expired = retention.expire(self._catalog, settings.retention, settings.windows.part_seconds)
        self._db.execute("DELETE FROM changes WHERE id <= ?", (self._results.last_change(),))
        free, pages = (self._catalog.value(f"PRAGMA {n}") for n in ("freelist_count", "page_count"))
        # Free pages are soon used again, so they go back to the disk only after a backlog.
        if shrink := free > max(0.75 * pages, 64):
            self._db.executescript("PRAGMA incremental_vacuum(2000)")
        # With no tracks coming in, nothing else would empty the log.
        if shrink or not self._catalog.value("SELECT 1 FROM fresh"):
            database.empty_log(self._db)
        return expired or shrink

    def _due(self, everything: bool) -> dict[str, list[int]]:
        """Cameras with their runs, those that have waited longest first."""
        now = time.time()
        rows = self._db.execute(
            "SELECT camera, group_concat(run), min(oldest), max(newest), sum(waiting) FROM ("
            " SELECT run, min(arrived) AS oldest, max(arrived) AS newest, sum(frames) AS waiting"
            " FROM fresh GROUP BY run"
            ") CROSS JOIN runs ON runs.id = run GROUP BY camera ORDER BY 3"
        )
        return {
            camera: sorted(map(int, runs.split(",")))
            for camera, runs, oldest, newest, frames in rows
            if everything
            or frames >= CHUNK_FRAMES
            or abs(now - oldest) > OLD
            or now - newest > QUIET
        }

    def _take(self, runs: list[int], taken: list[int]) -> Iterator[tuple[int, Frames]]:
        """The oldest fresh tracks of some runs, a chunk at a time. Adds their rows to `taken`."""
        room = _FRAMES_A_STEP
        for run in runs:
            batches = []
            query = "SELECT id, frames, stamps, data FROM fresh WHERE run = ? ORDER BY last_frame"
            with closing(self._db.execute(query, (run,))) as rows:
                while room > 0 and (row := rows.fetchone()):
                    taken.append(row[0])
                    room -= row[1]
                    batches.append(row[2:])
            if batches:
                tracks = self._catalog.run(run).describe(fresh.read(batches))
                for numbers in np.array_split(tracks.numbers, max(1, len(tracks) // CHUNK_FRAMES)):
                    yield run, tracks.between(numbers[0], numbers[-1])

    def _watch(self, camera: str, pieces: Sequence[tuple[int, Frames]]) -> Watched:
        before, settings = watchers.state(self._catalog, camera), self._settings.drift
        try:
            watcher = Watcher(settings) if before is None else Watcher.load(before, settings)
            suspects = [(run, s) for run, tracks in pieces for s in watcher.observe(run, tracks)]
        except Exception:
            # The same tracks would come up again after a restart, and stop every camera for good.
            log.exception("cannot watch camera %r; its signals start over", camera)
            watcher, suspects = Watcher(settings), []
        return Watched(before, watchers.row(camera, watcher), suspects)

    def _open_file(self) -> int:
        self._close_full_files()
        file: int | None = self._catalog.value("SELECT id FROM files WHERE state = 'open'")
        return file or self._archive.create()

    def _close_full_files(self) -> None:
        """Files are small beside the limits, because they expire whole."""
        limits = self._settings.retention
        self._db.execute(
            "UPDATE files SET state = 'closed'"
            " WHERE state = 'open' AND (bytes > ? OR opened_at < ? OR damage IS NOT NULL)",
            (min(limits.bytes / 32, 2**30), time.time() - min(limits.seconds / 8, 3600)),
        )


def main(settings: Settings, health: Health, stop: threading.Event) -> None:
    with closing(Catalog(settings.data)) as catalog, closing(Results(settings.data)) as results:
        archiver = Archiver(catalog, results, settings)
        with suppress(sqlite3.OperationalError):
            Archive(catalog).check()
        repeat(archiver.step, Worker.ARCHIVER, health, stop)
        # Not needed for safety: this only leaves the folder small.
        with suppress(sqlite3.OperationalError, OSError):
            deadline = time.monotonic() + 5
            while archiver.archive(everything=True) and time.monotonic() < deadline:
                pass
            catalog.db.executescript("PRAGMA incremental_vacuum")
