"""Known labels for a request's pictures, as labelling tools would export them."""

from collections import defaultdict


def _tracks(labels):
    """For each id, its box in each picture, counted from 0."""
    tracks = defaultdict(dict)
    for picture in range(len(labels)):
        rows = labels.rows(picture)
        for id_, box in zip(labels.ids[rows].tolist(), labels.boxes[rows].tolist(), strict=True):
            tracks[id_][picture] = box
    return tracks


def studio_result(labels, label="object"):
    """The `result` of a Label Studio annotation. Its percentages are of the even-sided video."""
    width, height = ((side + side % 2) / 100 for side in labels.size)
    return [
        {
            "id": f"r{id_}",
            "type": "videorectangle",
            "from_name": "box",
            "to_name": "video",
            "value": {
                "labels": [label],
                "framesCount": len(labels),
                "duration": len(labels) / 25,
                "sequence": [
                    {
                        "frame": picture + 1,
                        "time": (picture + 1) / 25,
                        "enabled": picture + 1 in boxes,
                        "x": left / width,
                        "y": top / height,
                        "width": (right - left) / width,
                        "height": (bottom - top) / height,
                    }
                    for picture, (left, top, right, bottom) in boxes.items()
                ],
            },
        }
        for id_, boxes in _tracks(labels).items()
    ]


def cvat_project(tasks):
    """ "CVAT for video" of a project, from labels by task name. Frames count on through tasks."""
    meta, tracks, before = "", [], 0
    for number, (name, labels) in enumerate(tasks.items(), 1):
        meta += (
            f"<task><id>{number}</id><name>{name}</name><size>{len(labels)}</size>"
            f"<subset>default</subset><start_frame>0</start_frame>"
            f"<stop_frame>{len(labels) - 1}</stop_frame><original_size><width>{labels.size[0]}"
            f"</width><height>{labels.size[1]}</height></original_size></task>"
        )
        for boxes in _tracks(labels).values():
            gone = {n + 1: box for n, box in boxes.items() if n + 1 < len(labels)}
            shapes = "".join(
                f'<box frame="{before + n}" keyframe="1" outside="{int(n not in boxes)}" '
                'xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(*box)
                for n, box in sorted((gone | boxes).items())
            )
            tracks.append(
                f'<track id="{len(tracks)}" label="object" task_id="{number}" subset="default">'
                f"{shapes}</track>"
            )
        before += len(labels)
    meta = f"<meta><project><tasks>{meta}</tasks></project></meta>"
    return f"<annotations><version>1.1</version>{meta}{''.join(tracks)}</annotations>"
