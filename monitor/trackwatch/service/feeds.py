"""One camera's tracks on their way into the store: which run each frame is of, and is it new."""

from __future__ import annotations

import secrets
from dataclasses import dataclass

import numpy as np

from trackwatch.client.messages import Tracks, is_untracked
from trackwatch.model.frames import Frames
from trackwatch.model.refusal import Reason, Refusal
from trackwatch.store.catalog import Catalog, Run
from trackwatch.store.checks import Checks
from trackwatch.store.footage import Footage
from trackwatch.store.fresh import Batch

_REMEMBERED_RUNS = 16
_BLOCK = 64


@dataclass(slots=True)
class Pending:
    batch: Batch
    missing_before: int


class Feed:
    """Its runs are ahead of the catalog until `write`. If that fails, throw the feed away."""

    def __init__(self, catalog: Catalog, checks: Checks, camera: str) -> None:
        self._catalog, self._checks, self._camera = catalog, checks, camera
        self._runs = {run.name: run for run in catalog.runs(camera, _REMEMBERED_RUNS)}
        self._current = next(reversed(self._runs.values()), None)
        self._tracker = catalog.value("SELECT tracker FROM cameras WHERE name = ?", camera)
        self._versions: list[tuple[str, float, str]] = []
        self._read: dict[tuple[int, int], Frames] = {}
        self.pending: dict[Run, Pending] = {}

    def add(self, message: Tracks, now: float) -> None:
        """A refusal leaves everything as it was."""
        frame, objects = message.frame, message.objects
        time = now if message.time is None else message.time
        run = self._infer(message) if message.run is None else self._named(str(message.run))
        if run is None:
            run = self._begin(message, time)
        elif frame <= run.last_frame and (same := self._matches(run, message)) is not None:
            if same:
                return
            raise Refusal(
                Reason.CONFLICT,
                f"frame {frame} of run {run.name!r} is already stored with other objects;"
                " a tracker that restarts needs a new `run`",
            )
        if message.tracker != run.tracker:
            self._checks.name(message.tracker)
        pending = self.pending.get(run) or Pending(Batch(self._checks.name), run.missing_frames)
        points = objects[0].box is None if objects and run.points is None else run.points
        pending.batch.add(frame, time, _pack(pending.batch, message, points))

        self.pending[run] = pending
        if not run.frames:
            self._runs[run.name] = self._current = run
        run.points = points
        run.include(frame, time)
        if message.size:
            run.width, run.height = int(message.size[0]), int(message.size[1])
        if message.tracker and message.tracker != run.tracker and frame == run.last_frame:
            run.tracker = message.tracker
            if run.tracker != self._tracker:
                self._tracker = run.tracker
                self._versions.append((self._camera, time, run.tracker))

    def write(self, now: float) -> dict[Run, Pending]:
        """Call inside a transaction. Returns what was written."""
        db, added, missing = self._catalog.db, 0, 0
        for run, pending in self.pending.items():
            rows, times = pending.batch.rows, pending.batch.times.values()
            self._catalog.save_run(run)
            extent = min(rows), max(rows), min(times), max(times), len(rows)
            db.execute(
                "INSERT INTO fresh VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (run.id, *extent, now, pending.batch.stamps(), pending.batch.data()),
            )
            added += len(rows)
            missing += run.missing_frames - pending.missing_before
        db.execute(
            "UPDATE cameras SET frames_total = frames_total + ?1, last_frame_at = ?3, tracker = ?4,"
            " stored_frames = stored_frames + ?1, missing_frames = missing_frames + ?2"
            " WHERE name = ?5",
            (added, float(missing), now, self._tracker, self._camera),
        )
        if self._versions:
            db.executemany("INSERT INTO versions VALUES (?, ?, ?)", self._versions)
        if len(self._runs) > 2 * _REMEMBERED_RUNS:
            newest = sorted(self._runs.values(), key=lambda run: run.id)[-_REMEMBERED_RUNS:]
            self._runs = {run.name: run for run in newest}
        written, self.pending, self._versions, self._read = self.pending, {}, [], {}
        return written

    def _named(self, name: str) -> Run | None:
        run = self._runs.get(name)
        if run is None and (run := self._catalog.run_named(self._camera, name)):
            self._runs[name] = run
        return run

    def _begin(self, message: Tracks, time: float) -> Run:
        name = f"auto-{secrets.token_hex(6)}" if message.run is None else str(message.run)
        self._checks.name(message.run)
        return Run(0, self._camera, name, message.frame, message.frame, time, time, time)

    def _infer(self, message: Tracks) -> Run | None:
        """The run of a message that names none, or None if it starts one."""
        run, frame, time = self._current, message.frame, message.time
        if run is None:
            return None
        if time is not None and time < run.first_time:
            for other in reversed(self._runs.values()):
                if other is not run and self._fits(other, message, time):
                    return other
        if frame > run.last_frame:
            return run
        if time is not None:
            if time > run.last_frame_time:
                return None
            # After the clock was set back, a restart shows in a frame that had another time.
            known = self._time_of(run, frame)
            return run if known is None or abs(known - time) < 1e-3 else None
        # Arrival time always goes on, so only content tells a resent or late frame from a restart.
        same = self._matches(run, message)
        return run if same or (same is None and frame > run.first_frame) else None

    def _fits(self, run: Run, message: Tracks, time: float) -> bool:
        """Whether an earlier run was at about this frame at this time."""
        if message.frame <= run.last_frame:
            within = message.frame >= run.first_frame and run.first_time <= time <= run.last_time
            return within and self._matches(run, message) is not False
        ahead = (message.frame - run.last_frame) / (run.fps or 30)
        return 0 < time - run.last_frame_time <= 0.1 + 1.5 * ahead

    def _matches(self, run: Run, message: Tracks) -> bool | None:
        """Whether the run has this frame with the same objects. None if it lacks the frame."""
        frame = message.frame
        if (pending := self.pending.get(run)) and frame in pending.batch.rows:
            return pending.batch.rows[frame] == _pack(pending.batch, message, run.points)
        if frame < run.first_frame or not run.id:
            return None
        if len(stored := self._stored(run, frame)):
            return _same(stored, message)
        # Retention moves these marks, so the run in memory does not have them.
        query = "SELECT ? <= expired_frame AND ? <= expired_time FROM runs WHERE id = ?"
        if self._catalog.value(query, frame, message.time, run.id):
            raise Refusal(Reason.EXPIRED, f"frame {frame} of run {run.name!r} has expired")
        return None

    def _time_of(self, run: Run, frame: int) -> float | None:
        if (pending := self.pending.get(run)) and frame in pending.batch.times:
            return pending.batch.times[frame]
        times = self._stored(run, frame).times if run.id and frame >= run.first_frame else None
        return float(times[0]) if times is not None and len(times) else None

    def _stored(self, run: Run, frame: int) -> Frames:
        block = frame // _BLOCK
        if (run.id, block) not in self._read:
            if len(self._read) >= _REMEMBERED_RUNS:
                self._read.clear()
            extent = block * _BLOCK, (block + 1) * _BLOCK - 1
            self._read[run.id, block] = Footage(self._catalog).tracks(run, *extent)
        return self._read[run.id, block].between(frame, frame)


def _pack(batch: Batch, message: Tracks, points: bool | None) -> bytes:
    try:
        return batch.pack(message.objects, bool(points))
    except TypeError as error:
        reason = "every object of a run needs a `box`, or every one a `point`"
        raise Refusal(Reason.INVALID, reason) from error


def _same(stored: Frames, message: Tracks) -> bool:
    tracked = [item for item in message.objects if not is_untracked(item.id)]
    if [str(item.id) for item in tracked] != [stored.id_names[i] for i in stored.ids.tolist()]:
        return False
    places = [(item.point or ()) * 2 if stored.points else item.box for item in tracked]
    return all(places) and np.array(places, np.float32).tolist() == stored.boxes.tolist()
