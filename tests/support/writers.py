"""The same boxes, written as each tool writes them.

A writer takes a folder, boxes, and the frames that were looked at, and returns the path to read.
"""

import json
import zipfile
from itertools import groupby
from typing import NamedTuple

SIZE = 1280, 640
FPS = 25


class Box(NamedTuple):
    frame: int  # from 1
    id: object
    left: float
    top: float
    width: float
    height: float
    class_: str = "person"
    score: float = 0.75

    @property
    def corners(self):
        return [self.left, self.top, self.left + self.width, self.top + self.height]


def walkers(frames=range(1, 41), people=3):
    """Quarter pixels, which every format holds exactly."""
    return [
        Box(
            n, id_, 300 * id_ - 200 + (3 + id_) * n * (-1) ** id_ / 4 + 2 * n, 90.25 * id_, 40, 99.5
        )
        for n in frames
        for id_ in range(1, people + 1)
    ]


def flawed(boxes):
    """A tracker with an error of each kind: a miss, a false positive and a switch."""
    tracks = [box._replace(left=box.left + 1.25, id=box.id + 10) for box in boxes]
    tracks = [box._replace(id=20) if box.id == 11 and box.frame > 25 else box for box in tracks]
    tracks = [box for box in tracks if (box.frame, box.id) != (11, 12)]
    return [*tracks, Box(21, 30, 1100, 500, 30, 60)]


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def mot_lines(boxes, ending):
    return "".join(",".join(map(str, [*box[:6], *ending(box)])) + "\n" for box in boxes)


def mot_labels(folder, boxes, frames):
    return save(folder / "truth.txt", mot_lines(boxes, lambda box: (1, box.class_, 1)))


def mot_tracks(folder, boxes, frames):
    text = mot_lines(boxes, lambda box: (box.score, box.class_, -1, -1))
    return save(folder / "tracks.txt", text)


def cvat_mot_zip(folder, boxes, frames):
    names = sorted({box.class_ for box in boxes})
    text = mot_lines(boxes, lambda box: (1, names.index(box.class_) + 1, 1.0))
    return zipped(folder / "mot.zip", {"gt/gt.txt": text, "gt/labels.txt": "\n".join(names)})


def by_track(boxes):
    def key(box):
        return str(box.id), box.class_

    return [(*name, list(track)) for name, track in groupby(sorted(boxes, key=key), key)]


def cvat_xml(folder, boxes, frames):
    lines = ['<?xml version="1.0" encoding="utf-8"?>', "<annotations><version>1.1</version>"]
    for id_, class_, track in by_track(boxes):
        lines.append(f'<track id="{id_}" label="{class_}">')
        present = {box.frame for box in track}
        for box in track:
            corners = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*box.corners)
            lines.append(f'<box frame="{box.frame - 1}" outside="0" {corners}/>')
            if box.frame + 1 not in present:
                lines.append(f'<box frame="{box.frame}" outside="1" {corners}/>')
        lines.append("</track>")
    return save(folder / "annotations.xml", "\n".join([*lines, "</annotations>"]))


def cvat_zip(folder, boxes, frames):
    files = {"annotations.xml": cvat_xml(folder, boxes, frames).read_text(), "images/1.png": ""}
    return zipped(folder / "cvat.zip", files)


def label_studio(folder, boxes, frames):
    regions = []
    for id_, class_, track in by_track(boxes):
        present = {box.frame for box in track}
        sequence = [
            {"frame": box.frame, "enabled": box.frame + 1 in present, "time": box.frame / FPS}
            | {"x": box.left * 100 / SIZE[0], "width": box.width * 100 / SIZE[0]}
            | {"y": box.top * 100 / SIZE[1], "height": box.height * 100 / SIZE[1]}
            for box in track
        ]
        value = {"sequence": sequence, "labels": [class_]}
        regions.append({"id": id_, "type": "videorectangle", "value": value})
    tasks = [{"id": 1, "annotations": [{"id": 1, "result": regions}], "predictions": []}]
    return save(folder / "studio.json", json.dumps(tasks, indent=1))


def coco(folder, boxes, frames):
    names = sorted({box.class_ for box in boxes})
    document = {
        "videos": [{"id": 1, "name": "gate"}],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
        "images": [{"id": 100 + n, "video_id": 1, "frame_id": n - 1} for n in frames],
        "annotations": [
            {"image_id": 100 + box.frame, "instance_id": box.id, "bbox": box[2:6]}
            | {"category_id": names.index(box.class_)}
            for box in boxes
        ],
    }
    return save(folder / "coco.json", json.dumps(document, indent=1))


def json_lines(path, values):
    return save(path, "".join(json.dumps(value) + "\n" for value in values))


def _messages(kind, boxes, frames):
    for n in frames:
        objects = [
            {"id": box.id, "box": box.corners, "class": box.class_, "score": box.score}
            for box in boxes
            if box.frame == n
        ]
        yield {"type": kind, "camera": "gate", "frame": n, "objects": objects}


def label_messages(folder, boxes, frames):
    return json_lines(folder / "labels.jsonl", _messages("labels", boxes, frames))


def track_messages(folder, boxes, frames):
    return json_lines(folder / "tracks.jsonl", _messages("tracks", boxes, frames))


def ultralytics(folder, boxes, frames):
    def detection(box):
        corners = dict(zip(("x1", "y1", "x2", "y2"), box.corners, strict=True))
        return {"name": box.class_, "confidence": box.score, "box": corners, "track_id": box.id}

    values = ([detection(box) for box in boxes if box.frame == n] for n in frames)
    return json_lines(folder / "yolo.jsonl", values)


def kitti(folder, boxes, frames):
    for n in frames:
        lines = [
            "{} {} 0.0 0 0.0 {:f} {:f} {:f} {:f} ".format(box.class_, box.id, *box.corners)
            + f"0.0 0.0 0.0 0.0 0.0 0.0 0.0 {box.score:f}\n"
            for box in boxes
            if box.frame == n
        ]
        save(folder / "kitti" / f"00_000_{n - 1:06}.txt", "".join(lines))
    return folder / "kitti"


def cvat_coco(folder, boxes, frames):
    names = sorted({box.class_ for box in boxes})
    document = {
        "categories": [{"id": n, "name": name} for n, name in enumerate(names, 1)],
        "images": [{"id": n, "file_name": f"frame_{n - 1:06}.PNG"} for n in frames],
        "annotations": [
            {"image_id": box.frame, "bbox": box[2:6], "category_id": names.index(box.class_) + 1}
            | {"attributes": {"occluded": False, "rotation": 0.0, "track_id": box.id}}
            for box in boxes
        ],
    }
    return save(folder / "instances_default.json", json.dumps(document, indent=1))


def kitti_tracking(folder, boxes, frames):
    lines = [
        "{} {} {} 0 0 -1.5 {} {} {} {} 1.5 1.6 3.9 2.0 1.7 14.0 -1.4\n".format(
            box.frame - 1, box.id, box.class_, *box.corners
        )
        for box in boxes
    ]
    return save(folder / "0000.txt", "".join(lines))


def yolo_folder(folder, boxes, frames):
    for n in frames:
        lines = [
            f"0 {(box.left + box.width / 2) / SIZE[0]} {(box.top + box.height / 2) / SIZE[1]} "
            f"{box.width / SIZE[0]} {box.height / SIZE[1]} {box.score} {box.id}\n"
            for box in boxes
            if box.frame == n
        ]
        if lines:
            save(folder / "track" / "labels" / f"gate_2_{n}.txt", "".join(lines))
    return folder / "track" / "labels"


LABEL_WRITERS = mot_labels, cvat_mot_zip, cvat_xml, cvat_zip, label_studio, coco, label_messages
TRACK_WRITERS = mot_tracks, ultralytics, kitti, track_messages
