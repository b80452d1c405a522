"""Labelled footage that a shadow should have seen, and did not. Its comparison leaves that out."""

from __future__ import annotations

from trackwatch.model.stream import Stream
from trackwatch.store import comparisons
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.store.tracks import StoredTracks

_NEAR = 1.0  # seconds; with a frame this near a label, the shadow only skipped a few


def missed_labels(catalog: Catalog, results: Results, shadow: Stream) -> list[float]:
    """The times of production's labelled frames that fall in a silence since the shadow began."""
    tracks, runs = StoredTracks(catalog), catalog.runs(shadow)

    def silent(since: float, until: float) -> bool:
        near = (run for run in runs if run.first_time <= until and run.last_time >= since)
        stamps = (tracks.stamps(run.id, "time", since, until)[1] for run in near)
        return not any(((times >= since) & (times <= until)).any() for times in stamps)

    began = min((run.first_time for run in runs), default=0)
    unshared = comparisons.unshared_labels(results, shadow, began)
    return [time for time in unshared if silent(time - _NEAR, time + _NEAR)]
