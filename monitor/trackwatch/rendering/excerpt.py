"""The stored tracks and labels around one switch."""

from __future__ import annotations

import math
from pathlib import Path

from trackwatch.drift import Suspect
from trackwatch.formats import DEFAULT_FPS
from trackwatch.labelling.reading import clip_labels
from trackwatch.metrics.estimate import switch_moment
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.switches import Switch
from trackwatch.model.frame_rate import frame_rate
from trackwatch.model.frames import Frames
from trackwatch.model.stream import Stream
from trackwatch.model.switches import Listed
from trackwatch.rendering import scenes
from trackwatch.store import clips, joins
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.store.tracks import StoredTracks
from trackwatch_overlays import Recording
from trackwatch_overlays import scene as drawn

# In seconds. The gap is how far before `by_frame` the moment is looked for: an object may have
# been away for an hour. The labels before the gap show whom a swap took the id from.
LONGEST_GAP, BEFORE, AFTER = 60, 15, 6


class Excerpt:
    def __init__(self, catalog: Catalog, results: Results, camera: str, switch: Listed) -> None:
        run = catalog.run_named(Stream(camera), switch.run)
        assert run is not None  # a run stays as long as its switches
        self._run, self._switch = run, switch
        self._tracks, self._stores = StoredTracks(catalog), (catalog, results)
        clip = clips.named(catalog, camera, switch.clip) if switch.clip else None
        self._clip = clip.id if clip else 0
        self.fps = self._frame_rate()
        by = switch.by_frame
        after = by if switch.after_frame is None else switch.after_frame
        first = max(after, by - math.ceil(LONGEST_GAP * self.fps)) - math.ceil(BEFORE * self.fps)
        self._ranges = [(first, by + math.ceil(AFTER * self.fps))]
        if after < first:
            self._ranges.append((after, after))

    def read(self) -> tuple[Frames, Frames, drawn.Switch]:
        """Tracks, labels, and the switch with its moment."""
        listed, run = self._switch, self._run
        tracks = Frames.concat([self._tracks.tracks(run, *each) for each in self._ranges])
        change = listed.from_id, listed.to_id
        if listed.clip is None or listed.label_id is None or listed.after_frame is None:
            suspect = Suspect(listed.by_frame, listed.time, *change, listed.reason or "")
            return tracks, Frames.empty(), scenes.suspected(suspect, tracks, self.fps)
        labels = Frames.concat(
            [clip_labels(*self._stores, run, self._clip, *r) for r in self._ranges]
        )
        frames = listed.after_frame, listed.by_frame
        switch = Switch(listed.label_id, *change, *frames, listed.kind)  # type: ignore[arg-type]
        whole = all(frame in tracks.numbers and frame in labels.numbers for frame in frames)
        moment = switch_moment(switch, labels, tracks) if whole else listed.by_frame
        return tracks, labels, scenes.switch_of(switch, moment)

    def scene(self, scoring: Scoring) -> tuple[drawn.Scene, drawn.Switch]:
        tracks, labels, switch = self.read()
        title = self._run.camera
        scene = scenes.scene_of(
            tracks, labels, [switch], fps=self.fps, scoring=scoring, title=title
        )
        return scene, switch

    def fingerprint(self, recording: Recording | None) -> list[object]:
        """Changes whenever its pictures would: with labels, late frames, and files of video."""
        run, results = self._run, self._stores[1]
        marks: list[object] = [run.camera, self._switch, run.size, repr(recording)]
        for first, last in self._ranges:
            numbers, times = self._tracks.stamps(run.id, "frame", first, last)
            times = times[(numbers >= first) & (numbers <= last)]
            marks += len(times), joins.joined(results, run.id, self._clip, first, last).tolist()
            if recording and len(times):
                segments = recording.segments(times.min(), times.max() + 1)
                marks += (_stamp(path) for _, path in segments)
        return marks

    def _frame_rate(self) -> float:
        """Measured on the spot, because a run's clock may have jumped somewhere."""
        run, by = self._run, self._switch.by_frame
        first, last = by - 50 * run.step, by + 50 * run.step
        numbers, times = self._tracks.stamps(run.id, "frame", first, last)
        near = (numbers >= first) & (numbers <= last)
        # Times of arrival come in bursts, which say nothing of the rate.
        rate = frame_rate(numbers[near], times[near], shortest=0.002)
        return rate or DEFAULT_FPS * max(run.step, 1)


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
