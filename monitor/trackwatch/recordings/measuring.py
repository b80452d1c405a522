"""Measures the lag of frames against a recording that goes by time. It decodes video."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from trackwatch.alignment.lag.measure import MARGIN, picture_times
from trackwatch.model.frames import Floats, Frames
from trackwatch_overlays import Recording
from trackwatch_overlays.video.timeline import Timeline, read_pictures

HOUR = 3600
MOST_HOURS = 14  # no time zone is further from UTC
HOURS_SAMPLE = 8  # seconds of frames that are tried against each other hour
LEAST_TRAVEL = 0.5  # of its own width: a box that goes less far has not moved


def measure(tracks: Frames, recording: Recording, fps: float) -> Floats:
    """The time of each frame's picture, or NaN where it cannot be told. Give up to a minute."""
    assert tracks.times is not None
    margin = recording.lag_search + MARGIN
    timeline = Timeline(recording, tracks.times, margin, fps)
    first, last = timeline.times.searchsorted(
        [tracks.times.min() - margin, tracks.times.max() + margin]
    )
    if first == last or not _moves(tracks):
        return np.full(len(tracks), np.nan)
    wanted = (timeline[at] for at in range(first, last))
    pictures = read_pictures(wanted, timeline.problems.append, grey=True)
    size = tracks.size or timeline[first].video.size
    return picture_times(tracks, size, timeline.times[first:last], pictures, recording.lag_search)


def explain_unknown(tracks: Frames, recording: Recording, fps: float, *, thorough: bool) -> str:
    """Why `measure` could not tell the lag of these frames.

    A `thorough` search tries every other hour that has video, and not only the likely ones.
    """
    assert tracks.times is not None
    timeline = Timeline(recording, tracks.times, fps=fps)
    recorded = (timeline.nearest(tracks.times) >= 0).mean() > 0.5
    if not _moves(tracks) and recorded:
        return "nothing moves"
    likely = [hours] if (hours := _hours_by_file_times(timeline)) else []
    others = (hours for hours in _hours_with_video(tracks, recording, fps) if hours not in likely)
    tried = chain(likely, others if thorough else islice(others, 0 if recorded else 2))
    if hours := next((hours for hours in tried if _fits(tracks, recording, fps, hours)), 0):
        return (
            f"the recording's times are {abs(hours)} h {'ahead of' if hours > 0 else 'behind'} the "
            "tracks': probably a time zone mistake, in the recording's `timezone` or in the "
            "tracker's `time`"
        )
    if recorded:
        return (
            f"the boxes do not follow what moves in the video within {recording.lag_search:g} s "
            "either way: the camera may pan, the video may be another camera's or have another "
            "shape, or the lag may be longer than `lag_search`"
        )
    if timeline.problems:
        return timeline.problems[0]
    return recording.explain_missing(float(np.median(tracks.times)))


def _moves(tracks: Frames) -> bool:
    centres = (tracks.boxes[:, :2] + tracks.boxes[:, 2:]) / 2
    _, firsts, track = np.unique(tracks.ids, return_index=True, return_inverse=True)
    travels = np.linalg.norm(centres - centres[firsts[track]], axis=1)
    return bool((travels > LEAST_TRAVEL * (tracks.boxes[:, 2] - tracks.boxes[:, 0])).any())


def _hours_by_file_times(timeline: Timeline) -> int:
    """A recorder last writes to a segment as it ends, whatever zone its name is read in."""
    for segment in timeline.segments[:1]:
        with suppress(OSError):
            hours = (float(segment.times[-1]) - segment.video.path.stat().st_mtime) / HOUR
            if abs(hours - round(hours)) < 0.02 and abs(hours) <= MOST_HOURS:
                return round(hours)
    return 0


def _hours_with_video(tracks: Frames, recording: Recording, fps: float) -> Iterator[int]:
    """Nearest first."""
    assert tracks.times is not None
    middle = np.median(tracks.times)
    for hours in (sign * count for count in range(1, MOST_HOURS + 1) for sign in (1, -1)):
        time = middle + hours * HOUR
        times = Timeline(recording, time, fps=fps).times
        if (np.abs(times - time) < recording.lag_search).any():
            yield hours


def _fits(tracks: Frames, recording: Recording, fps: float, hours: int) -> bool:
    assert tracks.times is not None
    middle = np.abs(tracks.times - np.median(tracks.times)) < HOURS_SAMPLE / 2
    moved = replace(tracks, times=tracks.times + hours * HOUR).take(np.flatnonzero(middle))
    return len(moved) > 0 and bool(np.isfinite(measure(moved, recording, fps)).mean() > 0.7)
