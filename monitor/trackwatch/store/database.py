"""What every SQLite file of the store has in common."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trackwatch.model.errors import InputError

FORMAT = 1
_PATIENCE = 30  # seconds to wait for another writer


def connect(path: Path) -> sqlite3.Connection:
    """Open a file that exists."""
    db = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=_PATIENCE, isolation_level=None
    )
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA secure_delete = OFF")
    db.execute("PRAGMA journal_size_limit = 33554432")
    return db


def create(path: Path, schema: str, *, wal: bool = False) -> None:
    """Make a file with its tables. It appears whole or not at all."""
    draft = path.with_suffix(".draft")
    remove(draft)
    draft.touch()
    db = connect(draft)
    try:
        db.executescript(
            f"PRAGMA auto_vacuum = {'INCREMENTAL' if wal else 'NONE'};"
            f"BEGIN; {schema}; PRAGMA user_version = {FORMAT}; COMMIT;"
            f"PRAGMA journal_mode = {'WAL' if wal else 'DELETE'};"
        )
    finally:
        db.close()
    remove(path)
    draft.rename(path)


def remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def check_format(db: sqlite3.Connection, path: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise InputError(
            f"{path} has store format {found}, and this trackwatch reads up to {FORMAT}: upgrade it"
        )


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """Reads within it are all of one moment."""
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()


def empty_log(db: sqlite3.Connection) -> None:
    """Give back the write-ahead log's space, unless it is in use: waiting would block writers."""
    db.execute("PRAGMA busy_timeout = 0")
    try:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    finally:
        db.execute(f"PRAGMA busy_timeout = {_PATIENCE * 1000}")


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the file itself is bad, rather than the disk full or the file busy."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
