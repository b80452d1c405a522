"""The demo's story: minutes of past footage at full speed, one bad upgrade, and then live."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, wait
from typing import Any

from trackwatch.client.delivery import Delivery
from trackwatch.client.messages import Labels
from trackwatch.demo.board import Board
from trackwatch.demo.camera import Camera, Simulation
from trackwatch.demo.places import FPS, PLACES
from trackwatch.demo.tracker import HASTY, Tracker
from trackwatch.demo.video import record, record_with_overlay
from trackwatch.model.playback import Playback

UPGRADED = PLACES[1]
GOOD_MINUTES, BAD_MINUTES = 8, 4
PAST = 60 * (GOOD_MINUTES + BAD_MINUTES)  # seconds, as are the next
PIECE = 20  # of the past, streamed at once. The upgraded camera's last becomes the overlay.
SEGMENT = 5  # of live video. Its labels come when it is over.
PATIENCE = 120  # with a monitor that is alive but silent


class Show:
    """`check` is called often, and raises if there is a reason to stop."""

    def __init__(
        self, delivery: Delivery, board: Board, workers: Executor, check: Callable[[], None]
    ) -> None:
        self._delivery, self._board, self._workers, self._check = delivery, board, workers, check
        self._start = int(time.time()) - PAST
        self._cameras = [Camera(place, self._start) for place in PLACES]
        self._late: list[Labels] = []
        self._labels_sent = 0
        self._overlay: list[Future[None]] = []

    def past(self) -> None:
        upgraded = PLACES.index(UPGRADED)
        for second in range(0, PAST, PIECE):
            if second == 60 * GOOD_MINUTES:
                self._cameras[upgraded].tracker = Tracker(HASTY)
            self._board.announce(f"Streaming the past: minute {second // 60 + 1} of {PAST // 60}")
            footage = [camera.film(PIECE) for camera in self._cameras]
            self._stream(footage)
        title = f"{UPGRADED.name} ({HASTY.name})"
        self._overlay = [self._workers.submit(record_with_overlay, footage[upgraded], title)]

    def live(self, seconds: float) -> None:
        """First catches up with the clock, which went on while the past was streamed."""
        end = time.monotonic() + seconds
        self._board.announce("Live. Ctrl-C stops it.", end)
        while time.monotonic() < end:
            footage = [camera.film(SEGMENT) for camera in self._cameras]
            videos = [self._workers.submit(record, each) for each in footage]
            self._stream(footage, end)
            self._await(videos)

    def finish(self) -> None:
        """Wait for the overlay, and for the monitor to score the last labels."""
        self._board.announce("Finishing")
        self._send_labels()
        self._delivery.finish(PATIENCE)
        self._await(self._overlay)
        deadline = time.monotonic() + PATIENCE
        while not self._caught_up() and time.monotonic() < deadline:
            self._pause(0.1)

    def _stream(self, footage: Sequence[Simulation], end: float = math.inf) -> None:
        """Send the last footage's labels, then these frames, none before its capture time."""
        self._send_labels()
        feeds = [self._feed(camera) for camera in self._cameras]
        streams = [feed.tracks(each.tracks) for feed, each in zip(feeds, footage, strict=True)]
        for message in heapq.merge(*streams, key=lambda message: message.frame):
            if (early := (message.time or 0) - time.time()) > 0:
                self._pause(early)
            self._delivery.put(message, PATIENCE)
            if time.monotonic() > end and message.camera == feeds[-1].camera:
                break
        for feed, each in zip(feeds, footage, strict=True):
            self._late += feed.labels(each.labels.between(0, message.frame))
        self._pause(0)

    def _feed(self, camera: Camera) -> Playback:
        version = camera.tracker.version.name  # an upgrade restarts the tracker: a new run
        return Playback(camera.place.name, version, "simulated", version, FPS, self._start)

    def _send_labels(self) -> None:
        for message in self._late:
            self._delivery.put(message, PATIENCE)
        self._labels_sent += len(self._late)
        self._late.clear()

    def _caught_up(self) -> bool:
        """A busy monitor counts a label before it redoes the estimates and the verdict."""
        value = self._board.value
        scored = sum(value("labelled_frames", camera=p.name, window="all") or 0 for p in PLACES)
        return scored >= self._labels_sent and not value("scoring_lag_seconds")

    def _await(self, jobs: Sequence[Future[Any]]) -> None:
        while wait(jobs, timeout=0.1).not_done:
            self._pause(0)
        for job in jobs:
            job.result()

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
        self._check()
        self._board.refresh()
