"""Traffic for the monitor's benchmarks: 30 boxes a frame at 30 fps, cheap to send in bulk."""

import time
from functools import cached_property

import msgspec
import numpy as np
import zmq

from trackwatch.client.messages import Block, TracksBlock

BOXES, FPS, LOOP = 30, 30, 9000
BLOCK = 30  # frames that a Publisher gathers at this rate


class Street:
    """People who cross a 1080p picture in 10 to 40 s, and a noisy tracker that sometimes breaks.

    It is encoded once and played in a loop, by each camera from another place.
    """

    def __init__(self, *, boxes=BOXES, new_ids=False, loop=LOOP):
        rng = np.random.default_rng(0)
        time_ = np.arange(loop)[:, None] + rng.integers(0, 1200, boxes)
        person, progress = np.divmod(time_ / rng.integers(300, 1200, boxes), 1)
        person = person.astype(int) * boxes + np.arange(boxes)
        start, end = rng.uniform((0, 0), (1820, 830), (2, person.max() + 1, 2))[:, person]
        corner = start + (end - start) * progress[..., None]
        scale = min(1, (100 / boxes) ** 0.5)  # a crowd is seen from further away
        size = (120 + corner[..., 1:] / 6) * (0.4 * scale, scale)
        truth = np.concatenate([corner, corner + size], axis=-1)
        self.boxes = (truth + rng.normal(0, 2 * scale, truth.shape)).astype(np.float32)
        self.scores = rng.uniform(0.5, 1, person.shape).astype(np.float32)
        self.ids = person + 100_000 * (rng.random(person.shape) < 0.001).cumsum(axis=0)
        if new_ids:
            self.ids = np.arange(person.size).reshape(person.shape)
        self._people, self._truth, self._loop = person, truth.round(1), loop
        self.start = time.time() - 86400  # the time of frame 0

    def encode(self, form, camera, frames, seq):
        """One part with these frames: as a "block", an array in "msgpack", or one in "json"."""
        if form == "block":
            return self._block(camera, frames, seq)
        objects = self._json if form == "json" else self._msgpack
        messages = [
            self._message("tracks", camera, frame, seq + n, objects[self._place(camera, frame)])
            | {"time": self.start + frame / FPS}
            for n, frame in enumerate(frames)
        ]
        return getattr(msgspec, form).encode(messages if len(messages) > 1 else messages[0])

    def labels(self, camera, frame, seq):
        at = self._place(camera, frame)
        rows = zip(self._people[at].tolist(), self._truth[at].tolist(), strict=True)
        objects = [{"id": id_, "box": box} for id_, box in rows]
        return msgspec.json.encode(
            self._message("labels", camera, frame, seq, objects) | {"clip": "all"}
        )

    def _message(self, kind, camera, frame, seq, objects):
        names = {"type": kind, "camera": f"camera-{camera}", "run": "a"}
        return names | {"frame": frame, "seq": seq, "objects": objects}

    def _block(self, camera, frames, seq):
        assert len(frames) == BLOCK and frames[0] % BLOCK == 0
        numbers = np.arange(frames[0], frames[0] + BLOCK)
        times = self.start + numbers / FPS
        columns = self._columns[self._place(camera, frames[0]) // BLOCK]
        block = Block(numbers.tobytes(), times.tobytes(), *columns)
        return msgspec.msgpack.encode(TracksBlock(f"camera-{camera}", "a", block, seq=seq))

    def _place(self, camera, frame):
        return (frame + 67 * BLOCK * camera) % self._loop

    @cached_property
    def _columns(self):
        blocks = []
        for first in range(0, self._loop, BLOCK):
            frames = slice(first, first + BLOCK)
            names, ids = np.unique(self.ids[frames], return_inverse=True)
            ids, counts = ids.astype("<u4"), np.full(BLOCK, self.ids.shape[1], "<u4")
            columns = counts, ids, self.boxes[frames], self.scores[frames], 0 * ids
            blocks.append([*(each.tobytes() for each in columns), names.tolist(), ["person"]])
        return blocks

    @cached_property
    def _json(self):
        rounded = (each.astype(float).round(2) for each in (self.boxes, self.scores))
        return self._objects(msgspec.json, *rounded)

    @cached_property
    def _msgpack(self):
        return self._objects(msgspec.msgpack, self.boxes, self.scores)

    def _objects(self, codec, boxes, scores):
        def objects(*columns):
            rows = zip(*(column.tolist() for column in columns), strict=True)
            return [{"id": i, "box": b, "score": s, "class": "person"} for i, b, s in rows]

        frames = zip(self.ids, boxes, scores, strict=True)
        return [msgspec.Raw(codec.encode(objects(*frame))) for frame in frames]


class Line:
    """One camera's connection. It numbers its messages and counts those that await an answer."""

    def __init__(self, endpoint, street, camera, form):
        context = zmq.Context.instance()
        context.max_sockets = 10_000
        self._socket = context.socket(zmq.DEALER)
        self._socket.sndhwm = self._socket.rcvhwm = self._socket.linger = 0
        self._socket.connect(endpoint)
        self._street, self._camera, self._form = street, camera, form
        self.sent = self.answered = 0

    def tracks(self, frames):
        self._socket.send(self._street.encode(self._form, self._camera, frames, self.sent + 1))
        self.sent += len(frames)

    def label(self, frame):
        self._socket.send(self._street.labels(self._camera, frame, self.sent + 1))
        self.sent += 1

    def listen(self):
        while self.answered < self.sent and self._socket.get(zmq.EVENTS) & zmq.POLLIN:
            reply = msgspec.json.decode(self._socket.recv())
            assert "acks" in reply, reply
            self.answered += len(reply["acks"])

    def wait(self, down_to=0):
        while self.sent - self.answered > down_to:
            assert self._socket.poll(300_000), "the monitor has stopped answering"
            self.listen()
