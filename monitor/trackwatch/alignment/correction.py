"""A change to labels that makes them line up with the tracks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from trackwatch.formats.boxes import Convention, from_corners, to_corners
from trackwatch.formats.load import renumbered
from trackwatch.formats.rows import counted, listing
from trackwatch.model.frames import Frames

MEANINGS: dict[Convention, str] = {
    "xywh": "left, top, width, height",
    "xyxy": "left, top, right, bottom",
    "cxcywh": "centre x, centre y, width, height",
}


@dataclass(frozen=True)
class Correction:
    """Relative to the labels as they were checked, whatever options had been applied to them."""

    offset: int = 0  # frames to add
    rate: float = 1.0  # tracker frames for each frame of the labels
    origin: int = 1  # the frame that `rate` leaves in its place
    scale: tuple[float, float] = (1.0, 1.0)
    boxes: tuple[Convention, Convention] | None = None  # what they were taken for, and really are
    drop_class: tuple[str, ...] = ()

    def apply(self, labels: Frames) -> Frames:
        boxes = labels.boxes
        if self.boxes:
            boxes = to_corners(from_corners(boxes, self.boxes[0]), self.boxes[1])
        kept = np.array([name not in self.drop_class for name in labels.class_names], np.bool_)
        labels = replace(labels, boxes=boxes * np.tile(self.scale, 2)).where(kept[labels.classes])
        return renumbered(labels, self.rate, self.offset, self.origin)

    def __str__(self) -> str:
        """What was done to the labels."""
        way = "later" if self.offset > 0 else "earlier"
        done = {
            f"retimed by a factor of {self.rate:.6g}": self.rate != 1,
            f"moved {counted(abs(self.offset), 'frame')} {way}": self.offset,
            f"read as {self.boxes and MEANINGS[self.boxes[1]]}": self.boxes,
            f"scaled by {written(self.scale)}": self.scale != (1, 1),
            f"rid of class {listing(self.drop_class)}": self.drop_class,
        }
        return ", ".join(words for words, wanted in done.items() if wanted) or "left as they were"


def written(scale: tuple[float, float] | np.ndarray) -> str:
    """As --label-scale takes it."""
    return "x".join(dict.fromkeys(f"{each:.6g}" for each in scale))
