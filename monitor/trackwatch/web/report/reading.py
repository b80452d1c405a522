"""Reads the report that was asked for from the store."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from trackwatch.labelling.evidence import Evidence
from trackwatch.model.errors import InputError
from trackwatch.model.survey import Period
from trackwatch.scoring.report import Report, Reporter, Row
from trackwatch.web.fleet import Fleet

# The last week's scores are reused for 100 times as long as they took, beyond what is free.
_REST, _FREE = 100, 0.05  # seconds


@contextmanager
def reporter(fleet: Fleet, period: Period, cameras: Sequence[str] = ()) -> Iterator[Reporter]:
    """No cameras means all."""
    reach = Period(period.before.since, period.until)
    with fleet.store() as (catalog, results):
        known = [row.camera for row in catalog.cameras()]
        for name in sorted(set(cameras) - set(known)):
            some = ", ".join(map(repr, known[:20])) or "none"
            raise InputError(f"the monitor has no camera {name!r}; it has {some}")
        names = sorted(set(cameras)) or known
        labels = {name: fleet.settings.camera(name).labels for name in names}
        yield Reporter([Evidence(catalog, results, name, reach) for name in names], labels, period)


def report(
    fleet: Fleet, since: float | None, until: float | None, cameras: Sequence[str], by: str | None
) -> Report:
    if by is not None and by not in (labels := label_names(fleet)):
        raise InputError(
            f"no camera has the label {by!r} in the settings; "
            + (f"they have {', '.join(labels)}" if labels else "see [cameras] in docs/settings.md")
        )
    with reporter(fleet, Period.of(since, until, time.time()), cameras) as found:
        return found.report(by)


def label_names(fleet: Fleet) -> list[str]:
    return sorted({name for camera in fleet.settings.cameras.values() for name in camera.labels})


class Week(NamedTuple):
    cameras: list[Row]
    groups: list[tuple[str, Row]]  # each with the label that it has a value of
    fleet: Row


class LastWeek:
    """For whatever asks every few seconds. Safe to share between threads."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._rows: Week | None = None
        self._fresh_until = 0.0

    def rows(self) -> Week | None:
        """None if the store is damaged."""
        if time.monotonic() >= self._fresh_until:
            began, rows = time.thread_time(), None
            with (
                self._fleet.health.despite_damage(),
                reporter(self._fleet, Period.of(None, None, time.time())) as found,
            ):
                labels = label_names(self._fleet)
                groups = [(label, r) for label in labels for r in found.groups(label) if r.name]
                rows = Week(found.cameras(), groups, found.fleet())
            cost = time.thread_time() - began
            self._rows, self._fresh_until = rows, time.monotonic() + _REST * (cost - _FREE)
        return self._rows
