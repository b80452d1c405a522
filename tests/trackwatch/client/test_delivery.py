import time
from contextlib import closing

import pytest
from zmq.auth import create_certificates

from tests.support.processes import free_port, wait_for
from tests.support.router import Router
from trackwatch import InputError
from trackwatch.client import delivery
from trackwatch.client.delivery import Delivery
from trackwatch.client.messages import Track, Tracks


def message(frame, padding=0):
    return Tracks("gate", frame, [Track("x" * padding, (0, 0, 1, 1))])


def frames(messages):
    return [message.frame for message in messages]


@pytest.fixture
def endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def sender(endpoint, warnings):
    with closing(Delivery(endpoint, warnings.append)) as sender:
        yield sender


def test_after_a_restart_only_what_was_unanswered_goes_again(sender, endpoint):
    for frame in range(10):
        sender.offer(message(frame))
    with Router(endpoint) as router:
        router.acknowledge(router.take(10)[:6])
        wait_for(lambda: sender.acknowledged == 6)
    sender.offer(message(10))
    with Router(endpoint) as router:
        assert frames(router.accept(5)) == [6, 7, 8, 9, 10]
        assert sender.flush(60)
    assert (sender.acknowledged, sender.pending, sender.dropped) == (11, 0, 0)


def test_a_slow_monitor_is_sent_nothing_twice(monkeypatch, endpoint):
    monkeypatch.setattr(delivery, "FIRST_WAIT", 2)
    with Router(endpoint) as router, closing(Delivery(endpoint, print)) as sender:
        for frame in range(30):
            sender.offer(message(frame))
        for taken in router.take(30):  # the last waits longer than FIRST_WAIT for its answer
            time.sleep(0.1)
            router.acknowledge([taken])
        sender.offer(message(30))
        assert frames(router.take(1)) == [30]


def test_what_a_connected_monitor_forgets_goes_again_ever_more_rarely(monkeypatch, endpoint):
    monkeypatch.setattr(delivery, "FIRST_WAIT", 0.2)
    with Router(endpoint) as router, closing(Delivery(endpoint, print)) as sender:
        sender.offer(message(1))
        started = time.monotonic()
        assert frames(router.take(4)) == [1, 1, 1, 1]
        assert time.monotonic() - started > 0.2 + 0.4 + 0.8


def test_a_silent_monitor_gets_one_window(sender, endpoint):
    for frame in range(300):
        sender.offer(message(frame, padding=10_000))
    with Router(endpoint) as router:
        first = router.take(180)
        while router.socket.poll(300):
            first += router.take(1)
        assert len(first) < 220
        rest = router.acknowledge(first) + router.accept(300 - len(first))
    assert frames(rest) == list(range(300))


def test_a_full_buffer_keeps_the_newest(endpoint, warnings):
    with closing(Delivery(endpoint, warnings.append, buffer_bytes=11_500)) as sender:
        for frame in range(100):
            sender.offer(message(frame, padding=1000))
        assert (sender.pending, sender.dropped) == (10, 90)
        with Router(endpoint) as router:
            assert frames(router.accept(10)) == list(range(90, 100))
    assert sum("is full" in warning for warning in warnings) == 1


def test_an_oversized_message_is_dropped_alone(sender, endpoint, warnings):
    sender.offer(message(1, padding=2**22))
    sender.offer(message(2))
    with Router(endpoint) as router:
        assert frames(router.accept(1)) == [2]
    assert sender.dropped == 1
    assert warnings[0] == "dropped frame 1: it is over 4194304 bytes"


def test_each_message_counts_once_whatever_is_answered(sender, endpoint, warnings):
    for frame in range(3):
        sender.offer(message(frame))
    with Router(endpoint) as router:
        first, second, third = router.take(3)
        router.answer(acks="nonsense")
        router.answer(refused=first.seq, reason="too many objects")
        router.answer(refused=None, reason="unreadable")
        router.answer(acks=[second.seq, second.seq, 999, third.seq])
        assert sender.flush(60)
    assert (sender.acknowledged, sender.refused, sender.dropped) == (2, 1, 0)
    assert warnings == ["the monitor refused a message: too many objects"]


def test_put_gives_up_when_nobody_answers(endpoint):
    with closing(Delivery(endpoint, print, buffer_bytes=10)) as sender:
        sender.put(message(1), patience=0.2)
        with pytest.raises(InputError, match=f"no answer from a monitor at {endpoint}"):
            sender.put(message(2), patience=0.2)
        assert (sender.pending, sender.dropped) == (1, 0)
    assert (sender.pending, sender.dropped) == (0, 1)


def test_a_handshake_that_keeps_failing_is_logged(monkeypatch, tmp_path, endpoint, warnings):
    monkeypatch.setattr(delivery, "FIRST_WAIT", 0.2)
    monkeypatch.setattr(delivery, "WARN_EVERY", 0)
    public, secret = create_certificates(tmp_path, "both")
    keys = {"key": secret, "monitor_key": public}
    with Router(endpoint), closing(Delivery(endpoint, warnings.append, **keys)) as sender:
        sender.offer(message(1))
        wait_for(lambda: any("do both sides use keys" in warning for warning in warnings))
