import subprocess
import time

import pytest

from tests.support.processes import TRACKWATCH, free_port, trackwatch
from tests.support.router import FEATURES, Router
from trackwatch.client.messages import Labels, Tracks


@pytest.fixture
def files(tmp_path):
    """Ten frames. The tracker reports nothing in frames 4 and 5."""
    rows = {frame: f"{frame},7,10,20,30,40,1,-1,-1,-1\n" for frame in range(1, 11)}
    (tmp_path / "gt.txt").write_text("".join(rows.values()))
    (tmp_path / "tracks.txt").write_text("".join(rows[n] for n in rows if n not in (4, 5)))
    return tmp_path


def replay(files, router, options):
    command = [*TRACKWATCH, "replay", "tracks.txt", "--to", router.endpoint, *options.split()]
    return subprocess.Popen(command, cwd=files, stderr=subprocess.PIPE, text=True)


def test_labels_come_late_and_times_follow_the_frame_rate(files):
    options = "--labels gt.txt --label-every 4 --label-delay 25 --fps 0.1 --speed 1000 "
    options += "--camera gate --run a --clip noon --tracker v2 --start-time 1970-01-02T00:00Z"
    with Router() as router, replay(files, router, options) as process:
        sent = router.accept(13)
        assert process.wait() == 0
    order = " ".join(f"{'L' * isinstance(m, Labels)}{m.frame}" for m in sent)
    assert order == "1 2 3 L1 4 5 6 7 L5 8 9 10 L9"
    tracks = [message for message in sent if isinstance(message, Tracks)]
    assert [message.time for message in tracks] == pytest.approx(range(86400, 86500, 10), abs=1e-6)
    assert [len(message.objects) for message in tracks] == [1, 1, 1, 0, 0, 1, 1, 1, 1, 1]
    assert (tracks[0].objects[0].box, tracks[0].tracker) == ((10, 20, 40, 60), "v2")
    assert {(m.camera, m.run, getattr(m, "clip", "noon")) for m in sent} == {("gate", "a", "noon")}


def test_frames_without_rows_at_either_end_are_sent_too_and_none_early(files):
    (files / "tracks.txt").write_text("3,7,10,20,30,40\n")
    (files / "seqinfo.ini").write_text("[Sequence]\nseqLength=5\n")
    with Router() as router, replay(files, router, "--fps 2 --speed 2"):
        sent = router.accept(5)
        assert time.time() > sent[0].time + 4 / 2 / 2
    assert {m.frame: len(m.objects) for m in sent} == {1: 0, 2: 0, 3: 1, 4: 0, 5: 0}


def test_a_shadow(files):
    with Router(features=FEATURES) as router, replay(files, router, "--speed 0 --shadow v2"):
        assert {message.shadow for message in router.accept(10)} == {"v2"}


def test_it_waits_for_the_last_answer_and_reports_refusals(files):
    with Router() as router, replay(files, router, "--speed 0") as process:
        *most, last = router.take(10)
        router.acknowledge(most)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        router.answer(refused=last.seq, reason="too many objects")
        errors = process.communicate()[1]
    assert process.returncode == 2
    assert "too many objects" in errors
    assert "1 of 10 messages were refused" in errors


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--timeout 0.3 --fps 0.9", "is `trackwatch serve` running"),
        ("--speed nan", "--speed must be 0 or more"),
        ("--label-every 5", "need --labels"),
        ("--shadow v2 --labels gt.txt", "takes no --labels"),
    ],
)
def test_clear_errors(files, options, complaint):
    nobody = f"tcp://127.0.0.1:{free_port()}"
    done = trackwatch("replay", files / "tracks.txt", "--to", nobody, *options.split(), status=2)
    assert complaint in done.stderr
