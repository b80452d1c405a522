"""Tracks in the form in which they are kept: some seconds of one run, compressed without loss.

A box is close to the same track's box one frame earlier, so rows are put in order of track and only
the differences of their float32 bit patterns are stored, with bytes of equal rank side by side.
"""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

from trackwatch.model.frames import Floats, Frames, Ints, starts_of

_decode = msgspec.msgpack.Decoder(tuple[bytes, bytes, list[bytes]]).decode
_decode_names = msgspec.msgpack.Decoder(tuple[list[str], list[str]]).decode
# Only one thread of one process writes chunks.
_compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress


def encode(tracks: Frames) -> tuple[bytes, bytes]:
    """The stamps (numbers and times) and the data of a chunk."""
    assert tracks.times is not None
    stamps = np.diff(np.stack([tracks.numbers, tracks.times.view(np.int64)]), prepend=0)
    ids, id_names = _used(tracks.ids, tracks.id_names)
    classes, class_names = _used(tracks.classes, tracks.class_names)
    order = _by_track(ids, len(id_names))
    values = np.empty((5, len(ids)), "<f4")
    values[:4], values[4] = tracks.boxes.T, tracks.scores
    steps = np.diff(values.view("<i4").take(order, axis=1), prepend=np.int32(0))
    codes = np.concatenate([tracks.counts, np.diff(ids, prepend=0), classes[order]])
    data = (
        _compress(msgspec.msgpack.encode((id_names, class_names))),
        _compress(_planes(codes.astype("<i4")).tobytes()),
        [_compress(plane.tobytes()) for plane in _planes(steps << 1 ^ steps >> 31)],
    )
    return _compress(_planes(stamps.astype("<i8")).tobytes()), msgspec.msgpack.encode(data)


def decode_stamps(stamps: bytes) -> tuple[Ints, Floats]:
    numbers, times = _whole([zstandard.decompress(stamps)], "<i8").reshape(2, -1).cumsum(axis=1)
    return numbers, times.view(np.float64)


def decode(stamps: bytes, data: bytes, *, values: bool = True) -> Frames:
    """Without `values`, which are most of the work, boxes and confidences are NaN."""
    numbers, times = decode_stamps(stamps)
    names, packed_codes, planes = _decode(data)
    id_names, class_names = _decode_names(zstandard.decompress(names))
    codes = _whole([zstandard.decompress(packed_codes)], "<i4").astype(np.int64)
    id_steps, classes = codes[len(numbers) :].reshape(2, -1)
    ids = id_steps.cumsum()
    place = np.empty(len(ids), np.int64)
    place[_by_track(ids, len(id_names))] = np.arange(len(ids))
    boxes, scores = np.broadcast_to(np.nan, (len(ids), 4)), np.broadcast_to(np.nan, len(ids))
    if values:
        folded = _whole([zstandard.decompress(plane) for plane in planes], "<u4").reshape(5, -1)
        steps = folded >> 1 ^ -(folded & 1)
        rows = steps.cumsum(axis=1, dtype="<u4").view("<f4").take(place, axis=1)
        boxes, scores = rows[:4].T.astype(np.float64, order="C"), rows[4].astype(np.float64)
    return Frames(
        numbers=numbers,
        times=times,
        starts=starts_of(codes[: len(numbers)]),
        ids=ids,
        id_names=id_names,
        boxes=boxes,
        scores=scores,
        classes=classes[place],
        class_names=class_names,
        roles=np.zeros(len(ids), np.uint8),
    )


def _used(codes: Ints, names: Sequence[str]) -> tuple[Ints, list[str]]:
    if len(names) == 1:
        return codes, list(names)
    used = np.zeros(len(names), np.bool_)
    used[codes] = True
    return starts_of(used).take(codes), [names[i] for i in np.flatnonzero(used).tolist()]


def _by_track(ids: Ints, count: int) -> NDArray[np.intp]:
    # NumPy sorts narrow integers by radix, several times as fast.
    return np.argsort(ids.astype(np.min_scalar_type(count)), kind="stable")


def _planes(values: NDArray[np.integer]) -> NDArray[np.uint8]:
    return values.reshape(-1).view(np.uint8).reshape(-1, values.itemsize).T


def _whole(planes: Sequence[bytes], dtype: str) -> NDArray[np.integer]:
    rows = np.frombuffer(b"".join(planes), np.uint8).reshape(np.dtype(dtype).itemsize, -1)
    return np.stack(list(rows), axis=1).reshape(-1).view(dtype)
