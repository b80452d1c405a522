"""Errors and coverage against full labels. tests/benchmark/estimates.py measures them in full."""

import numpy as np
import pytest

from tests.support.needs import data
from tests.support.sparse import as_array, overhead_sequences, simulated, truth_of
from trackwatch import evaluate
from trackwatch.demo.tracker import GOOD, HASTY
from trackwatch.formats import mot_text
from trackwatch.metrics.estimate import EstimateTotals, estimate_part, estimates_of, span_of

STEPS = np.random.default_rng(0).integers(5, 36, 20)
PATTERNS = {
    "regular": np.arange(10, 400, 20),
    "irregular": STEPS.cumsum() - STEPS[0] // 2,
    "bursts": (np.arange(12, 390, 30)[:, None] + np.arange(5)).ravel(),
}


@pytest.fixture(scope="module")
def scenes():
    return [simulated(seed, 40, (GOOD, HASTY)[seed % 2]) for seed in range(16)]


def covered(found, truth):
    return (found[..., 1] <= truth) & (truth <= found[..., 2])


@pytest.mark.parametrize("numbers", PATTERNS.values(), ids=PATTERNS)
def test_intervals_cover_singly_and_pooled(scenes, numbers):
    totals = [scene.estimate(scene.part(numbers)) for scene in scenes]
    found = np.array([as_array(estimates_of(each)) for each in totals])
    truth = np.array([truth_of([scene]) for scene in scenes])
    error, width = abs(found[..., 0] - truth).mean(0), (found[..., 2] - found[..., 1]).mean(0) / 2
    assert covered(found, truth).mean() >= 0.9
    assert (error[:5] < 0.035).all()
    assert (width[:5] < 6 * error[:5]).all()
    assert covered(as_array(estimates_of(sum(totals, EstimateTotals()))), truth_of(scenes)).all()


def test_lone_frames_pool_into_an_interval_for_their_footage(scenes):
    def lone(scene, number):
        matching = scene.part([number]).matching()
        return estimate_part(matching, scene.presence, span_of([number]), scene.fps, scene.scoring)

    totals = (lone(scene, number) for scene in scenes for number in (70, 200, 330))
    deta = estimates_of(sum(totals, EstimateTotals())).deta
    assert deta.low < truth_of(scenes)[3] < deta.high < deta.low + 0.2


def test_no_label_outside_the_labelled_frames_is_read(scenes, tmp_path):
    scene = scenes[1]
    (tmp_path / "tracks.txt").write_text(mot_text(scene.tracks, "tracks"))
    results = []
    for labels in scene.labels, scene.labels.only(scene.labels.numbers[::20]):
        (tmp_path / "labels.txt").write_text(mot_text(labels, "labels"))
        results.append(
            evaluate(tmp_path / "labels.txt", tmp_path / "tracks.txt", label_every=20, fps=10)
        )
    assert results[0].estimated == results[1].estimated
    assert results[0].switches == results[1].switches != []


def test_real_footage_with_most_switches_unseen():
    folder = data("MOT15/PETS09-S2L1")
    files = folder / "gt.txt", folder / "trackers/bytetrack.txt"
    full, sparse = (evaluate(*files, label_every=step, fps=7) for step in (1, 14))
    assert sparse.labelled.mota < full.labelled.mota - 0.05
    for name in "mota", "idf1", "hota":
        estimate = getattr(sparse.estimated, name)
        assert estimate.low < getattr(full.labelled, name) < estimate.high


def test_harmless_holes_do_not_pull_a_pool_down(scenes):
    good = scenes[::2]  # this tracker often drops a box, and seldom loses the object
    totals = (scene.estimate(scene.part(scene.every(5))) for scene in good)
    assert covered(as_array(estimates_of(sum(totals, EstimateTotals()))), truth_of(good)).all()


def test_long_overhead_footage_with_many_holes_and_few_switches():
    sequence = next(overhead_sequences())
    totals = (sequence.estimate(sequence.part(sequence.every(5, phase))) for phase in range(12))
    error = as_array(estimates_of(sum(totals, EstimateTotals())))[:, 0] - truth_of([sequence])
    assert (abs(error[:3]) < 0.01).all()
    assert abs(error[5]) < 1  # switches per object-minute
