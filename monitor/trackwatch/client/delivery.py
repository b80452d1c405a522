"""Acknowledged sending: a message is kept, and sent again, until the monitor answers for it.

Imports only pyzmq and msgspec, because `Publisher` is built on it.
"""

from __future__ import annotations

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from itertools import count
from time import gmtime, monotonic, strftime
from typing import TypeAlias

import msgspec
import zmq
from zmq.auth import load_certificate
from zmq.utils.monitor import recv_monitor_message

from .errors import InputError
from .messages import DEFAULT_MESSAGE_BYTES, Message, Reply

Socket: TypeAlias = zmq.Socket[bytes]
KeyFile: TypeAlias = str | os.PathLike[str] | None

TICK = 0.1  # seconds between batches
BATCH_BYTES = 2**16
WINDOW_BYTES = 2**21  # sent and not yet answered: the most that a restart makes us send twice
FIRST_WAIT, LONGEST_WAIT = 5.0, 80.0  # seconds without an answer before connecting again
PAUSE = 0.5  # seconds between connections
WARN_EVERY = 60.0  # seconds between warnings of one kind

_REJECTED = zmq.EVENT_HANDSHAKE_FAILED_AUTH
_MISMATCHED = zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
_EVENTS = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | _REJECTED | _MISMATCHED
_replies = msgspec.json.Decoder(Reply)


def new_run() -> str:
    """A unique name for a run, which also tells a reader when it began."""
    return f"{strftime('%Y%m%dT%H%M%SZ', gmtime())}-{os.urandom(4).hex()}"


class Delivery:
    """Every message ends up counted once: acknowledged, refused or dropped."""

    def __init__(
        self,
        endpoint: str,
        warn: Callable[[str], None],
        *,
        buffer_bytes: int = 2 * WINDOW_BYTES,
        key: KeyFile = None,
        monitor_key: KeyFile = None,
    ) -> None:
        self.acknowledged = self.refused = self.dropped = 0
        self._endpoint, self._warn, self._buffer_bytes = endpoint, warn, buffer_bytes
        self._options = _curve(key, monitor_key) | {zmq.LINGER: 0, zmq.IPV6: int("[" in endpoint)}
        self._changed = threading.Condition()  # guards the counts and the queues
        self._seqs = count(1)
        self._unsent: deque[tuple[int, bytes]] = deque()
        self._unanswered: dict[int, bytes] = {}
        self._held_bytes = self._unanswered_bytes = 0
        self._heard = monotonic()  # the last answer, or the start of the wait for one
        self._wait = FIRST_WAIT
        self._hint = ""
        self._warned: dict[str, float] = {}
        self._closed = threading.Event()
        try:
            connection = self._connect()
        except zmq.ZMQError as error:
            raise InputError(
                f"cannot connect to {endpoint!r}: {zmq.strerror(error.errno or 0)}. "
                "An endpoint is written tcp://HOST:PORT"
            ) from None
        self._thread = threading.Thread(None, self._run, "trackwatch", connection, daemon=True)
        self._thread.start()

    @property
    def pending(self) -> int:
        with self._changed:
            return len(self._unsent) + len(self._unanswered)

    def offer(self, message: Message) -> None:
        """Queue a message at once. If the buffer is full, the oldest unsent ones make way."""
        self._queue(message)
        with self._changed:
            before = self.dropped
            while self._held_bytes > self._buffer_bytes and self._unsent:
                self._held_bytes -= len(self._unsent.popleft()[1])
                self.dropped += 1
        if self.dropped > before:
            self.warn(
                "full", f"the buffer for {self._endpoint} is full: dropping the oldest frames"
            )

    def put(self, message: Message, patience: float) -> None:
        """Queue a message, waiting for room while the monitor answers every `patience` seconds."""
        self._drain(self._buffer_bytes, patience)
        self._queue(message)

    def finish(self, patience: float) -> None:
        """Wait until all is answered, with the same patience as `put`."""
        self._drain(0, patience)

    def flush(self, timeout: float) -> bool:
        """Wait at most `timeout` seconds in all. True if everything has been answered."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._held_bytes, timeout)

    def close(self) -> None:
        """Stop. What is still pending is dropped."""
        self._closed.set()
        self._thread.join(1)
        with self._changed:
            self.dropped += self.pending
            self._unsent.clear()
            self._unanswered.clear()
            self._held_bytes = 0
            self._changed.notify_all()

    def warn(self, kind: str, text: str) -> None:
        if monotonic() - self._warned.get(kind, -math.inf) >= WARN_EVERY:
            self._warned[kind] = monotonic()
            self._warn(text)

    def _queue(self, message: Message) -> None:
        message.seq = seq = next(self._seqs)
        encoded = msgspec.msgpack.encode(message)
        # ZeroMQ would hang up on an oversized part without a word, again at each resend.
        fits = len(encoded) < DEFAULT_MESSAGE_BYTES
        with self._changed:
            if fits and not self._closed.is_set():
                if not self._held_bytes:
                    self._heard = monotonic()
                self._unsent.append((seq, encoded))
                self._held_bytes += len(encoded)
                return
            self.dropped += 1
        why = "it was sent after close()" if fits else f"it is over {DEFAULT_MESSAGE_BYTES} bytes"
        self.warn(why, f"dropped frame {message.frame}: {why}")

    def _drain(self, down_to: int, patience: float) -> None:
        with self._changed:
            while not self._held_bytes or monotonic() - self._heard < patience:
                if self._held_bytes <= down_to:
                    return
                self._changed.wait(TICK)
        raise InputError(self._silence())

    def _silence(self) -> str:
        seconds = monotonic() - self._heard
        hint = self._hint or "is `trackwatch serve` running there?"
        return f"no answer from a monitor at {self._endpoint} for {seconds:.0f} s: {hint}"

    def _connect(self) -> tuple[Socket, Socket]:
        with ExitStack() as on_failure:
            socket = on_failure.enter_context(_context(os.getpid()).socket(zmq.DEALER))
            for option, value in self._options.items():
                socket.set(option, value)
            events = socket.get_monitor_socket(_EVENTS, f"inproc://{os.urandom(8).hex()}")
            on_failure.enter_context(events)
            socket.connect(self._endpoint)
            on_failure.pop_all()
        return socket, events

    def _run(self, *first: Socket) -> None:
        """A new socket for each connection, so that no stale copy waits in ZeroMQ's own queue."""
        while True:
            try:
                socket, events = first or self._connect()
                with socket, events:
                    self._converse(socket, events)
                    socket.disable_monitor()
            except zmq.ZMQError as error:  # out of file descriptors, say
                self.warn("socket", f"cannot connect to {self._endpoint}: {error}")
            first = ()
            with self._changed:
                self._unsent.extendleft(reversed(self._unanswered.items()))
                self._unanswered.clear()
                self._unanswered_bytes = 0
            if self._closed.wait(PAUSE):
                return

    def _converse(self, socket: Socket, events: Socket) -> None:
        """Send and listen until the connection breaks, or the oldest message seems forgotten."""
        poller = zmq.Poller()
        poller.register(socket, zmq.POLLIN)
        poller.register(events, zmq.POLLIN)
        connected, oldest, since = False, None, 0.0
        while not self._closed.is_set():
            if self._held_bytes and monotonic() - self._heard > FIRST_WAIT:
                self.warn("silent", f"{self._silence()} Still trying.")
            ready = dict(poller.poll(round(TICK * 1000)))
            if socket in ready:
                self._listen(socket)
            if events in ready and not (connected := self._note(events)):
                return
            if connected:
                # A batch that ZeroMQ will not take counts as lost on the way, and goes again.
                with suppress(zmq.Again):
                    for batch in self._batches():
                        socket.send(batch, zmq.NOBLOCK)
            # A slow monitor keeps answering for the oldest message, and is sent nothing twice.
            if (first := next(iter(self._unanswered), None)) != oldest:
                oldest, since = first, monotonic()
            elif oldest is not None and monotonic() - since > self._wait:
                self._wait = min(2 * self._wait, LONGEST_WAIT)
                return

    def _note(self, events: Socket) -> bool:
        """Read what happened to the connection. True if it is up."""
        event = recv_monitor_message(events)["event"]
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._hint = "it is connected, so is it overloaded, or its disk full?"
            return True
        if event & _REJECTED:
            self._hint = "it rejects this key; is the public half among its allowed keys?"
        elif event & _MISMATCHED:
            self._hint = "the handshake fails; do both sides use keys, and is the monitor's right?"
        else:
            self._hint, self._wait = "", FIRST_WAIT
        return False

    def _batches(self) -> Iterator[bytes]:
        while self._unsent and self._unanswered_bytes < WINDOW_BYTES:
            batch: list[msgspec.Raw] = []
            size = 0
            with self._changed:
                while self._unsent and (not batch or size + len(self._unsent[0][1]) < BATCH_BYTES):
                    seq, encoded = self._unsent.popleft()
                    self._unanswered[seq] = encoded
                    batch.append(msgspec.Raw(encoded))
                    size += len(encoded)
                self._unanswered_bytes += size
            yield msgspec.msgpack.encode(batch)

    def _listen(self, socket: Socket) -> None:
        # Whatever else answers at a wrong port must not end the thread.
        with suppress(zmq.Again, msgspec.DecodeError):
            while True:
                reply = _replies.decode(socket.recv(zmq.NOBLOCK))
                if reply.reason is not None:
                    self.warn("refused", f"the monitor refused a message: {reply.reason}")
                with self._changed:
                    self.acknowledged += sum(map(self._release, reply.acks))
                    self.refused += reply.refused is not None and self._release(reply.refused)
                    self._changed.notify_all()

    def _release(self, seq: int) -> bool:
        size = len(self._unanswered.pop(seq, b""))
        self._held_bytes -= size
        self._unanswered_bytes -= size
        self._heard = monotonic()
        return size > 0


@cache
def _context(process: int) -> zmq.Context[Socket]:
    """One for all cameras in a process, and apart from any that the tracker itself may end."""
    context = zmq.Context()
    context.set(zmq.MAX_SOCKETS, 2**14)
    return context


def _curve(key: KeyFile, monitor_key: KeyFile) -> dict[int, int | bytes]:
    if key is None and monitor_key is None:
        return {}
    if key is None or monitor_key is None:
        raise InputError("give both keys: your own secret one and the monitor's public one")
    try:
        (public, secret), (monitor, _) = load_certificate(key), load_certificate(monitor_key)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read a key: {error}") from None
    if secret is None:
        raise InputError(f"{key} holds no secret key; give the .key_secret file")
    return {zmq.CURVE_PUBLICKEY: public, zmq.CURVE_SECRETKEY: secret, zmq.CURVE_SERVERKEY: monitor}
