"""Videos whose pictures carry their own number, and scenes that follow the square in them."""

from fractions import Fraction

import av
import numpy as np

from trackwatch_overlays.scene import Objects, Scene, Switch

WIDTH, HEIGHT, BITS, FPS = 320, 180, 10, 5
TUNING = {
    "libx264": {"preset": "ultrafast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
}


def square(number):
    """It jumps about, so that a box from any frame nearby would miss it."""
    left = 80 + number * 53 % 140
    return left, 90, left + 20, 120


def numbered(number, size=(WIDTH, HEIGHT)):
    image = np.full((size[1], size[0], 3), 30, np.uint8)
    left, top, right, bottom = square(number)
    image[top:bottom, left:right] = 255
    return stamp_number(image, number)


def stamp_number(image, number):
    for bit in range(BITS):
        image[164:180, 80 + 16 * bit : 96 + 16 * bit] = 255 * (number >> bit & 1)
    return image


def number_in(image, zoom=1):
    """Also when the picture is dimmed. None for the plain background."""
    cells = [image[172 * zoom, (88 + 16 * bit) * zoom].mean() for bit in range(BITS)]
    return sum(1 << bit for bit, cell in enumerate(cells) if cell > 90) or None


def uneven_times(count):
    steps = np.random.default_rng(1).choice([0.04, 0.08, 0.2, 0.44], count - 1)
    return np.append(0, steps.cumsum()).round(3)


def record(path, times, first=1, codec="libx264", size=(WIDTH, HEIGHT), rotation=0, **options):
    """Encode as cameras do, with B-frames, and by other code than the writer under test."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, FPS, {"g": "12", "bf": "2", **TUNING.get(codec, {})})
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.pix_fmt = "yuv444p" if size[0] % 2 else "yuv420p"
        tick = Fraction(1, FPS if path.suffix in (".avi", ".h264") else 1000)
        stream.codec_context.time_base = tick
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time in enumerate(times, first):
            frame = av.VideoFrame.from_ndarray(numbered(number, size), format="bgr24")
            frame.pts, frame.time_base = round(time / tick), tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def steady(count):
    return np.arange(count) / FPS


def decoded(path):
    """The times and pictures of a video, read from its start."""
    with av.open(str(path)) as file:
        frames = [(frame.time, frame.to_ndarray(format="bgr24")) for frame in file.decode(video=0)]
    return [time for time, _ in frames], [image for _, image in frames]


def objects(rows, numbers=(), unmatched=()):
    """From (frame, id, box) in order of frame. `unmatched` holds ids."""
    names = list(dict.fromkeys(name for _, name, _ in rows))
    frames = np.array([frame for frame, _, _ in rows], np.int64)
    return Objects(
        numbers=np.union1d(frames, np.array(numbers, np.int64)),
        frames=frames,
        ids=np.array([names.index(name) for _, name, _ in rows], np.int64),
        names=names,
        boxes=np.array([box for _, _, box in rows], float).reshape(-1, 4),
        unmatched=np.array([name in unmatched for _, name, _ in rows], bool),
    )


def following(numbers, moment, shift=0, **more):
    """A tracker that follows the square and changes its id at `moment`. It counts `shift` ahead."""
    rows = [(n, "1" if n < moment else "2", square(n - shift)) for n in numbers]
    switch = Switch("1", "2", moment - 3, moment + 2, moment, "A", "break")
    return Scene(objects(rows), objects([]), FPS, [switch], **more)
