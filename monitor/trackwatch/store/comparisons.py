"""Shadows against production. Only the scorer writes here, and it can compute all of it again."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from trackwatch.metrics.paired import PairedTotals
from trackwatch.model import encoding
from trackwatch.model.stream import Stream
from trackwatch.model.switches import Listed
from trackwatch.store.catalog import OF_STREAM
from trackwatch.store.database import sealed
from trackwatch.store.part_totals import flat, unflat
from trackwatch.store.results import BY_KEY, PartKey, PartRow, Results

# What the shadow did: it mended a switch of production's, or added one of its own.
Change: TypeAlias = Literal["mended", "added"]
_NOTHING = flat(PairedTotals())


@dataclass(frozen=True)
class Differing:
    """A switch that only one of production and a shadow makes."""

    switch: Listed  # with the run and the frames of the one that makes it
    change: Change
    frame: int  # the best guess at the first frame with the new id
    followed: bool  # as in DifferingSwitch
    counterpart: Listed  # the same, with the other one's run and its frames of the same labels


class Compared(NamedTuple):
    production: PartRow
    shadow: PartRow
    totals: PairedTotals
    switches: list[Differing]


def waiting(results: Results, most: int) -> list[tuple[PartKey, str, float]]:
    """Parts to compare again, each with its camera and since when. The longest waiting first."""
    query = "SELECT run, clip_id, first_frame, camera, since FROM uncompared ORDER BY since LIMIT ?"
    return [(PartKey(*key), camera, since) for *key, camera, since in results.db.rows(query, most)]


def waiting_since(results: Results, camera: str) -> float | None:
    query = "SELECT min(since) FROM uncompared WHERE camera = ?"
    since: float | None = results.db.value(query, camera)
    return since


def counterparts(results: Results, part: PartRow) -> list[PartRow]:
    """The parts that share labels with this one: shadows' for production's, and the reverse."""
    rows = results.db.rows(
        "SELECT DISTINCT parts.run, parts.clip_id, parts.first_frame FROM joins AS own"
        " CROSS JOIN joins AS other USING (label) CROSS JOIN parts"
        " WHERE own.run = ? AND own.clip_id = ? AND own.frame BETWEEN ? AND ?"
        " AND (other.shadow = '') != (own.shadow = '')"
        " AND parts.run = other.run AND parts.clip_id = other.clip_id AND parts.first_frame = ("
        "  SELECT max(first_frame) FROM parts AS earlier"
        "  WHERE run = other.run AND clip_id = other.clip_id AND first_frame <= other.frame)",
        *(*part.key, part.last_frame),
    )
    return [found for key in rows if (found := results.part(PartKey(*key)))]


def unshared_labels(results: Results, shadow: Stream, since: float) -> list[float]:
    """The times of production's scored frames whose labels join no frame of the shadow, rising."""
    rows = results.db.rows(
        "SELECT own.time FROM parts CROSS JOIN joins AS own USING (run, clip_id)"
        " LEFT JOIN joins AS other ON other.label = own.label AND other.shadow = ?2"
        " WHERE parts.camera = ?1 AND parts.shadow = '' AND +state = 'sound' AND last_time >= ?3"
        " AND own.frame BETWEEN first_frame AND last_frame AND +own.time >= ?3"
        " GROUP BY own.time HAVING count(other.label) = 0 ORDER BY own.time",
        *(*shadow, since),
    )
    return [time for (time,) in rows]


def replace(results: Results, key: PartKey, compared: Iterable[Compared]) -> None:
    """Give a part, of production or of a shadow, these comparisons in place of its old ones."""
    db = results.db
    db.run(f"DELETE FROM comparisons WHERE {BY_KEY}", *key)
    of_shadow = "shadow_run = ? AND clip_id = ? AND shadow_first_frame = ?"
    db.run(f"DELETE FROM comparisons WHERE {of_shadow}", *key)
    db.run(f"DELETE FROM uncompared WHERE {BY_KEY}", *key)
    for production, shadow, totals, switches in compared:
        row = *shadow.stream, *production.key, shadow.run, shadow.first_frame
        statement = "INSERT INTO comparisons VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        id_ = db.run(statement, *row, sealed(flat(totals).tobytes())).lastrowid
        db.run_each(
            "REPLACE INTO differing_switches VALUES (?, ?, ?, ?, ?, ?)",
            [
                (*shadow.stream, each.change, each.switch.id, id_, sealed(encoding.encode(each)))
                for each in switches
            ],
        )


def revision(results: Results, shadow: Stream) -> object:
    """Changes whenever the shadow's comparisons do."""
    return results.db.rows(f"SELECT count(*), max(id) FROM comparisons WHERE {OF_STREAM}", *shadow)


def total(results: Results, shadow: Stream) -> PairedTotals:
    db = results.db
    blobs = db.each(f"SELECT totals FROM comparisons WHERE {OF_STREAM} ORDER BY id", *shadow)
    numbers = sum((np.frombuffer(bytes(db.unsealed(blob))) for (blob,) in blobs), _NOTHING)
    return unflat(PairedTotals(), numbers)


def count_switches(results: Results, shadow: Stream, change: Change) -> int:
    query = f"SELECT count(*) FROM differing_switches WHERE {OF_STREAM} AND change = ?"
    return int(results.db.value(query, *shadow, change))


def switches(
    results: Results, shadow: Stream, change: Change, most: int, before: str | None = None
) -> list[Differing]:
    """Newest first, from the one whose id comes before `before`."""
    where = "id < coalesce(?, 'z') ORDER BY id DESC LIMIT ?"
    return _switches(results, shadow, change, where, before, most)


def switch(results: Results, shadow: Stream, change: Change, id_: str) -> Differing | None:
    return next(iter(_switches(results, shadow, change, "id = ?", id_)), None)


def newer_switch(results: Results, shadow: Stream, change: Change, id_: str) -> Differing | None:
    return next(iter(_switches(results, shadow, change, "id > ? ORDER BY id LIMIT 1", id_)), None)


def _switches(
    results: Results, shadow: Stream, change: Change, condition: str, *arguments: object
) -> list[Differing]:
    db = results.db
    query = (
        f"SELECT switch FROM differing_switches WHERE {OF_STREAM} AND change = ? AND {condition}"
    )
    rows = db.rows(query, *shadow, change, *arguments)
    return [encoding.decode(bytes(db.unsealed(blob)), Differing) for (blob,) in rows]
