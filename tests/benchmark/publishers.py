"""Many `Publisher`s in real time, for `intake`. The release's Python can run it too.

python -P publishers.py ENDPOINT STREET.npz CAMERAS SECONDS
"""

import sys
import time

import numpy as np

from trackwatch import Publisher

FPS = 30

if __name__ == "__main__":
    endpoint, street, cameras, seconds = sys.argv[1], np.load(sys.argv[2]), *map(int, sys.argv[3:])
    ids, boxes, scores = street["ids"], street["boxes"], street["scores"]
    classes = ["person"] * ids.shape[1]
    publishers = [Publisher(endpoint, camera=f"camera-{n}") for n in range(cameras)]
    print("sending", flush=True)
    began = time.monotonic()
    for frame in range(seconds * FPS):
        time.sleep(max(0, began + frame / FPS - time.monotonic()))
        # They start one after another, as real cameras do.
        for camera, publisher in enumerate(publishers[: (frame + 1) * cameras // FPS]):
            at = (frame + 997 * camera) % len(ids)
            publisher.send(ids[at], boxes[at], scores=scores[at], classes=classes)
    assert all(each.flush(60) and not each.dropped and not each.refused for each in publishers)
    print(sum(each.acknowledged for each in publishers))
