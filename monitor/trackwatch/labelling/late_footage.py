"""Footage that came after a draw was made, which is not always stamped later than the draw's.

A replay can have any start time, and a clock that was fast can be set right.
"""

from __future__ import annotations

from collections.abc import Sequence

from trackwatch.model.activity import LONGEST_HOLE
from trackwatch.model.survey import Draw, Period
from trackwatch.store.catalog import Run


def arrived_after(draw: Draw, runs: Sequence[Run]) -> list[Period]:
    """A period for each of its camera's runs that has footage which the draw did not know."""
    if draw.known is None:
        return []
    newest = max(draw.known, default=0)
    found = []
    for run in runs:
        then = draw.known.get(run.id, run.last_frame_time)
        if run.id > newest:
            found.append(Period(run.first_time, run.last_time))
        elif then != run.last_frame_time:
            set_back = run.last_frame_time < then
            found.append(Period(run.steady_time if set_back else then, run.last_frame_time))
    return found


def is_outdated(draw: Draw, runs: Sequence[Run], within: Period) -> bool:
    """Whether its times, as far as they lie `within` a period, now hold more footage."""
    own = Period(max(draw.since, within.since), min(draw.until, within.until))
    return any(own.overlap(late) > LONGEST_HOLE for late in arrived_after(draw, runs))
