"""Label Studio's video rectangles: keyframes in percent of the picture."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct

from trackwatch.client.messages import Coordinate
from trackwatch.formats.boxes import around_turned, to_corners
from trackwatch.formats.files import inside
from trackwatch.formats.limits import MAX_FRAMES, MAX_INTERPOLATED, at_most
from trackwatch.formats.reading import Reading
from trackwatch.formats.rows import Rows, choose, frame_rate
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Floats

_DEFAULT_RATE = 24
_Name: TypeAlias = str | int | None
_Frame = Annotated[int, Meta(ge=0, le=MAX_FRAMES)]


class _Keyframe(Struct):
    frame: _Frame
    x: Coordinate
    y: Coordinate
    width: Coordinate
    height: Coordinate
    rotation: Coordinate = 0
    enabled: bool = True
    time: Coordinate | None = None


class _Region(Struct, rename="camel"):
    sequence: list[_Keyframe]
    frames_count: Annotated[float, Meta(ge=0, le=MAX_FRAMES)] | None = None
    labels: list[str] = []


class _Result(Struct):
    id: _Name = None
    type: str | None = "videorectangle"
    value: Any = None


class _Annotation(Struct):
    result: list[_Result] = []
    id: _Name = None
    was_cancelled: bool = False


class _Task(Struct):
    id: _Name = None
    annotations: list[_Annotation] = []
    predictions: list[_Annotation | int] = []  # an export lists them by id


def recognises(task: dict[str, Any]) -> bool:
    return bool({"annotations", "predictions", "result"} & task.keys() or _minimal(task))


def read(tasks: list[Any], reading: Reading) -> Rows:
    annotations = {}
    for number, task in enumerate(msgspec.convert(tasks, list[dict[str, Any]]), 1):
        with inside(f"task {number}"):
            for name, annotation in _annotations(task, number):
                annotations[f"{name}/{number}" if name in annotations else name] = annotation
    name, (results, predicted) = choose(annotations or {"": ([], False)}, "annotations", reading)
    ids, regions = [], []
    for number, result in enumerate(results, 1):
        ids.append(str(number if result.id is None else result.id))
        with inside(f"region {ids[-1]}"):
            regions.append(msgspec.convert(result.value, _Region, strict=False))
    if not any(region.sequence for region in regions):
        raise InputError("no labelled frames: it has no video rectangles")
    if not reading.size:
        raise InputError(
            "Label Studio gives boxes in percent of the picture; give its size, as --size 1920x1080"
        )
    rows = _rows(ids, regions, reading.size)
    rows.chosen = (name,)
    if predicted:
        rows.warnings.append("holds a model's predictions, not annotations")
    if rows.fps == _DEFAULT_RATE and not reading.fps and not reading.label_fps:
        rows.warnings.append(
            f"counts frames at {_DEFAULT_RATE} fps, which Label Studio does by default whatever "
            "the video's rate; give the video's with --fps"
        )
    return rows


def _minimal(task: dict[str, Any]) -> list[dict[str, Any]]:
    """JSON-MIN puts the regions under the name of the project's control tag."""
    items = [item for value in task.values() if isinstance(value, list) for item in value]
    return [item for item in items if isinstance(item, dict) and "sequence" in item]


def _annotations(raw: dict[str, Any], number: int) -> list[tuple[str, tuple[list[_Result], bool]]]:
    """Each named "task/annotation", with its rectangles and whether a model made it."""
    if "result" in raw:
        raw = {"predictions" if "model_version" in raw else "annotations": [raw]}
    elif regions := _minimal(raw):
        annotation = {"id": raw.get("annotation_id"), "result": [{"value": r} for r in regions]}
        raw = {"id": raw.get("id"), "annotations": [annotation]}
    task = msgspec.convert(raw, _Task, strict=False)
    done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    found = done or [item for item in task.predictions if isinstance(item, _Annotation)]
    return [
        (
            f"{task.id or number}/{annotation.id or index}",
            (_rectangles(annotation.result), not done),
        )
        for index, annotation in enumerate(found, 1)
    ]


def _rectangles(results: list[_Result]) -> list[_Result]:
    """A region's other results, such as its choices, repeat its id and its keyframes."""
    drawn = {result.id for result in results if result.type == "videorectangle"}
    return [
        result
        for result in results
        if result.type == "videorectangle"
        or (
            result.id not in drawn and isinstance(result.value, dict) and "sequence" in result.value
        )
    ]


def _rows(ids: list[str], regions: list[_Region], size: tuple[int, int]) -> Rows:
    keyframes = [key for region in regions for key in region.sequence]
    length = int(max(region.frames_count or 0 for region in regions))
    end = max(length, *(key.frame for key in keyframes))
    stretches = [_stretches(region, end) for region in regions]
    counts = [sum(map(len, visible)) for visible in stretches]
    at_most(MAX_INTERPOLATED, sum(counts), "boxes once interpolated")
    table = np.vstack(
        [_interpolated(*pair) for pair in zip(regions, stretches, strict=True) if pair[1]]
    )

    boxes = to_corners(table[:, 1:5] * np.tile(size, 2) / 100, "xywh")
    owners = np.repeat(np.arange(len(regions)), counts).tolist()
    times = {key.frame: key.time for key in keyframes if key.time}
    return Rows(
        place=lambda index: f"region number {owners[index] + 1}",
        frames=table[:, 0],
        ids=[ids[owner] for owner in owners],
        # This also sets right the boxes that were drawn upwards or leftwards.
        values=around_turned(boxes, table[:, 5], boxes[:, :2]),
        classes=[(regions[owner].labels or [""])[0] for owner in owners],
        scores=np.full(len(table), np.nan),
        roles=np.zeros(len(table), np.uint8),
        covered=range(1, end + 1) if length else None,
        fps=frame_rate(times if len(times) > 1 else {0: 0, **times}),
        own_rate=True,
        size=size,
    )


def _stretches(region: _Region, end: int) -> list[range]:
    """An enabled keyframe lasts until the next, or to the end; any other, for its own frame."""
    region.sequence.sort(key=lambda key: key.frame)
    stops = [key.frame for key in region.sequence[1:]] + [end + 1]
    return [
        range(key.frame, stop if key.enabled else min(stop, key.frame + 1))
        for key, stop in zip(region.sequence, stops, strict=False)
    ]


def _interpolated(region: _Region, stretches: list[range]) -> Floats:
    """Frame, x, y, width, height and rotation, for each frame in which the region is visible."""
    frames = np.concatenate([np.arange(stretch.start, stretch.stop) for stretch in stretches])
    keys = np.array([(k.frame, k.x, k.y, k.width, k.height, k.rotation) for k in region.sequence])
    keys[:, 5] = np.unwrap(keys[:, 5], period=360)
    return np.column_stack([frames, *(np.interp(frames, keys[:, 0], key) for key in keys.T[1:])])
