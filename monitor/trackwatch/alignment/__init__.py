"""Looks for reasons why labels and tracks do not line up. It advises, and never changes a score."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trackwatch.alignment import classes, geometry, timing
from trackwatch.alignment.findings import Case, Finding
from trackwatch.alignment.sample import Sample
from trackwatch.formats.reading import Reading
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.screening import confident
from trackwatch.model.frames import Frames, Role

__all__ = ["Finding", "check"]


def check(
    labels: Frames,
    tracks: Frames,
    fps: float,
    scoring: Scoring,
    reading: Reading | None = None,
    *,
    stored: bool = False,
    origin: int | None = None,
) -> list[Finding]:
    """The likeliest mistake in time or in the boxes, or else any classes that one side lacks.

    `tracks` should reach 2 s past the labels on either side. Advice builds on the fixes already in
    `reading`, and names only options for labels if the tracks are `stored`. `origin` is the
    tracker's frame for frame 1 of the labels' file, where more than `reading.offset` moved it.
    """
    scores, tracks = tracks.scores, confident(tracks, scoring)
    # In the monitor, a stretch without confident tracks is the tracker's fault, and no mistake.
    if len(scores) and not len(tracks.ids) and not stored:
        cause = f"--confidence {scoring.confidence:g} leaves out every track"
        message = f"{cause}: their confidences run from {scores.min():g} to {scores.max():g}"
        return [Finding("confidence", message)]
    scored = labels.where(labels.roles == Role.SCORED)
    if not len(scored.ids) or not len(tracks.ids):
        return []
    if origin is None:
        origin = int(labels.numbers[0]) if stored and not reading else 1
        origin += reading.offset if reading else 0
    if labels.points:  # as squares, so that overlap measures nearness
        reach = np.array([-1, -1, 1, 1]) * 2 * scoring.distance
        labels, scored, tracks = (
            replace(f, boxes=f.boxes + reach) for f in (labels, scored, tracks)
        )
    case = Case(labels, tracks, fps, scoring, reading or Reading(), stored, origin)
    if apart := timing.apart(case):
        return apart
    sample = Sample.of(scored, tracks)
    guesses = [*timing.guesses(case, sample), *geometry.guesses(case, sample)]
    if guesses:
        return [max(guesses, key=lambda guess: guess.fit).finding]
    return geometry.normalised(case) or timing.from_zero(case, sample) or classes.findings(case)
