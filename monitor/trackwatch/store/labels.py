"""Labelled frames in the catalog. Whatever writes must be called inside a transaction."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from trackwatch.client.messages import Label, Labels
from trackwatch.model.conversion import labels_from
from trackwatch.model.frames import Frames
from trackwatch.model.refusal import Reason, Refusal
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.join import REACH, Address, Joiner, Place

_decode = msgspec.msgpack.Decoder(list[Label]).decode
_OF_CLIP = "FROM labels WHERE camera = ? AND clip = ? AND run = ? AND frame BETWEEN ? AND ?"
_INSERT = (
    "INSERT INTO labels (camera, clip, aim, objects, id, run, run_name, frame, time)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_WAITING = "FROM labels INDEXED BY labels_awaiting_frame WHERE camera = ? AND run IS NULL"


class LabelledFrame(NamedTuple):
    id: int  # grows with every arrival, so a correction has a new one
    frame: int
    time: float


class _Row(NamedTuple):
    camera: str
    clip: str
    aim: float | None
    objects: bytes


class LabelStore:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._db = catalog.db

    def put(
        self, message: Labels, place: Place | None, most_waiting: int, *, imported: bool = False
    ) -> None:
        """Store one labelled frame of a known camera, in place of any that it corrects."""
        aim = message.time if imported else None
        row = _Row(message.camera, str(message.clip), aim, msgspec.msgpack.encode(message.objects))
        if place is None:
            self._wait(row, Address.of(message), most_waiting)
        else:
            _check_kind(message.objects, place.run)
            self._join(row, place, None)
        query = "UPDATE cameras SET last_label_at = ? WHERE name = ?"
        self._db.execute(query, (time.time(), message.camera))

    def join_waiting(
        self, joiner: Joiner, run: Run, frames: Sequence[int], times: Sequence[float]
    ) -> None:
        """Join the labels that waited for these new frames."""
        select = f"SELECT id, run_name, frame, time {_WAITING} AND coalesce(run_name, ?) = ? AND"
        mine = run.camera, run.name, run.name
        rows = self._db.execute(
            f"{select} frame BETWEEN ? AND ? UNION ALL"
            f" {select} frame IS NULL AND time BETWEEN ? AND ?",
            (*mine, min(frames), max(frames), *mine, min(times) - REACH, max(times) + REACH),
        ).fetchall()
        for id_, *address in rows:
            with suppress(Refusal):  # it stays unjoined, and is counted as such
                if place := joiner.place(run.camera, Address(*address), waited=True):
                    query = f"SELECT {', '.join(_Row._fields)} FROM labels WHERE id = ?"
                    row = _Row(*self._db.execute(query, (id_,)).fetchone())
                    _check_kind(_decode(row.objects), place.run)
                    self._db.execute("DELETE FROM labels WHERE id = ?", (id_,))
                    self._join(row, place, id_)

    def clips(self, camera: str) -> list[tuple[str, int]]:
        """Each clip with each run that it has joined labels in."""
        query = "SELECT DISTINCT clip, run FROM labels WHERE camera = ? AND run IS NOT NULL"
        return self._db.execute(query, (camera,)).fetchall()

    def index(
        self, run: Run, clip: str, first: int = 0, last: int = 2**62, most: int = -1
    ) -> list[LabelledFrame]:
        rows = self._db.execute(
            f"SELECT id, frame, time {_OF_CLIP} ORDER BY frame LIMIT ?",
            (run.camera, clip, run.id, first, last, most),
        )
        return list(map(LabelledFrame._make, rows))

    def frames(self, run: Run, clip: str, first: int = 0, last: int = 2**62) -> Frames:
        rows = self._db.execute(
            f"SELECT frame, time, objects {_OF_CLIP} ORDER BY frame",
            (run.camera, clip, run.id, first, last),
        ).fetchall()
        labels = labels_from([(frame, _decode(blob)) for frame, _, blob in rows])
        points = labels.points if len(labels.ids) else bool(run.points)
        return replace(labels, times=np.array([row[1] for row in rows]), points=points)

    def _wait(self, row: _Row, address: Address, most: int) -> None:
        replaced = self._db.execute(
            f"DELETE {_WAITING} AND clip = ? AND run_name IS ? AND frame IS ? AND time IS ?",
            (row.camera, row.clip, *address),
        ).rowcount
        query = "SELECT waiting_labels FROM cameras WHERE name = ?"
        if (waiting := self._catalog.value(query, row.camera)) >= most and not replaced:
            raise Refusal(
                Reason.TOO_MANY_WAITING,
                f"{waiting} labelled frames of this camera already wait for their tracks"
                " (limits.waiting_labels)",
            )
        self._db.execute(_INSERT, (*row, None, None, *address))

    def _join(self, row: _Row, place: Place, waited_as: int | None) -> None:
        key = row.camera, row.clip, place.run.id, place.frame, place.frame
        if old := self._db.execute(f"SELECT id, aim, objects {_OF_CLIP}", key).fetchone():
            id_, aim, objects = old
            if aim is not None and row.aim is not None:  # a file with more frames than the tracker
                stays = (abs(aim - place.time), aim) <= (abs(row.aim - place.time), row.aim)
            else:
                stays = objects == row.objects if waited_as is None else id_ > waited_as
            if stays:
                return
            self._db.execute("DELETE FROM labels WHERE id = ?", (id_,))
        self._db.execute(_INSERT, (*row, waited_as, place.run.id, None, place.frame, place.time))


def _check_kind(objects: Sequence[Label], run: Run) -> None:
    if objects and run.points not in (None, objects[0].box is None):
        kind = "a `point`" if run.points else "a `box`"
        raise Refusal(Reason.INVALID, f"the tracks of this run have {kind}; so must its labels")
