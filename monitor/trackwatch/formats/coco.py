"""COCO video, as mmtracking and TAO write it."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta, Struct

from trackwatch.formats.files import inside
from trackwatch.formats.limits import MAX_FRAME_NUMBER
from trackwatch.formats.reading import LEAST_FPS, MOST_FPS, Reading
from trackwatch.formats.rows import Row, Rows, choose
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Role
from trackwatch.model.ids import id_of

_Key: TypeAlias = int | str
_Frame = Annotated[int, Meta(ge=0, lt=MAX_FRAME_NUMBER)]
_Pixels = Annotated[float, Meta(ge=0, le=1e6)]


class _Named(Struct):
    id: _Key
    name: str | None = None


class _Video(_Named):
    fps: Annotated[float, Meta(ge=0, le=MOST_FPS)] | None = None
    not_exhaustive_category_ids: list[_Key] = []


class _Image(Struct):
    id: _Key
    video_id: _Key = ""
    frame_id: _Frame | None = None
    frame_index: _Frame | None = None  # TAO's place in the video; its frame_id counts images
    width: _Pixels | None = None
    height: _Pixels | None = None


class _Annotation(Struct):
    image_id: _Key
    bbox: tuple[float, float, float, float]
    instance_id: int | float | str | None = None
    track_id: int | float | str | None = None
    category_id: _Key = ""
    iscrowd: bool | None = False
    ignore: bool | None = False


class _File(Struct):
    images: list[_Image]
    annotations: list[_Annotation] = []
    videos: list[_Video] = []
    categories: list[_Named] = []


def read(document: object, reading: Reading) -> Rows:
    file = msgspec.convert(document, _File, strict=False)
    known = Counter(str(image.id) for image in file.images)
    if not known:
        raise InputError("no labelled frames: it lists no images")
    if len(known) < len(file.images):
        raise InputError(f"two images have the id {known.most_common(1)[0][0]}")
    chosen, video, images = _choose_video(file, reading)
    frames = {str(image.id): _frame(image) for image in images}
    if len(set(frames.values())) < len(frames):
        raise InputError("two images have the same `frame_id` and `video_id`")

    classes = {str(category.id): category.name for category in file.categories}
    rows = []
    for index, item in enumerate(file.annotations):
        place, image, category = f"annotations[{index}]", str(item.image_id), str(item.category_id)
        if image not in known:
            raise InputError(f"{place}: no image has the id {image}")
        if image in frames:
            with inside(place):
                id_ = id_of(item.track_id if item.instance_id is None else item.instance_id)
            role = Role.DISTRACTOR if item.iscrowd or item.ignore else Role.SCORED
            class_ = classes.get(category) or category
            rows.append(Row(place, frames[image], id_, item.bbox, class_, role=role))
    width, height = round(images[0].width or 0), round(images[0].height or 0)
    partly = "is not labelled exhaustively, so tracks on unlabelled objects are false positives"
    return Rows.of(
        rows,
        convention="xywh",
        listed=list(frames.values()),
        fps=video.fps if video.fps and video.fps >= LEAST_FPS else None,
        size=(width, height) if width and height else None,
        warnings=[partly] if video.not_exhaustive_category_ids else [],
        chosen=(chosen,),
    )


def _choose_video(file: _File, reading: Reading) -> tuple[str, _Video, list[_Image]]:
    images = defaultdict(list)
    for image in file.images:
        images[str(image.video_id)].append(image)
    videos = {key: _Video(key) for key in images} | {str(video.id): video for video in file.videos}
    uses = Counter(video.name for video in videos.values())
    unique = {key: video.name for key, video in videos.items() if uses[video.name] == 1}
    named = {unique.get(key) or key: key for key in images}
    name, key = choose(named, "videos", reading)
    return name, videos[key], images[key]


def _frame(image: _Image) -> int:
    number = image.frame_id if image.frame_index is None else image.frame_index
    if number is None:
        raise InputError(
            f"image {image.id} has no `frame_id`, so this is COCO for still images; "
            "export the labels as COCO video, CVAT for video or MOT 1.1"
        )
    return number + 1
