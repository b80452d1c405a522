"""CLEAR's matching (Bernardin and Stiefelhagen, 2008), with TrackEval's two memories.

A step is a frame with boxes on both sides. An object keeps its partner of the step before if they
still overlap, and a switch is a match with another track than its last, however long ago that was.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from trackwatch.metrics.arrays import earlier, owners
from trackwatch.metrics.assignment import solve
from trackwatch.metrics.matching import Overlaps
from trackwatch.metrics.similarity import EPSILON
from trackwatch.model.frames import Bools, Floats, Ints

_BONUS = 1000  # for keeping a partner: more than any overlap can make up for


class Clear:
    """Matches never change once made, so each frame is looked at once."""

    def __init__(self, by_class: bool) -> None:
        self.matched: Bools = np.zeros(0, np.bool_)
        self.switch_after = self.switch_by = self.resumed = np.zeros(0, np.int64)
        self._by_class = by_class
        self._steps: dict[int | None, int] = {}  # taken so far, in each class or in all
        self._last = np.zeros((3, 0), np.int64)  # each label's last match: pair, track and step

    def extend(self, new: Overlaps, threshold: float) -> None:
        if unseen := len(new.labels.id_names) - self._last.shape[1]:
            self._last = np.append(self._last, np.full((3, unseen), -1), axis=1)
        pairs = (new.similarity >= threshold - EPSILON).nonzero()[0]
        rows, columns = new.pair_label[pairs], new.pair_track[pairs]
        labels, tracks = new.labels.ids[rows], new.tracks.ids[columns]
        steps = self._count_steps(new)[rows]

        # Whether a pair continues a match is read from its own link one step earlier. The last
        # two places of `state` hold a fixed yes and no, for links that began before this batch.
        state = np.append(
            np.bincount(rows)[rows] + np.bincount(columns)[columns] == 2, [True, False]
        )
        if not state[:-2].all():
            carried = (self._last[1, labels] == tracks) & (self._last[2, labels] == steps - 1)
            before = earlier(labels * len(new.tracks.id_names) + tracks)
            source = np.where((before >= 0) & (steps[before] == steps - 1), before, -1 - carried)
            if not new.labels.identities:
                source[:] = -1
            _contest(new, rows, columns, new.similarity[pairs], source, state)

        won = state[:-2].nonzero()[0]
        matched = np.zeros(len(new.similarity), np.bool_)
        matched[pairs[won]] = True
        if new.labels.identities:
            self._remember(labels[won], pairs[won] + len(self.matched), tracks[won], steps[won])
        self.matched = np.concatenate([self.matched, matched])

    def _count_steps(self, new: Overlaps) -> Ints:
        """The step of each label row. Classes that are matched apart count their own steps."""
        frames = owners(new.labels.starts)
        if not self._by_class:
            return self._advance(None, new.labels.counts * new.tracks.counts)[frames]
        steps, track_frames = np.zeros_like(frames), owners(new.tracks.starts)
        for kind in np.unique(new.labels.classes).tolist():
            own = new.labels.classes == kind
            boxes = np.bincount(frames[own], minlength=len(new.labels))
            boxes *= np.bincount(track_frames[new.tracks.classes == kind], minlength=len(boxes))
            steps[own] = self._advance(kind, boxes)[frames[own]]
        return steps

    def _advance(self, kind: int | None, cells: Ints) -> Ints:
        steps: Ints = (cells > 0).cumsum() + self._steps.get(kind, 0)
        self._steps[kind] = int(steps[-1])
        return steps

    def _remember(self, labels: Ints, pairs: Ints, tracks: Ints, steps: Ints) -> None:
        """Compare each new match with the one before it of the same label."""
        known = self._last.shape[1]
        history = np.concatenate([self._last, [pairs, tracks, steps]], axis=1)
        before = earlier(np.concatenate([np.arange(known), labels]))[known:]
        last_pair, last_track, last_step = history.take(before, axis=1)
        seen = last_pair >= 0
        switched = seen & (last_track != tracks)
        self.switch_after = np.concatenate([self.switch_after, last_pair[switched]])
        self.switch_by = np.concatenate([self.switch_by, pairs[switched]])
        self.resumed = np.concatenate([self.resumed, pairs[seen & (last_step != steps - 1)]])
        newest = np.arange(known)
        np.maximum.at(newest, labels, np.arange(known, known + len(labels)))
        self._last = history.take(newest, axis=1)


def _contest(
    new: Overlaps, rows: Ints, columns: Ints, similarity: Floats, source: Ints, state: Bools
) -> None:
    """Decide, frame after frame, the pairs that share a box with another, and note it in `state`.

    Continuing pairs always win, and mostly leave nothing to choose. Plain Python is quicker than
    NumPy on the few pairs of one frame.
    """
    places = (~state[:-2]).nonzero()[0]
    frames = owners(new.labels.starts)[rows[places]]
    cuts = [0, *((frames[1:] != frames[:-1]).nonzero()[0] + 1).tolist(), len(places)]
    pair, origin = places.tolist(), source[places].tolist()
    label, track = rows[places].tolist(), (~columns[places]).tolist()  # ~ sets them apart from rows
    won = state.data
    for low, high in pairwise(cuts):
        taken, rest = set(), []
        for n in range(low, high):
            if won[origin[n]]:
                won[pair[n]] = True
                taken.add(label[n])
                taken.add(track[n])
            else:
                rest.append(n)
        free = [n for n in rest if label[n] not in taken and track[n] not in taken]
        if len(free) < 2 or len({label[n] for n in free} | {track[n] for n in free}) == 2 * len(
            free
        ):
            for n in free:
                won[pair[n]] = True
            continue
        across, down = new.tracks.rows(frames[low]), new.labels.rows(frames[low])
        frame = slice(*rows.searchsorted([down.start, down.stop]))
        state[frame] = solve(
            rows[frame] - down.start,
            columns[frame] - across.start,
            _BONUS * state[source[frame]] + similarity[frame],
            (down.stop - down.start, across.stop - across.start),
        )
