"""When changes are taken in, and when estimates are redone.

Ten labels of a part cost little more to score than one. So while labels keep coming, they are kept
back until somebody reads the scores, and estimates are redone in rounds.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from trackwatch.scoring.part_cache import SHORT_PAUSE
from trackwatch.scoring.readers import PATIENCE, Readers
from trackwatch.scoring.time_budget import PUT_OFF_SECONDS, TimeBudget
from trackwatch.store import changes
from trackwatch.store.catalog import Catalog
from trackwatch.store.changes import Change
from trackwatch.store.results import PartRow

CHANGES_A_STEP = 20_000
_PAUSE, _IDLE_PAUSE = 0.1, 0.3  # seconds between looks at the changes


class News(NamedTuple):
    changes: list[Change]
    since: float  # when the first of them was seen
    kept_until: float  # when they stopped being kept back, or 0 if they never were


class Pace:
    def __init__(self, catalog: Catalog, budget: TimeBudget, readers: Readers) -> None:
        self._catalog, self._budget, self._readers = catalog, budget, readers
        self._kept: list[Change] = []
        self._kept_since = self._labelled_at = 0.0
        self._round = -math.inf  # when the last round of estimates began

    def news(self, after: int, due: Sequence[PartRow], now: float, *, busy: bool) -> News:
        """What to take in now, of the changes `after` this one. `due` has the oldest first."""
        kept, room = self._kept, CHANGES_A_STEP - len(self._kept)
        fresh = changes.after(self._catalog, kept[-1].id if kept else after, room)
        if any(change.clip for change in fresh):
            self._labelled_at = now
        elif abs(now - self._labelled_at) > SHORT_PAUSE:
            self._budget.refill()  # there is no label to make way for
        since = self._kept_since if kept else now
        oldest = min([since, *(part.due or now for part in due[:1])])
        if abs(now - oldest) >= PUT_OFF_SECONDS and not oldest <= self._round <= now:
            self._round = now
        urgent = self._round == now or abs(now - since) >= PUT_OFF_SECONDS or len(fresh) == room
        wanted = self._readers.have_looked()
        if urgent or busy or wanted or self._budget.left(0) or not (kept or fresh):
            self._kept = []
            self._readers.let_in(after=PATIENCE)
            return News(kept + fresh, since, now if kept else 0)
        self._kept, self._kept_since = kept + fresh, since
        self._readers.ask_to_wait()
        return News([], now, 0)

    def shown(self) -> None:
        """All that `news` has given is in the scores."""
        if not self._kept:
            self._readers.let_in()

    def pause(self, due: Sequence[PartRow], now: float) -> float:
        return _PAUSE if due or abs(now - self._labelled_at) < PUT_OFF_SECONDS else _IDLE_PAUSE

    def has_time(self, part: PartRow, now: float) -> bool:
        """Whether to do now what was put off."""
        if part.due is None or part.due > now:
            return False
        in_round = part.due <= self._round <= now
        return self._budget.left(PUT_OFF_SECONDS if in_round else now - part.due)
