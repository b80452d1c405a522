"""Mends a stored clip that does not line up with the tracks, by rewriting its labels."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import msgspec

from trackwatch.alignment import Correction
from trackwatch.alignment.mending import Fit, fit_as_placed, mend
from trackwatch.formats import DEFAULT_FPS, Reading
from trackwatch.formats.rows import listing
from trackwatch.labelling.placing import Numbered, numbered, reader, runs_to_search, search
from trackwatch.metrics.scoring import Scoring
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames
from trackwatch.model.labelled_frame import Address, LabelledFrame, columns_of_frames, labels_of
from trackwatch.store import clips, labels
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.clips import Clip
from trackwatch.store.labels import LabelRow
from trackwatch.store.results import PartRow

SEARCH_SECONDS = 240


@dataclass(frozen=True)
class Fix:
    """Of some consecutive labels of a clip."""

    old: list[int]  # the ids of the labels that it replaces
    run: Run
    labels: Frames
    description: str


class _Stretch(NamedTuple):
    run: Run | None
    old: list[int]
    labels: Frames
    origin: int | None  # as `alignment.check` takes it


def plan_fixes(
    catalog: Catalog, clip: Clip, parts: list[PartRow], scoring: Scoring, given: Correction | None
) -> list[Fix]:
    """What is `given` goes for the whole clip. Otherwise its sound `parts` are left alone."""
    rows = labels.of_clip(catalog, clip)
    groups = numbered(catalog, clip.camera, [row.address for row in rows])
    sound = not any(part.state == "misaligned" for part in parts)
    fixes, classes = [], set[str]()
    for group in groups:
        own = sorted((p for p in parts if group.run and p.run == group.run.id), key=lambda p: p.key)
        for first, last in [(-math.inf, math.inf)] if given or sound else _misaligned(own):
            stretch = _stretch(catalog, clip, rows, group, first, last)
            classes.update(filter(None, stretch.labels.class_names))
            if fix := _fix(catalog, clip, stretch, scoring, given):
                fixes.append(fix)
    if given and (unknown := [name for name in given.drop_class if name not in classes]):
        has = f"its classes are {listing(sorted(classes))}" if classes else "no label has a class"
        raise InputError(f"clip {clip.name!r} has no class {listing(unknown)}: {has}")
    return fixes


def apply_fixes(catalog: Catalog, clip: Clip, fixes: list[Fix]) -> None:
    """In one transaction, so that no crash leaves a clip half moved."""
    new = [
        (
            LabelledFrame(Address(fix.run.name, frame, None), objects),
            not fix.run.first_frame <= frame <= fix.run.last_frame,
        )
        for fix in fixes
        for frame, objects in zip(
            fix.labels.numbers.tolist(), columns_of_frames(fix.labels), strict=True
        )
    ]
    old, rows = [id_ for fix in fixes for id_ in fix.old], labels.rows_of(clip, new, time.time())
    with catalog.transaction():
        if clips.get(catalog, clip.id) is None or labels.delete(catalog, old) < len(old):
            raise InputError(f"clip {clip.name!r} has changed meanwhile; try again")
        labels.add(catalog, rows)
        clips.note_rewritten(catalog, clip)


def _misaligned(parts: list[PartRow]) -> list[tuple[float, float]]:
    """The frames of each row of misaligned parts, out to the sound ones on either side."""
    ranges, before = list[tuple[float, float]](), -math.inf
    for misaligned, group in groupby(parts, lambda part: part.state == "misaligned"):
        row = list(group)
        if misaligned:
            ranges.append((before + 1, math.inf))
        elif ranges:
            ranges[-1] = ranges[-1][0], row[0].first_frame - 1
        before = row[-1].last_frame
    return ranges


def _stretch(
    catalog: Catalog, clip: Clip, rows: list[LabelRow], group: Numbered, first: float, last: float
) -> _Stretch:
    frames = {
        n: [rows[at] for at in each] for n, each in group.frames.items() if first <= n <= last
    }
    objects = labels.objects(catalog, [each[0].id for each in frames.values()])
    frames = {n: each for n, each in frames.items() if each[0].id in objects}
    origin = None
    if clip.reading and frames and (row := frames[frame := min(frames)][0]).file_frame is not None:
        origin = frame - row.file_frame + 1 + msgspec.json.decode(clip.reading, type=Reading).offset
    found = labels_of(list(frames), [objects[each[0].id] for each in frames.values()])
    old = [row.id for each in frames.values() for row in each]
    return _Stretch(
        group.run, old, replace(found, size=group.run.size if group.run else None), origin
    )


def _fix(
    catalog: Catalog, clip: Clip, stretch: _Stretch, scoring: Scoring, given: Correction | None
) -> Fix | None:
    run, old, frames, origin = stretch
    if not len(frames.ids):
        return None
    steps = [given] if given else []
    if not given:
        fit = Fit.UNKNOWN
        if run:
            fit = fit_as_placed(frames, reader(catalog, run), run.fps or DEFAULT_FPS, scoring)
        if fit in (Fit.UNKNOWN, Fit.OTHER_FOOTAGE) or (fit is Fit.CHANCE and clip.misplaced):
            runs = runs_to_search(catalog, clip.camera, run)
            if found := search(catalog, runs, frames, scoring, SEARCH_SECONDS):
                run, steps = found.run, [Correction(found.offset)]
        if run:
            steps = mend(
                frames, reader(catalog, run), run.fps or DEFAULT_FPS, scoring, origin, steps
            )
    if not run or not steps:
        return None
    count = len(frames)
    for step in steps:
        frames = step.apply(frames)
    if not len(frames):
        raise InputError("that would put every label before frame 0")
    done = ", then ".join(map(str, steps)) + f", into run {run.name!r}" * (run != stretch.run)
    return Fix(old, run, frames, f"{count:,} labelled frames {done}")
