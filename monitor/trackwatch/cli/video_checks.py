"""Warns when tracks do not fit a video, which would look like a bad tracker."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trackwatch.cli.console import warn
from trackwatch.formats.rows import counted
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames
from trackwatch.recordings.shifts import Shift, shifts
from trackwatch_overlays import Recording
from trackwatch_overlays.scene import Scene
from trackwatch_overlays.video.picture_finder import frame_numbers
from trackwatch_overlays.video.reader import Video, describe_holes


def checked_recording(scene: Scene, video: Video, first_frame: int) -> Recording:
    """The video as a recording, numbered through its holes in the way that fits the tracks."""
    drawn, recording = scene.tracks, Recording(video.path, first_frame)
    tracks = Frames.from_rows(drawn.frames, drawn.ids, drawn.boxes, numbers=drawn.numbers)
    tracks = replace(tracks, size=scene.size)
    found = shifts(tracks, video, recording)
    if holes := describe_holes(video):
        counting = replace(recording, numbering="count")
        if_counted = shifts(tracks, video, counting)
        ends_together = first_frame + len(video.times) - 1 in tracks.numbers[-1:]
        if _unshifted(if_counted) + ends_together / 2 > _unshifted(found):
            recording, found = counting, if_counted
            warn(f"{holes}; the tracks seem made from this very file, so its pictures are counted")
        else:
            warn(f"{holes}; its pictures are numbered by their timestamps")
    _check_frames(tracks, video, recording)
    _check_size(scene, video)
    _report(found, video, first_frame)
    return recording


def _unshifted(found: list[Shift]) -> int:
    return sum(shift.pictures == 0 for shift in found)


def _check_frames(tracks: Frames, video: Video, recording: Recording) -> None:
    frames, (first, last) = np.unique(tracks.row_frames), frame_numbers(video, recording)[[0, -1]]
    if outside := np.count_nonzero((frames < first) | (frames > last)):
        message = (
            f"{video.path} has frames {first} to {last}, but the tracks run from {frames[0]} to "
            f"{frames[-1]}: it may be cut short, or need --first-frame"
        )
        if outside == len(frames):
            raise InputError(message)
        warn(message)


def _check_size(scene: Scene, video: Video) -> None:
    width, height = scene.size or video.size
    beyond = (scene.tracks.boxes[:, :2] >= (width, height)).any(axis=1)
    if beyond.sum() > 0.05 * beyond.size:
        warn(
            f"{beyond.mean():.0%} of the tracks' boxes lie outside a picture of {width}x{height}; "
            "if the tracker saw another size, give that as --size"
        )


def _report(found: list[Shift], video: Video, first_frame: int) -> None:
    amounts = {shift.pictures for shift in found}
    if len(amounts) > 1:
        places = ", ".join(f"{shift.pictures:+} near frame {shift.frame}" for shift in found)
        warn(
            f"the tracks and {video.path} are shifted by a changing number of pictures ({places}): "
            "the tracker may have dropped pictures, or run at another rate"
        )
    elif any(amounts):
        (amount,) = amounts
        warn(
            f"the tracks and {video.path} are shifted: the boxes fit best "
            f"{counted(abs(amount), 'picture')} {'later' if amount > 0 else 'earlier'}; "
            f"try --first-frame {first_frame - amount}"
        )
