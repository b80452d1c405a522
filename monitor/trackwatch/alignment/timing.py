"""A frame offset, or another frame rate."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from trackwatch.alignment.findings import Case, Finding, Guess
from trackwatch.alignment.sample import Gain, Sample
from trackwatch.formats.rows import counted
from trackwatch.model.frames import Ints

T = TypeVar("T")

_REACH_SECONDS = 2
_RATES = 5, 6, 7.5, 10, 12, 12.5, 15, 20, 24, 25, 30, 50, 60
_RATIOS = 2, 3, 1.25, 1.2, 1.5, 2.5, 4, 5, 6, 10, 25 / 24  # the first wins a tie
_NTSC = 1.001  # 30 against 29.97
_SCREENING = 64  # labels that pick the few guesses worth trying on the whole sample


def guesses(case: Case, sample: Sample) -> Iterator[Guess]:
    offset, shifted = _best(sample, _offsets(case.fps), np.add, _around)
    # Trackers lag, so one frame either way needs more proof than a larger offset.
    if shifted.exceeds(0.015, certainty=3 if abs(offset) == 1 else 2):
        yield Guess(shifted.after, _offset_finding(case, offset))

    def stretched(frames: Ints, ratio: float) -> Ints:
        return np.floor((frames - case.origin) * ratio + 0.5).astype(np.int64) + case.origin

    ratios = [*_RATIOS, _NTSC, *(rate / case.fps for rate in _RATES)]
    ratios = [round(each, 9) for ratio in ratios for each in (ratio, 1 / ratio) if ratio != 1]
    ratio, gain = _best(sample, dict.fromkeys(ratios), stretched, lambda ratio: [ratio])
    if gain.exceeds(0.03, certainty=3):
        rate = (case.reading.label_fps or case.fps) / ratio
        how = f"at another frame rate: labels at {rate:.5g} fps against tracks at {case.fps:.5g}"
        if f"{rate:.5g}" == f"{case.fps:.5g}":
            how = "when frames are matched by number, and not by time"
        message = f"tracks fit the labels better {how}; try --label-fps {rate:.7g}"
        if case.reading.label_fps == case.fps and not case.reading.fps and not case.stored:
            # The labels' rate is known, and was only assumed for the tracks.
            rate = case.fps * ratio
            message = f"the labels fit better if the video has {rate:.5g} fps; try --fps {rate:.7g}"
        # On a short stretch the two look alike, and an offset is the commoner mistake.
        yield Guess(gain.after - 0.01, Finding("frame_rate", message))


def apart(case: Case) -> list[Finding]:
    """With no stretch in common, any guess would fit better than the files as they are."""
    labels, tracks = (side.numbers[side.counts > 0] for side in (case.labels, case.tracks))
    # Stored labels have been joined with their frames, so there the tracker saw nothing.
    if case.stored or (labels[0] <= tracks[-1] and tracks[0] <= labels[-1]):
        return []
    used = case.reading.offset
    message = (
        f"{f'with --offset {used}, ' if used else ''}the labels have boxes in frames {labels[0]} "
        f"to {labels[-1]} and the tracks in {tracks[0]} to {tracks[-1]}, which do not overlap; "
        f"try --offset {used + tracks[0] - labels[0]}, which lines up their starts"
    )
    return [Finding("offset", message)]


def from_zero(case: Case, sample: Sample) -> list[Finding]:
    """Where little moves, one frame makes no difference to the fit, but the numbers tell."""
    labels, tracks = (side.numbers[side.counts > 0] for side in (case.labels, case.tracks))
    if case.stored or case.reading.offset or (labels[0] == 0) == (tracks[0] == 0):
        return []
    offset, early, late = (1, "labels", "tracks") if labels[0] == 0 else (-1, "tracks", "labels")
    starts, ends = tracks[0] - labels[0], tracks[-1] - labels[-1]
    gain = Gain.of(sample.fit_at(sample.frames), sample.fit_at(sample.frames + offset))
    if gain.certainty < (-1 if ends and offset in (starts, ends) else 1):
        return []  # both may count from 0, with nothing in the first frame of one
    cause = f"the {early} count frames from 0, and the {late} seem to count from 1"
    return [Finding("offset", f"{cause}; try --offset {offset}")]


def _offset_finding(case: Case, offset: int) -> Finding:
    message = f"tracks fit the labels better at an offset of {counted(abs(offset), 'frame')}"
    early, late = ("labels", "tracks") if offset > 0 else ("tracks", "labels")
    if abs(offset) == 1 and not case.reading.offset:
        message += f", as when the {early} count frames from 0 and the {late} from 1"
    return Finding("offset", f"{message}; try --offset {case.reading.offset + offset}")


def _offsets(fps: float) -> list[int]:
    """Every offset near zero, then few enough for `_around` to fill in."""
    reach, step = max(3, round(_REACH_SECONDS * fps)), int(np.clip(round(fps / 15), 1, 4))
    step = max(step, reach // 120)  # frames may be numbered by a clock, in nanoseconds
    near = range(1, min(reach, 6) + 1)
    return [sign * by for by in sorted({*near, *range(reach, 0, -step)}) for sign in (1, -1)]


def _around(offset: int) -> list[int]:
    return [by for by in range(offset - 2, offset + 3) if by]


def _best(
    sample: Sample,
    guesses: Iterable[T],
    moved: Callable[[Ints, T], Ints],
    neighbours: Callable[[T], list[T]],
) -> tuple[T, Gain]:
    def gains(sample: Sample, guesses: Iterable[T]) -> dict[T, Gain]:
        before = sample.fit_at(sample.frames)
        return {g: Gain.of(before, sample.fit_at(moved(sample.frames, g))) for g in guesses}

    rough = gains(sample.thinned(_SCREENING), guesses)
    leaders = sorted(rough, key=lambda guess: -rough[guess].after)[:3]
    close = dict.fromkeys(near for leader in leaders for near in neighbours(leader))
    return max(gains(sample, close).items(), key=lambda item: item[1].after)
