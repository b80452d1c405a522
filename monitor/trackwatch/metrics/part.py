"""One sequence, scored as its labelled frames arrive."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from trackwatch.metrics.breakdown import breakdown_of
from trackwatch.metrics.clear import Clear
from trackwatch.metrics.hota import Hota
from trackwatch.metrics.links import Links
from trackwatch.metrics.matching import Matching, Overlaps
from trackwatch.metrics.objects import Objects, Visits
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.screening import check_labels, confident, mark_repeats, overlaps_of
from trackwatch.metrics.tally import Tally
from trackwatch.metrics.totals import Breakdown, Totals
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames

_NONE = Frames.empty()
_NOTHING = Overlaps(_NONE, _NONE, _NONE, _NONE.ids, _NONE.ids, _NONE.scores)


class Part:
    """The result depends only on the frames given, never on how they were batched.

    Overlaps and CLEAR's matches are worked out once per frame. HOTA's and IDF1's matchings look at
    the whole part, so they are redone on request.
    """

    def __init__(self, scoring: Scoring, fps: float) -> None:
        self.scoring, self.fps = scoring, fps
        self._classes: dict[str, int] = {}
        self._shared_labels: set[str] = set()  # ids that mean another object in each class
        self._shared_tracks: set[str] = set()
        self._points: bool | None = None
        self._matching: Matching | None = None
        self._totals: Totals | None = None
        self._restart()

    def extend(self, labels: Frames, tracks: Frames) -> None:
        """Add frames numbered above those so far. Bad input leaves the part as it was."""
        if not np.array_equal(labels.numbers, tracks.numbers):
            raise ValueError("labels and tracks must hold the same frames")
        if not len(labels):
            return
        if len(self._all.labels) and labels.numbers[0] <= self._all.labels.numbers[-1]:
            raise ValueError("frames must be added in ascending order")
        kinds = {self._points, *(side.points for side in (labels, tracks) if len(side.ids))} - {
            None
        }
        if len(kinds) > 1:
            raise InputError(
                "labels and tracks must be all boxes or all points, but they are mixed"
            )
        shared_labels = check_labels(labels)

        self._points = next(iter(kinds), None)
        labels = self._classify(labels, {})
        tracks = self._classify(confident(tracks, self.scoring), self.scoring.classes)
        tracks, shared_tracks = mark_repeats(tracks)
        new = overlaps_of(labels, tracks, self.scoring)
        old = self._all
        # What these frames reveal about ids holds for the earlier frames too.
        if (
            not shared_labels <= self._shared_labels
            or not shared_tracks <= self._shared_tracks
            or labels.identities != old.labels.identities
        ):
            self._shared_labels |= shared_labels
            self._shared_tracks |= shared_tracks
            identities = labels.identities and old.labels.identities
            new = replace(new, labels=replace(new.labels, identities=identities))
            self._restart()
            if len(old.labels):
                self._add(replace(old, labels=replace(old.labels, identities=identities)))
        self._add(new)

    def matching(self) -> Matching:
        if self._matching is None:
            self._matching = Matching(
                **vars(self._all),
                links=self._links,
                threshold=self._threshold,
                clear=self._clear.matched,
                hota=self._hota.matched(self._all, self._links),
                switch_after=self._clear.switch_after,
                switch_by=self._clear.switch_by,
                resumed=self._clear.resumed,
            )
        return self._matching

    def totals(self) -> Totals:
        if self._totals is None:
            self._totals = Tally(self.matching()).totals()
        return self._totals

    def breakdown(self) -> Breakdown:
        """This counts the totals on the way, so ask for it first if you want both."""
        tally = Tally(self.matching())
        self._totals = self._totals or tally.totals()
        return breakdown_of(tally, self._totals)

    @property
    def _threshold(self) -> float:
        return 0.5 if self._points else self.scoring.overlap

    def _restart(self) -> None:
        self._all = _NOTHING
        self._links, self._hota = Links(), Hota()
        self._labels, self._tracks, self._excused = Objects(), Objects(), Objects()
        self._clear = Clear(by_class=bool(self.scoring.classes))
        absence = self.scoring.forget_after
        self._visits = None if absence is None else Visits(absence * self.fps)

    def _classify(self, frames: Frames, renamed: Mapping[str, str]) -> Frames:
        """Put classes into the codes that both sides share throughout the part."""
        known = self._classes
        codes = [known.setdefault(renamed.get(n, n), len(known)) for n in frames.class_names]
        classes = np.array(codes, np.int64)[frames.classes]
        return replace(frames, classes=classes, class_names=list(known), points=bool(self._points))

    def _add(self, new: Overlaps) -> None:
        apart, old = bool(self.scoring.classes), self._all
        names = list(self._classes)
        new = replace(
            new,
            labels=self._labels.number(new.labels, None if apart else self._shared_labels),
            tracks=self._tracks.number(new.tracks, None if apart else self._shared_tracks),
        )
        if self._visits:
            new = self._visits.split(new, self._threshold)
        self._clear.extend(new, self._threshold)
        self._hota.extend(new)
        self._links = self._links.extended(
            new.labels.ids[new.pair_label], new.tracks.ids[new.pair_track]
        )
        self._all = Overlaps(
            _append(old.labels, new.labels, names),
            _append(old.tracks, new.tracks, names),
            _append(old.excused, self._excused.number(new.excused, ()), names),
            np.concatenate([old.pair_label, new.pair_label + len(old.labels.ids)]),
            np.concatenate([old.pair_track, new.pair_track + len(old.tracks.ids)]),
            np.concatenate([old.similarity, new.similarity]),
        )
        self._matching = self._totals = None


def _append(old: Frames, new: Frames, class_names: list[str]) -> Frames:
    """Unlike `Frames.concat`, this keeps codes as they are: two objects may share a name."""
    if not len(old):
        return replace(new, class_names=class_names)
    times = None
    if old.times is not None and new.times is not None:
        times = np.concatenate([old.times, new.times])
    return Frames(
        numbers=np.concatenate([old.numbers, new.numbers]),
        starts=np.concatenate([old.starts, new.starts[1:] + len(old.ids)]),
        ids=np.concatenate([old.ids, new.ids]),
        id_names=new.id_names,
        boxes=np.concatenate([old.boxes, new.boxes]),
        scores=np.concatenate([old.scores, new.scores]),
        classes=np.concatenate([old.classes, new.classes]),
        class_names=class_names,
        roles=np.concatenate([old.roles, new.roles]),
        times=times,
        size=old.size or new.size,
        points=new.points,
        identities=new.identities,
    )
