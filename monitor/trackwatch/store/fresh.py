"""Tracks in the form in which they are acknowledged: quick to write, not compressed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from math import nan
from struct import Struct

import msgspec
import numpy as np
from numpy.typing import NDArray

from trackwatch.client.messages import Id, Track, is_untracked
from trackwatch.model.frames import Floats, Frames, Ints, starts_of

_ROW = np.dtype([("id", "<u4"), ("class", "<u4"), ("box", "<f4", 4), ("score", "<f4")])
_STAMP = np.dtype([("number", "<i8"), ("time", "<f8")])
_pack_row = Struct("<II5f").pack
_pack_stamp = Struct("<qd").pack
_decode = msgspec.msgpack.Decoder(tuple[list[Id], list[Id], list[int], bytes]).decode


class Batch:
    """The frames of one run that wait for the next commit."""

    def __init__(self, check_name: Callable[[Id], None]) -> None:
        self.rows: dict[int, bytes] = {}
        self.times: dict[int, float] = {}
        self._check_name = check_name
        self._ids: dict[Id, int] = {}
        self._classes: dict[Id, int] = {}

    def pack(self, objects: Sequence[Track], points: bool) -> bytes:
        """Raises TypeError where an object lacks its box, or its point."""
        ids, classes, rows = self._ids, self._classes, []
        for item in objects:
            left, top, right, bottom = item.point * 2 if points else item.box  # type: ignore[misc,operator]
            # Names are numbered as they come, so each is checked once and not on every box.
            if (id_ := ids.get(item.id)) is None:
                self._check_name(item.id)
                id_ = ids[item.id] = len(ids)
            if (class_ := classes.get(item.class_)) is None:
                self._check_name(item.class_)
                class_ = classes[item.class_] = len(classes)
            score = nan if item.score is None else item.score
            rows.append(_pack_row(id_, class_, left, top, right, bottom, score))
        return b"".join(rows)

    def add(self, frame: int, time: float, packed: bytes) -> None:
        self.rows[frame] = packed
        self.times[frame] = time

    def stamps(self) -> bytes:
        return b"".join(map(_pack_stamp, self.times, self.times.values()))

    def data(self) -> bytes:
        counts = [len(packed) // _ROW.itemsize for packed in self.rows.values()]
        names = list(self._ids), list(self._classes)
        return msgspec.msgpack.encode((*names, counts, b"".join(self.rows.values())))


def read_stamps(blobs: Sequence[bytes]) -> tuple[Ints, Floats]:
    stamps = np.frombuffer(b"".join(blobs), _STAMP)
    return stamps["number"], stamps["time"]


def read(batches: Sequence[tuple[bytes, bytes]]) -> Frames:
    """The frames in some (stamps, data) rows, without their untracked detections."""
    ids, classes, counts, pieces = zip(*(_decode(data) for _, data in batches), strict=True)
    rows = np.frombuffer(b"".join(pieces), _ROW)
    sizes = [len(piece) // _ROW.itemsize for piece in pieces]
    id_codes, id_names = _renumber(rows["id"], ids, sizes, _id_name)
    class_codes, class_names = _renumber(rows["class"], classes, sizes, _class_name)
    numbers, times = read_stamps([stamps for stamps, _ in batches])
    frames = Frames(
        numbers=numbers.copy(),
        times=times.copy(),
        starts=starts_of(np.fromiter(chain.from_iterable(counts), np.int64)),
        ids=id_codes,
        id_names=id_names,
        boxes=rows["box"].astype(np.float64),
        scores=rows["score"].astype(np.float64),
        classes=class_codes,
        class_names=class_names,
        roles=np.zeros(len(rows), np.uint8),
    )
    return frames.where(id_codes >= 0).in_order()


def _id_name(id_: Id) -> str | None:
    return None if is_untracked(id_) else str(id_)


def _class_name(class_: Id) -> str:
    return "" if class_ is None else str(class_)


def _renumber(
    codes: NDArray[np.integer],
    tables: Sequence[list[Id]],
    sizes: list[int],
    name_of: Callable[[Id], str | None],
) -> tuple[Ints, list[str]]:
    """From each batch's own codes to common ones, with -1 for what has no name."""
    entries = list(chain.from_iterable(tables))
    names: dict[str, int] = {}
    common = {
        entry: -1 if (name := name_of(entry)) is None else names.setdefault(name, len(names))
        for entry in dict.fromkeys(entries)
    }
    offsets = np.repeat(list(accumulate(map(len, tables[:-1]), initial=0)), sizes)
    lookup = np.fromiter(map(common.__getitem__, entries), np.int64, len(entries))
    return lookup[codes + offsets], list(names)
