"""A consistent copy of a store, taken while the monitor runs or not."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from trackwatch.model.errors import InputError
from trackwatch.store import database
from trackwatch.store.archive import Archive
from trackwatch.store.catalog import FILE, Catalog
from trackwatch.store.database import Damaged, Database, Unwritable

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
    except (OSError, Damaged, Unwritable) as error:
        raise InputError(f"cannot back up {data} to {target}: {error}") from error
    return damaged


def _fill(
    draft: Path, data: Path, progress: Callable[[Files], Iterable[tuple[int, int]]]
) -> list[Path]:
    copied: dict[int, int] = {}
    damaged: list[Path] = []
    with closing(Catalog(data)) as live:
        live.db.format()
        archive = Archive(live)
        # Retention may replace files meanwhile, so go round until all of one catalog's are there.
        while True:
            _copy(data / FILE, draft / FILE)
            with closing(Catalog(draft)) as copy:
                files = Archive(copy).files()
            for file, last_chunk in progress(
                [f for f in files.items() if copied.get(f[0]) != f[1]]
            ):
                source = archive.path(file)
                try:
                    _copy(source, draft / "tracks" / source.name, last_chunk)
                except Damaged:
                    database.remove(draft / "tracks" / source.name)
                    if file not in archive.files():
                        break
                    damaged.append(source)
                copied[file] = last_chunk
            else:
                for gone in copied.keys() - files.keys():
                    database.remove(draft / "tracks" / archive.path(gone).name)
                return damaged


def _copy(source: Path, target: Path, last_chunk: int | None = None) -> None:
    with closing(Database(source)) as original:
        original.copy_to(target)
    # SQLite copies pages without reading them, damaged ones too.
    try:
        with closing(Database(target)) as copy:
            copy.verify()
            if last_chunk is not None:
                copy.run("DELETE FROM chunks WHERE id > ?", last_chunk)
    except Damaged as error:
        raise Damaged(source, error.cause) from error
