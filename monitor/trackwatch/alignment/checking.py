"""The alignment check: tries each kind of mistake, and names the likeliest."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trackwatch.alignment import chance, classes, geometry, timing
from trackwatch.alignment.findings import Case, Finding, Guess
from trackwatch.alignment.sample import Sample, mutual_fit
from trackwatch.alignment.search import POOR
from trackwatch.formats.reading import Reading
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.screening import confident
from trackwatch.model.frames import Frames, Role

_MENDED = 0.25  # the least fit that shows a correction to be the cure
_MANY_FRAMES = 8  # labelled ones, which a tracker does not all skip by accident


def check(
    labels: Frames,
    tracks: Frames,
    fps: float,
    scoring: Scoring,
    reading: Reading | None = None,
    *,
    stored: bool = False,
    origin: int | None = None,
    mending: bool = False,
) -> list[Finding]:
    """The likeliest mistake in time or in the boxes, or else any classes that one side lacks.

    `tracks` should reach 2 s past the labels on either side. Advice builds on the fixes already in
    `reading`, and names only options for labels if the tracks are `stored`. `origin` is the
    tracker's frame for frame 1 of the labels' file, where more than `reading.offset` moved it.
    While `mending`, one mistake is certain, so a correction counts even if it leaves a poor fit.
    """
    scores = tracks.scores
    labels, scored, tracks = comparable(labels, tracks, scoring)
    # In the monitor, a stretch without confident tracks is the tracker's fault, and no mistake.
    if len(scores) and not len(tracks.ids) and not stored:
        cause = f"--confidence {scoring.confidence:g} leaves out every track"
        message = f"{cause}: their confidences run from {scores.min():g} to {scores.max():g}"
        return [Finding("confidence", message)]
    if not len(scored.ids) or not len(tracks.ids):
        return []
    sent, reading = stored and not reading, reading or Reading()
    origins = {int(labels.numbers[0]), 1} if sent else {1 + reading.offset}
    origins = origins if origin is None else {origin}
    case = Case(labels, tracks, fps, scoring, reading, stored, tuple(sorted(origins)), sent)
    if apart := timing.apart(case, scored):
        return apart
    sample = Sample.of(scored, tracks)
    guesses = [*timing.guesses(case, sample, scored), *geometry.guesses(case, sample)]
    for guess in sorted(guesses, key=lambda guess: -guess.fit):
        if not stored or mending or _is_proven(guess, sample, scored, tracks):
            return [guess.finding]
    return (
        geometry.normalised(case)
        or timing.from_zero(case, sample)
        or (chance.findings(case, scored) if sample.as_placed < POOR else [])
        or classes.findings(case)
    )


def _is_proven(guess: Guess, sample: Sample, scored: Frames, tracks: Frames) -> bool:
    """The monitor leaves a misaligned part out, and a bad moment of the tracker must stay in.

    Among many guesses, some always find a frame in which it missed less. So the correction must
    lead to a fair fit, and also suit the boxes that the tracker did report.
    """
    if guess.fit < np.clip(1.5 * sample.as_placed, _MENDED, POOR):
        return False
    if (correction := guess.finding.correction) is None:
        return True
    if not len(tracks.only(scored.numbers).ids):
        return len(scored) >= _MANY_FRAMES
    before, after = (mutual_fit(each, tracks)[1] for each in (scored, correction.apply(scored)))
    return after - before >= max(0.01, 0.25 / len(scored))


def comparable(labels: Frames, tracks: Frames, scoring: Scoring) -> tuple[Frames, Frames, Frames]:
    """The labels, the scored ones among them, and the confident tracks.

    Points become squares, so that overlap measures nearness.
    """
    reach = np.array([-1, -1, 1, 1]) * 2 * scoring.distance
    labels, tracks = (
        replace(side, boxes=side.boxes + reach) if side.points else side
        for side in (labels, confident(tracks, scoring))
    )
    return labels, labels.where(labels.roles == Role.SCORED.value), tracks
