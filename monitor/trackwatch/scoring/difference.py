"""One tracker against another, as commands, pages and Python callers get it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from trackwatch.metrics.estimate import EstimateTotals, Interval, estimates_of
from trackwatch.metrics.paired import Differences, PairedTotals, differences_of
from trackwatch.metrics.pooling import estimates_dict
from trackwatch.metrics.scores import scores_of
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.totals import Totals

HEADLINES = "HOTA", "IDF1", "MOTA"


@dataclass(frozen=True)
class Difference:
    """The tracker `name` minus the tracker `first`, on the footage that both covered."""

    name: str
    first: str
    totals: PairedTotals = field(repr=False)
    scoring: Scoring = field(repr=False)
    mended: list[dict[str, Any]] = field(default_factory=list, repr=False)  # only `first` has them
    added: list[dict[str, Any]] = field(default_factory=list, repr=False)

    @cached_property
    def _found(self) -> Differences:
        return differences_of(self.totals)

    @property
    def intervals(self) -> dict[str, Interval]:
        """By TrackEval's name of the score. One that either tracker lacks is absent."""
        return self._found.intervals

    @property
    def hota(self) -> Interval | None:
        return self._found.intervals.get("HOTA")

    @property
    def idf1(self) -> Interval | None:
        return self._found.intervals.get("IDF1")

    @property
    def mota(self) -> Interval | None:
        return self._found.intervals.get("MOTA")

    @property
    def judgement(self) -> str:
        """By HOTA: "better", "worse", "same" or "unknown"."""
        return self._found.judgement

    @property
    def sentence(self) -> str:
        found, hota = self._found, self.hota
        question = f"How {self.name} compares with {self.first} is not yet known"
        if not self.totals.first.detected.frames:
            return f"{question}: no labelled frame is in footage that both covered."
        if hota is None:
            return f"{question}: that takes clips of several frames, with ids that link them."
        amount = f"HOTA {points(hota.value)} points"
        if hota.high > hota.low:
            amount += f" ({points(hota.low)} to {points(hota.high)})"
        if found.judgement == "same":
            text = f"{self.name} is as good as {self.first} on this footage: {amount}."
        elif found.judgement != "unknown":
            text = f"{self.name} is {found.judgement} than {self.first}: {amount}."
        else:
            where = "of other footage" if found.needs_other_footage else "between those so far"
            text = f"{question}: {amount}."
            if hota.low > 0 or hota.high < 0:
                text = (
                    f"{question}. It scores {'higher' if hota.low > 0 else 'lower'} on this "
                    f"footage, {amount}, but equally good trackers can differ by as much."
                )
            text += f" It would take about {found.more_labels:,} more labelled frames, {where}."
        for judgement in "better", "worse":
            names = [name for name in HEADLINES if found.judgements.get(name) == judgement]
            if names and judgement != found.judgement:
                text += f" In {' and '.join(names)} it is {judgement}."
        return text

    def as_dict(self) -> dict[str, Any]:
        found, totals = self._found, self.totals
        return {
            "name": self.name,
            **{name: asdict(interval) for name, interval in found.intervals.items()},
            "judgement": found.judgement,
            "judgements": found.judgements,
            "sentence": self.sentence,
            "more_labels": found.more_labels,
            "frames": {"labelled": totals.first.detected.frames, "estimated": totals.frames},
            "first": {"name": self.first, **self._side(totals.first, totals.first_estimated)},
            "other": {"name": self.name, **self._side(totals.other, totals.other_estimated)},
            "mended": self.mended,
            "added": self.added,
        }

    def _side(self, labelled: Totals, estimated: EstimateTotals) -> dict[str, Any]:
        return {
            "labelled": scores_of(labelled, self.scoring).as_dict(),
            "estimated": estimates_dict(estimates_of(estimated)),
        }


def points(fraction: float) -> str:
    return f"{round(100 * fraction, 1) + 0:+.1f}".replace("+0.0", "0.0")
