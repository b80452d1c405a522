"""A camera's labelled footage over capture time. Field names here are those of the JSON."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice

from trackwatch.metrics.scoring import Scoring
from trackwatch.model.stream import Stream
from trackwatch.scoring.switches import Filter
from trackwatch.scoring.windows import Window
from trackwatch.store.catalog import Catalog
from trackwatch.store.part_totals import PartTotals
from trackwatch.store.results import PartRow, Results
from trackwatch.web.review.status import Scored

# These bound the work for a page, however old the camera is.
MOST_PARTS = 96
MOST_CHANGES = 5
PARTS_BESIDE_A_CHANGE = 6


@dataclass(frozen=True)
class Stretch:
    """A part, or the parts of one clip and run."""

    clip: str
    run: str
    since: float  # its first and last labelled frame
    until: float
    scores: Scored
    misaligned: bool
    findings: list[str]  # advice, which need not mean that it is misaligned


@dataclass(frozen=True)
class Change:
    """Another `tracker` version took over."""

    time: float
    previous: str
    tracker: str
    before: Scored | None
    after: Scored | None


class History:
    """The newest parts within a filter's times. For one request: it remembers what it has read."""

    def __init__(
        self, catalog: Catalog, results: Results, scoring: Scoring, camera: str, wanted: Filter
    ) -> None:
        self._catalog, self._results, self._scoring = catalog, results, scoring
        self._stream, self._wanted = Stream(camera), wanted
        self._totals = cache(results.totals)
        self._findings = cache(lambda part: results.details(part).findings)

    def newest(self, part_seconds: float) -> list[PartRow]:
        """One more than MOST_PARTS, if there are so many."""
        since, until = self._wanted.since, self._wanted.until
        parts = self._results.ending_between(
            self._stream, since, until + part_seconds, newest_first=True
        )
        return list(islice((part for part in parts if part.first_time <= until), MOST_PARTS + 1))

    def stretch(self, parts: list[PartRow]) -> Stretch:
        return Stretch(
            *(parts[0].clip, parts[0].run_name),
            *(min(part.first_time for part in parts), max(part.last_time for part in parts)),
            self._scored(parts),
            any(part.state != "sound" for part in parts),
            list(dict.fromkeys(finding for part in parts for finding in self._findings(part))),
        )

    def clips(self, parts: Iterable[PartRow]) -> list[Stretch]:
        groups: dict[tuple[str, int], list[PartRow]] = {}
        for part in parts:
            groups.setdefault((part.clip, part.run), []).append(part)
        return list(map(self.stretch, groups.values()))

    def changes(self) -> list[Change]:
        """The newest first, each with the labelled footage nearest to it on either side."""
        versions = [*self._catalog.versions(self._stream), (math.inf, "")]
        since, until = self._wanted.since, self._wanted.until
        inside = [at for at in range(1, len(versions) - 1) if since <= versions[at][0] <= until]
        changes = []
        for at in inside[::-1][:MOST_CHANGES]:
            (began, previous), (time, tracker), (ended, _) = versions[at - 1 : at + 2]
            sides = self._within(began, time, True), self._within(time, ended, False)
            changes.append(Change(time, previous, tracker, *sides))
        return changes

    def _within(self, since: float, until: float, newest_first: bool) -> Scored | None:
        before = math.nextafter(until, -math.inf)
        found = self._results.within(self._stream, since, before, newest_first=newest_first)
        parts = list(islice(found, PARTS_BESIDE_A_CHANGE))
        return self._scored(parts) if parts else None

    def _scored(self, parts: list[PartRow]) -> Scored:
        return Scored.of(Window.of(sum(map(self._totals, parts), PartTotals()), self._scoring))
