"""What the checks take and return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from trackwatch.formats.reading import Reading
from trackwatch.metrics.scoring import Scoring
from trackwatch.model.frames import Frames


@dataclass(frozen=True)
class Finding:
    cause: Literal[
        "offset", "frame_rate", "scale", "normalised", "convention", "classes", "confidence"
    ]
    message: str


@dataclass(frozen=True)
class Case:
    """The arguments of `check`."""

    labels: Frames
    tracks: Frames
    fps: float
    scoring: Scoring
    reading: Reading
    stored: bool
    origin: int


class Guess(NamedTuple):
    fit: float  # how well tracks would fit the labels after the fix
    finding: Finding
