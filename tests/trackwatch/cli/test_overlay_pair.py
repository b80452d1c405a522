import av
import numpy as np

from tests.support.commands import run_command
from trackwatch_overlays.draw.pen import SWITCH


def rows(frames, ids):
    """Two people who stand apart. `ids` gives their ids in a frame."""
    boxes = ((f, id_, 100 + 300 * at) for f in frames for at, id_ in enumerate(ids(f)))
    return "".join(f"{frame},{id_},{left},150,60,120,1,1,1\n" for frame, id_, left in boxes)


def halves_with_a_card(path, position):
    with av.open(str(path)) as file:
        image = list(file.decode(video=0))[position].to_ndarray(format="bgr24").astype(int)
    red = np.abs(image - SWITCH).max(axis=2) < 25
    return [half.sum() > 2000 for half in np.array_split(red, 2, axis=1)]


def test_each_differing_switch_is_shown_on_the_side_of_the_tracker_that_made_it(tmp_path):
    texts = {
        "labels": rows(range(1, 31), lambda frame: (1, 2)),
        "old": rows(range(1, 31), lambda frame: (1 + 10 * (frame >= 5), 2 + 10 * (frame >= 28))),
        "new": rows(range(1, 31), lambda frame: (1 + 10 * (frame >= 18), 2 + 10 * (frame >= 28))),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    files = "--labels", tmp_path / "labels", "--tracks", tmp_path / "old"
    outputs = "--clips", tmp_path / "out", "--output", tmp_path / "both.mp4"
    options = "--other-tracks", tmp_path / "new", "--fps", 4, "--size", "640x360"
    assert run_command("overlay", *files, *options, *outputs).status == 0
    added, mended = sorted((tmp_path / "out").iterdir())
    assert (mended.name, added.name) == ("mended-0001-frame-5.mp4", "added-0002-frame-18.mp4")
    assert halves_with_a_card(mended, -1) == [True, False]
    assert halves_with_a_card(added, -1) == [False, True]
    shown = [halves_with_a_card(tmp_path / "both.mp4", position) for position in (5, 18, 29)]
    assert shown == [[True, False], [False, True], [False, False]]
