"""The monitor's end of the socket, worked by hand: for tests that decide when it answers."""

import msgspec
import zmq

from trackwatch.client.messages import Message


class Router:
    def __init__(self, endpoint="tcp://127.0.0.1:*"):
        self._context = zmq.Context()
        self.socket = self._context.socket(zmq.ROUTER)
        self.socket.bind(endpoint)
        self.endpoint = self.socket.last_endpoint.decode()
        self._peer = None

    def take(self, count):
        """At least `count` more messages, unanswered."""
        messages = []
        while len(messages) < count:
            assert self.socket.poll(60_000), f"only {len(messages)} of {count} messages came"
            self._peer, part = self.socket.recv_multipart()
            messages += msgspec.msgpack.decode(part, type=list[Message])
        return messages

    def answer(self, **reply):
        self.socket.send_multipart([self._peer, msgspec.json.encode(reply)])

    def acknowledge(self, messages):
        self.answer(acks=[message.seq for message in messages])
        return messages

    def accept(self, count):
        """At least `count` more messages, each acknowledged as it comes."""
        messages = []
        while len(messages) < count:
            messages += self.acknowledge(self.take(1))
        return messages

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._context.destroy(linger=1000)
