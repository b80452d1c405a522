"""A frame offset, or another frame rate."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

import numpy as np

from trackwatch.alignment.correction import Correction
from trackwatch.alignment.findings import Case, Finding, Guess
from trackwatch.alignment.sample import Gain, Sample
from trackwatch.alignment.search import POOR, locate
from trackwatch.formats.rows import counted
from trackwatch.model.frames import Frames, Ints

T = TypeVar("T")

_REACH_SECONDS = 2
_RATES = 5, 6, 7.5, 10, 12, 12.5, 15, 20, 24, 25, 30, 50, 60
_RATIOS = 2, 3, 1.25, 1.2, 1.5, 2.5, 4, 5, 6, 10, 25 / 24  # the first wins a tie
_NTSC = 1.001  # 30 against 29.97
_SCREENING = 64  # labels that pick the few guesses worth trying on the whole sample


def guesses(case: Case, sample: Sample, scored: Frames) -> Iterator[Guess]:
    offset, shifted = _best(sample, _offsets(case.fps), np.add, _around)
    # Trackers lag, so one frame either way needs more proof than a larger offset.
    if shifted.exceeds(0.015, certainty=3 if abs(offset) == 1 else 2):
        yield Guess(shifted.after, _offset_finding(case, offset))
    at_the_edge = abs(offset) >= _REACH_SECONDS * case.fps - 2 and shifted.after > shifted.before
    if (sample.as_placed < POOR or at_the_edge) and (far := _located(case, scored)):
        gain = Gain.of(sample.fits, sample.fit_at(sample.frames + far))
        if abs(far) > _REACH_SECONDS * case.fps and gain.exceeds(0.1, certainty=3):
            yield Guess(gain.after, _offset_finding(case, far))

    def stretched(frames: Ints, guess: tuple[float, int]) -> Ints:
        ratio, origin = guess
        return np.floor((frames - origin) * ratio + 0.5).astype(np.int64) + origin

    ratios = [*_RATIOS, _NTSC, *(rate / case.fps for rate in _RATES)]
    ratios = [round(each, 9) for ratio in ratios for each in (ratio, 1 / ratio) if ratio != 1]
    rates = dict.fromkeys((ratio, origin) for origin in case.origins for ratio in ratios)
    (ratio, origin), gain = _best(sample, rates, stretched, lambda guess: [guess])
    if gain.exceeds(0.03, certainty=3):
        # On a short stretch the two look alike, and an offset is the commoner mistake.
        yield Guess(gain.after - 0.01, _rate_finding(case, Correction(rate=ratio, origin=origin)))


def apart(case: Case, scored: Frames) -> list[Finding]:
    """With no stretch in common, any guess would fit better than the files as they are."""
    labels, tracks = (side.numbers[side.counts > 0] for side in (case.labels, case.tracks))
    # Stored labels have been joined with their frames, so there the tracker saw nothing.
    if case.stored or (labels[0] <= tracks[-1] and tracks[0] <= labels[-1]):
        return []
    used, found = case.reading.offset, _located(case, scored)
    offset = found or int(tracks[0] - labels[0])
    why = "where they fit" if found else "which lines up their starts"
    message = (
        f"{f'with --offset {used}, ' if used else ''}the labels have boxes in frames {labels[0]} "
        f"to {labels[-1]} and the tracks in {tracks[0]} to {tracks[-1]}, which do not overlap; "
        f"try --offset {used + offset}, {why}"
    )
    return [Finding("offset", message, Correction(offset))]


def _located(case: Case, scored: Frames) -> int:
    first, last = case.tracks.numbers[[0, -1]].tolist()
    # In one piece, since the tracks are at hand, and their numbers may lie far apart.
    place = locate(scored, case.tracks.between, first, last, case.fps, piece=last - first + 1)
    return place.offset if place else 0


def _rate_finding(case: Case, correction: Correction) -> Finding:
    own_rate = case.reading.label_fps
    if own_rate and not case.reading.fps and (case.stored or own_rate == case.fps):
        rate = own_rate * correction.rate  # the labels' rate is known, and the tracks' was assumed
        message = f"the labels fit better if the video has {rate:.5g} fps; try --fps {rate:.7g}"
        return Finding("frame_rate", message, correction)
    rate = (own_rate or case.reading.fps or case.fps) / correction.rate
    how = f"at another frame rate: labels at {rate:.5g} fps against tracks at {case.fps:.5g}"
    if f"{rate:.5g}" == f"{case.fps:.5g}":
        how = "when frames are matched by number, and not by time"
    advice = case.advice(f"--label-fps {rate:.7g}", correction)
    return Finding("frame_rate", f"tracks fit the labels better {how}; {advice}", correction)


def from_zero(case: Case, sample: Sample) -> list[Finding]:
    """Where little moves, one frame makes no difference to the fit, but the numbers tell."""
    labels, tracks = (side.numbers[side.counts > 0] for side in (case.labels, case.tracks))
    if case.stored or case.reading.offset or (labels[0] == 0) == (tracks[0] == 0):
        return []
    offset, early, late = (1, "labels", "tracks") if labels[0] == 0 else (-1, "tracks", "labels")
    starts, ends = tracks[0] - labels[0], tracks[-1] - labels[-1]
    gain = Gain.of(sample.fits, sample.fit_at(sample.frames + offset))
    if gain.certainty < (-1 if ends and offset in (starts, ends) else 1):
        return []  # both may count from 0, with nothing in the first frame of one
    cause = f"the {early} count frames from 0, and the {late} seem to count from 1"
    return [Finding("offset", f"{cause}; try --offset {offset}", Correction(offset))]


def _offset_finding(case: Case, offset: int) -> Finding:
    message = f"tracks fit the labels better at an offset of {counted(abs(offset), 'frame')}"
    early, late = ("labels", "tracks") if offset > 0 else ("tracks", "labels")
    if abs(offset) == 1 and not case.reading.offset:
        message += f", as when the {early} count frames from 0 and the {late} from 1"
    advice = case.advice(f"--offset {case.reading.offset + offset}", Correction(offset))
    return Finding("offset", f"{message}; {advice}", Correction(offset))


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
    guesses: Collection[T],
    moved: Callable[[Ints, T], Ints],
    neighbours: Callable[[T], list[T]],
) -> tuple[T, Gain]:
    def gains(sample: Sample, guesses: Collection[T]) -> dict[T, Gain]:
        frames = np.array([moved(sample.frames, guess) for guess in guesses])
        return dict(zip(guesses, Gain.of_each(sample.fits, sample.fit_at(frames)), strict=True))

    rough = gains(sample.thinned(_SCREENING), guesses)
    leaders = sorted(rough, key=lambda guess: -rough[guess].after)[:3]
    close = dict.fromkeys(near for leader in leaders for near in neighbours(leader))
    return max(gains(sample, close).items(), key=lambda item: item[1].after)
