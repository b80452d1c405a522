"""Follows the catalog's changes and scores the parts that they touch."""

from __future__ import annotations

import logging
import os
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from trackwatch.model.errors import InputError
from trackwatch.service.health import Health, Worker
from trackwatch.service.workers import repeat
from trackwatch.settings import Settings
from trackwatch.store import database
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.footage import Footage
from trackwatch.store.labels import LabelledFrame, LabelStore
from trackwatch.store.open_part import OpenPart, row_of
from trackwatch.store.parts import cut
from trackwatch.store.results import FILE, Analysis, Details, PartRow, Results
from trackwatch.store.sums import Sums

log = logging.getLogger(__name__)

_CHANGES_A_STEP, _STEP_SECONDS = 20_000, 1.0
_EVERYTHING = 0, 2**62
_HELD_BOXES = 2_500_000  # label boxes in all open parts, at about 150 bytes each
_HELD_SECONDS = 600
# The alignment check is slow. It runs when a part's labels have grown this many times over, and
# when they have paused: for some seconds before its first run, and for longer after it.
_GROWTH, _FIRST_PAUSE, _PAUSE = 16, 3.0, 30.0


@dataclass
class Held:
    part: OpenPart
    labelled_at: float

    @property
    def check_at(self) -> float | None:
        """When the alignment check is due. None once it has seen every label."""
        count, checked = len(self.part.labelled), self.part.checked
        if count == checked:
            return None
        if count >= _GROWTH * max(1, checked):
            return self.labelled_at
        return self.labelled_at + (_PAUSE if checked else _FIRST_PAUSE)


class Allowance:
    """Time for estimates and the like, which cost several times the labelled score.

    Once it is spent they are put off and redone in turn, so that they never delay a label.
    """

    SHARE, MOST = 0.3, 0.25

    def __init__(self) -> None:
        self._seconds, self._at = self.MOST, time.monotonic()

    def left(self) -> bool:
        now = time.monotonic()
        self._seconds = min(self._seconds + self.SHARE * (now - self._at), self.MOST)
        self._at = now
        return self._seconds > 0

    def spend(self, seconds: float) -> None:
        self._seconds = max(self._seconds - seconds, -self.SHARE * 10)

    def refill(self) -> None:
        self._seconds = self.MOST


class Scorer:
    def __init__(self, catalog: Catalog, results: Results, settings: Settings) -> None:
        self._catalog, self._results, self._settings = catalog, results, settings
        self._labels = LabelStore(catalog)
        # By run, then by clip and first frame.
        self._held: dict[int, dict[tuple[str, int], Held]] = defaultdict(dict)
        self._allowance, self._behind = Allowance(), False
        self._evicted_at = self._deadline = self._labelled_at = 0.0

    def step(self) -> float:
        """Returns how long to wait before the next."""
        results, now = self._results, time.time()
        unscored, self._deadline = results.unscored(), time.monotonic() + _STEP_SECONDS
        # Runs are read with the changes, so any frame past their `last_frame` is a later change.
        with database.snapshot(self._catalog.db):
            changes = self._catalog.db.execute(
                "SELECT id, run, clip, first_frame, last_frame FROM changes WHERE id > ? LIMIT ?",
                (results.last_change(), _CHANGES_A_STEP),
            ).fetchall()
            due = list(results.parts("due <= ? AND scored ORDER BY due LIMIT 16", now))
            rescoring = list(results.parts("NOT scored LIMIT 8"))
            starting = [] if rescoring else unscored[:1]
            clips = [clip for camera in starting for clip in self._labels.clips(camera)]
            ids = {run for _, run, clip, *_ in changes if clip is not None}
            ids |= {part.run for part in (*due, *rescoring)} | {run for _, run in clips}
            runs = {id_: self._catalog.run(id_) for id_ in ids}

        touched: dict[tuple[int, str], list[int]] = defaultdict(list)
        # What has waited goes first, or the parts with the most labels would starve the others.
        self._behind = any(part.due and part.due < now - 1 for part in due)
        if any(clip is not None for _, _, clip, *_ in changes):
            self._labelled_at = now
        elif abs(now - self._labelled_at) > _FIRST_PAUSE:
            self._allowance.refill()  # there is no label to make way for
        with database.transaction(results.db):
            for _, run, clip, first, last in changes:
                if clip is None:
                    self._tracks_came(run, first, last, now)
                elif runs[run].camera not in unscored:
                    touched[run, clip].append(first)
            for (run, clip), frames in touched.items():
                self._recut(runs[run], clip, frames, now)
            for clip, run in clips:
                self._recut(runs[run], clip, [], now)
            if changes:
                results.db.execute("UPDATE progress SET change = ?", (changes[-1][0],))
            results.db.executemany("DELETE FROM unscored WHERE camera = ?", zip(starting))
        # On its own, so that the new labels show without waiting for it.
        with database.transaction(results.db):
            for part in (*rescoring, *due):
                if self._allowance.left() or not part.scored:
                    self._finish_due(runs[part.run], part.key, now)
        self._evict(now)
        return 0 if unscored or rescoring or len(changes) == _CHANGES_A_STEP else 0.1

    def _tracks_came(self, run: int, first: int, last: int, now: float) -> None:
        """Labels join only frames that are there, so new tracks can change estimates alone."""
        for held in self._held.get(run, {}).values():
            held.part.tracks_came(first, last)
        self._results.db.execute(
            "UPDATE parts SET due = ?"
            " WHERE run = ? AND span_last >= ? AND span_first <= ? AND due IS NULL",
            (now + 0.5, run, first, last),
        )

    def _recut(self, run: Run, clip: str, changed: Sequence[int], now: float) -> None:
        """Bring the parts around some frames up to date, or with no frames the whole clip."""
        origin = next((label.time for label in self._labels.index(run, clip, most=1)), 0.0)
        old = self._results.around(run.id, clip, *_extent(changed))
        if any(part.origin != origin for part in old):
            changed = []
            old = self._results.around(run.id, clip, *_EVERYTHING)
        ends = [frame for part in old for frame in (part.first_frame, part.last_frame)]
        labelled = self._labels.index(run, clip, *_extent(changed and [*changed, *ends]))
        stale = {part.first_frame: part for part in old}
        for frames in cut(labelled, origin, self._settings.windows.part_seconds):
            first, last = frames[0].frame, frames[-1].frame
            before = stale.pop(first, None)
            same_extent = before is not None and before.last_frame == last
            if not changed and time.monotonic() > self._deadline:
                # Rescoring a long clip in one step would hold up every other camera.
                row = row_of(run, clip, frames, origin)._replace(due=now, scored=False)
                self._results.put(before, row, Sums(), Analysis(), Details([]))
            elif not (changed and same_extent) or any(first <= n <= last for n in changed):
                self._score(run, clip, frames, origin, before, now, news=bool(changed))
        for part in stale.values():
            self._results.remove(part)

    def _finish_due(self, run: Run, key: tuple[int, str, int], now: float) -> None:
        # Read again, because this step's labels may have changed it.
        query = "run = ? AND clip = ? AND first_frame = ? AND due <= ?"
        for part in list(self._results.parts(query, *key, now)):
            labelled = self._labels.index(run, part.clip, part.first_frame, part.last_frame)
            # If its first label has gone since, the next step sees to it.
            if labelled and labelled[0].frame == part.first_frame:
                self._score(run, part.clip, labelled, part.origin, part, now, news=False)

    def _score(
        self,
        run: Run,
        clip: str,
        labelled: Sequence[LabelledFrame],
        origin: float,
        before: PartRow | None,
        now: float,
        *,
        news: bool,
    ) -> None:
        """`news` says that its labels have just changed, so more may follow."""
        row = row_of(run, clip, labelled, origin)
        held = self._held[run.id].pop((clip, row.first_frame), None)
        if held is None or not held.part.leads_to(labelled, row.fps):
            labels, scoring = partial(self._labels.frames, run, clip), self._settings.scoring
            held = Held(OpenPart(labels, Footage(self._catalog), scoring, row.fps), now - _PAUSE)
        part, grows = held.part, bool(held.part.labelled)
        if news:
            held.labelled_at = now
        put_off = grows and news and (self._behind or not self._allowance.left())
        try:
            part.extend(run, labelled)
            if put_off and before and before.scored:
                row = row._replace(misaligned=before.misaligned, due=min(before.due or now, now))
                self._results.grow(row, part.part.totals())
            else:
                self._finish(run, row, held, before, now)
            self._held[run.id][clip, row.first_frame] = held
        except sqlite3.Error:
            raise
        except Exception as error:
            # The same labels would come up again after a restart, and stop every camera for good.
            surprise = not isinstance(error, InputError)
            log.error("cannot score %r of %r: %s", clip, run.camera, error, exc_info=surprise)
            why = Details([f"not scored: {error}"])
            self._results.put(before, row._replace(misaligned=True), Sums(), Analysis(), why)

    def _finish(
        self, run: Run, row: PartRow, held: Held, before: PartRow | None, now: float
    ) -> None:
        part, began = held.part, time.monotonic()
        if held.check_at is not None and now >= held.check_at and self._allowance.left():
            part.check_alignment(run, row)
        if held.check_at is not None:
            row = row._replace(due=max(held.check_at, now))
        flagged = part.misaligned if part.checked else bool(before and before.misaligned)
        row = row._replace(misaligned=flagged)
        self._results.put(before, row, *part.finish(run, row))
        self._allowance.spend(time.monotonic() - began)

    def _evict(self, now: float) -> None:
        if abs(now - self._evicted_at) < 5:
            return
        self._evicted_at, room = now, _HELD_BOXES
        every = [(h, run, key) for run, parts in self._held.items() for key, h in parts.items()]
        self._held.clear()
        newest: dict[tuple[int, str], Held] = {}
        for held, run, key in sorted(every, key=lambda item: -item[0].labelled_at):
            # Once a clip's labels have moved on, a part stays only for its last check.
            wanted = newest.setdefault((run, key[0]), held) is held or held.check_at is not None
            if wanted and held.part.boxes < room and held.labelled_at > now - _HELD_SECONDS:
                self._held[run][key] = held
                room -= held.part.boxes


def _extent(frames: Sequence[int]) -> tuple[int, int]:
    return (min(frames), max(frames)) if frames else _EVERYTHING


def main(settings: Settings, health: Health, stop: threading.Event) -> None:
    os.nice(5)  # short of CPU, it is better to score late than to receive late
    import_module("scipy.optimize")  # or the first label would wait for it
    try:
        with closing(Catalog(settings.data)) as catalog, closing(Results(settings.data)) as results:
            repeat(Scorer(catalog, results, settings).step, Worker.SCORER, health, stop)
    except sqlite3.DatabaseError as error:
        log.error("%s may be damaged (%s); the next start rescores", settings.data / FILE, error)
        database.remove(settings.data / FILE)
        raise
