"""A consistent copy of a store, taken while the monitor runs or not."""

from __future__ import annotations

import sqlite3
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from trackwatch.model.errors import InputError
from trackwatch.store import database
from trackwatch.store.archive import Archive
from trackwatch.store.catalog import FILE, Catalog

Files = list[tuple[int, int]]


def back_up(
    data: Path, target: Path, progress: Callable[[Files], Iterable[tuple[int, int]]]
) -> list[Path]:
    """`target` appears whole or not at all. Returns the damaged files, which it lacks."""
    if not (data / FILE).exists():
        raise InputError(f"{data} is not a trackwatch data folder")
    if target.exists():
        raise InputError(f"{target} exists; a backup goes into a new folder")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
            draft = Path(scratch) / "store"
            (draft / "tracks").mkdir(parents=True)
            damaged = _fill(draft, data, progress)
            draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"cannot back up {data} to {target}: {error}") from error
    return damaged


def _fill(
    draft: Path, data: Path, progress: Callable[[Files], Iterable[tuple[int, int]]]
) -> list[Path]:
    copied: dict[int, int] = {}
    damaged: list[Path] = []
    with closing(Catalog(data)) as live:
        database.check_format(live.db, data / FILE)
        archive = Archive(live)
        # Retention may replace files meanwhile, so go round until all of one catalog's are there.
        while True:
            _copy(data / FILE, draft / FILE)
            with closing(Catalog(draft)) as copy:
                query = "SELECT id, last_chunk FROM files WHERE state != 'doomed' ORDER BY id"
                files = copy.db.execute(query).fetchall()
            for file, last_chunk in progress([f for f in files if copied.get(f[0]) != f[1]]):
                source = archive.path(file)
                try:
                    _copy(source, draft / "tracks" / source.name, last_chunk)
                except sqlite3.Error as error:
                    if source.exists() and not database.is_damage(error):
                        raise
                    if live.value("SELECT state FROM files WHERE id = ?", file) in (None, "doomed"):
                        break
                    damaged.append(source)
                copied[file] = last_chunk
            else:
                for gone in copied.keys() - dict(files).keys():
                    database.remove(draft / "tracks" / archive.path(gone).name)
                return damaged


def _copy(source: Path, target: Path, last_chunk: int | None = None) -> None:
    database.remove(target)
    with closing(database.connect(source)) as old, closing(sqlite3.connect(target)) as new, new:
        old.backup(new)
        if last_chunk is not None:
            new.execute("DELETE FROM chunks WHERE id > ?", (last_chunk,))
