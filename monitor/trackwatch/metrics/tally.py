"""Counts a matching into totals: for the whole of it, or for a group of its rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trackwatch.metrics import hota
from trackwatch.metrics.assignment import assign_any
from trackwatch.metrics.matching import Matching
from trackwatch.metrics.screening import repeated
from trackwatch.metrics.totals import Detections, Totals
from trackwatch.model.frames import Bools, Floats, Ints


class Group(NamedTuple):
    """Masks of rows. A match or a miss counts with its label; a false positive with its track."""

    labels: Bools
    tracks: Bools


class Tally:
    def __init__(self, matching: Matching) -> None:
        self.matching = m = matching
        self._clear = _Matches.of(m, m.clear.nonzero()[0])
        assigned = m.hota.nonzero()[0]
        self._hota = _Matches.of(m, assigned)
        self._levels = hota.levels(self._hota.similarity)
        if m.labels.identities:
            self._identity = _Matches.of(m, identity_pairs(m))
            self._link, label, track = m.links.among(assigned)
            self._lengths = np.bincount(m.labels.ids)
            self._matched = hota.reaching(self._levels, self._link, len(label))
            self._sides = np.array([self._lengths[label], np.bincount(m.tracks.ids)[track]], float)

    def totals(self, group: Group | None = None) -> Totals:
        m = self.matching
        labels, tracks = group or (None, None)
        boxes = len(m.tracks.ids) if tracks is None else int(np.count_nonzero(tracks))
        ours = _among(labels, self._hota.rows)
        levels = self._levels[ours]
        similarity = self._clear.similarity[_among(labels, self._clear.rows)]
        detected = Detections(
            frames=len(m.labels),
            labels=len(m.labels.ids) if labels is None else int(np.count_nonzero(labels)),
            matches=len(similarity),
            false_positives=boxes - _count(tracks, self._clear.columns),
            similarity=float(similarity.sum()),
            hota_matches=hota.passing(levels),
            hota_false_positives=boxes
            - hota.passing(self._levels[_among(tracks, self._hota.columns)]),
            hota_similarity=hota.passing(levels, self._hota.similarity[ours]),
        )
        repeats = _count(tracks, repeated(m.tracks).nonzero()[0])
        if not m.labels.identities:
            return Totals(detected, repeats)

        matched = self._matched
        if labels is not None:
            matched = hota.reaching(levels, self._link[ours], matched.shape[1])
        products = matched * self._matched
        association = (products / (self._sides[0] + self._sides[1] - self._matched)).sum(1)
        recall, precision = np.einsum("al,sl->sa", products, 1 / self._sides)
        tracked = self._tracked(labels)
        mostly, lost = int(np.count_nonzero(tracked > 0.8)), int(np.count_nonzero(tracked < 0.2))
        return Totals(
            detected=detected,
            repeated=repeats,
            identified=detected,
            switches=_count(labels, m.pair_label[m.switch_by]),
            fragments=_count(labels, m.pair_label[m.resumed]),
            mostly_tracked=mostly,
            partly_tracked=len(tracked) - mostly - lost,
            mostly_lost=lost,
            id_matches=_count(labels, self._identity.rows),
            id_false_positives=boxes - _count(tracks, self._identity.columns),
            association=association,
            association_recall=recall,
            association_precision=precision,
        )

    def _tracked(self, labels: Bools | None) -> Floats:
        """For each object with boxes in the group, the share of them that CLEAR matched."""
        ids, rows = self.matching.labels.ids, self._clear.rows
        lengths = self._lengths if labels is None else np.bincount(ids[labels])
        matches = np.bincount(ids[rows[_among(labels, rows)]], minlength=len(lengths))
        return matches[lengths > 0] / lengths[lengths > 0]


class _Matches(NamedTuple):
    rows: Ints
    columns: Ints
    similarity: Floats

    @classmethod
    def of(cls, matching: Matching, pairs: Ints) -> _Matches:
        rows, columns = matching.pair_label.take(pairs), matching.pair_track.take(pairs)
        return cls(rows, columns, matching.similarity.take(pairs))


def identity_pairs(matching: Matching) -> Ints:
    """IDF1's matches (Ristani et al., 2016): each object keeps one track for the whole part."""
    pairs = (matching.similarity >= matching.threshold).nonzero()[0]
    link, label, track = matching.links.among(pairs)
    return pairs[assign_any(label, track, np.bincount(link).astype(np.float64))[link]]


def _among(mask: Bools | None, rows: Ints) -> Bools | slice:
    return slice(None) if mask is None else mask[rows]


def _count(mask: Bools | None, rows: Ints) -> int:
    return len(rows) if mask is None else int(np.count_nonzero(mask[rows]))
