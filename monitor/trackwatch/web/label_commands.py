"""The monitor's side of `trackwatch labels`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from starlette.routing import Route

from trackwatch.labelling.importing import Upload, import_clip, require_clip
from trackwatch.model.stream import Stream
from trackwatch.scoring.outcome import Outcome, outcome_of, preview
from trackwatch.store import clips, joins, labels
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.web.commands import About, command
from trackwatch.web.fleet import Fleet

SCORING_SECONDS = 500  # the command gives up after 600
_LISTED = "first_frame", "last_frame", "first_time", "last_time"


def routes(fleet: Fleet) -> list[Route]:
    return [
        command(fleet, "runs", About, _runs),
        command(fleet, "labels/import", Upload, import_and_score),
        command(fleet, "labels/list", About, _list),
        command(fleet, "labels/remove", About, _remove),
    ]


def import_and_score(fleet: Fleet, upload: Upload) -> dict[str, Any]:
    with closing(Catalog(fleet.settings.data)) as catalog:
        change = import_clip(catalog, upload, fleet.settings.limits)
        if upload.dry_run:
            return {"change": change, **vars(preview(catalog, upload, fleet.settings))}
    outcome = Outcome({}, {}, ["the clip is stored, but the monitor has not scored it yet"], None)
    if fleet.wait_for_scores([upload.camera], SCORING_SECONDS):
        with fleet.store() as (catalog, results):
            clip = require_clip(catalog, upload.camera, upload.clip)
            outcome = outcome_of(catalog, results, clip, fleet.settings)
    return {"change": change, **vars(outcome)}


def _runs(fleet: Fleet, about: About) -> list[dict[str, Any]]:
    with closing(Catalog(fleet.settings.data)) as catalog:
        runs = catalog.runs(Stream(about.camera or ""))
    return [{"name": run.name, "size": run.size, "fps": run.fps} for run in runs]


def _list(fleet: Fleet, about: About) -> list[dict[str, Any]]:
    with fleet.store() as (catalog, results):
        cameras = {clip.camera for clip in clips.of_camera(catalog, about.camera)}
        if about.camera is not None:
            fleet.state(catalog, results, about.camera)
    fleet.wait_for_scores(cameras, 5)  # so that labels which were just acknowledged are listed
    with fleet.store() as (catalog, results):
        listed = clips.of_camera(catalog, about.camera)
        return [row for clip in listed for row in _rows(catalog, results, clip)]


def _rows(catalog: Catalog, results: Results, clip: clips.Clip) -> Iterator[dict[str, Any]]:
    """A clip's labels in each run and, with no `run`, those that wait for their frames."""
    for tally in joins.tallies(results, clip.id):
        run = catalog.run(tally.run or 0)
        yield {
            "camera": clip.camera,
            "clip": clip.name,
            "run": run.name if run else None,
            "labelled_frames": tally.frames,
            **{name: getattr(tally, name) for name in _LISTED},
        }


def _remove(fleet: Fleet, about: About) -> int:
    """Returns how many labelled frames went."""
    with closing(Catalog(fleet.settings.data)) as catalog:
        clip = require_clip(catalog, about.camera or "", about.clip or "")
        count = labels.count(catalog, clip)
        with catalog.transaction():
            clips.remove(catalog, clip)
    fleet.wait_for_scores([clip.camera], 5)
    return count
