"""Draws the tracker that did not switch, with the spotlight on the object that the other lost."""

from __future__ import annotations

import cv2
import numpy as np

from trackwatch_overlays.draw import marks
from trackwatch_overlays.draw.cards import CAPTION_SIZE
from trackwatch_overlays.draw.layout import Layout
from trackwatch_overlays.draw.painter import DIMMED, Painter
from trackwatch_overlays.draw.pen import paste, short
from trackwatch_overlays.draw.stage import Stage
from trackwatch_overlays.scene import Scene
from trackwatch_overlays.video.writer import Image


def followers(scene: Scene, label_id: str | None, first: int, last: int) -> set[str]:
    """The tracks that were matched to an object from the frame `first` to the frame `last`."""
    if scene.owners is None:
        return set()
    rows = scene.tracks.rows(first, last)
    codes = [code for code, name in enumerate(scene.labels.names) if name == label_id]
    ids = scene.tracks.ids[rows][np.isin(scene.owners[rows], codes)]
    return {scene.tracks.names[code] for code in ids.tolist()}


class CompanionPainter(Painter):
    def __init__(self, stage: Stage, first: int, last: int, names: set[str]) -> None:
        """`names` are the tracks to put in the spotlight."""
        super().__init__(stage, first, last, iter(()))
        self._names = names

    def paint(self, frame: int, source: Image | None) -> Image:
        stage, pen, names = self.stage, self.stage.pen, self._names
        picture, image = stage.picture(frame, source), self._canvas[: stage.height]
        boxes = {name: box for name in sorted(names) if (box := stage.box(name, frame))}
        image[:] = picture
        marks.draw_objects(stage, image, frame, leave_out=names)
        cv2.convertScaleAbs(image, image, DIMMED)
        self._spotlight(image, picture, frame, names, boxes)
        layout = Layout(stage.width, stage.height, pen.px(6))
        for name, box in boxes.items():
            chip = pen.chip(short(name), CAPTION_SIZE, stage.colour(name))
            if room := layout.take_near(box, (chip.shape[1], len(chip)), list(boxes.values())):
                self._leader(image, room, box)
                paste(image, chip, (room[0], room[1]), pen.px(5))
        self._strip.draw(self._canvas[stage.height :], frame)
        return self._canvas
