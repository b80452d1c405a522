"""Small maps of where each picture changes, and of where each frame has boxes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from trackwatch.model.frames import Frames, Ints

Grey: TypeAlias = NDArray[Any]  # height × width bytes
Maps: TypeAlias = NDArray[Any]  # count × height × width bytes

COMPARED_PIXELS, FINE_PIXELS, COARSE_PIXELS = 40_000, 20_000, 4_000  # at most
# In grey levels. Less is the encoder's noise. More says nothing new, and would favour contrast.
LEAST_CHANGE, MOST_CHANGE = 4, 40
_COUNTED_CHANGE = (np.arange(256).clip(LEAST_CHANGE, MOST_CHANGE) - LEAST_CHANGE).astype(np.uint8)
# A box's map is a flat-topped arch that ends this many widths and heights from its centre. So it
# fits best when it is centred, also if it is loose, or if its object changes only along the edges.
ARCH = 0.62, 0.55
ARCH_AT_EDGE = 0.6


class PictureMaps(NamedTuple):
    """A map for each picture, which is all zero where it cannot be made."""

    fine: Maps  # where it differs from the picture before and the one after
    coarse: Maps  # that, and where it differs from the background


def picture_maps(pictures: Iterable[Grey | None], places: Ints, count: int) -> PictureMaps | None:
    """The maps of `count` pictures in a row, of which those at `places` are given.

    A picture that lacks a neighbour gets no map, as its change would lie half a picture aside.
    """
    fine = coarse = greys = np.zeros((0, 0, 0), np.uint8)
    mapped, last_place = np.zeros(count, bool), -2
    previous = earlier_change = None
    for place, picture in zip(places.tolist(), pictures, strict=True):
        if picture is None:
            continue
        current, change = halved(picture, COMPARED_PIXELS), None
        if previous is None:
            fine = np.zeros((count, *halved(current, FINE_PIXELS).shape), np.uint8)
            coarse, greys = np.zeros((2, count, *halved(current, COARSE_PIXELS).shape), np.uint8)
        elif current.shape != previous.shape:  # the camera was set to another size
            current = cv2.resize(current, previous.shape[::-1], interpolation=cv2.INTER_AREA)
        greys[place] = halved(current, COARSE_PIXELS)
        if previous is not None and place == last_place + 1:
            change = _difference(current, previous)
        if change is not None and earlier_change is not None:
            # What changes on both sides is where the object is now, so it counts most.
            both = np.minimum(change, earlier_change)
            fine[last_place] = halved(change + earlier_change + both + both, FINE_PIXELS)
            coarse[last_place] = halved(fine[last_place], COARSE_PIXELS)
            mapped[last_place] = True
        previous, earlier_change, last_place = current, change, place
    if not mapped.any():
        return None
    background = usual(greys[mapped])
    for place in np.flatnonzero(mapped):
        coarse[place] += _difference(greys[place], background)
    return PictureMaps(fine, coarse)


def box_maps(tracks: Frames, size: tuple[int, int], shape: tuple[int, ...]) -> Maps:
    """For each frame, how much of each cell its boxes cover. `size` is that of their picture."""
    height, width = shape
    boxes = (tracks.boxes * np.tile([width / size[0], height / size[1]], 2)).astype(np.float32)
    across = _arches(boxes[:, 0], boxes[:, 2], ARCH[0], width)
    down = _arches(boxes[:, 1], boxes[:, 3], ARCH[1], height)
    maps = np.empty((len(tracks), height, width), np.uint8)
    for index, rows in enumerate(map(tracks.rows, range(len(tracks)))):
        cv2.convertScaleAbs(down[rows].T @ across[rows], maps[index], 255)
    return maps


def usual(maps: Maps) -> Grey:
    """The median of each cell."""
    some = np.sort(maps[:: len(maps) // 16 + 1], axis=0, kind="stable")
    middle: Grey = some[(len(some) - 1) // 2]
    return middle


def _difference(one: Grey, other: Grey) -> Grey:
    return cv2.LUT(cv2.absdiff(one, other), _COUNTED_CHANGE)


def _arches(low: NDArray[Any], high: NDArray[Any], reach: float, cells: int) -> NDArray[Any]:
    offsets = np.arange(cells, dtype=np.float32) + 0.5 - (low + high)[:, None] / 2
    offsets /= np.maximum(reach * (high - low), 1)[:, None]
    arches: NDArray[Any] = ((1 - offsets**2) * (ARCH_AT_EDGE / (1 - (0.5 / reach) ** 2))).clip(0, 1)
    return arches


def halved(image: Grey, most_pixels: int) -> Grey:
    """Halving is the one reduction for which OpenCV has fast code."""
    while image.size > most_pixels and min(image.shape) > 1:
        height, width = image.shape
        size = -(-width // 2), -(-height // 2)
        if height % 2 or width % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return image


def products(boxes: NDArray[Any], changes: NDArray[Any], pairs: Ints) -> NDArray[Any]:
    """The dot product of each frame's map with the map of each picture in its row of `pairs`."""
    found = np.empty(pairs.shape, np.float32)
    # Frames that follow each other ask for nearly the same pictures, so one matrix product serves.
    step = max(24, pairs.shape[1] // 4)
    for start in range(0, len(pairs), step):
        wanted = pairs[start : start + step]
        first, last = wanted.min(), wanted.max()
        left, right = boxes[start : start + step], changes[first : last + 1]
        table = _flat(left) @ _flat(right).T
        found[start : start + step] = np.take_along_axis(table, wanted - first, axis=1)
    return found


def _flat(maps: NDArray[Any]) -> NDArray[np.float32]:
    return maps.reshape(len(maps), -1).astype(np.float32, copy=False)
