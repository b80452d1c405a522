"""The monitor's real stages over real SQLite files, driven by hand in one process."""

import json
import random
import time
from dataclasses import replace
from unittest import mock

from tests.support.processes import Scrape
from trackwatch.ingest.decoding import Unusable, decode
from trackwatch.model.refusal import Refusal
from trackwatch.service.archiver import Archiver
from trackwatch.service.health import Health
from trackwatch.service.intake import Intake
from trackwatch.service.scorer import Scorer
from trackwatch.settings import Settings
from trackwatch.store.catalog import Catalog
from trackwatch.store.footage import Footage
from trackwatch.store.results import Results
from trackwatch.web.fleet import Fleet
from trackwatch.web.prometheus.exporter import Exporter

START = 1_700_000_000.0
FPS = 10


class Rig:
    def __init__(self, folder, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.settings = Settings(data=folder, **settings)
        self.catalog = Catalog.prepare(folder)
        Results.prepare(self.catalog, self.settings)
        self.results = Results(folder)
        self.intake = Intake(self.catalog, self.settings.limits)
        self.archiver = Archiver(self.catalog, self.results, self.settings)
        self.scorer = Scorer(self.catalog, self.results, self.settings)
        self.fleet = Fleet(self.settings)
        self.exporter = Exporter(self.fleet, Health())

    def close(self):
        self.catalog.close()
        self.results.close()

    def restarted(self, **changes):
        self.close()
        settings = vars(replace(self.settings, **changes)).copy()
        return Rig(settings.pop("data"), **settings)

    def send(self, messages):
        """Store messages in one commit. Returns the refusals."""
        refused = []
        for message in decode(json.dumps(list(messages)).encode(), self.settings.limits):
            try:
                if isinstance(message, Unusable):
                    raise message.refusal
                self.intake.add(b"test", message, time.time())
            except Refusal as refusal:
                refused.append(refusal)
        return refused + [refusal for *_, refusal in self.intake.commit(time.time())[1]]

    def archive(self):
        while self.archiver.archive(everything=True):
            pass

    def settle(self):
        """Score everything, also what the scorer would put off for some seconds."""
        while self.scorer.step() == 0:
            pass
        with mock.patch("time.time", return_value=time.time() + 60):
            while list(self.results.parts("due IS NOT NULL")):
                self.scorer.step()

    def scrape(self):
        self.settle()
        return Scrape(self.exporter.text())

    def runs(self, camera="cam"):
        """The stored frame numbers of each run."""
        footage = Footage(self.catalog)
        return [footage.tracks(r, 0, 2**61).numbers.tolist() for r in self.catalog.runs(camera)]


def scores(scrape):
    """Every series that comes from labels."""
    return {
        (s.name, *sorted(s.labels.items())): s.value for s in scrape.samples if "window" in s.labels
    }


def tracks(frame, ids=(1,), camera="cam", **fields):
    """A tracks message. A field given as None is left out."""
    objects = [{"id": id_, "box": box(place, frame)} for place, id_ in enumerate(ids)]
    message = {"type": "tracks", "camera": camera, "run": "a", "frame": frame, "objects": objects}
    return _given(message | {"time": START + frame / FPS} | fields)


def labels(frame, ids=("A",), camera="cam", **fields):
    """Labels that sit exactly on the boxes of `tracks`, in the same order."""
    objects = [{"id": id_, "box": box(place, frame)} for place, id_ in enumerate(ids)]
    message = {"type": "labels", "camera": camera, "clip": "clip", "run": "a", "frame": frame}
    return _given(message | {"objects": objects} | fields)


def box(place, frame):
    left = 100 * place + frame % 2
    return [left, 50, left + 40, 150]


def stream(frames, seed=0, every=5, camera="cam", **fields):
    """Tracks with misses, breaks and swaps, and labels for every nth frame."""
    rng, ids, fresh = random.Random(seed), [0, 1, 2, 3], 4
    sent, labelled = [], []
    for frame in range(1, frames + 1):
        if rng.random() < 0.03:
            ids[rng.randrange(4)] = fresh = fresh + 1
        if rng.random() < 0.01:
            ids[0], ids[1] = ids[1], ids[0]
        message = tracks(frame, ids, camera, **fields)
        message["objects"] = [
            item
            | {"box": [v + rng.randrange(-24, 25) / 4 for v in item["box"]], "score": rng.random()}
            for item in message["objects"]
            if rng.random() > 0.1
        ]
        sent.append(message)
        if frame % every == 1 % every:
            labelled.append(labels(frame, (1, 2, 3, 4), camera, **fields))
    return sent, labelled


def write_mot(path, messages):
    rows = [
        (message["frame"], item["id"], left, top, right - left, bottom - top, 1, 1, 1)
        for message in messages
        for item in message["objects"]
        for left, top, right, bottom in [item["box"]]
    ]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def _given(message):
    return {key: value for key, value in message.items() if value is not None}
