"""The CPU that a JSON frame costs the whole monitor, beside a loop that only receives and decodes.

Also the bytes that a box takes on disk.
"""

import multiprocessing
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec
import zmq

from tests.support import needs
from tests.support.processes import Monitor, free_port, trackwatch, wait_for
from tests.support.traffic import BOXES, Line, Street, cpu_seconds, family
from trackwatch.client.messages import Tracks

CAMERAS, FRAMES = 300, 600


def bare_loop(endpoint, count, result):
    socket = zmq.Context().socket(zmq.ROUTER)
    socket.bind(endpoint)
    decode = msgspec.json.Decoder(Tracks).decode
    socket.poll()
    began = time.process_time()
    for _ in range(count):
        socket.recv()
        decode(socket.recv())
    result.send(time.process_time() - began)


def send_all(street, endpoint, *, acknowledged):
    line = Line(endpoint, street.encode)
    for frame in range(FRAMES):
        for camera in range(CAMERAS):
            line.send(street.tracks(camera, frame))
        if acknowledged:
            line.listen()
            line.wait(down_to=20_000)
    if acknowledged:
        line.wait()
    return line


def bare_seconds(street):
    endpoint, spawn = f"tcp://127.0.0.1:{free_port()}", multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe()
    spawn.Process(target=bare_loop, args=(endpoint, CAMERAS * FRAMES, theirs), daemon=True).start()
    line = send_all(street, endpoint, acknowledged=False)
    seconds = ours.recv()
    del line
    return seconds


def archived(monitor):
    with closing(sqlite3.connect(monitor.data / "catalog.sqlite")) as db:
        return not db.execute("SELECT 1 FROM fresh LIMIT 1").fetchall()


def monitor_seconds(street, folder):
    with Monitor(folder) as monitor:
        processes = family(monitor.process)
        before = cpu_seconds(processes)
        send_all(street, monitor.endpoint, acknowledged=True)
        wait_for(lambda: archived(monitor), 600)
        return (cpu_seconds(processes) - before).sum()


def folder_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main(folder):
    frames = CAMERAS * FRAMES
    print(f"{CAMERAS} cameras, {FRAMES} frames each, {BOXES} boxes, one JSON frame a message")
    print("numbers          bare loop    monitor   ratio   bytes a box")
    for name, decimals in (("two decimals", 2), ("full float32", None)):
        street = Street(msgspec.json, decimals=decimals)
        bare, ours = bare_seconds(street), monitor_seconds(street, folder / name)
        size = folder_bytes(folder / name / "data") / frames / BOXES
        times = f"{bare / frames * 1e6:9.1f} µs {ours / frames * 1e6:7.1f} µs"
        print(f"{name}  {times} {ours / bare:7.1f} {size:13.1f}")

    if real := sorted(needs.DATA.glob("MOT[12][07]/*/trackers/*.txt")):
        with Monitor(folder / "real") as monitor:
            for camera, path in enumerate(real):
                trackwatch(
                    "replay", path, "--camera", camera, "--speed", 0, "--to", monitor.endpoint
                )
        boxes = sum(len(path.read_text().splitlines()) for path in real)
        size = folder_bytes(monitor.data) / boxes
        print(f"{len(real)} real outputs for MOT17 and MOT20: {size:.1f} bytes a box")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
