"""Gathers from the store what one camera's period scores rest on."""

from __future__ import annotations

from collections import defaultdict

from trackwatch.metrics.estimate import EstimateTotals
from trackwatch.metrics.estimate.weights import Weighing, weigh
from trackwatch.model.stream import Stream
from trackwatch.model.survey import Period
from trackwatch.store import activity, draws, requests
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import PartRow, Results

_LEAST_SCORED = 0.8  # of a request's frames: the rest may be superseded by a newer clip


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
                totals = results.pool(part for part in parts[request.id] if part.state == "sound")
                if totals.labelled.detected.frames < _LEAST_SCORED * request.frames:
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

    def outcomes_in(self, period: Period) -> list[str]:
        """The state of each request. One that is answered but in no pool is "unusable"."""
        return [
            self._outcomes[clip.request]
            for _, clips in self._draws
            for clip in clips
            if period.since <= clip.middle < period.until
        ]
