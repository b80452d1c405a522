"""Finds the picture of each of a tracker's frames in a recording."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from trackwatch_overlays.errors import VideoError
from trackwatch_overlays.scene import Scene
from trackwatch_overlays.video.reader import Video, open_video
from trackwatch_overlays.video.recording import Recording
from trackwatch_overlays.video.writer import Image

Place = tuple[Video, int]  # a file, and a picture's position in it


class PictureFinder:
    """The pictures of some frames, in ascending order.

    Where there is none, `problem` says why. With `strict`, an unreadable file is an error instead.
    """

    def __init__(
        self, scene: Scene, numbers: Sequence[int], recording: Recording | None, strict: bool
    ) -> None:
        self.problem: str | None = None
        self._scene, self._strict = scene, strict
        self._places: dict[int, Place] = {}
        if recording is None:
            return
        if scene.points:
            self.problem = "positions on the ground cannot be drawn on a camera's picture"
        elif recording.by_time:
            self._find_by_time(numbers, recording)
        elif recording.file and (video := self._open(Path(recording.file))):
            first = recording.first
            inside = range(first, first + len(video.times))
            self._places = {n: (video, n - first) for n in numbers if n in inside}
        if self.problem is None and (missing := len(set(numbers)) - len(self._places)):
            self.problem = f"the recording has no picture for {missing} of these frames"

    @property
    def size(self) -> tuple[int, int] | None:
        return next((video.size for video, _ in self._places.values()), None)

    def seconds(self, numbers: Sequence[int]) -> list[float]:
        """When to show each frame: by the video's own clock, if one file has them all."""
        places = [self._places[number] for number in numbers if number in self._places]
        if len(set(places)) == len(numbers) and len({video for video, _ in places}) == 1:
            return [float(video.times[position]) for video, position in places]
        times = [time for time in map(self._scene.time_of, numbers) if time is not None]
        steps = np.diff(times)
        # Times of arrival can come in bursts, and a clock can jump.
        if len(times) == len(numbers) and ((steps > 0.001) & (steps < 5)).all():
            return times
        return [number / self._scene.fps for number in numbers]

    def pictures(self, numbers: Sequence[int]) -> Iterator[Image | None]:
        places = map(self._places.get, numbers)
        for video, run in groupby(places, key=lambda place: place[0] if place else None):
            positions = [place[1] if place else 0 for place in run]
            left = len(positions)
            try:
                for picture in video.read(positions) if video else ():
                    left -= 1
                    yield picture
            except VideoError as error:
                self._failed(error)
            yield from [None] * left

    def _find_by_time(self, numbers: Sequence[int], recording: Recording) -> None:
        times = {n: time for n in numbers if (time := self._scene.time_of(n)) is not None}
        if not times:
            self.problem = "the tracks have no capture times by which to find their video"
            return
        early = 0.5 / self._scene.fps  # a frame just before a segment is nearest to its start
        segments = recording.segments(min(times.values()) + early, max(times.values()) + early)
        starts = [start for start, _ in segments]
        for after, run in groupby(
            times, lambda n: np.searchsorted(starts, times[n] + early, "right")
        ):
            if after and (video := self._open(segments[after - 1][1])):
                for number in run:
                    position = _nearest(video, times[number] - starts[after - 1])
                    if position is not None:
                        self._places[number] = video, position

    def _open(self, path: Path) -> Video | None:
        try:
            return open_video(path, self._scene.fps)
        except VideoError as error:
            self._failed(error)
            return None

    def _failed(self, error: VideoError) -> None:
        if self._strict:
            raise error
        self.problem = str(error)


def _nearest(video: Video, seconds: float) -> int | None:
    """The position of the picture taken at this time, unless the video has a gap there."""
    after = int(np.searchsorted(video.times, seconds))
    around = [at for at in (after - 1, after) if 0 <= at < len(video.times)]
    position = min(around, key=lambda at: abs(video.times[at] - seconds))
    reach = max(0.75 / video.fps, 0.5 if len(around) == 2 else 0)
    return position if abs(video.times[position] - seconds) <= reach else None
