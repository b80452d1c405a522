"""Whole clips: listing and removing them."""

from __future__ import annotations

from dataclasses import dataclass

from trackwatch.model.errors import InputError
from trackwatch.store import database
from trackwatch.store.catalog import Catalog


@dataclass(frozen=True)
class ClipRow:
    """A clip's labels in one run, or with no `run` those that wait for their frames."""

    camera: str
    clip: str
    run: str | None
    labelled_frames: int
    first_frame: int | None
    last_frame: int | None
    first_time: float | None
    last_time: float | None


def list_clips(catalog: Catalog, camera: str | None) -> list[ClipRow]:
    where, arguments = ("", ()) if camera is None else ("WHERE camera = ?", (camera,))
    rows = catalog.db.execute(
        "SELECT camera, clip, (SELECT name FROM runs WHERE id = run), count(*), min(frame),"
        f" max(frame), min(time), max(time) FROM labels {where} GROUP BY camera, clip, run",
        arguments,
    )
    return [ClipRow(*row) for row in rows]


def require_clip(catalog: Catalog, camera: str, clip: str) -> None:
    if not catalog.value("SELECT 1 FROM labels WHERE camera = ? AND clip = ?", camera, clip):
        raise InputError(f"camera {camera!r} has no clip {clip!r}; see `trackwatch labels list`")


def remove_clip(catalog: Catalog, camera: str, clip: str) -> int:
    """Returns how many labelled frames went."""
    with database.transaction(catalog.db):
        require_clip(catalog, camera, clip)
        release_footage(catalog, camera, clip)
        query = "DELETE FROM labels WHERE camera = ? AND clip = ?"
        return catalog.db.execute(query, (camera, clip)).rowcount


def release_footage(catalog: Catalog, camera: str, clip: str) -> None:
    """Have retention look again at the files that it kept for this clip's runs."""
    catalog.db.execute(
        "UPDATE files SET state = 'closed' WHERE state = 'kept' AND id IN (SELECT file FROM"
        " holdings WHERE run IN (SELECT run FROM labels WHERE camera = ? AND clip = ?))",
        (camera, clip),
    )
