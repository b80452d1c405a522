"""Gathers messages and stores them in one transaction."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from trackwatch.client.messages import Labels, Tracks, TracksBlock
from trackwatch.ingest import answers, blocks
from trackwatch.ingest.admission import Admission, too_many_waiting
from trackwatch.ingest.checks import Checks
from trackwatch.ingest.decoding import Incoming, Unusable
from trackwatch.ingest.runs import StreamIntake
from trackwatch.model.labelled_frame import LabelledFrame
from trackwatch.model.refusal import Refusal
from trackwatch.model.stream import Stream
from trackwatch.settings import Limits
from trackwatch.store import clips, labels
from trackwatch.store.catalog import Catalog
from trackwatch.store.database import Damaged

# The connection that a message came on; None for a subscription.
Sender = bytes | None


class Committed(NamedTuple):
    acks: dict[Sender, list[int]]
    refused: list[tuple[Sender, Unusable]]  # labels that had to be refused after all


class Intake:
    def __init__(self, catalog: Catalog, limits: Limits) -> None:
        self._catalog, self._limits, self._checks = catalog, limits, Checks(limits)
        self._labels_from = 0.0  # until then labels go unanswered, so that their senders keep them
        self.abandon()

    def abandon(self) -> None:
        """Forget whatever was not committed."""
        self._streams: dict[tuple[str, str], StreamIntake] = {}
        self._early: dict[str, int] = {}  # by camera; at least as many as wait for their tracks
        self._start_batch()

    @property
    def streams(self) -> int:
        """How many have tracks waiting."""
        return len(self._active)

    @property
    def has_labels(self) -> bool:
        return bool(self._labels)

    def add(self, sender: Sender, message: Incoming, now: float) -> list[Unusable]:
        """Returns what is refused: of a block, each frame on its own."""
        try:
            if isinstance(message, Tracks):
                self._checks.frame(len(message.objects), message.time, now)
                key = message.camera, message.shadow or ""
                intake = self._active.get(key) or self._open(Stream(*key))
                intake.add(message, now)
                if message.seq is not None:
                    self._acks[sender].append(message.seq)
            elif isinstance(message, TracksBlock):
                blocks.check_shape(message.block)
                key = message.camera, message.shadow or ""
                intake = self._active.get(key) or self._open(Stream(*key))
                if not intake.add_block(message, now):
                    return self._add_one_by_one(sender, message, now)
                self._acks[sender] += blocks.seqs_of(message)
            elif now < self._labels_from:
                return []
            else:
                label, stream = self._checks.sent_labels(message, now), Stream(message.camera)
                self._open(stream)
                self._labels.append((sender, message, label))
                self._note_new(stream)
                return []
        except Refusal as refusal:
            seqs = blocks.seqs_of(message) if isinstance(message, TracksBlock) else None
            return [Unusable(seq, refusal) for seq in seqs or [message.seq]]
        if key not in self._active:
            self._active[key] = intake
            self._note_new(Stream(*key), intake)
        return []

    def commit(self, now: float) -> Committed:
        """If this raises, call `abandon`."""
        refused, admission, counted = [], Admission(self._catalog), set[str]()
        with self._catalog.transaction():
            for stream in self._new:
                self._catalog.add_stream(stream)
            for intake in self._active.values():
                intake.write(now)
            for sender, message, label in self._labels:
                try:
                    named = message.camera, str(message.clip), label.address
                    label.address = answers.completed(self._catalog, *named)
                    early = admission.is_early(message.camera, label)
                    self._store(message, label, early, counted, now)
                except Refusal as refusal:
                    refused.append((sender, Unusable(message.seq, refusal)))
                except Damaged:
                    self._labels_from = now + 60  # or they would take the tracks down with them
                    raise
                else:
                    if message.seq is not None:
                        self._acks[sender].append(message.seq)
        committed = Committed({to: seqs for to, seqs in self._acks.items() if seqs}, refused)
        self._start_batch()
        return committed

    def _start_batch(self) -> None:
        self._new: set[Stream] = set()
        self._active: dict[tuple[str, str], StreamIntake] = {}
        self._labels: list[tuple[Sender, Labels, LabelledFrame]] = []
        self._acks: dict[Sender, list[int]] = defaultdict(list)

    def _open(self, stream: Stream) -> StreamIntake:
        # A shadow may have been removed since the last commit.
        if stream.shadow and self._catalog.stream(stream) is None:
            self._streams.pop(stream, None)
        if intake := self._streams.get(stream):
            return intake
        if stream not in self._new and self._catalog.stream(stream) is None:
            self._checks.new_stream(self._catalog, stream, self._new)
        return StreamIntake(self._catalog, self._checks, stream)

    def _note_new(self, stream: Stream, intake: StreamIntake | None = None) -> None:
        """Only now, so that a message that is refused leaves no camera behind."""
        if stream not in self._streams:
            self._new |= {s for s in (stream, Stream(stream.camera)) if not self._catalog.stream(s)}
            self._streams[stream] = intake or StreamIntake(self._catalog, self._checks, stream)

    def _add_one_by_one(self, sender: Sender, message: TracksBlock, now: float) -> list[Unusable]:
        refused: list[Unusable] = []
        for single in blocks.frames_in(message, self._limits):
            refused += [single] if isinstance(single, Unusable) else self.add(sender, single, now)
        return refused

    def _store(
        self, message: Labels, label: LabelledFrame, early: bool, counted: set[str], now: float
    ) -> None:
        catalog, camera, name = self._catalog, message.camera, str(message.clip)
        clip = clips.named(catalog, camera, name)
        if clip and message.edition not in (None, clip.edition):
            clip = None
        if early and not (clip and labels.has(catalog, clip, label.address)):
            self._count_early(camera, counted)
        if clip is None:
            clip = clips.draft(catalog, camera, name, message.edition, None)
            clips.publish(catalog, clip)
        labels.put(catalog, clip, label, early, now)

    def _count_early(self, camera: str, counted: set[str]) -> None:
        """The store is asked only at the limit, and then once in a commit."""
        most = self._limits.waiting_labels
        if self._early.get(camera, most) >= most and camera not in counted:
            labels.unmark_reached(self._catalog, camera)
            self._early[camera] = labels.count_early(self._catalog, camera)
            counted.add(camera)
        if self._early[camera] >= most:
            raise too_many_waiting(self._early[camera])
        self._early[camera] += 1
