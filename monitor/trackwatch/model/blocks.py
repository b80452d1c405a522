"""Blocks: tracks as columns, the form in which they are sent, acknowledged and archived."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from itertools import accumulate, chain, count
from math import nan
from struct import pack
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from trackwatch.client.messages import Block, Id, Track
from trackwatch.model.frames import Floats, Frames, Ints, starts_of


class PackedFrame(NamedTuple):
    """One frame's share of a block's columns."""

    ids: bytes
    boxes: bytes
    scores: bytes
    classes: bytes


class _Codes(dict[Id, int]):
    """Numbers names as they come, so that each is spelt and checked once, not on every box."""

    def __init__(self, spell: Callable[[Id], Id]) -> None:
        self._spell = spell
        self.names: list[Id] = []

    def __missing__(self, name: Id) -> int:
        self.names.append(self._spell(name))
        code = self[name] = len(self.names) - 1
        return code


class BlockBuilder:
    """Gathers frames that came as single messages into a block."""

    def __init__(self, spell_id: Callable[[Id], Id], spell_class: Callable[[Id], Id]) -> None:
        self.frames: dict[int, PackedFrame] = {}
        self.times: dict[int, float] = {}
        self._ids, self._classes = _Codes(spell_id), _Codes(spell_class)

    def pack(self, objects: Sequence[Track], points: bool) -> PackedFrame:
        """Raises TypeError where an object lacks its box, or its point."""
        ids, classes, edges = self._ids, self._classes, list[float]()
        for item in objects:
            edges += item.point * 2 if points else item.box  # type: ignore[arg-type,operator]
        count = len(objects)
        return PackedFrame(  # `pack` is several times as fast as `array`
            pack(f"{count}I", *[ids[item.id] for item in objects]),
            pack(f"{4 * count}f", *edges),
            pack(f"{count}f", *[nan if item.score is None else item.score for item in objects]),
            pack(f"{count}I", *[classes[item.class_] for item in objects]),
        )

    def add(self, frame: int, time: float, packed: PackedFrame) -> None:
        self.frames[frame], self.times[frame] = packed, time

    def block(self) -> Block:
        ids, boxes, scores, classes = map(b"".join, zip(*self.frames.values(), strict=True))
        return Block(
            frames=array("q", self.times).tobytes(),
            times=array("d", self.times.values()).tobytes(),
            counts=array("I", [len(each.ids) // 4 for each in self.frames.values()]).tobytes(),
            ids=ids,
            boxes=boxes,
            scores=scores,
            classes=classes,
            id_names=self._ids.names,
            class_names=self._classes.names,
        )


def without_first(block: Block, frames: int) -> Block:
    """The rest of a block as it was sent."""
    boxes = sum(memoryview(block.counts).cast("I")[:frames])
    return Block(
        *(block.frames[8 * frames :], block.times[8 * frames :], block.counts[4 * frames :]),
        *(block.ids[4 * boxes :], block.boxes[16 * boxes :], block.scores[4 * boxes :]),
        *(block.classes[4 * boxes :], block.id_names, block.class_names),
    )


def narrowed(block: Block) -> Block:
    """A quarter smaller, for the store: codes of one byte where names are few, and none for one.

    Its codes must be in range.
    """

    def narrow(codes: bytes, names: list[Id]) -> bytes:
        return b"" if len(names) == 1 else codes[::4] if len(names) <= 256 else codes

    ids, classes = narrow(block.ids, block.id_names), narrow(block.classes, block.class_names)
    return msgspec.structs.replace(block, ids=ids, classes=classes)


def stamps_of(blocks: Sequence[Block]) -> tuple[Ints, Floats]:
    """Frame numbers and times."""
    numbers = np.frombuffer(bytearray().join([block.frames for block in blocks]), "<i8")
    return numbers, np.frombuffer(bytearray().join([block.times for block in blocks]), "<f8")


def frames_of(blocks: Sequence[Block]) -> Frames:
    """The frames of blocks, narrowed or not, without the boxes whose id is None.

    Boxes and confidences are still float32, as the archive wants them; see `widened`.
    """

    def column(name: str, dtype: str) -> NDArray[Any]:
        return np.frombuffer(b"".join([getattr(block, name) for block in blocks]), dtype)

    sizes = [len(block.scores) // 4 for block in blocks]
    ids, id_names = _renumber([(block.ids, block.id_names) for block in blocks], sizes)
    classes, class_names = _renumber([(b.classes, b.class_names) for b in blocks], sizes)
    numbers, times = stamps_of(blocks)
    frames = Frames(
        numbers=numbers,
        times=times,
        starts=starts_of(column("counts", "<u4").astype(np.int64)),
        ids=ids,
        id_names=id_names,
        boxes=column("boxes", "<f4").reshape(-1, 4),
        scores=column("scores", "<f4"),
        classes=classes,
        class_names=class_names,
        roles=np.zeros(len(ids), np.uint8),
    )
    return frames.where(ids >= 0).in_order()


def widened(tracks: Frames) -> Frames:
    """In float64, which scores are computed in."""
    boxes, scores = tracks.boxes.astype(np.float64), tracks.scores.astype(np.float64)
    return tracks.changed(boxes=boxes, scores=scores)


def _renumber(
    columns: Sequence[tuple[bytes, list[Id]]], sizes: list[int]
) -> tuple[Ints, list[str]]:
    """From each block's own codes and names to common ones, with -1 for None."""
    entries = list(chain.from_iterable(names for _, names in columns))
    distinct = dict.fromkeys(entries)
    if len(distinct) == 1 and None not in distinct:
        return np.zeros(sum(sizes), np.int64), list(map(str, distinct))
    names = [name for name in distinct if name is not None]
    common = dict(zip([None, *names], count(-1)))
    lookup = np.fromiter(map(common.__getitem__, entries), np.int64, len(entries))
    offsets = np.fromiter(accumulate((len(names) for _, names in columns), initial=0), np.int64)
    codes = [
        np.frombuffer(codes or bytes(size), "<u4" if len(codes) > size else np.uint8)
        for (codes, _), size in zip(columns, sizes, strict=True)
    ]
    return lookup.take(offsets[:-1].repeat(sizes) + np.concatenate(codes)), list(map(str, names))
