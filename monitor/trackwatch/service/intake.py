"""Gathers messages and stores them in one transaction."""

from __future__ import annotations

from trackwatch.client.messages import Labels, Message, Tracks
from trackwatch.model.refusal import Refusal
from trackwatch.service.feeds import Feed
from trackwatch.settings import Limits
from trackwatch.store import database
from trackwatch.store.catalog import Catalog
from trackwatch.store.checks import Checks
from trackwatch.store.join import Address, Joiner
from trackwatch.store.labels import LabelStore

# The connection that a message came on; None for a subscription.
Sender = bytes | None


class Intake:
    def __init__(self, catalog: Catalog, limits: Limits) -> None:
        self._catalog, self._limits = catalog, limits
        self._checks = Checks(limits)
        self._label_store = LabelStore(catalog)
        self.abandon()

    def abandon(self) -> None:
        """Forget whatever was not committed."""
        self._feeds: dict[str, Feed] = {}
        self._new_cameras: list[str] = []
        self._active: dict[str, Feed] = {}
        self._labels: list[tuple[Sender, Labels]] = []
        self._acks: dict[Sender, list[int]] = {}

    @property
    def cameras(self) -> int:
        """How many cameras have tracks waiting."""
        return len(self._active)

    def add(self, sender: Sender, message: Message, now: float) -> None:
        """Raises Refusal."""
        camera = message.camera
        feed = self._feeds.get(camera)
        new = feed is None and self._catalog.camera(camera) is None
        if new:
            known = self._catalog.value("SELECT count(*) FROM cameras") + len(self._new_cameras)
            self._checks.new_camera(camera, known)
        feed = feed or Feed(self._catalog, self._checks, camera)
        if isinstance(message, Tracks):
            self._checks.message(message, now)
            feed.add(message, now)
            self._active[camera] = feed
            if message.seq is not None:
                self._acks.setdefault(sender, []).append(message.seq)
        else:
            self._checks.labels(message)
            self._labels.append((sender, message))
        self._feeds[camera] = feed
        if new:
            self._new_cameras.append(camera)

    def commit(
        self, now: float
    ) -> tuple[dict[Sender, list[int]], list[tuple[Sender, Labels, Refusal]]]:
        """Returns what to acknowledge, and the labels that had to be refused after all."""
        db, refused = self._catalog.db, []
        with database.transaction(db):
            for camera in self._new_cameras:
                db.execute("INSERT OR IGNORE INTO cameras (name) VALUES (?)", (camera,))
            written = [item for feed in self._active.values() for item in feed.write(now).items()]
            joiner = Joiner(self._catalog)
            waiting = {
                row[0] for row in db.execute("SELECT name FROM cameras WHERE waiting_labels")
            }
            for run, pending in written:
                if run.camera in waiting:
                    times = pending.batch.times
                    self._label_store.join_waiting(joiner, run, [*times], [*times.values()])
            for sender, message in self._labels:
                try:
                    place = joiner.place(message.camera, Address.of(message))
                    self._label_store.put(message, place, self._limits.waiting_labels)
                except Refusal as refusal:
                    refused.append((sender, message, refusal))
                else:
                    if message.seq is not None:
                        self._acks.setdefault(sender, []).append(message.seq)
        acks = self._acks
        self._new_cameras, self._active, self._labels, self._acks = [], {}, [], {}
        return acks, refused
