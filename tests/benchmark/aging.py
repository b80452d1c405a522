"""Does anything grow with the age of the stream? One camera at two ages, ten times apart."""

import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support.load import LABEL_EVERY, cpu_seconds, family, megabytes
from tests.support.processes import Monitor, fetch, wait_for
from tests.support.traffic import BLOCK, FPS, Line, Street

YOUNG = 40 * 60 * FPS  # old enough for `recent` and `baseline` to be full
LABELS = 150


def send(line, first):
    for start in range(first, first + LABEL_EVERY, BLOCK):
        line.tracks(range(start, start + BLOCK))
    line.label(first)


def measure(street, folder, age):
    monitor = Monitor(folder)
    with monitor:
        line = Line(monitor.endpoint, street, 0, "block")
        for first in range(0, age, LABEL_EVERY):
            send(line, first)
            line.wait(down_to=5000)
        line.wait()
        wait_for(
            lambda: monitor.scrape().get("labelled_frames", window="all") == age // LABEL_EVERY,
            1800,
        )
        monitor.settled("scoring_lag_seconds", 0)
        # Archiving left over from this flood would be counted against the labels below.
        wait_for(lambda: monitor.scrape().get("archiving_lag_seconds") == 0, 1800)
        monitor.kill()

    began = time.monotonic()
    with monitor:
        assert monitor.scrape().get("hota", window="all") is not None
        restart = time.monotonic() - began
        line = Line(monitor.endpoint, street, 0, "block")
        before, scrapes = cpu_seconds(monitor).sum(), []
        for first in range(age, age + LABELS * LABEL_EVERY, LABEL_EVERY):
            send(line, first)
            line.wait()
            time.sleep(0.15)
            began = time.monotonic()
            fetch(f"{monitor.url}/metrics")
            scrapes.append(time.monotonic() - began)
        monitor.settled("labelled_frames", age // LABEL_EVERY + LABELS, window="all")
        spent = cpu_seconds(monitor).sum() - before
        return {
            "CPU per label, with its 60 frames and a scrape (ms)": spent / LABELS * 1000,
            "scrape (ms)": np.median(scrapes) * 1000,
            "restart after SIGKILL (s)": restart,
            "memory (MB)": megabytes(family(monitor)),
        }


if __name__ == "__main__":
    for title, new_ids in (("steady ids", False), ("a new id on every detection", True)):
        street = Street(new_ids=new_ids)
        with tempfile.TemporaryDirectory() as name:
            young, old = (measure(street, Path(name, str(age)), age) for age in (YOUNG, 10 * YOUNG))
        print(f"{title:52} {'40 min':>8} {'400 min':>8} {'ratio':>6}")
        for figure, value in young.items():
            print(f"{figure:52} {value:8.1f} {old[figure]:8.1f} {old[figure] / value:6.2f}")
