"""The monitor is killed again and again while messages are under way."""

import random
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from tests.support.dealer import Dealer
from tests.support.processes import Monitor, gone, wait_for
from tests.support.rig import Rig, scores, stream
from trackwatch.settings import Windows

KILLS, CAMERAS = 50, ("a", "b", "c")


def stored(monitor):
    with closing(sqlite3.connect(monitor.data / "catalog.sqlite")) as db:
        frames = db.execute("SELECT coalesce(sum(frames_total), 0) FROM streams").fetchone()[0]
        return frames + db.execute("SELECT count(*) FROM labels").fetchone()[0]


def at_work(monitor):
    """Whether the scorer has caught up and the archiver has dropped what it took in."""
    with closing(sqlite3.connect(monitor.data / "catalog.sqlite")) as db:
        return not db.execute("SELECT 1 FROM changes").fetchall()


def test_fifty_kills_lose_nothing_and_count_nothing_twice(tmp_path):
    rng, frames = random.Random(0), 9000
    timed = []
    for seed, camera in enumerate(CAMERAS):
        sent, labelled = stream(frames, seed, every=20, camera=camera)
        timed += [(m["frame"], m) for m in sent]
        timed += [(m["frame"] + rng.randrange(-50, 500), m) for m in labelled]
    messages = [message for _, message in sorted(timed, key=lambda pair: pair[0])]
    calm = Rig(tmp_path / "calm", windows=Windows(part_seconds=60))
    for start in range(0, len(messages), 9000):
        assert calm.send(messages[start : start + 9000]) == []

    monitor = Monitor(tmp_path, "windows.part_seconds = 60")
    unanswered, share, cut_short = [], len(messages) // KILLS, 0
    for kill in range(KILLS):
        monitor.start(wait=False)
        with Dealer(monitor.endpoint) as dealer:
            # Only what was never acknowledged is sent again, so a lost message stays lost.
            queue, posted = unanswered + messages[kill * share : (kill + 1) * share], {}
            assert dealer.deliver([queue.pop(0)]) == []
            children = psutil.Process(monitor.process.pid).children()
            if kill % 5 == 4:  # the others are slower to start, and must be caught at work too
                wait_for(lambda: at_work(monitor), what="the scorer and the archiver")
            # The kill follows a batch at once, so it lands mid-flight however fast the monitor is.
            for _ in range(rng.randrange(4, min(60, len(queue) // 25))):
                time.sleep(0.005)
                batch, queue = queue[:25], queue[25:]
                posted |= dict(zip(dealer.post(batch), batch, strict=True))
            time.sleep(rng.choice([0, rng.uniform(0, 0.05)]))
            monitor.kill()
            answers = dealer.answers(posted, seconds=0.05)
        assert not any(answers.values())
        unanswered = [m for seq, m in posted.items() if seq not in answers] + queue
        cut_short += len(answers) < len(posted)
        gone(children)
        offered = (kill + 1) * share
        assert offered - len(unanswered) <= stored(monitor) <= offered
    assert cut_short >= 5, "the kills should come while messages are under way"

    with monitor, Dealer(monitor.endpoint) as dealer:
        assert dealer.deliver(unanswered + messages[KILLS * share :]) == []
        expected = pytest.approx(scores(calm.scrape()), abs=1e-6)
        wait_for(lambda: scores(monitor.scrape()) == expected, 120, "the undisturbed scores")
    after = Rig(monitor.data, windows=Windows(part_seconds=60))
    for camera in CAMERAS:
        assert after.runs(camera) == [list(range(1, frames + 1))]
        assert after.catalog.camera(camera).frames_total == frames
    assert after.catalog.db.value("SELECT sum(frames) FROM holdings") == frames * len(CAMERAS)
    assert "Traceback" not in monitor.log.read_text()
