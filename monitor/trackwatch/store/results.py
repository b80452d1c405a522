"""Scored parts. Only the scorer writes here, and all of it can be computed again."""

from __future__ import annotations

import hashlib
import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackwatch.drift import Evidence
from trackwatch.metrics.switches import Ends, Switch
from trackwatch.metrics.totals import Breakdown, Totals
from trackwatch.model import encoding
from trackwatch.model.frames import Floats
from trackwatch.settings import Settings
from trackwatch.store import database
from trackwatch.store.catalog import Catalog
from trackwatch.store.sums import NOTHING, Sums, flat

log = logging.getLogger(__name__)

FILE = "scores.sqlite"


@dataclass(frozen=True)
class Analysis:
    """What the windows `recent` and `baseline` need of a part beyond its sums."""

    evidence: Evidence = field(default_factory=Evidence)
    breakdown: Breakdown = field(default_factory=Breakdown)


@dataclass(frozen=True)
class Details:
    findings: list[str]  # what the alignment check, or a failure to score, has to say
    switches: list[Switch] = field(default_factory=list)
    ends: Ends | None = None


class PartRow(NamedTuple):
    camera: str
    clip: str
    run: int
    first_frame: int
    last_frame: int
    span_first: int
    span_last: int
    first_time: float
    last_time: float
    origin: float
    fps: float
    misaligned: bool
    due: float | None
    scored: bool = True

    @property
    def key(self) -> tuple[int, str, int]:
        return self.run, self.clip, self.first_frame

    @property
    def seconds(self) -> float:
        """How much footage it stands for."""
        return (self.span_last - self.span_first + 1) / self.fps


_SELECT = f"SELECT {', '.join(PartRow._fields)} FROM parts"
_KEY = "run = ? AND clip = ? AND first_frame = ?"
_GROW = f"UPDATE parts SET {' = ?, '.join(PartRow._fields[4:])} = ?, sums = ? WHERE {_KEY}"


class Results:
    """One connection, for one thread."""

    def __init__(self, folder: Path) -> None:
        self.db = database.connect(folder / FILE)

    @classmethod
    def prepare(cls, catalog: Catalog, settings: Settings) -> None:
        """Start afresh unless the file is sound and was made from this catalog in this way."""
        path = catalog.folder / FILE
        basis = encoding.encode((_method(), settings.scoring, float(settings.windows.part_seconds)))
        newest = catalog.value("SELECT seq FROM sqlite_sequence WHERE name = 'changes'") or 0
        oldest = catalog.value("SELECT min(id) FROM changes") or newest + 1
        if path.exists():
            try:
                with closing(database.connect(path)) as db:
                    found = db.execute("SELECT basis, change FROM progress").fetchone()
                    if found and found[0] == basis and oldest - 1 <= found[1] <= newest:
                        # These include parts whose tracks were damaged, and may be restored now.
                        db.execute("UPDATE parts SET due = ? WHERE misaligned", (time.time(),))
                        return
                log.info("the scoring settings or the version changed: rescoring what is stored")
            except sqlite3.Error as error:
                if not database.is_damage(error):
                    raise
                log.error("%s is damaged (%s): rescoring what is stored", path, error)
        database.create(path, (files(__package__) / "results.sql").read_text(), wal=True)
        with closing(database.connect(path)) as db, database.transaction(db):
            db.execute("INSERT INTO progress VALUES (?, ?)", (basis, newest))
            cameras = [(camera.name, time.time()) for camera in catalog.cameras()]
            db.executemany("INSERT INTO unscored VALUES (?, ?)", cameras)

    def close(self) -> None:
        self.db.close()

    def last_change(self) -> int:
        return int(self.db.execute("SELECT change FROM progress").fetchone()[0])

    def unscored(self) -> list[str]:
        return [camera for (camera,) in self.db.execute("SELECT camera FROM unscored")]

    def revisions(self) -> dict[str, int]:
        """For each camera whose parts are all scored, a number that grows when one changes."""
        waiting = "SELECT 1 FROM parts INDEXED BY parts_unscored WHERE camera = name AND NOT scored"
        query = f"SELECT name, revision FROM cameras WHERE NOT EXISTS ({waiting})"
        return dict(self.db.execute(query))

    def parts(self, condition: str, *arguments: object) -> Iterator[PartRow]:
        return map(PartRow._make, self.db.execute(f"{_SELECT} WHERE {condition}", arguments))

    def around(self, run: int, clip: str, first: int, last: int) -> list[PartRow]:
        """A clip's parts that begin among these frames, and the nearest one on either side."""
        where, key = "run = ? AND clip = ? AND first_frame", (run, clip)
        return [
            *self.parts(f"{where} < ? ORDER BY first_frame DESC LIMIT 1", *key, first),
            *self.parts(f"{where} BETWEEN ? AND ? ORDER BY first_frame", *key, first, last),
            *self.parts(f"{where} > ? ORDER BY first_frame LIMIT 1", *key, last),
        ]

    def total(self, camera: str) -> Sums:
        return Sums.of(self._total(camera))

    def sums(self, part: PartRow) -> Sums:
        return self.pool([part])

    def pool(self, parts: Iterable[PartRow]) -> Sums:
        return Sums.of(sum(map(self._sums, parts), NOTHING))

    def analysis(self, part: PartRow) -> Analysis:
        return encoding.decode(self._blob("analysis FROM extras", part), Analysis)

    def details(self, part: PartRow) -> Details:
        return encoding.decode(self._blob("details FROM extras", part), Details)

    def put(
        self, old: PartRow | None, part: PartRow, sums: Sums, analysis: Analysis, details: Details
    ) -> None:
        """`old` is the stored part that begins on the same frame, if there is one."""
        new = flat(sums)
        self._change_total(part.camera, self._sums(old) if old else NOTHING, new)
        self.db.execute(f"REPLACE INTO parts VALUES (?{', ?' * len(part)})", (*part, new.data))
        blobs = map(encoding.encode, (analysis, details))
        self.db.execute("REPLACE INTO extras VALUES (?, ?, ?, ?, ?)", (*part.key, *blobs))

    def grow(self, part: PartRow, labelled: Totals) -> None:
        """Give a stored part its new extent and labelled totals, and leave the rest as it is."""
        old, head = self._sums(part), flat(labelled)
        new = np.concatenate([head, old[len(head) :]])
        self._change_total(part.camera, old, new)
        self.db.execute(_GROW, (*part[4:], new.data, *part.key))

    def remove(self, part: PartRow) -> None:
        self._change_total(part.camera, self._sums(part), NOTHING)
        for table in ("parts", "extras"):
            self.db.execute(f"DELETE FROM {table} WHERE {_KEY}", part.key)

    def _change_total(self, camera: str, old: Floats, new: Floats) -> None:
        """The sum of all of a camera's parts is kept up, so its cost does not grow with them."""
        total = self._total(camera) + (new - old)
        frames = total[0]  # with none left, the rest is rounding error
        self.db.execute(
            "INSERT INTO cameras VALUES (?, 1, ?)"
            " ON CONFLICT DO UPDATE SET revision = revision + 1, sums = excluded.sums",
            (camera, (total if frames else NOTHING).data),
        )

    def _total(self, camera: str) -> Floats:
        row = self.db.execute("SELECT sums FROM cameras WHERE name = ?", (camera,)).fetchone()
        return np.frombuffer(row[0]) if row else NOTHING

    def _sums(self, part: PartRow) -> Floats:
        return np.frombuffer(self._blob("sums FROM parts", part))

    def _blob(self, source: str, part: PartRow) -> bytes:
        return bytes(self.db.execute(f"SELECT {source} WHERE {_KEY}", part.key).fetchone()[0])


def _method() -> str:
    """A digest of the code that the results come from, so that none outlives a change to it."""
    root, packages = Path(__file__).parents[1], ("alignment", "drift", "metrics", "store")
    sources = sorted(path for name in packages for path in (root / name).rglob("*.py"))
    schema = Path(__file__).with_suffix(".sql")
    return hashlib.sha256(b"".join(map(Path.read_bytes, [*sources, schema]))).hexdigest()
