import gc
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from tests.support.videos import (
    FPS,
    decoded,
    following,
    number_in,
    numbered,
    objects,
    record,
    square,
    steady,
    uneven_times,
)
from trackwatch_overlays import Recording, VideoError
from trackwatch_overlays.draw.cards import Card
from trackwatch_overlays.draw.pen import SUSPECT, SWITCH, TRACKS
from trackwatch_overlays.render import render_excerpt, render_sheet, render_thumbnail, render_video
from trackwatch_overlays.scene import Scene, Switch

START = 1_780_000_000
ZOOM = 3  # of these small videos in an excerpt


def has(image, colour, pixels=200):
    return (np.abs(image.astype(int) - colour).max(axis=2) < 32).sum() >= pixels


def excerpt_of(tmp_path, scene, recording):
    """The excerpt, and the numbers that its pictures carry. Each box must be on its square."""
    excerpt = render_excerpt(scene, scene.switches[0], tmp_path / "excerpt.mp4", recording)
    times, images = decoded(tmp_path / "excerpt.mp4")
    assert times == pytest.approx(excerpt.times, abs=1e-6)
    shown = [number_in(image, ZOOM) for image in images]
    for frame, number, image in zip(excerpt.numbers, shown, images, strict=True):
        if number:
            left, top, right, _ = np.multiply(square(number), ZOOM)
            assert image[top + 9, left + 6 : right - 6].min() > 215  # white, and not dimmed
            colour = TRACKS[1 if frame < scene.switches[0].frame else 2]
            assert has(image[top + 5 : top + 25, left - 2 : left], colour, 10)
    return excerpt, shown


@pytest.mark.parametrize("name", ["in.mp4", "in.ts"])
def test_boxes_land_on_their_frames_after_a_seek_at_a_variable_rate(tmp_path, name):
    times = uneven_times(90)
    recording = Recording(record(tmp_path / name, times), first_frame=1001)
    excerpt, shown = excerpt_of(tmp_path, following(range(1001, 1091), 1071, shift=1000), recording)
    assert (excerpt.numbers, excerpt.problem) == (list(range(1061, 1082)), None)
    assert shown == list(range(61, 82))
    assert excerpt.times == pytest.approx(times[60:81] - times[60], abs=1e-4)


def test_a_tracker_that_skips_frames_is_joined_by_capture_time(tmp_path):
    times = uneven_times(90)
    scene = following(range(1, 91, 2), 61, times=START + times[::2] + 0.01)
    recording = Recording(record(tmp_path / "in.ts", times + 7), start_time=START)
    excerpt, shown = excerpt_of(tmp_path, scene, recording)
    assert shown == excerpt.numbers == list(range(51, 72, 2))


def test_an_excerpt_crosses_segments_and_is_plain_in_their_gaps(tmp_path):
    for first in 1, 21, 26, 36:  # none holds 31 to 35
        length = {1: 20, 36: 20}.get(first, 5)
        record(tmp_path / "nvr" / f"{START + (first - 1) // FPS}.ts", steady(length), first)
    recording = Recording(folder=tmp_path / "nvr", pattern="%s.ts")
    scene = following(range(1, 56), 28, times=START + steady(55) - 0.02)
    excerpt, shown = excerpt_of(tmp_path, scene, recording)
    assert shown == [*range(18, 31), *[None] * 5, 36, 37, 38]
    assert excerpt.times == pytest.approx(steady(21), abs=1e-4)
    assert "no picture for 5" in excerpt.problem

    (tmp_path / "nvr" / f"{START + 4}.ts").write_bytes(b"half written")
    excerpt, shown = excerpt_of(tmp_path, scene, recording)
    assert shown[:10] == [18, 19, 20, *[None] * 5, 26, 27]
    assert f"{START + 4}.ts" in excerpt.problem


@pytest.mark.parametrize(
    ("recording", "problem"),
    [
        (lambda _: None, None),
        (lambda folder: Recording(folder / "gone.mp4"), "No such file"),
        (lambda folder: Recording(folder=folder, pattern="%s.ts"), "no capture times"),
    ],
)
def test_without_video_an_excerpt_is_plain_and_says_why(tmp_path, recording, problem):
    scene = following(range(1, 7), 4, size=(320, 180))
    excerpt, shown = excerpt_of(tmp_path, scene, recording(tmp_path))
    assert shown == [None] * 6
    assert problem in excerpt.problem if problem else excerpt.problem is None


@pytest.mark.parametrize("size", [(320, 180), (321, 181)])
def test_a_whole_video_keeps_its_frames_and_timing_and_plays_in_browsers(tmp_path, size):
    times, output, steps = uneven_times(30), tmp_path / "new" / "out.mp4", []
    recording = Recording(record(tmp_path / "in.mkv", times, size=size))
    render_video(following(range(5, 20), 12), output, recording, lambda *step: steps.append(step))
    shown_at, images = decoded(output)
    assert shown_at == pytest.approx(times, abs=1e-4)
    assert [number_in(image) for image in images] == list(range(1, 31))
    assert steps == [(done, 30) for done in range(1, 31)]
    with av.open(str(output)) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width) == (
            "h264",
            "yuv420p",
            size[0] + size[0] % 2,
        )
    data = output.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")  # so it plays while it loads


def test_a_folder_of_images_is_a_video(tmp_path):
    for number in range(1, 13):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered(number))
    scene, recording = following(range(1, 13), 6), Recording(tmp_path)
    assert excerpt_of(tmp_path, scene, recording)[1] == list(range(1, 13))
    with pytest.raises(VideoError, match="among the video's images"):
        render_sheet(scene, tmp_path / "13.png", recording)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) * 3 // 4],
        lambda data: data[:-2500] + bytes(600) + data[-1900:],
    ],
    ids=["cut off", "overwritten"],
)
def test_a_damaged_video_leaves_the_output_as_it_was(tmp_path, damage):
    video, output = (
        record(tmp_path / "in.mp4", steady(60), movflags="faststart"),
        tmp_path / "out.mp4",
    )
    video.write_bytes(damage(video.read_bytes()))
    output.write_text("yesterday's")
    with pytest.raises(VideoError, match=r"in\.mp4 is damaged"):
        render_video(following(range(1, 61), 10), output, Recording(video))
    assert sorted(tmp_path.iterdir()) == [video, output]
    assert output.read_text() == "yesterday's"


def test_an_interruption_leaves_no_file(tmp_path):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        render_video(following(range(1, 9), 4), tmp_path / "out.mp4", None, interrupt)
    assert not list(tmp_path.iterdir())


def test_the_input_and_what_is_no_file_are_never_replaced(tmp_path):
    video, scene = record(tmp_path / "in.mp4", steady(6)), following(range(1, 7), 4)
    before = video.read_bytes()
    (tmp_path / "link.mp4").symlink_to(video)
    for source, output in (video, video), (tmp_path / "link.mp4", tmp_path / "x/../in.mp4"):
        with pytest.raises(VideoError, match="the video itself"):
            render_video(scene, output, Recording(source))
        with pytest.raises(VideoError, match="the video itself"):
            render_excerpt(scene, scene.switches[0], output, Recording(source))
    for output in tmp_path, video / "out.mp4":
        with pytest.raises(VideoError, match="cannot write"):
            render_video(scene, output)
    assert video.read_bytes() == before


def test_cards_do_not_pile_up_in_a_long_video(tmp_path):
    rows = [(n, str(n // 10), square(n)) for n in range(200)]
    switches = [Switch(str(n - 1), str(n), 10 * n - 1, 10 * n, 10 * n, "A") for n in range(1, 20)]
    scene, held = Scene(objects(rows), objects([]), FPS, switches), []

    def count(done, total):
        if done % 60 == 0:
            cards = [each for each in gc.get_objects() if type(each) is Card]
            held.append(
                sum(
                    card.stage.scene is scene and card.sightings[0].tile is not None
                    for card in cards
                )
            )

    render_video(
        scene, tmp_path / "out.mp4", Recording(record(tmp_path / "in.mp4", steady(200))), count
    )
    assert 1 <= max(held) <= 3


def test_a_thumbnail_shows_the_object_on_both_sides_however_far_apart(tmp_path):
    scene, output = following([2, 88], 50), tmp_path / "thumbnail.jpg"
    switch = replace(scene.switches[0], after_frame=2, by_frame=88)
    recording = Recording(record(tmp_path / "in.mp4", uneven_times(90)))
    assert render_thumbnail(scene, switch, output, recording) is None
    image = cv2.imread(str(output))
    assert image.shape == (270, 480, 3)
    assert image[130, [120, 360]].min() > 230
    assert has(image[:, :240], TRACKS[1])
    assert has(image[:, 240:], TRACKS[2])


@pytest.mark.parametrize(
    ("label", "colour", "other"), [("A", SWITCH, SUSPECT), (None, SUSPECT, SWITCH)]
)
def test_a_suspected_switch_never_looks_like_a_confirmed_one(tmp_path, label, colour, other):
    scene = following(range(1, 7), 4)
    switch = replace(scene.switches[0], label_id=label)
    scene = replace(scene, switches=[switch])
    render_excerpt(scene, switch, tmp_path / "excerpt.mp4")
    render_thumbnail(scene, switch, tmp_path / "thumbnail.png")
    for image in [
        *decoded(tmp_path / "excerpt.mp4")[1],
        cv2.imread(str(tmp_path / "thumbnail.png")),
    ]:
        assert has(image, colour)
        assert not has(image, other)


def test_a_sheet_grows_with_its_switches_up_to_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("trackwatch_overlays.render.SHEET_SWITCHES", 12)
    scene, heights = following(range(1, 7), 4), []
    for count in 0, 6, 12, 50:
        render_sheet(replace(scene, switches=scene.switches * count), tmp_path / "sheet.png")
        heights.append(len(cv2.imread(str(tmp_path / "sheet.png"))))
    assert heights[0] < heights[1] < heights[2] == heights[3]
