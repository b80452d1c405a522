"""Crashes, a full disk, and backups."""

import random
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.dealer import Dealer
from tests.support.needs import missing, program
from tests.support.processes import Monitor, trackwatch, wait_for
from tests.support.rig import Rig, scores, stream, tracks
from trackwatch.settings import Windows

KILLS, CAMERAS = 50, ("a", "b", "c")


def stored(monitor):
    with closing(sqlite3.connect(monitor.data / "catalog.sqlite")) as db:
        frames = db.execute("SELECT coalesce(sum(stored_frames), 0) FROM cameras").fetchone()[0]
        return frames + db.execute("SELECT count(*) FROM labels").fetchone()[0]


def at_work(monitor):
    """Whether the scorer has caught up and the archiver has dropped what it took in."""
    with closing(sqlite3.connect(monitor.data / "catalog.sqlite")) as db:
        return not db.execute("SELECT 1 FROM changes").fetchall()


def gone(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return wait_for(lambda: not any(map(running, processes)), what="the processes to end")


@pytest.mark.timeout(900)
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
            end = time.monotonic() + rng.uniform(0.02, 0.3)
            while time.monotonic() < end:
                batch, queue = queue[:25], queue[25:]
                posted |= dict(zip(dealer.post(batch), batch, strict=True))
                time.sleep(0.005)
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


@pytest.mark.parametrize("which", range(3))
def test_the_death_of_one_process_stops_the_whole(tmp_path, which):
    with Monitor(tmp_path) as monitor:
        children = psutil.Process(monitor.process.pid).children()
        [child for child in children if "spawn_main" in str(child.cmdline())][which].kill()
        assert monitor.process.wait(60) == 1
        assert gone(children)
    assert "ended with status -9" in monitor.log.read_text()


def test_a_full_disk_stops_acknowledgements_and_then_recovers(tmp_path):
    monitor, (sent, labelled) = Monitor(tmp_path), stream(200)
    monitor.data.mkdir()
    # A small disk that only the monitor's processes can see, and that ends with them.
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
    on_small_disk = [
        program("unshare"),
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        mount,
        monitor.data,
    ]
    if subprocess.run([*on_small_disk, "true"], capture_output=True).returncode:
        missing("needs to mount a tmpfs in a namespace of its own")
    monitor.start(on_small_disk)
    ballast = Path(f"/proc/{monitor.process.pid}/root{monitor.data}/ballast")
    try:
        with Dealer(monitor.endpoint) as dealer:
            assert dealer.deliver(sent[:100] + labelled[:20]) == []
            before = monitor.settled("labelled_frames", 20, window="all")
            with pytest.raises(OSError, match="No space"), ballast.open("wb", buffering=0) as file:
                for _ in range(9000):
                    file.write(bytes(1024))
            # More than would fit into the room that SQLite's log already has.
            rest = [tracks(n, range(100), "big") for n in range(500)] + sent[100:] + labelled[20:]
            seqs = dealer.post(rest)
            during = monitor.settled("store_writable", 0)
            answers = dealer.answers(seqs, seconds=3)
            assert len(answers) < len(seqs) and not any(answers.values())
            assert during.get("store_free_bytes") < 2**20
            assert during.get("mota", window="all") == before.get("mota", window="all")

            ballast.unlink()
            assert (
                dealer.deliver(m for m, seq in zip(rest, seqs, strict=True) if seq not in answers)
                == []
            )
        monitor.settled("store_writable", 1)
        after = monitor.settled("labelled_frames", 40, window="all")
        assert [after.get("stored_frames", camera=name) for name in ("cam", "big")] == [200, 500]
    finally:
        assert monitor.stop() == 0
    assert "cannot write to the store" in monitor.log.read_text()


def test_a_backup_of_a_running_monitor_restores_everything(tmp_path):
    sent, labelled = stream(900)
    with Monitor(tmp_path / "live") as monitor, Dealer(monitor.endpoint) as dealer:
        assert dealer.deliver(sent[:800] + labelled) == []
        wait_for(lambda: list((monitor.data / "tracks").glob("*.sqlite")))
        assert dealer.deliver(sent[800:]) == []
        trackwatch("backup", tmp_path / "copy", "--data", monitor.data)
        again = trackwatch("backup", tmp_path / "copy", "--data", monitor.data, status=2)
        assert "exists" in again.stderr
        restored = Rig(tmp_path / "copy")
        expected = pytest.approx(scores(restored.scrape()), abs=1e-7)
        wait_for(lambda: scores(monitor.scrape()) == expected, what="the same scores")
    assert restored.runs() == [list(range(1, 901))]
    assert restored.scrape().get("labelled_frames", window="all") == 180
