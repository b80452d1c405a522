"""Scores in your own process, one labelled frame at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trackwatch.metrics.columns import NO_ID, Names, Rows, column, coordinates
from trackwatch.metrics.part import Part
from trackwatch.metrics.scores import Scores, scores_by, scores_of
from trackwatch.metrics.scoring import Scoring, positive
from trackwatch.metrics.screening import check_labels
from trackwatch.metrics.switches import Switch, switches_of
from trackwatch.metrics.totals import Totals
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Floats, Frames, Role


class Evaluator:
    """CLEAR, IDF1 and HOTA of one sequence, equal to TrackEval's after every update.

    >>> evaluator = Evaluator()
    >>> evaluator.update(["A"], [[0, 0, 10, 20]], [7], [[0, 0, 10, 20]])
    >>> evaluator.update(["A"], [[2, 0, 12, 20]], [8], [[2, 0, 12, 20]])
    >>> evaluator.scores().mota, evaluator.switches()[0].to_id
    (0.5, '8')

    `fps` only turns the seconds of `scoring.forget_after` into frames.
    """

    def __init__(self, scoring: Scoring | None = None, *, fps: float = 30.0) -> None:
        if not isinstance(scoring, Scoring | None):
            raise InputError(f"scoring must be a trackwatch.Scoring, not {scoring!r}")
        self._part = Part(scoring or Scoring(), positive("fps", fps))
        self._label_ids, self._track_ids = Names(ids=True), Names(ids=True)
        self._classes = Names(ids=False)
        self._frame: int | None = None
        self._width: int | None = None  # 4 for boxes, 2 for points
        self._numbers: list[int] = []  # frames wait until scores are asked for: batches are faster
        self._labels, self._tracks = Rows(), Rows()

    def update(
        self,
        label_ids: Iterable[Any] | None,
        label_boxes: ArrayLike,
        track_ids: Iterable[Any] | None,
        track_boxes: ArrayLike,
        *,
        frame: int | None = None,
        label_classes: Iterable[Any] | None = None,
        track_classes: Iterable[Any] | None = None,
        track_scores: ArrayLike | None = None,
        ignore: ArrayLike | None = None,
        unscored: ArrayLike | None = None,
    ) -> None:
        """Add one labelled frame. Bad input raises InputError and changes nothing.

        Boxes are rows of left, top, right, bottom; points are rows of x, y in metres. `frame`
        must rise, and counts up from 1 if left out. `ignore` marks the labels that are
        distractors, and `unscored` those that only compete with distractors for tracks.
        """
        number = self._number(frame)
        on_labels: dict[str, Any] = {}
        on_tracks: dict[str, Any] = {}
        try:
            truth = coordinates("label_boxes", label_boxes)
            seen = coordinates("track_boxes", track_boxes)
            labels = self._label_ids.encode("label_ids", label_ids, len(truth))
            tracks = self._track_ids.encode("track_ids", track_ids, len(seen))
            if label_classes is not None:
                on_labels["classes"] = self._classes.encode(
                    "label_classes", label_classes, len(truth)
                )
            if track_classes is not None:
                on_tracks["classes"] = self._classes.encode(
                    "track_classes", track_classes, len(seen)
                )
            if track_scores is not None:
                on_tracks["scores"] = column("track_scores", track_scores, np.float64, len(seen))
            if ignore is not None or unscored is not None:
                on_labels["roles"] = _roles(ignore, unscored, len(truth))
            width = self._common_width(truth, seen)
        except InputError as error:
            raise InputError(f"frame {number}: {error}") from None
        if len(set(labels)) < len(labels):
            alone = Rows()
            alone.append(labels, truth, on_labels)
            checked = alone.frames([number], self._label_ids, self._classes)
            check_labels(checked.where(checked.ids != NO_ID))
        self._frame, self._width = number, width
        self._numbers.append(number)
        self._labels.append(labels, truth, on_labels)
        self._tracks.append(tracks, seen, on_tracks)

    def scores(self) -> Scores:
        """The scores of all frames so far."""
        return scores_of(self._caught_up().totals(), self._part.scoring)

    def switches(self) -> list[Switch]:
        """Every identity switch so far, oldest first."""
        return switches_of(self._caught_up().matching())

    def by_class(self) -> dict[str, Scores]:
        """The scores of each class. Boxes without one are under ""."""
        return scores_by(self._caught_up().breakdown().classes, self._part.scoring)

    def by_size(self) -> dict[str, Scores]:
        """The scores of "small", "medium" and "large" boxes."""
        return scores_by(self._caught_up().breakdown().sizes, self._part.scoring)

    @staticmethod
    def combine(evaluators: Iterable[Evaluator]) -> Scores:
        """The scores of several sequences together, as TrackEval combines them."""
        parts = [evaluator._caught_up() for evaluator in evaluators]
        scoring = parts[0].scoring if parts else Scoring()
        if any(part.scoring != scoring for part in parts):
            raise InputError("only evaluators with the same scoring can be combined")
        return scores_of(sum((part.totals() for part in parts), Totals()), scoring)

    def _number(self, frame: int | None) -> int:
        if frame is None:
            return 1 if self._frame is None else self._frame + 1
        if not isinstance(frame, Integral) or abs(frame) >= 2**62:
            raise InputError(f"frame must be an integer below 2^62, not {frame!r}")
        if self._frame is not None and frame <= self._frame:
            raise InputError(f"frame {frame} comes after frame {self._frame}; frames must rise")
        return int(frame)

    def _common_width(self, *sides: Floats) -> int | None:
        width = self._width
        for boxes in sides:
            if boxes.shape[1] != width and len(boxes):
                if width:
                    raise InputError("boxes (4 numbers) and points (2 numbers) cannot be mixed")
                width = boxes.shape[1]
        return width

    def _caught_up(self) -> Part:
        if self._numbers:
            labels = self._labels.frames(self._numbers, self._label_ids, self._classes)
            tracks = self._tracks.frames(self._numbers, self._track_ids, self._classes)
            self._part.extend(_judged(labels), tracks.where(tracks.ids != NO_ID))
            self._numbers, self._labels, self._tracks = [], Rows(), Rows()
        return self._part


def _roles(ignore: ArrayLike | None, unscored: ArrayLike | None, count: int) -> Any:
    roles = np.zeros(count, np.uint8)
    for name, marks, role in (
        ("unscored", unscored, Role.UNSCORED),
        ("ignore", ignore, Role.DISTRACTOR),
    ):
        if marks is not None:
            roles[column(name, marks, np.bool_, count)] = role
    return roles


def _judged(labels: Frames) -> Frames:
    """One scored label without an id voids all ids, as it does in messages."""
    anonymous = (labels.ids == NO_ID) & (labels.roles == Role.SCORED.value)
    return replace(labels, identities=not anonymous.any())
