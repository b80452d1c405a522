"""What `Publisher.send` costs a tracker, for 30 boxes: python -m tests.benchmark.publisher

The peer is the least that a tracker could do instead: json.dumps of the same frame into a PUB
socket, with no acknowledgement. Times are the calling thread's CPU time, with warm and with cold
caches. The whole CPU is that of a process that sends 30 frames a second, all its threads included,
less that of the same loop without sending, for this Publisher and for the last release's.
"""

import json
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import zmq
from supervision import Detections
from tabulate import tabulate

from tests.support import release
from tests.support.processes import Monitor, free_port
from tests.support.standins import norfair_object, ultralytics_result
from trackwatch import Publisher

IDS = np.arange(30)
CORNERS = np.random.default_rng(0).uniform(0, 1000, (30, 2)).astype(np.float32)
BOXES = np.c_[CORNERS, CORNERS + 80]
SCORES, CLASSES = np.full(30, 0.9, np.float32), np.zeros(30, int)
INPUTS = {
    "lists": (IDS.tolist(), BOXES.tolist()),
    "arrays": (IDS, BOXES),
    "supervision": (Detections(BOXES, confidence=SCORES, class_id=CLASSES, tracker_id=IDS),),
    "Ultralytics stand-in": (ultralytics_result(IDS, BOXES),),
    "norfair stand-in": (
        [norfair_object(i, BOXES[i].reshape(2, 2), "car", 0.9) for i in range(30)],
    ),
    "boxmot array": (np.c_[BOXES, IDS, SCORES, CLASSES, IDS].astype(np.float32),),
}
LOOP = """
import sys, time, numpy, trackwatch
ids, boxes = numpy.arange(30), numpy.random.default_rng(0).uniform(0, 9, (30, 4)).cumsum(axis=1)
def cost(send):
    before = time.process_time()
    for _ in range(450):
        send(ids, boxes)
        time.sleep(1 / 30)
    return (time.process_time() - before) / 450 * 1e6
idle = cost(lambda ids, boxes: None)
with trackwatch.Publisher(sys.argv[1], camera=sys.argv[2]) as publisher:
    print(cost(publisher.send) - idle)
"""


def microseconds(call, *arguments):
    """The median cost of a call that follows another, and of one that follows 30 ms of sleep."""
    costs = np.zeros((100, 20))
    for burst in costs:
        time.sleep(0.03)
        for index in range(len(burst)):
            started = time.thread_time()
            call(*arguments)
            burst[index] = time.thread_time() - started
    return np.array([np.median(costs[:, 1:]), np.median(costs[:, 0])]) * 1e6


def peer():
    def send():
        objects = [{"id": i, "box": b} for i, b in zip(IDS.tolist(), BOXES.tolist(), strict=True)]
        socket.send_string(json.dumps({"camera": "gate", "frame": 1, "objects": objects}))

    with zmq.Context() as context, context.socket(zmq.PUB) as socket:
        return microseconds(send)


def whole_cpu(endpoint):
    """Microseconds for a frame. Both run at once, so that they meet the same load."""
    loops = {
        name: subprocess.Popen([python, "-I", "-c", LOOP, endpoint, name], stdout=subprocess.PIPE)
        for name, python in {"this": sys.executable, "release": release.python()}.items()
    }
    return {name: float(loop.communicate()[0]) for name, loop in loops.items()}


def rows(state, endpoint):
    # Small, so that with the monitor down most calls also drop a frame.
    publisher = Publisher(endpoint, camera="gate", buffer_bytes=2**22)
    baseline = peer()
    for name, arguments in INPUTS.items():
        costs = microseconds(publisher.send, *arguments)
        yield state, name, *costs.round(), *(costs / baseline).round(2)
    publisher.close(1)


def main():
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, Monitor(Path(folder)) as monitor:
        table, whole = list(rows("up", monitor.endpoint)), whole_cpu(monitor.endpoint)
    table += rows("down", f"tcp://127.0.0.1:{free_port()}")
    headings = "monitor", "input", "warm µs", "cold µs", "warm × peer", "cold × peer"
    print(tabulate(table, headings), end="\n\n")
    table = [
        [name, round(us), f"{us * 30e-6:.2%}", us / whole["release"]] for name, us in whole.items()
    ]
    print(
        tabulate(table, ["Publisher", "whole µs a frame", "of a core", "× release"], floatfmt=".2f")
    )


if __name__ == "__main__":
    main()
