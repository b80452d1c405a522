"""The monitor's side of `trackwatch labels`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, Any

import msgspec
from starlette.routing import Route

from trackwatch.alignment import Correction
from trackwatch.formats.limits import MAX_FRAME_NUMBER
from trackwatch.labelling.fixing import apply_fixes, plan_fixes
from trackwatch.labelling.importing import Upload, import_clip, require_clip
from trackwatch.labelling.on_recording import prepare_import
from trackwatch.labelling.placing import check_place
from trackwatch.labelling.superseding import superseded_by
from trackwatch.model.errors import InputError
from trackwatch.model.stream import Stream
from trackwatch.scoring.outcome import Advice, Outcome, outcome_of, preview
from trackwatch.store import clips, joins, labels
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.web.commands import About, command
from trackwatch.web.fleet import Fleet

SCORING_SECONDS = 320  # with a search, under the 600 after which the command gives up
_LISTED = "first_frame", "last_frame", "first_time", "last_time"


class Fixing(msgspec.Struct):
    """Without `offset` and `drop_class`, the monitor finds the correction."""

    camera: str
    clip: str
    offset: Annotated[int, msgspec.Meta(ge=-MAX_FRAME_NUMBER, le=MAX_FRAME_NUMBER)] = 0
    drop_class: tuple[str, ...] = ()
    dry_run: bool = False


class Accepting(msgspec.Struct):
    camera: str
    clip: str
    undo: bool = False


def routes(fleet: Fleet) -> list[Route]:
    return [
        command(fleet, "runs", About, _runs),
        command(fleet, "labels/import", Upload, import_and_score),
        command(fleet, "labels/list", About, _list),
        command(fleet, "labels/fix", Fixing, _fix),
        command(fleet, "labels/accept", Accepting, _accept),
        command(fleet, "labels/remove", About, _remove),
    ]


def import_and_score(fleet: Fleet, upload: Upload) -> dict[str, Any]:
    with closing(Catalog(fleet.settings.data)) as catalog:
        unshifted = prepare_import(catalog, fleet.settings, upload.camera, upload.frames)
        placed = check_place(catalog, upload, fleet.settings)
        change = import_clip(catalog, placed, fleet.settings.limits)
    found_at = None if placed.frames is upload.frames else placed.frames[0].address.frame
    if upload.dry_run:
        with fleet.store() as stores:
            outcome = preview(*stores, placed, fleet.settings)
    else:
        upload.frames.clear()  # they are stored, and the scorer may take minutes
        outcome = _scored(fleet, upload.camera, upload.clip)
    findings = unshifted + outcome.advice.findings
    return {"change": change, "found_at": found_at, **outcome.as_dict(), "findings": findings}


def _scored(fleet: Fleet, camera: str, name: str) -> Outcome:
    if not fleet.wait_for_scores([camera], SCORING_SECONDS):
        waiting = Advice(["the clip is stored, but the monitor has not scored it yet"])
        return Outcome({}, {}, waiting, None)
    with fleet.store() as (catalog, results):
        return outcome_of(catalog, results, require_clip(catalog, camera, name), fleet.settings)


def _fix(fleet: Fleet, about: Fixing) -> dict[str, Any]:
    """`message` is for the user, on the command line or beside a page's button."""
    fleet.wait_for_scores([about.camera], 30)
    with fleet.store() as (catalog, results):
        clip = require_clip(catalog, about.camera, about.clip)
        parts = results.of_clip(Stream(clip.camera), clip.id)
    given = None
    if about.offset or about.drop_class:
        given = Correction(about.offset, drop_class=about.drop_class)
    with closing(Catalog(fleet.settings.data)) as catalog:
        fixes = plan_fixes(catalog, clip, parts, fleet.settings.scoring, given)
        if fixes and not about.dry_run:
            apply_fixes(catalog, clip, fixes)
    if not fixes and (not parts or any(part.state == "misaligned" for part in parts)):
        raise InputError(
            f"found no change to the labels of clip {clip.name!r} that makes them fit the stored "
            "tracks; import it again where it belongs, remove it, or accept it as it is"
        )
    done = [fix.description for fix in fixes]
    message = f"{'Would fix' if about.dry_run else 'Fixed'} clip {clip.name!r}: {'; '.join(done)}."
    if not fixes:
        message = f"Clip {clip.name!r} lines up with the tracks, so nothing was changed."
    elif clip.reading is None and clip.edition is None:
        message += " If more of its labels are to come, have their sender do the same."
    return {"message": message, "fixes": done, **_scored(fleet, clip.camera, clip.name).as_dict()}


def _accept(fleet: Fleet, about: Accepting) -> dict[str, Any]:
    with closing(Catalog(fleet.settings.data)) as catalog:
        clip = require_clip(catalog, about.camera, about.clip)
        with catalog.transaction():
            clips.accept(catalog, clip, not about.undo)
    fleet.wait_for_scores([clip.camera], 20)
    how = "only if it passes the alignment check" if about.undo else "whatever the check says"
    return {"message": f"Clip {clip.name!r} of camera {clip.camera!r} now counts {how}."}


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
    parts = results.of_clip(Stream(clip.camera), clip.id)
    for tally in joins.tallies(results, clip.id):
        states: set[str] = {part.state for part in parts if part.run == tally.run}
        run = catalog.run(tally.run or 0)
        yield {
            "camera": clip.camera,
            "clip": clip.name,
            "run": run.name if run else None,
            "labelled_frames": tally.frames,
            "state": min(states - {"sound"} or states or {"superseded" if run else "waiting"}),
            "accepted": clip.accepted,
            "superseded_by": superseded_by(catalog, results, clip, run.id) if run else {},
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
