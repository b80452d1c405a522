"""The tracker's side of the socket. Imports only pyzmq and msgspec."""

from __future__ import annotations

import atexit
import logging
import os
import time as clock
from functools import partial
from typing import Any, Self

from .adapters import Columns, columns_of, tracks_of
from .delivery import Delivery, KeyFile, new_run
from .errors import InputError
from .messages import DEFAULT_ENDPOINT, Tracks

_log = logging.getLogger("trackwatch")


class Publisher:
    """Sends one camera's tracks to a monitor, and never blocks or raises because of it.

        with trackwatch.Publisher("tcp://127.0.0.1:5570", camera="gate-2") as publisher:
            for image in video:
                publisher.send(*tracker.update(image))

    Frames wait in a buffer of `buffer_bytes` until the monitor has them on disk. When it is full,
    the oldest are dropped. Trouble is counted, and logged to the "trackwatch" logger.

    `run` names this life of the tracker, and is made up by default. `tracker` names its version.
    `size` is the picture's width and height. For an encrypted connection, `key` is this side's
    .key_secret file and `monitor_key` the monitor's .key file.
    """

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        *,
        camera: str,
        run: str | None = None,
        tracker: str | None = None,
        size: tuple[int, int] | None = None,
        key: KeyFile = None,
        monitor_key: KeyFile = None,
        buffer_bytes: int = 32 * 2**20,
    ) -> None:
        if camera is None or camera == "" or run == "":
            raise InputError("`camera` and `run` cannot be empty")
        if size is not None and len(size) != 2:
            raise InputError(f"`size` is width and height, not {size}")
        self._camera = str(camera)
        self._own_run = run is None
        self._run = new_run() if run is None else str(run)
        self._tracker = None if tracker is None else str(tracker)
        self._size = None if size is None else (int(size[0]), int(size[1]))
        self._first: int | None = None  # of this run
        self._frame, self._time = 0, 0.0
        self._process = os.getpid()
        self._warn = partial(_log.warning, "camera %s: %s", self._camera)
        self._delivery = Delivery(
            endpoint, self._warn, buffer_bytes=buffer_bytes, key=key, monitor_key=monitor_key
        )
        atexit.register(self.close)

    def send(
        self,
        ids: Any,
        boxes: Any = None,
        *,
        frame: int | None = None,
        time: float | None = None,
        scores: Any = None,
        classes: Any = None,
        points: Any = None,
    ) -> None:
        """Send one frame. Call it for every frame, also when nothing is tracked.

        Give `ids` with `boxes` (left, top, right, bottom) or with ground-plane `points` (x, y), as
        lists, arrays or tensors. Or give only an Ultralytics result or supervision's Detections.
        `frame` counts on from the last one, starting at 1. `time` is the capture time in Unix
        seconds, now by default.
        """
        if os.getpid() != self._process:
            raise InputError(
                "a Publisher does not survive a fork: make it in the process that sends"
            )
        if boxes is not None and points is not None:
            raise InputError("give boxes or points, not both")
        if boxes is None and points is None:
            found = columns_of(ids)
        else:
            found = Columns([] if ids is None else ids, points if boxes is None else boxes)
        if scores is not None:
            found = found._replace(scores=scores)
        if classes is not None:
            found = found._replace(classes=classes)
        objects = tracks_of(found, points is not None, self._delivery.warn)
        try:
            frame = self._frame + 1 if frame is None else int(frame)
            time = clock.time() if time is None else float(time)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"`frame` and `time` must be numbers: {error}") from None
        self._advance(frame, time)
        size = self._size or found.size
        self._delivery.offer(
            Tracks(self._camera, frame, objects, self._run, time, size=size, tracker=self._tracker)
        )

    def _advance(self, frame: int, time: float) -> None:
        if self._first is None:
            self._first = frame
        elif self._own_run and frame <= self._first < self._frame and time > self._time:
            # The frame counter started again. In the same run, the monitor would refuse it all.
            self._run, self._first = new_run(), frame
        self._frame, self._time = frame, time

    @property
    def run(self) -> str:
        """The name of the current run, by which labels can refer to its frames."""
        return self._run

    @property
    def acknowledged(self) -> int:
        """Frames that the monitor has on disk."""
        return self._delivery.acknowledged

    @property
    def pending(self) -> int:
        """Frames in the buffer."""
        return self._delivery.pending

    @property
    def refused(self) -> int:
        """Frames that the monitor would not take."""
        return self._delivery.refused

    @property
    def dropped(self) -> int:
        """Frames given up: the buffer was full, they were too large, or `close` ran out of time."""
        return self._delivery.dropped

    def flush(self, timeout: float = 5.0) -> bool:
        """Wait at most `timeout` seconds for the buffer to empty. True if it did."""
        return self._delivery.flush(timeout)

    def close(self, timeout: float = 3.0) -> None:
        """Flush and stop. Called for you at the end of a `with` block, or of the program."""
        atexit.unregister(self.close)
        if os.getpid() != self._process:
            return
        try:
            if not self.flush(timeout):
                self._warn(f"closing; frames that the monitor has not confirmed: {self.pending}")
        finally:
            self._delivery.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
