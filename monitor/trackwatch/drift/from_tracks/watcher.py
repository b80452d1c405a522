"""Drift from tracks alone: one Watcher follows one camera."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from trackwatch.drift.from_tracks import dump
from trackwatch.drift.from_tracks import tally as columns
from trackwatch.drift.from_tracks.clock import Clock, Timing
from trackwatch.drift.from_tracks.entry_zones import EntryZones
from trackwatch.drift.from_tracks.events import Events, events_in
from trackwatch.drift.from_tracks.history import SLOT_SECONDS, History
from trackwatch.drift.from_tracks.trails import Trails
from trackwatch.drift.settings import Drift
from trackwatch.model.frames import Floats, Frames

PIECE_FRAMES = 300  # a long batch is taken in pieces, so that the bounds on work bite alike
MOST_SUSPECTS = 20  # for each piece
MOST_ENDS = 1000  # checked against the doors at once
LEAST_OBJECT_SECONDS = 5.0  # a slot stays open until it has these, so empty footage ages nothing
SHOWN = np.array([12])  # slots behind the reported signals
JUDGED_AFTER = 270.0  # seconds of footage; a little under five minutes, to allow for gaps


@dataclass(frozen=True)
class Suspect:
    """A place where `to_id` seems to have taken over the object that `from_id` followed."""

    frame: int
    time: float
    from_id: str
    to_id: str
    reason: str  # "handover", "rebirth" or "jump"


@dataclass(frozen=True)
class Report:
    signals: dict[str, float]  # per object-minute, over the newest two minutes with objects
    usual: dict[str, float]  # the same for the history that they are compared with
    drift: bool | None  # None while there is too little to judge by
    causes: tuple[str, ...]


@dataclass
class State:
    clock: Clock = field(default_factory=Clock)
    trails: Trails = field(default_factory=Trails)
    doors: EntryZones = field(default_factory=EntryZones)
    history: History = field(default_factory=History)
    slot: Floats = field(default_factory=lambda: np.zeros(columns.COLUMNS))  # still open
    began: float = 0.0  # footage time of the last reset


class Watcher:
    def __init__(self, settings: Drift, state: State | None = None) -> None:
        self._settings = settings
        self._state = state or State()

    @classmethod
    def load(cls, data: bytes, settings: Drift) -> Watcher:
        """Continue from `dump`. Raises InputError if it is damaged or from a later release."""
        return cls(settings, dump.decode(data, State))

    def dump(self) -> bytes:
        return dump.encode(self._state)

    def pin(self) -> None:
        """Keep the history as it is now, and learn no more."""
        self._state.history.pin()

    def reset(self) -> None:
        """Forget the history and any drift, and learn again from the footage to come."""
        clock = self._state.clock
        self._state = State(clock, self._state.trails, began=clock.footage)

    def observe(self, run: int, tracks: Frames) -> list[Suspect]:
        """Take in a batch of frames with their `times`. Frames seen before are passed over."""
        tracks = self._state.clock.unseen(run, tracks) if len(tracks) else tracks
        suspects = []
        for start in range(0, len(tracks), PIECE_FRAMES):
            numbers = tracks.numbers[start : start + PIECE_FRAMES]
            whole = len(numbers) == len(tracks)
            suspects += self._observe(run, tracks if whole else tracks.between(*numbers[[0, -1]]))
        return suspects

    def report(self) -> Report:
        state = self._state
        (recent,), (usual,) = state.history.compare(SHOWN)
        seen = state.history.usual.sum(axis=0) + state.history.slots.sum(axis=0)
        judged = state.clock.footage - state.began >= JUDGED_AFTER
        judged = judged and seen[columns.OBJECT_SECONDS] >= 30
        causes = tuple(state.history.causes)
        drift = bool(causes) if judged or causes else None
        return Report(columns.rates(recent), columns.rates(usual), drift, causes)

    def _observe(self, run: int, tracks: Frames) -> list[Suspect]:
        state = self._state
        if not state.clock.continues(run, int(tracks.numbers[0])):
            state.trails = Trails()
        timing = state.clock.advance(run, tracks)
        trails = state.trails.extended(tracks, timing)
        events = events_in(trails, timing)
        state.trails = trails.tail(timing)
        self._fill_slots(_tallies(tracks, trails, events, timing), trails, events, timing)
        return _suspects(tracks, trails, events, timing) if len(events.takers) else []

    def _fill_slots(self, tallies: Floats, trails: Trails, events: Events, timing: Timing) -> None:
        state = self._state
        ends = np.concatenate([events.births, events.deaths])
        frames = np.concatenate([trails.frame[events.births] - timing.first, events.death_frames])
        handed = np.zeros(len(trails.track), np.bool_)
        handed[events.takers] = True
        slots = np.append(timing.before, timing.at) // SLOT_SECONDS
        start = 0
        for stop in [*(np.flatnonzero(slots[1:] > slots[:-1]) + 1).tolist(), None]:
            state.slot += tallies[start:stop].sum(axis=0)
            rows = ends[(frames >= start) & (frames < (stop or len(tallies)))][:MOST_ENDS]
            if len(rows):
                strays = state.doors.strays(trails.take(rows), ~handed[rows])
                state.slot[columns.STRAY_ENDS] += np.count_nonzero(strays)
            if stop and state.slot[columns.OBJECT_SECONDS] >= LEAST_OBJECT_SECONDS:
                state.history.add(state.slot, self._settings.rate_rise)
                state.doors.settle(keep=not state.history.causes)
                state.slot = np.zeros(columns.COLUMNS)
            start = stop or 0


def _tallies(tracks: Frames, trails: Trails, events: Events, timing: Timing) -> Floats:
    """A tally for each frame, but for the stray ends."""
    tallies = np.zeros((len(tracks), columns.COLUMNS))
    taken = trails.frame[events.takers] - timing.first
    for column, frames in (
        (columns.NEW_IDS, trails.frame[events.births] - timing.first),
        (columns.SHORT_TRACKS, events.death_frames[events.short]),
        (columns.HANDOVERS, taken[events.handover]),
        (columns.REBIRTHS, taken[events.rebirth]),
        (columns.JUMPS, taken[events.jump]),
    ):
        tallies[:, column] = np.bincount(frames, minlength=len(tracks))
    seconds, counts = timing.elapsed * timing.whole, timing.objects
    tallies[:, columns.SECONDS] = seconds
    tallies[:, columns.OBJECT_SECONDS] = seconds * counts
    tallies[:, columns.PAIR_SECONDS] = seconds * counts * (counts - 1)
    tallies[:, columns.TRAVEL] = events.travel
    return tallies


def _suspects(tracks: Frames, trails: Trails, events: Events, timing: Timing) -> list[Suspect]:
    assert tracks.times is not None
    reasons = np.where(events.jump, "jump", np.where(events.handover, "handover", "rebirth"))
    suspects = []
    for index in np.argsort(trails.frame[events.takers], kind="stable")[:MOST_SUSPECTS]:
        taker, giver = events.takers[index], events.givers[index]
        position = trails.frame[taker] - timing.first
        suspects.append(
            Suspect(
                frame=int(tracks.numbers[position]),
                time=float(tracks.times[position]),
                from_id=trails.names[trails.track[giver]],
                to_id=trails.names[trails.track[taker]],
                reason=str(reasons[index]),
            )
        )
    return suspects
