"""Imports a clip, whole or not at all: places it on its camera, scores it, stores it."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from trackwatch.client.messages import Labels
from trackwatch.formats import Reading
from trackwatch.model.conversion import labels_from
from trackwatch.model.refusal import Reason, Refusal
from trackwatch.settings import Settings
from trackwatch.store import database
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.checks import Checks
from trackwatch.store.clips import release_footage
from trackwatch.store.footage import Footage
from trackwatch.store.join import Address, Joiner, Place
from trackwatch.store.labels import LabelledFrame, LabelStore
from trackwatch.store.open_part import OpenPart, row_of
from trackwatch.store.parts import cut
from trackwatch.store.sums import Sums
from trackwatch.store.windows import Window

Joined = dict[Place, Labels]
Change = Literal["new", "replaced", "unchanged"]


@dataclass(frozen=True)
class Upload:
    """Labelled frames of one camera and clip, all named by frame or all by time."""

    frames: list[Labels]
    file_frames: list[int]  # the number that each has in its file, after `reading`
    reading: Reading
    dry_run: bool


@dataclass(frozen=True)
class Outcome:
    change: Change
    joined: dict[str, int]  # labelled frames by run
    unjoined: dict[str, int]  # and by the reason why not
    findings: list[str]
    result: dict[str, Any] | None  # as `evaluate --json` has it


def import_clip(catalog: Catalog, upload: Upload, settings: Settings) -> Outcome:
    checks, frames = Checks(settings.limits), upload.frames
    camera, clip = frames[0].camera, str(frames[0].clip)
    if catalog.camera(camera) is None:
        checks.new_camera(camera, len(catalog.cameras()))
    for message in frames:
        checks.labels(message)
    joiner, runs = Joiner(catalog), catalog.runs(camera)
    if frames[0].run is None and frames[0].time is None:
        run = _only_run(catalog, camera, clip, [message.frame or 0 for message in frames])
        for message in frames:
            message.run = run

    joined: Joined = {}
    waiting, unjoined = [], Counter[str]()
    for message in frames:
        if (place := joiner.place(camera, Address.of(message))) is None:
            waiting.append(message)
            unjoined[_why_unjoined(runs, message)] += 1
            continue
        if rival := joined.get(place):
            unjoined["left out, as a nearer labelled frame falls on the same tracker frame"] += 1
            message = min(rival, message, key=lambda m: abs((m.time or 0) - place.time))
        joined[place] = message

    findings, result = _score(catalog, joined, upload, settings)
    with database.transaction(catalog.db):
        change = _store(catalog, joined, waiting, settings.limits.waiting_labels)
        if upload.dry_run or change == "unchanged":
            catalog.db.rollback()
    by_run = Counter(place.run.name for place in joined)
    return Outcome(change, dict(by_run), dict(unjoined), findings, result)


def _describe(run: Run) -> str:
    since = datetime.fromtimestamp(int(run.first_time), UTC).isoformat()
    return f"{run.name!r} (frames {run.first_frame} to {run.last_frame}, from {since})"


def _only_run(catalog: Catalog, camera: str, clip: str, frames: list[int]) -> str | None:
    """The run that a clip placed by frame numbers alone must be of, if one has begun."""
    first, last = min(frames), max(frames)
    runs = [r for r in catalog.runs(camera) if r.first_frame <= last and r.last_frame >= first]
    # A corrected file goes where the first one went.
    before = {run for name, run in LabelStore(catalog).clips(camera) if name == clip}
    runs = [run for run in runs if run.id in before] or runs
    if len(runs) > 1:
        listed = "".join(f"\n  {_describe(run)}" for run in runs[-20:])
        reason = f"{len(runs)} runs have these frames; choose with --run or --start-time:{listed}"
        raise Refusal(Reason.AMBIGUOUS, reason)
    return runs[0].name if runs else None


def _why_unjoined(runs: list[Run], message: Labels) -> str:
    runs = [run for run in runs if message.run in (None, run.name)]
    if not runs:
        what = "camera" if message.run is None else "run"
        return f"waiting, as the monitor has no tracks of that {what}"
    by_time = message.frame is None
    at = (message.time if by_time else message.frame) or 0
    extents = [
        (r.first_time, r.last_time) if by_time else (r.first_frame, r.last_frame) for r in runs
    ]
    if at > np.max(extents):
        return "waiting, as they lie after the newest tracker frame"
    if at < np.min(extents):
        return "waiting, as they lie before the first tracker frame"
    return "waiting, as the tracker's message for them never came"


def _score(
    catalog: Catalog, joined: Joined, upload: Upload, settings: Settings
) -> tuple[list[str], dict[str, Any] | None]:
    """Cut and pooled as the scorer will do it."""
    in_file = dict(zip(map(id, upload.frames), upload.file_frames, strict=True))
    by_run: dict[Run, list[Place]] = defaultdict(list)
    for place in sorted(joined, key=lambda place: place.frame):
        by_run[place.run].append(place)
    total, findings = Sums(), list[str]()
    for run, places in by_run.items():
        labels = labels_from([(place.frame, joined[place].objects) for place in places])
        labels = replace(labels, times=np.array([place.time for place in places]))
        labelled = [LabelledFrame(0, place.frame, place.time) for place in places]
        origin = places[0].frame - in_file[id(joined[places[0]])] + 1 + upload.reading.offset
        for frames in cut(labelled, places[0].time, settings.windows.part_seconds):
            row = row_of(run, "", frames, places[0].time)
            part = OpenPart(labels.between, Footage(catalog), settings.scoring, row.fps)
            part.extend(run, frames)
            part.check_alignment(run, row, upload.reading, origin)
            sums, _, details = part.finish(run, row)
            total, findings = total + sums, findings + details.findings
    result = Window.of(total, settings.scoring).as_dict() if joined else None
    return list(dict.fromkeys(findings)), result


def _store(catalog: Catalog, joined: Joined, waiting: list[Labels], most_waiting: int) -> Change:
    store, joiner = LabelStore(catalog), Joiner(catalog)
    # Frames may have come, or expired, while the clip was being scored.
    expired = {run: catalog.run(run.id).expired_frame for run in {place.run for place in joined}}
    for found, message in joined.items():
        if found.run.expired_frame < expired[found.run] >= found.frame:
            joiner.place(message.camera, Address.of(message))  # refuses it if it is gone
    placed = [(message, joiner.place(message.camera, Address.of(message))) for message in waiting]
    placed += [(message, place) for place, message in joined.items()]
    camera, clip = placed[0][0].camera, str(placed[0][0].clip)
    catalog.db.execute("INSERT OR IGNORE INTO cameras (name) VALUES (?)", (camera,))

    query = "SELECT run, run_name, frame, time, objects FROM labels WHERE camera = ? AND clip = ?"
    before = set(catalog.db.execute(query, (camera, clip)))
    release_footage(catalog, camera, clip)
    catalog.db.execute("DELETE FROM labels WHERE camera = ? AND clip = ?", (camera, clip))
    for message, place in placed:
        store.put(message, place, most_waiting, imported=True)
    if not before:
        return "new"
    return "unchanged" if before == set(catalog.db.execute(query, (camera, clip))) else "replaced"
