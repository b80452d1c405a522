"""Blocks: tracks as columns, the form in which they are sent, acknowledged and archived."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackwatch.client.messages import Block, Id, Track
from trackwatch.model.frames import Frames, Ints, starts_of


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
        return PackedFrame(
            array("I", [ids[item.id] for item in objects]).tobytes(),
            array("f", edges).tobytes(),
            array("f", [nan if item.score is None else item.score for item in objects]).tobytes(),
            array("I", [classes[item.class_] for item in objects]).tobytes(),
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


def frames_of(blocks: Sequence[Block]) -> Frames:
    """The frames of stored blocks, without the boxes whose id is None.

    Boxes and confidences are still float32, as the archive wants them; see `widened`.
    """

    def column(name: str, dtype: str) -> NDArray[np.generic]:
        return np.frombuffer(b"".join([getattr(block, name) for block in blocks]), dtype)

    sizes = [len(block.ids) // 4 for block in blocks]
    ids, id_names = _renumber(column("ids", "<u4"), [b.id_names for b in blocks], sizes)
    classes, class_names = _renumber(
        column("classes", "<u4"), [b.class_names for b in blocks], sizes
    )
    frames = Frames(
        numbers=column("frames", "<i8").astype(np.int64),
        times=column("times", "<f8").astype(np.float64),
        starts=starts_of(column("counts", "<u4").astype(np.int64)),
        ids=ids,
        id_names=id_names,
        boxes=column("boxes", "<f4").reshape(-1, 4),  # type: ignore[arg-type]
        scores=column("scores", "<f4"),  # type: ignore[arg-type]
        classes=classes,
        class_names=class_names,
        roles=np.zeros(len(ids), np.uint8),
    )
    return frames.where(ids >= 0).in_order()


def widened(tracks: Frames) -> Frames:
    """In float64, which scores and signals are computed in."""
    boxes, scores = tracks.boxes.astype(np.float64), tracks.scores.astype(np.float64)
    return replace(tracks, boxes=boxes, scores=scores)


def _renumber(
    codes: NDArray[np.generic], tables: Sequence[list[Id]], sizes: list[int]
) -> tuple[Ints, list[str]]:
    """From each block's own codes to common ones, with -1 for None."""
    entries = list(chain.from_iterable(tables))
    names = [name for name in dict.fromkeys(entries) if name is not None]
    common: dict[Id, int] = {None: -1, **{name: code for code, name in enumerate(names)}}
    offsets = np.repeat(list(accumulate(map(len, tables[:-1]), initial=0)), sizes)
    lookup = np.fromiter(map(common.__getitem__, entries), np.int64, len(entries))
    return lookup[offsets + codes.astype(np.int64)], list(map(str, names))
