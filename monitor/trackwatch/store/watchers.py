"""What each camera's watcher remembers, what it last reported, and the switches it suspects."""

from __future__ import annotations

from collections.abc import Iterable

from trackwatch.drift import Report, Suspect, Watcher
from trackwatch.model import encoding
from trackwatch.store.catalog import Catalog


def state(catalog: Catalog, camera: str) -> bytes | None:
    found: bytes | None = catalog.value("SELECT state FROM watchers WHERE camera = ?", camera)
    return found


def row(camera: str, watcher: Watcher) -> tuple[str, bytes, bytes]:
    """Apart from `save`, so that the catalog is not locked while this is worked out."""
    return camera, encoding.encode(watcher.report()), watcher.dump()


def save(catalog: Catalog, watcher: tuple[str, bytes, bytes]) -> None:
    catalog.db.execute("INSERT OR REPLACE INTO watchers VALUES (?, ?, ?)", watcher)


def report(catalog: Catalog, camera: str) -> Report | None:
    stored = catalog.value("SELECT report FROM watchers WHERE camera = ?", camera)
    return encoding.decode(stored, Report) if stored else None


def add_suspects(catalog: Catalog, camera: str, suspects: Iterable[tuple[int, Suspect]]) -> None:
    catalog.db.executemany(
        "INSERT OR IGNORE INTO suspects VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(camera, s.time, run, s.frame, s.from_id, s.to_id, s.reason) for run, s in suspects],
    )
