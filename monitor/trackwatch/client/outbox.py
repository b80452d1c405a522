"""The messages that await an answer, and how they are put together into ZeroMQ parts."""

from __future__ import annotations

from collections import deque
from itertools import count
from typing import Iterable, NamedTuple

import msgspec

from .messages import BLOCKS, SHADOWS, Message
from .packing import PackedFrame, as_block, as_tracks

_FRAME_OVERHEAD = 400  # bytes of Python objects around a frame's columns


class Encoded(NamedTuple):
    """A message that goes as it is."""

    data: bytes
    frame: int | None
    shadow: bool


class Part(NamedTuple):
    """A ZeroMQ part that has been sent."""

    size: int  # on the wire
    buffer_bytes: int  # of its messages, as `Outbox` counts them
    seqs: list[int]


class Outbox:
    """Every message ends up counted once: acknowledged, refused or dropped. Not thread-safe."""

    def __init__(self) -> None:
        self.acknowledged = self.refused = self.dropped = 0
        self.held_bytes = 0
        self.held: dict[int, PackedFrame | Encoded] = {}  # by seq, whether sent or not
        self.unsent: deque[int] = deque()
        self.parts: list[Part] = []  # those with a message that is still unanswered, oldest first
        self._seqs = count(1)

    def add(self, message: Message | PackedFrame, most_bytes: int) -> bool:
        """Returns False, and counts the message as dropped, if it is too large."""
        seq = next(self._seqs)
        item: PackedFrame | Encoded
        if isinstance(message, PackedFrame):
            item = message
        else:
            message.seq = seq
            shadow = getattr(message, "shadow", None) is not None
            item = Encoded(msgspec.msgpack.encode(message), message.frame, shadow)
        size = _size(item)
        if size >= most_bytes:
            self.dropped += 1
            return False
        self.held[seq] = item
        self.unsent.append(seq)
        self.held_bytes += size
        return True

    def drop_oldest(self, down_to: int) -> bool:
        """Drop unsent messages until at most so many bytes are held. True if any had to go."""
        before = self.dropped
        while self.held_bytes > down_to and self.unsent:
            self.dropped += self._release([self.unsent.popleft()])
        return self.dropped > before

    def drop_all(self) -> list[PackedFrame | Encoded]:
        items = [*self.held.values()]
        self.dropped += self._release([*self.held])
        self.start_over()
        return items

    def answer(self, acknowledged: Iterable[int], refused: Iterable[int]) -> list[Part]:
        """Count the monitor's answers. Returns the parts that they complete."""
        self.acknowledged += self._release(acknowledged)
        self.refused += self._release(refused)
        complete = [part for part in self.parts if self.held.keys().isdisjoint(part.seqs)]
        for part in complete:
            self.parts.remove(part)
        return complete

    def send_again(self, part: Part) -> None:
        self.parts.remove(part)
        self.unsent = deque(sorted([*part.seqs, *self.unsent]))

    def start_over(self) -> None:
        """Whatever was sent and not answered is to be sent again."""
        self.unsent, self.parts = deque(self.held), []

    def next_is_shadow(self) -> bool:
        item = self.held.get(self.unsent[0]) if self.unsent else None
        return item is not None and _is_shadow(item)

    def peek(self, most_bytes: int, features: list[str]) -> list[tuple[int, PackedFrame | Encoded]]:
        """The next unsent messages that such a monitor can take: about so many bytes, or one."""
        while self.unsent and self.unsent[0] not in self.held:
            self.unsent.popleft()
        items: list[tuple[int, PackedFrame | Encoded]] = []
        for seq in self.unsent:
            item = self.held.get(seq)
            # A monitor that knows no shadows would mix their frames into production.
            if item is None or (SHADOWS not in features and _is_shadow(item)):
                break
            most_bytes -= _size(item)
            if items and most_bytes < 0:
                break
            items.append((seq, item))
        return items

    def mark_sent(self, part: Part) -> None:
        # `drop_oldest` may have taken some of them while they were being encoded.
        while self.unsent and self.unsent[0] <= part.seqs[-1]:
            self.unsent.popleft()
        self.parts.append(part)

    def _release(self, seqs: Iterable[int]) -> int:
        sizes = [_size(self.held.pop(seq)) for seq in seqs if seq in self.held]
        self.held_bytes -= sum(sizes)
        return len(sizes)


def encode(
    items: list[tuple[int, PackedFrame | Encoded]], features: list[str]
) -> tuple[bytes, Part]:
    """An array of messages, with frames in blocks if the monitor takes those."""
    messages: list[object] = []
    blocks: list[tuple[int, int, list[PackedFrame]]] = []  # place in `messages`, first seq, frames
    next_seq = None
    for seq, item in items:
        if isinstance(item, Encoded):
            messages.append(msgspec.Raw(item.data))
        elif BLOCKS not in features:
            messages.append(as_tracks(item, seq))
        else:
            if seq != next_seq or not item.follows(blocks[-1][2][-1]):
                blocks.append((len(messages), seq, []))
                messages.append(None)
            blocks[-1][2].append(item)
            next_seq = seq + 1
    for place, seq, frames in blocks:
        messages[place] = as_block(frames, seq)
    data = msgspec.msgpack.encode(messages)
    return data, Part(len(data), sum(_size(item) for _, item in items), [seq for seq, _ in items])


def _size(item: PackedFrame | Encoded) -> int:
    if isinstance(item, Encoded):
        return len(item.data)
    objects = item.objects
    return len(objects.names) + len(objects.boxes) + len(objects.scores) + _FRAME_OVERHEAD


def _is_shadow(item: PackedFrame | Encoded) -> bool:
    return item.shadow if isinstance(item, Encoded) else item.header.shadow is not None
