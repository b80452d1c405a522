"""How often the alignment check names a planted mistake, and how often it warns without one.

Run with `python -m tests.benchmark.alignment`. It takes a few minutes.
"""

import re
import time
from collections import defaultdict
from functools import partial

import numpy as np

from tests.support.faults import failures, misread, resampled, scaled, shifted
from tests.support.needs import data, reference_rows
from trackwatch.alignment import check
from trackwatch.alignment.mending import Fit, better_place, fit_as_placed
from trackwatch.formats import Reading, read_pair
from trackwatch.metrics.scoring import Scoring


def pairs():
    for row in reference_rows():
        folder = data(row["sequence"])
        reading = Reading(rules=row["rules"].replace("mot15", "plain"), label_every=1)
        pair = read_pair(folder / "gt.txt", folder / row["tracks"], reading)
        yield f"{row['sequence']}/{row['tracks']}", pair


def advises(option, *values, within=0.0):
    """Whether a message gives this option with these values."""

    def judge(message):
        found = re.search(rf"{option} ([-\d.ex]+)", message)
        given = [float(each) for each in found[1].split("x")] if found else [np.nan]
        return np.allclose(given, values, rtol=0, atol=within)

    return judge


def mistakes(pair, random):
    """Kind, labels, tracks, and a judge of the advice."""
    labels, tracks, fps = pair.labels, pair.tracks, pair.fps
    for by in (1, -1):
        yield "offset of 1 frame", labels, shifted(tracks, by), advises("--offset", by)
    yield "labels from frame 0", shifted(labels, -1), tracks, advises("--offset", 1)
    for by in (3, -3, *(random.integers(4, 2 * fps + 1, 2) * (1, -1))):
        judge = advises("--offset", by, within=1)
        yield "offset of 3 frames to 2 s", labels, shifted(tracks, by), judge
    for ratio in (0.5, 0.8, 1.2, 2):
        judge = advises("--label-fps", fps / ratio, within=0.01)
        yield "frame rate", labels, resampled(tracks, ratio), judge
    width, height = labels.size or (1242, 375)  # KITTI's
    for scale in ((0.5, 0.5), (1.5, 1.5), (640 / width, 640 / height), random.uniform(0.3, 0.9, 2)):
        judge = advises("--label-scale", *scale, within=0.02 * max(scale))
        yield "scale", labels, scaled(tracks, *scale), judge
    judge = advises("-scale", width, height, within=0.02 * width)
    yield "normalised", labels, scaled(tracks, 1 / width, 1 / height), judge
    yield "normalised", scaled(labels, 1 / width, 1 / height), tracks, judge
    for really in ("xyxy", "cxcywh"):
        on_tracks, on_labels = (
            re.compile(f"--{side}-boxes {really}").search for side in ("track", "label")
        )
        yield "convention", labels, misread(tracks, really, "xywh"), on_tracks
        yield "convention", misread(labels, really, "xywh"), tracks, on_labels


def every_second(labels, fps):
    step = round(fps)
    return labels.only(np.arange(1 + step // 2, labels.numbers[-1] + 1, step))


def clips(pair, random, count):
    """What the monitor checks: labels every 2 s, or as near as fits, with 2 s of tracks around."""
    last, reach = int(pair.labels.numbers[-1]), round(2 * pair.fps)
    for step in [1, 1, *[min(reach, last // count)] * 6]:
        first = random.integers(1, max(2, last - count * step))
        labels = pair.labels.only(first + step * np.arange(count))
        yield labels, pair.tracks.between(first - reach, labels.numbers[-1] + reach)


def is_held(labels, tracks, fps):
    return any(each.misaligned for each in check(labels, tracks, fps, Scoring(), stored=True))


def elsewhere(pair, random):
    """Ten seconds of labels from later in the sequence, numbered from 1, and their true offset."""
    length, last = round(10 * pair.fps), int(pair.labels.numbers[-1])
    for _ in range(2 * (last > 2.6 * length)):
        offset = int(random.integers(1.5 * length, last - length))
        yield shifted(pair.labels.between(offset + 1, offset + length), -offset), offset


def placing(pair, labels_of, random):
    """As the monitor sees it: whether a clip is held, and whether the search finds its place."""

    def held(labels, tracks):
        near = tracks.between(0, labels.numbers[-1] + round(2 * pair.fps))
        return is_held(labels, near, pair.fps)

    whole = range(int(pair.tracks.numbers[-1]) + 1)
    for labels, offset in elsewhere(pair, random):
        labels = labels_of(labels)
        fit = fit_as_placed(labels, pair.tracks.between, pair.fps, Scoring())
        place = better_place(labels, pair.tracks.between, whole, pair.fps, Scoring())
        place = None if fit is Fit.NEAR else place
        yield "misplaced: held unsearched", held(labels, pair.tracks)
        yield "misplaced: place found", bool(place and abs(place.offset - offset) <= 1)
        yield "misplaced: either", bool(place) or held(labels, pair.tracks)
    labels = labels_of(pair.labels.between(0, round(20 * pair.fps)))
    for kind, tracks in failures(pair.tracks, random):
        yield f"held: {kind}", held(labels, tracks)


def main():
    random = np.random.default_rng(0)
    results = defaultdict(lambda: defaultdict(list))
    short = defaultdict(lambda: defaultdict(list))
    notes, seconds = [], []
    for name, pair in pairs():
        untouched = "warned with no mistake", pair.labels, pair.tracks, None
        for kind, labels, tracks, judge in (untouched, *mistakes(pair, random)):
            for gap, shown in (("full", labels), ("1 s gap", every_second(labels, pair.fps))):
                found = check(shown, tracks, pair.fps, Scoring(), pair.reading)
                said = " ".join(finding.message for finding in found)
                results[kind][gap].append(bool(judge(said) if judge else said))
                if said and not judge:
                    notes.append(f"{name}, {gap}: {said}")
        sparse = partial(every_second, fps=pair.fps)
        for gap, labels_of in ("full", lambda labels: labels), ("1 s gap", sparse):
            for kind, outcome in placing(pair, labels_of, np.random.default_rng(1)):
                results[kind][gap].append(outcome)
        for count in 1, 2, 4, 15:
            for labels, tracks in clips(pair, random, count):
                start = time.process_time()
                short[count]["no mistake"].append(is_held(labels, tracks, pair.fps))
                seconds.append(time.process_time() - start)
                thinned = tracks.where(random.random(len(tracks.ids)) < 0.6)
                short[count]["no mistake, 40% missed"].append(is_held(labels, thinned, pair.fps))
                late = shifted(tracks, round(pair.fps / 2))
                short[count]["0.5 s off"].append(is_held(labels, late, pair.fps))

    print(f"{'':34}{'full':>18}{'1 s gap':>18}")
    for kind, gaps in results.items():
        cells = (f"{sum(hits)}/{len(hits)} {np.mean(hits):6.1%}" for hits in gaps.values())
        print(f"{kind:34}" + "".join(f"{cell:>18}" for cell in cells))
    print(*notes, sep="\n")
    for count, kinds in short.items():
        cells = (f"{kind} {sum(held)}/{len(held)}" for kind, held in kinds.items())
        print(f"clips of {count} labelled frames that are held: {', '.join(cells)}")
    median, most = np.median(seconds) * 1000, max(seconds) * 1000
    print(f"CPU time for a clip: {median:.0f} ms at the median, {most:.0f} ms at most")


if __name__ == "__main__":
    main()
