"""What became of an imported clip, or what would become of it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from trackwatch.labelling.cutting import cut
from trackwatch.labelling.importing import Upload
from trackwatch.labelling.joining import Joiner
from trackwatch.labelling.reading import as_joined
from trackwatch.model.stream import Stream
from trackwatch.scoring.cached_part import CachedPart, row_of, source_of
from trackwatch.scoring.windows import Window
from trackwatch.settings import Settings
from trackwatch.store import joins, labels
from trackwatch.store.catalog import Catalog
from trackwatch.store.clips import Clip
from trackwatch.store.labels import LabelRow
from trackwatch.store.part_totals import PartTotals
from trackwatch.store.results import Details, Results
from trackwatch.store.tracks import StoredTracks

_DISPLACED = "left out, as a nearer labelled frame falls on the same tracker frame"


@dataclass(frozen=True)
class Outcome:
    joined: dict[str, int]  # labelled frames by run
    unjoined: dict[str, int]  # and by the reason why not
    findings: list[str]
    result: dict[str, Any] | None  # as `evaluate --json` has it


def outcome_of(catalog: Catalog, results: Results, clip: Clip, settings: Settings) -> Outcome:
    """Read from the results, once the scorer has taken the clip in."""
    joiner, waiting = Joiner(catalog), labels.with_ids(catalog, joins.unjoined(results, clip.id))
    unjoined = Counter(joiner.why_unjoined(clip.camera, label) for label in waiting)
    joined = {}
    for tally in joins.tallies(results, clip.id):
        if tally.run and (run := catalog.run(tally.run)):
            joined[run.name] = tally.frames
            unjoined[_DISPLACED] += tally.labels - tally.frames
    parts = results.of_clip(Stream(clip.camera), clip.id)
    return _outcome(joined, unjoined, results.pool(parts), map(results.details, parts), settings)


def preview(catalog: Catalog, upload: Upload, settings: Settings) -> Outcome:
    """Joined, cut and scored as the scorer would do it, with nothing stored."""
    joiner, unjoined = Joiner(catalog), Counter[str]()
    by_run: dict[int, list[joins.JoinRow]] = defaultdict(list)
    for id_, frame in enumerate(upload.frames):
        label = LabelRow(id_, 0, frame.address, frame.file_frame, frame.objects.points, 0, 0)
        row = joiner.rows(upload.camera, label)[0]
        if row.run is None:
            unjoined[joiner.why_unjoined(upload.camera, label)] += 1
        else:
            by_run[row.run].append(row)

    clip = Clip(0, upload.camera, upload.clip, None, None, None, False)
    read = partial(as_joined, {id_: frame.objects for id_, frame in enumerate(upload.frames)})
    counts, total, details = {}, PartTotals(), []
    for run in filter(None, map(catalog.run, by_run)):
        rows = sorted(by_run[run.id], key=lambda row: (row.frame, row.distance, -row.label))
        joined = joins.counting((r.frame or 0, r.time or 0, r.label, 0, 0) for r in rows)
        counts[run.name] = len(joined)
        unjoined[_DISPLACED] += len(rows) - len(joined)
        for piece, *_ in cut(joined, settings.windows.part_seconds):
            part_row = row_of(run, clip, piece)
            part = CachedPart(read, StoredTracks(catalog), settings.scoring, part_row.fps)
            part.extend(run, piece)
            file_frame = upload.frames[piece["label"][0]].file_frame
            part.check_alignment(
                run, part_row, source_of(upload.reading, part_row.first_frame, file_frame)
            )
            scored = part.finish(run, part_row)
            total += scored.totals
            details.append(scored.details)
    return _outcome(counts, unjoined, total, details, settings)


def _outcome(
    joined: dict[str, int],
    unjoined: Counter[str],
    total: PartTotals,
    details: Iterable[Details],
    settings: Settings,
) -> Outcome:
    findings = list(dict.fromkeys(finding for each in details for finding in each.findings))
    result = (
        Window.of(total, settings.scoring).as_dict() if total.labelled.detected.frames else None
    )
    return Outcome(joined, dict(+unjoined), findings, result)
