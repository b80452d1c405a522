"""The stored tracks and labels around one switch, and drawing them."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import dataclass, replace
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
from trackwatch.rendering.cache import Rendered
from trackwatch.settings import Settings
from trackwatch.store import clips, joins
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.store.tracks import StoredTracks
from trackwatch_overlays import Recording, VideoError
from trackwatch_overlays import scene as drawn

# In seconds. The gap is how far before `by_frame` the moment is looked for: an object may have
# been away for an hour. The others leave room for the excerpt around the moment.
LONGEST_GAP, BEFORE, AFTER = 60, 15, 6


class Excerpt:
    def __init__(
        self, catalog: Catalog, results: Results, camera: str, switch: Listed, shadow: str = ""
    ) -> None:
        stream = Stream(camera, shadow)
        run = catalog.run_named(stream, switch.run)
        assert run is not None  # a run stays as long as its switches
        self.run, self._switch = run, switch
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
        self._parts = [
            part
            for part in results.of_clip(stream, self._clip)
            if part.run == run.id
            and any(
                part.first_frame <= high and part.last_frame >= low for low, high in self._ranges
            )
        ]

    def read(self) -> tuple[Frames, Frames, drawn.Switch]:
        """Tracks, labels, and the switch with its moment."""
        listed, run = self._switch, self.run
        tracks = Frames.concat([self._tracks.tracks(run, *each) for each in self._ranges])
        change = listed.from_id, listed.to_id
        if listed.clip is None or listed.label_id is None or listed.after_frame is None:
            suspect = Suspect(listed.by_frame, listed.time, *change, listed.reason or "")
            return tracks, Frames.empty(), scenes.suspected(suspect, tracks, self.fps)
        labels = Frames.concat([self._labels(*each) for each in self._ranges])
        frames = listed.after_frame, listed.by_frame
        switch = Switch(listed.label_id, *change, *frames, listed.kind)  # type: ignore[arg-type]
        whole = all(frame in tracks.numbers and frame in labels.numbers for frame in frames)
        moment = switch_moment(switch, labels, tracks) if whole else listed.by_frame
        return tracks, labels, scenes.switch_of(switch, moment)

    def scene(self, scoring: Scoring) -> tuple[drawn.Scene, drawn.Switch, Frames]:
        """With the matches that were scored, and the tracks that it is made of.

        A match depends on all before it in its part, so each part is taken whole.
        """
        tracks, _, switch = self.read()
        pieces, parts = [tracks], []
        for part in self._parts:
            labels = self._labels(part.first_frame, part.last_frame)
            if len(labels):
                first, last = labels.numbers[[0, -1]].tolist()
                pieces.append(self._tracks.tracks(self.run, first, last).only(labels.numbers))
                parts.append((labels, part.fps))
        tracks = Frames.concat(pieces)
        scene = scenes.scene_of_parts(tracks, parts, fps=self.fps, scoring=scoring)
        return replace(scene, switches=[switch], title=self.run.camera), switch, tracks

    def fingerprint(self, recording: Recording | None) -> list[object]:
        """Changes whenever its pictures would: with labels, late frames, and files of video."""
        run, results = self.run, self._stores[1]
        marks: list[object] = [run.id, self._switch, run.size, repr(recording)]
        for part in self._parts:
            last = min(part.last_frame, self._ranges[0][1])  # labels that come later change nothing
            joined = joins.joined(results, run.id, self._clip, part.first_frame, last)
            marks.append(joined[["frame", "digest"]].tolist())
        for first, last in self._ranges:
            numbers, times = self._tracks.stamps(run.id, "frame", first, last)
            times = times[(numbers >= first) & (numbers <= last)]
            marks.append(len(times))
            if recording and len(times):
                marks.append(recording.versions(float(times.min()), float(times.max())))
        return marks

    def _labels(self, first: int, last: int) -> Frames:
        return clip_labels(*self._stores, self.run, self._clip, first, last)

    def _frame_rate(self) -> float:
        """Measured on the spot, because a run's clock may have jumped somewhere."""
        run, by = self.run, self._switch.by_frame
        first, last = by - 50 * run.step, by + 50 * run.step
        numbers, times = self._tracks.stamps(run.id, "frame", first, last)
        near = (numbers >= first) & (numbers <= last)
        # Times of arrival come in bursts, which say nothing of the rate.
        rate = frame_rate(numbers[near], times[near], shortest=0.002)
        return rate or DEFAULT_FPS * max(run.step, 1)


@dataclass(frozen=True)
class SwitchJob:
    """Draws a switch's excerpt or, into a JPEG file, its thumbnail."""

    settings: Settings
    camera: str
    switch: Listed

    def draw(self, output: Path) -> Rendered:
        # Imported here, because the web process builds the job and needs no video libraries.
        from trackwatch.recordings.seen import pictures_seen
        from trackwatch_overlays import render
        from trackwatch_overlays.draw.cards import still_frames

        settings, is_video = self.settings, output.suffix == ".mp4"
        with closing(Catalog(settings.data)) as catalog, closing(Results(settings.data)) as results:
            excerpt = Excerpt(catalog, results, self.camera, self.switch)
            scene, switch, tracks = excerpt.scene(settings.scoring)
            if tracks.times is None or not len(tracks):
                raise VideoError("its tracks have expired, or are in a damaged file")
            shown = [tracks.only(still_frames(scene, [switch]))]
            if is_video:
                shown.append(tracks.between(*render.excerpt_range(switch, scene.fps)))
            seen = pictures_seen(catalog, settings, excerpt.run, Frames.concat(shown))
        times = tracks.times.copy()
        times[tracks.numbers.searchsorted(seen.frames.numbers)] = seen.frames.times
        recording = settings.camera(self.camera).recording
        arguments = replace(scene, times=times), switch, output, recording
        if not is_video:
            return Rendered(seen.with_lag_notice(render.render_thumbnail(*arguments)))
        video = render.render_excerpt(*arguments)
        return Rendered(seen.with_lag_notice(video.problem), video.numbers, video.times)
