"""Messages of a tracker and of labellers who watched the `walkers` video from START on."""

import numpy as np

from tests.support import lags, walkers
from tests.support.rig import START

COUNT = 300
TIMES = START + np.arange(COUNT) / walkers.FPS


def record(folder, hours=0):
    """Two segments, named in Unix seconds."""
    for first in (1, COUNT // 2 + 1):
        name = f"{TIMES[first - 1] + 3600 * hours:.0f}.mp4"
        walkers.film(folder / name, range(first, first + COUNT // 2))
    return folder


def objects(picture, seed=0):
    return [
        {"id": id_, "box": box} for id_, box in enumerate(walkers.boxes(picture, seed).tolist())
    ]


def tracker(kind=lags.slow, seed=0, scene=0, **fields):
    """Its messages, and the number of the picture that each frame saw."""
    seen, stamps = kind(TIMES, np.random.default_rng(seed))
    pictures = dict(enumerate((seen + 1).tolist(), 1))
    head = {"type": "tracks", "camera": "cam", "run": "a", "size": [320, 180]} | fields
    messages = [
        head | {"frame": frame, "time": stamps[frame - 1], "objects": objects(picture, scene)}
        for frame, picture in pictures.items()
    ]
    return messages, pictures


def label(picture, **fields):
    head = {"type": "labels", "camera": "cam", "clip": "clip", "time": TIMES[picture - 1]}
    return head | {"objects": objects(picture)} | fields
