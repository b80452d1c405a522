"""Blocks of tracks that are acknowledged and not yet archived: quick to write, not compressed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec

from trackwatch.client.messages import Block
from trackwatch.model.stream import Stream
from trackwatch.store.catalog import Catalog
from trackwatch.store.database import sealed

Axis = Literal["frame", "time"]

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(list[Block]).decode


class Extent(NamedTuple):
    """Where some frames of one run lie."""

    run: int
    first_frame: int
    last_frame: int
    first_time: float
    last_time: float


class Waiting(NamedTuple):
    """A stream's pending tracks."""

    stream: Stream
    runs: list[int]
    oldest: float  # arrival times
    newest: float
    frames: int


def add(catalog: Catalog, extent: Extent, frames: int, blocks: Sequence[Block], now: float) -> None:
    statement = "INSERT INTO pending VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
    catalog.db.run(statement, *extent, frames, now, sealed(_encode(blocks)))


def overlapping(catalog: Catalog, run: int, axis: Axis, low: float, high: float) -> list[Block]:
    query = f"SELECT blocks FROM pending WHERE run = ? AND last_{axis} >= ? AND first_{axis} <= ?"
    rows = catalog.db.rows(query, run, low, high)
    return [block for (blob,) in rows for block in _decode(catalog.db.unsealed(blob))]


def waiting(catalog: Catalog) -> list[Waiting]:
    """Those that have waited longest first."""
    rows = catalog.db.rows(
        "SELECT camera, shadow, group_concat(run), min(oldest), max(newest), sum(waiting) FROM ("
        " SELECT run, min(arrived) AS oldest, max(arrived) AS newest, sum(frames) AS waiting"
        " FROM pending GROUP BY run"
        ") CROSS JOIN runs ON runs.id = run GROUP BY camera, shadow ORDER BY 4"
    )
    return [
        Waiting(Stream(camera, shadow), sorted(map(int, runs.split(","))), oldest, newest, frames)
        for camera, shadow, runs, oldest, newest, frames in rows
    ]


def oldest(
    catalog: Catalog, run: int, frames: int, most_bytes: int
) -> tuple[list[int], list[Block]]:
    """The ids and the blocks of a run's first rows, until they reach either limit."""
    ids, blocks = [], []
    query = "SELECT id, frames, blocks FROM pending WHERE run = ? ORDER BY last_frame"
    for id_, count, blob in catalog.db.each(query, run):
        ids.append(id_)
        blocks += _decode(catalog.db.unsealed(blob))
        frames, most_bytes = frames - count, most_bytes - len(blob)
        if frames <= 0 or most_bytes <= 0:
            break
    return ids, blocks


def remove(catalog: Catalog, ids: Iterable[int]) -> None:
    catalog.db.run_each("DELETE FROM pending WHERE id = ?", zip(ids))


def is_empty(catalog: Catalog) -> bool:
    return not catalog.db.value("SELECT 1 FROM pending LIMIT 1")
