"""Boxes at another scale, normalised, or in another convention."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from trackwatch.alignment.correction import MEANINGS, Correction, written
from trackwatch.alignment.findings import Case, Finding, Guess
from trackwatch.alignment.sample import Gain, Sample, fit
from trackwatch.formats.boxes import Convention, from_corners, to_corners
from trackwatch.formats.reading import Side
from trackwatch.model.frames import Floats, Frames

_GOOD = 0.6  # a fit that leaves no room for a mistake in the boxes
_PICTURES = (640, 360), (640, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160)
_BIN = 0.04  # of the logarithm of a scale


def guesses(case: Case, sample: Sample) -> Iterator[Guess]:
    if case.labels.points or sample.as_placed >= _GOOD:
        return
    labels, tracks = sample.boxes, sample.tracks_at(sample.frames)
    before = sample.fits
    for side in ("tracks", "labels"):
        for read_as, really in _mistakes(case, side):
            boxes = labels if side == "labels" else tracks.reshape(-1, 4)
            boxes = to_corners(from_corners(boxes, read_as), really)
            after = (
                fit(boxes, tracks) if side == "labels" else fit(labels, boxes.reshape(tracks.shape))
            )
            if (gain := Gain.of(before, after)).exceeds(0.08, certainty=3):
                yield Guess(gain.after, _convention_finding(case, side, read_as, really))
    for scale in _scales(labels, tracks):
        if (gain := Gain.of(before, fit(labels * np.tile(scale, 2), tracks))).exceeds(0.08, 3):
            # Fitted to this very sample, so it gives way to a guess that does nearly as well.
            yield Guess(gain.after - 0.03, _scale_finding(case, _unskewed(case, sample, scale)))


def normalised(case: Case) -> list[Finding]:
    """Fractions against pixels, when something else is wrong too and no scale makes them fit."""
    if case.labels.points or _fractions(case.labels) == _fractions(case.tracks):
        return []
    size = np.array(case.labels.size or case.tracks.size or (1920, 1080), np.float64)
    finding = _scale_finding(case, size if _fractions(case.labels) else 1 / size)
    return [replace(finding, message=f"taking the picture for {written(size)}, {finding.message}")]


def _fractions(frames: Frames) -> bool:
    return bool(np.median(np.abs(frames.boxes[:1000]).max(axis=1)) < 2)


def _mistakes(case: Case, side: Side) -> list[tuple[Convention, Convention]]:
    """How the boxes may have been read, and what they may really be."""
    used = case.reading.label_boxes if side == "labels" else case.reading.track_boxes
    boxes = (case.labels if side == "labels" else case.tracks).boxes[:1000]
    readings: set[Convention] = {"xywh", "cxcywh"} if used == "cxcywh" else {"xywh"}
    # Sizes taken for corners turn boxes inside out. Without that sign, this guess would win
    # whenever the other side's corners were taken for sizes: inflated boxes overlap well.
    if (boxes[:, 2:] < boxes[:, :2]).any(axis=1).mean() > 0.1:
        readings = {"xyxy"}
    return [(read_as, really) for read_as in readings for really in MEANINGS if really != read_as]


def _convention_finding(case: Case, side: Side, read_as: Convention, really: Convention) -> Finding:
    used = case.reading.label_boxes if side == "labels" else case.reading.track_boxes
    correction = Correction(boxes=(read_as, really))
    fix = case.advice(f"--{side[:-1]}-boxes {really}", correction)
    if side == "tracks" and case.stored:
        fix = f"no option changes stored tracks: have the tracker send {MEANINGS['xyxy']}"
    elif used not in (None, read_as):
        fix = "no option undoes that, because it happened before the file was written"
    return Finding(
        "convention",
        f"the boxes of the {side} seem to be {MEANINGS[really]}, "
        f"but were taken for {MEANINGS[read_as]}; {fix}",
        correction if side == "labels" else None,
    )


def _scales(labels: Floats, tracks: Floats) -> Iterator[Floats]:
    """Each pair whose sizes are in the same ratio as its centres votes for that ratio."""
    ours, theirs = from_corners(labels, "cxcywh"), from_corners(tracks.reshape(-1, 4), "cxcywh")
    with np.errstate(all="ignore"):
        ratios = np.log(theirs / np.repeat(ours, tracks.shape[1], axis=0))
        votes = ratios[(np.abs(ratios[:, :2] - ratios[:, 2:]) < (0.35, 0.2)).all(axis=1), :2]
    cells, counts = np.unique(np.round(votes / _BIN) @ (1, 1j), return_counts=True)
    for cell in cells[np.argsort(-counts)[:3]]:
        centre = np.array([cell.real, cell.imag]) * _BIN
        for reach in (1.5 * _BIN, _BIN):
            if len(near := votes[np.abs(votes - centre).max(axis=1) <= reach]):
                centre = np.median(near, axis=0)
        if _BIN / 2 < np.abs(centre).max() < np.log(1e6):  # nearer to 1, it is a tracker's bias
            yield np.exp(centre)


def _unskewed(case: Case, sample: Sample, scale: Floats) -> Floats:
    """An offset skews the votes, so a round scale nearby wins if it fits better at some offset."""
    frames = sample.frames + np.arange(-10, 11)[:, None]

    def best_fit(candidate: Floats) -> float:
        fits = replace(sample, boxes=sample.boxes * np.tile(candidate, 2)).fit_at(frames)
        return float(np.nan_to_num(fits).mean(axis=1).max())

    return max(scale, _snapped(case, scale, tolerance=0.05), key=best_fit)


def _snapped(case: Case, scale: Floats, tolerance: float = 0.008) -> Floats:
    """Rounded as an enlargement, whichever side is the small one."""
    if scale.min() > 1:
        return _rounded(case, scale, tolerance)
    return 1 / _rounded(case, 1 / scale, tolerance)


def _scale_finding(case: Case, scale: Floats) -> Finding:
    """`scale` takes labels to tracks."""
    small = "labels" if scale.min() > 1 else "tracks"
    fractions = _fractions(case.labels) != _fractions(case.tracks)
    scale = _snapped(case, scale)
    on_labels = f"--label-scale {written(scale * case.reading.label_scale)}"
    on_tracks = f"--track-scale {written(case.reading.track_scale / scale)}"
    correction = Correction(scale=(float(scale[0]), float(scale[1])))
    if fractions:
        fix = case.advice(on_labels if small == "labels" or case.stored else on_tracks, correction)
        return Finding("normalised", f"the {small} have normalised coordinates; {fix}", correction)
    fix = case.advice(on_labels if case.stored else f"{on_labels}, or {on_tracks}", correction)
    return Finding("scale", f"tracks fit the labels better at another scale; {fix}", correction)


def _rounded(case: Case, scale: Floats, tolerance: float) -> Floats:
    """A picture's size or a simple ratio, if the estimate is close to one."""
    size = case.labels.size or case.tracks.size
    if size and np.allclose(scale, size, rtol=0.25):  # loosely, as another mistake skews the votes
        return np.array(size, np.float64)
    finest = 9 if tolerance < 0.01 else 2
    simple = [float(Fraction(each).limit_denominator(finest)) for each in (scale.mean(), *scale)]
    for candidate in (*_PICTURES, simple[:1] * 2, simple[1:]):
        if np.allclose(scale, candidate, rtol=tolerance, atol=0):
            return np.array(candidate, np.float64)
    return scale
