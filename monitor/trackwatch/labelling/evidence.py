"""Gathers from the store what one camera's period scores rest on."""

from __future__ import annotations

from collections import defaultdict

from trackwatch.labelling.late_footage import arrived_after
from trackwatch.metrics.estimate import EstimateTotals
from trackwatch.metrics.estimate.weights import Weighing, weigh
from trackwatch.model.requests import LabelRequest
from trackwatch.model.stream import Stream
from trackwatch.model.survey import Period
from trackwatch.store import activity, draws, requests
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import PartRow, Results

_LEAST_SCORED = 0.8  # of a request's frames: the rest may be superseded by a newer clip
_NEAR = 0.5  # seconds by which a label that goes by time may miss its frame


class Evidence:
    """For any period within `reach`. Only drawn requests count, never other clips."""

    def __init__(self, catalog: Catalog, results: Results, camera: str, reach: Period) -> None:
        self.camera, self._catalog = camera, catalog
        self._draws = draws.between(catalog, camera, *reach)
        self._answers: dict[str, EstimateTotals] = {}
        self._outcomes: dict[str, str] = {}
        self.prelabelled: set[str] = set()  # requests whose prelabels came back mostly unchanged
        drawn = {clip.request for _, clips in self._draws for clip in clips}
        asked = requests.between(catalog, *reach, [camera]) if drawn else []
        if not (asked := [request for request in asked if request.id in drawn]):
            return
        parts: dict[str, list[PartRow]] = defaultdict(list)
        times = asked[0].start - 1, max(request.end for request in asked) + 1
        for part in results.ending_between(Stream(camera), *times):
            parts[part.clip].append(part)
        for request in asked:
            self._outcomes[request.id] = request.state
            if request.state == "answered":
                own = [part for part in parts[request.id] if _answers(part, request)]
                totals = results.pool(own)
                scored = min(totals.labelled.detected.frames, self._frames_within(own, request))
                if scored < _LEAST_SCORED * request.frames:
                    self._outcomes[request.id] = "unusable"
                    continue
                self._answers[request.id] = totals.estimated
                if request.caveat:
                    self.prelabelled.add(request.id)

    def weigh(self, period: Period) -> Weighing:
        return weigh(self._draws, self._answers, *period)

    def seconds(self, period: Period) -> float:
        """Of footage, labelled or not."""
        return activity.seconds(self._catalog, self.camera, *period)

    def seconds_covered(self, weighing: Weighing) -> float:
        """Of the footage that it stands for, which is none that came after its draws were made."""
        spans = [Period(*span) for span in weighing.spans]
        used = {each.clip.request for each in weighing.clips}
        made = [draw for draw, clips in self._draws if any(c.request in used for c in clips)]
        late = arrived_after(made[-1], self._catalog.runs(Stream(self.camera))) if made else []
        unknown = sum(span.overlap(each) for span in spans for each in late)
        return max(0.0, sum(map(self.seconds, spans)) - unknown)

    def outcomes_in(self, period: Period) -> list[str]:
        """The state of each request. One that is answered but in no pool is "unusable"."""
        return [
            self._outcomes[clip.request]
            for _, clips in self._draws
            for clip in clips
            if period.since <= clip.middle < period.until
        ]

    def _frames_within(self, parts: list[PartRow], request: LabelRequest) -> int:
        asked = requests.asked(self._catalog, self.camera, request.id)
        return sum(
            any(part.first_time - _NEAR <= time <= part.last_time + _NEAR for part in parts)
            for time in (asked.times if asked else ())
        )


def _answers(part: PartRow, request: LabelRequest) -> bool:
    """Labels can bear a request's id and be of footage that it did not ask for."""
    within = request.start - _NEAR <= part.first_time and part.last_time <= request.end + _NEAR
    return part.state == "sound" and part.run_name == request.run and within
