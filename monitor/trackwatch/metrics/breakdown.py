"""Takes one matching apart by class and by size. The groups' errors add up to the whole's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from trackwatch.metrics.arrays import compact
from trackwatch.metrics.matching import Matching
from trackwatch.metrics.similarity import areas
from trackwatch.metrics.tally import Group, Tally
from trackwatch.metrics.totals import Breakdown, Totals, has_boxes
from trackwatch.model.frames import Frames, Ints

SIZES = ("small", "medium", "large")
_SMALL, _LARGE = 32**2, 96**2  # COCO's limits, in square pixels
_MOST_GROUPS = 100  # bounds the work when a tracker puts something unique in `class`


def breakdown_of(tally: Tally, whole: Totals) -> Breakdown:
    def by(names: Sequence[str], labels: Ints, tracks: Ints) -> dict[str, Totals]:
        counts = np.bincount(np.concatenate([labels, tracks]))
        codes = counts.nonzero()[0].tolist()
        if len(codes) == 1:
            return {names[codes[0]]: whole}
        rare = sorted(codes, key=lambda code: (-counts[code], names[code]))[_MOST_GROUPS:]
        groups = {
            names[code]: tally.totals(Group(labels == code, tracks == code))
            for code in sorted(set(codes) - set(rare))
        }
        if rare:
            groups["(other)"] = tally.totals(Group(np.isin(labels, rare), np.isin(tracks, rare)))
        return {name: totals for name, totals in groups.items() if has_boxes(totals)}

    labels, tracks = tally.matching.labels, tally.matching.tracks
    classes = by(labels.class_names, labels.classes, _track_classes(tally.matching))
    sizes = {} if labels.points else by(SIZES, _sizes(labels), _sizes(tracks))
    return Breakdown(dict(sorted(classes.items())), sizes)


def _sizes(frames: Frames) -> Ints:
    area = areas(frames.boxes.T)
    return (area >= _SMALL).astype(np.int64) + (area >= _LARGE)


def _track_classes(matching: Matching) -> Ints:
    """A tracker class that labels lack stands for the label class that it matched most often."""
    labels, tracks = matching.labels, matching.tracks
    kinds = len(labels.class_names)
    labelled = np.bincount(labels.classes, minlength=kinds) > 0
    if labelled[tracks.classes].all():
        return tracks.classes
    pairs = matching.clear.nonzero()[0]
    theirs, ours = (
        tracks.classes[matching.pair_track[pairs]],
        labels.classes[matching.pair_label[pairs]],
    )
    keys, places = compact(theirs * kinds + ours, kinds * kinds)
    votes = sorted(
        (count, labels.class_names[key % kinds], key)
        for count, key in zip(np.bincount(places).tolist(), keys.tolist(), strict=True)
    )
    meaning = np.arange(kinds)
    for _, _, key in votes:
        if not labelled[key // kinds]:
            meaning[key // kinds] = key % kinds
    return meaning[tracks.classes]
