from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.videos import FPS, following, objects
from trackwatch_overlays.draw.cards import Card, caption, filled, still_frames
from trackwatch_overlays.draw.painter import Painter
from trackwatch_overlays.draw.pen import ERROR, SWITCH, TRACKS, WHITE, overlap, palette_index, short
from trackwatch_overlays.draw.stage import Stage
from trackwatch_overlays.scene import Scene, Switch
from trackwatch_overlays.video.picture_finder import PictureFinder

GREY = 120


def painter_of(scene, size=(640, 480)):
    stage = Stage(scene, size)
    footage = PictureFinder(scene, still_frames(scene, scene.switches), None, strict=True)
    return Painter(
        stage, 1, 40, filled([Card(stage, s, stage.pen) for s in scene.switches], footage)
    )


def paint(painter, frame):
    stage = painter.stage
    return painter.paint(frame, np.full((stage.height, stage.width, 3), GREY, np.uint8)).copy()


def count(image, colour):
    return int(cv2.inRange(image, colour, colour).astype(bool).sum())


def crowd(boxes, names):
    """Every object changes its id in frame 2."""
    pairs = list(zip(names, boxes, strict=False))
    rows = [(n, f"{name}{'+' * (n > 1)}", box) for n in (1, 2) for name, box in pairs]
    switches = [Switch(name, f"{name}+", 0, 2, 2, name, "break") for name, _ in pairs]
    return Scene(objects(rows), objects([]), FPS, switches)


def check_captions(painter):
    for left, top, right, bottom in painter.captions:
        assert 0 <= left < right <= painter.stage.width
        assert 0 <= top < bottom <= painter.stage.height
    assert not any(overlap(*pair) for pair in combinations(painter.captions, 2))


@pytest.mark.parametrize("size", [(640, 480), (480, 854), (1920, 1080), (3840, 2160)])
@pytest.mark.parametrize("where", [(0, 0), (0.5, 0.5), (0.99, 0.99)])
def test_twelve_switches_in_one_spot_all_get_a_caption(size, where):
    corner = np.multiply(size, where)
    painter = painter_of(crowd([(*corner, *corner + 30)] * 12, map(str, range(12))), size)
    paint(painter, 2)
    check_captions(painter)
    assert len(painter.captions) >= 12 + 1  # and a card


@settings(max_examples=30)
@given(
    st.tuples(st.integers(2, 900), st.integers(2, 700)),
    st.lists(
        st.tuples(*[st.floats(-50, 900) | st.floats(-1e18, 1e18)] * 4), min_size=1, max_size=20
    ),
    st.lists(st.text(st.characters(), max_size=200), min_size=1, max_size=20, unique=True),
)
def test_any_boxes_and_ids_can_be_drawn_in_any_frame(size, boxes, names):
    painter = painter_of(replace(crowd(boxes, names), title=names[0]), size)
    assert paint(painter, 2).shape[1] == size[0]
    check_captions(painter)


def test_a_switch_is_highlighted_from_its_moment_for_two_seconds_while_the_rest_recedes():
    painter = painter_of(following(range(1, 30), 10))
    images = {frame: paint(painter, frame)[:480] for frame in range(1, 30)}
    lit = list(range(10, 10 + 2 * FPS))
    assert [frame for frame, image in images.items() if count(image, SWITCH)] == lit
    assert [frame for frame, image in images.items() if image[300, 320, 0] < GREY] == lit


def test_only_an_estimated_moment_says_so():
    scene = following(range(1, 9), 5)
    exact = replace(scene.switches[0], after_frame=4, by_frame=5)
    widths = [caption(Stage(scene, None), s, True).shape[1] for s in (exact, scene.switches[0])]
    assert widths[0] + 40 < widths[1]


def test_labels_misses_and_false_positives_differ_in_shape():
    label, miss, false = ((left, 100, left + 100, 300) for left in (50, 250, 450))
    tracks = objects([(1, "1", label), (1, "2", false), (2, "1", label)], unmatched={"2"})
    labels = objects([(1, "A", label), (1, "B", miss)], unmatched={"B"})
    painter = painter_of(Scene(tracks, labels, FPS))
    image = paint(painter, 1)
    assert [tuple(image[300, x]) for x in (52, 100, 148)] == [WHITE, TRACKS[1], WHITE]  # corners
    assert 40 < count(image[300:301, 250:350], ERROR) < 80  # dashes
    assert [tuple(image[200, x]) for x in (100, 300, 500)] == [(GREY,) * 3, (GREY,) * 3, ERROR]
    unlabelled = paint(painter, 2)[:480]
    assert count(unlabelled, ERROR) == count(unlabelled, WHITE) == 0


def test_the_strip_tells_empty_frames_from_unknown_ones():
    scene = Scene(objects([], numbers=[1, 2]), objects([], numbers=[1]), FPS)
    painter = painter_of(scene)
    states = [paint(painter, frame)[500:, 62:118].astype(int) for frame in (1, 2, 3)]
    labelled, unlabelled, lost = (state.max(axis=(0, 1)) for state in states)
    assert labelled.min() > 200 > unlabelled.max()
    assert lost[2] > 200 > lost[0]


def test_colours_are_stable_and_a_switch_always_changes_colour():
    assert [palette_index(name) for name in ("7", "8", "gate", str(2**64 - 2))] == [1, 2, 2, 2]
    scene = following(range(1, 9), 5)
    pairs = [("1", "7"), ("7", "13"), ("13", "1")]
    stage = Stage(replace(scene, switches=[Switch(*pair, 1, 2, 2, "A") for pair in pairs]), None)
    assert len({stage.colour(name) for name in ("1", "7", "13")}) == 3
    assert stage.colour("1") == stage.colour("19") == TRACKS[1]


def test_long_ids_keep_their_ends_on_one_line():
    assert short("camera-3/track-000123") == "cam…000123"
    assert short("a\nb\0") == "a?b?"


def test_boxes_follow_a_video_that_is_smaller_than_what_the_tracker_saw():
    scene = Scene(objects([(1, "1", (300, 150, 600, 900))]), objects([]), FPS, size=(1920, 1080))
    assert Stage(scene, (640, 360)).box("1", 1) == [100, 50, 200, 300]


def test_points_on_the_ground_fill_the_picture_at_one_scale_with_y_upwards():
    places = {"origin": (-500, 20), "east": (-490, 20), "north": (-500, 30)}
    rows = [(1, name, place * 2) for name, place in places.items()]
    painter = painter_of(Scene(objects(rows), objects([]), FPS, points=True), None)
    origin, east, north = (np.reshape(painter.stage.box(n, 1), (2, 2)).mean(0) for n in places)
    assert east - origin == pytest.approx([576, 0], abs=2)
    assert north - origin == pytest.approx([0, -576], abs=2)
    x, y = east.astype(int)
    assert tuple(painter.paint(1, None)[y, x]) == painter.stage.colour("east")
