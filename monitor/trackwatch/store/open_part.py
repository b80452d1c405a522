"""Scores one part against stored tracks. Kept in memory, one more label costs one frame's work."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from trackwatch import alignment
from trackwatch.drift import evidence_of
from trackwatch.formats import DEFAULT_FPS, Reading
from trackwatch.metrics.estimate import Presence, estimate_part, span_of
from trackwatch.metrics.part import Part
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.switches import ends_of, switches_of
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames
from trackwatch.store.catalog import Run
from trackwatch.store.footage import Footage
from trackwatch.store.labels import LabelledFrame
from trackwatch.store.results import Analysis, Details, PartRow
from trackwatch.store.sums import Sums


def row_of(run: Run, clip: str, labelled: Sequence[LabelledFrame], origin: float) -> PartRow:
    _, frames, times = zip(*labelled, strict=True)
    # The median is deaf to a clock that jumps.
    rates = sorted(
        (b.frame - a.frame) / (b.time - a.time) for a, b in pairwise(labelled) if b.time > a.time
    )
    rate = rates[len(rates) // 2] if rates else run.fps or DEFAULT_FPS
    # Unix times are coarse in float64, and 30 fps must not come out as 29.99998.
    fps = float(f"{min(max(rate, 1e-9), 1e12):.4g}")
    extent = frames[0], frames[-1], *span_of(frames), times[0], times[-1]
    return PartRow(run.camera, clip, run.id, *extent, origin, fps, misaligned=False, due=None)


class OpenPart:
    def __init__(
        self, labels: Callable[[int, int], Frames], footage: Footage, scoring: Scoring, fps: float
    ) -> None:
        """`labels` gives the clip's labelled frames from one number to another."""
        self._labels, self._footage = labels, footage
        self.part = Part(scoring, fps)
        self.labelled: Sequence[LabelledFrame] = []
        self.boxes = 0
        self._findings: list[alignment.Finding] = []
        self.checked = 0  # how many of them the alignment check has seen
        self._presence: Presence | None = None
        self._present = 0, -1

    @property
    def misaligned(self) -> bool:
        # A class that the tracker has stopped reporting is a real fault, and must not be excused.
        return any(finding.cause != "classes" for finding in self._findings)

    def leads_to(self, labelled: Sequence[LabelledFrame], fps: float) -> bool:
        """Whether these labelled frames only add to the ones that it has."""
        same_rate = fps == self.part.fps or self.part.scoring.forget_after is None
        return same_rate and labelled[: len(self.labelled)] == self.labelled

    def tracks_came(self, first: int, last: int) -> None:
        if first <= self._present[1] and last >= self._present[0]:
            self._presence, self._present = None, (0, -1)

    def extend(self, run: Run, labelled: Sequence[LabelledFrame]) -> None:
        if new := [label.frame for label in labelled[len(self.labelled) :]]:
            labels = self._labels(new[0], new[-1])
            tracks = self._footage.tracks(run, new[0], new[-1])
            if not labels.numbers.tolist() == tracks.numbers.tolist() == new:
                labels = labels.only(new)  # more may have come since `labelled` was read
                tracks = tracks.only(labels.numbers)
            if len(tracks) < len(labels):
                raise InputError("some of its tracks cannot be read; see the damaged files")
            self.part.extend(labels, tracks)
            self.labelled = labelled
            self.boxes += len(labels.ids) + len(new)

    def check_alignment(
        self, run: Run, row: PartRow, reading: Reading | None = None, origin: int | None = None
    ) -> None:
        reach = math.ceil(2 * row.fps)
        labels = self._labels(row.first_frame, row.last_frame)
        tracks = self._footage.tracks(run, row.first_frame - reach, row.last_frame + reach)
        self._findings = alignment.check(
            labels, tracks, row.fps, self.part.scoring, reading, stored=True, origin=origin
        )
        self.checked = len(self.labelled)

    def finish(self, run: Run, row: PartRow) -> tuple[Sums, Analysis, Details]:
        matching, scoring = self.part.matching(), self.part.scoring
        if not len(matching.labels):
            raise InputError("its labels have been removed")
        span = row.span_first, row.span_last
        estimated = estimate_part(matching, self._presence_in(run, *span), span, row.fps, scoring)
        findings = [finding.message for finding in self._findings]
        # Before the totals, which come with the breakdown for nothing.
        analysis = Analysis(evidence_of(matching, row.fps), self.part.breakdown())
        return (
            Sums(self.part.totals(), estimated),
            analysis,
            Details(findings, switches_of(matching), ends_of(matching)),
        )

    def _presence_in(self, run: Run, first: int, last: int) -> Presence:
        """Reads only the frames that it has not seen."""
        last = min(last, run.last_frame)
        low, high = self._present if self._presence else (first, first - 1)
        pieces = [self._presence] if self._presence else []
        for since, until in ((first, low - 1), (high + 1, last)):
            if since <= until:
                tracks = self._footage.tracks(run, since, until)
                pieces.append(Presence.of(tracks, self.part.scoring))
        self._presence, self._present = Presence.merge(pieces), (min(first, low), max(last, high))
        return self._presence
