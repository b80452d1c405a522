"""Objects shaped like those of libraries that the quick tests do not install."""

from types import SimpleNamespace

import numpy as np


class Tensor:
    """Like a float32 tensor on a GPU, it gives up its numbers only through `tolist`."""

    dtype = "torch.float32"

    def __init__(self, values):
        self.tolist = np.array(values, np.float32).tolist


def ultralytics_result(ids, boxes):
    found = SimpleNamespace(
        id=None if ids is None else Tensor(ids),
        xyxy=Tensor(boxes),
        conf=Tensor([0.75] * len(boxes)),
        cls=Tensor([0] * len(boxes)),
    )
    return SimpleNamespace(boxes=found, obb=None, names={0: "person"}, orig_shape=(720, 1280))


def norfair_object(id_, points, label=None, score=None):
    detection = SimpleNamespace(scores=None if score is None else np.full(len(points), score))
    return SimpleNamespace(id=id_, estimate=np.array(points), label=label, last_detection=detection)
