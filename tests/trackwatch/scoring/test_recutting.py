"""Parts follow each change of labels, and end as if everything had been cut at once."""

import random
from unittest import mock

import pytest

from tests.support.rig import FPS, START, Rig, imported, labels, scores, stream, tracks
from trackwatch.labelling import importing
from trackwatch.model.stream import Stream
from trackwatch.scoring import rejoining, scorer
from trackwatch.settings import Windows
from trackwatch.store import clips
from trackwatch.store.catalog import Catalog

WINDOWS = Windows(part_seconds=40)


def outline(rig, shadow=""):
    rig.settle()
    return sorted((p.clip, p.first_frame, p.last_frame, p.state) for p in rig.parts(shadow=shadow))


def afresh(rig):
    rig.close()
    (rig.settings.data / "scores.sqlite").unlink()
    return rig.restarted()


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_clips_with_holes_in_any_order(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(rejoining, "LABELS_A_STEP", 20)
    rng, rig = random.Random(seed), Rig(tmp_path, windows=WINDOWS)
    sent = [tracks(n, [n // 50], time=START + n) for n in range(400)]
    shadow = [m | {"shadow": "v2", "frame": m["frame"] + 1000} for m in sent]
    messages = rng.sample(sent + shadow, 800) if seed % 2 else sent + shadow
    for clip in "abc":
        for start in rng.sample(range(360), 3):
            for frame in range(start, start + rng.randrange(1, 100), rng.choice([1, 3, 18])):
                messages.insert(rng.randrange(len(messages)), labels(frame, clip=clip))
    while messages:
        count = rng.randrange(1, 40)
        assert rig.send(messages[:count]) == []
        del messages[:count]
        if rng.random() < 0.05 and (clip := clips.named(rig.catalog, "cam", rng.choice("abc"))):
            clips.remove(rig.catalog, clip)
        rig.scorer.step()

    parts, gauges = outline(rig), scores(rig.scrape())
    counted = [frame for _, first, last, _ in parts for frame in range(first, last + 1)]
    assert len(counted) == len(set(counted)) > 0, "footage counts once"
    assert outline(rig, "v2") == [(c, a + 1000, b + 1000, state) for c, a, b, state in parts]
    rig = afresh(rig)
    assert outline(rig) == parts
    assert scores(rig.scrape()) == pytest.approx(gauges, abs=1e-7)


def test_old_scores_stay_up_while_a_clip_is_cut_anew_and_other_cameras_go_first(
    tmp_path, monkeypatch
):
    rig = Rig(tmp_path, windows=Windows(part_seconds=10))
    sent, labelled = stream(1200)
    rig.send(sent + labelled[3:] + [tracks(1, camera="other")])
    rig.settle()

    def frames(camera):
        return rig.results.total(Stream(camera)).labelled.detected.frames

    monkeypatch.setattr(scorer, "STEP_SECONDS", 0)
    rig.send([labelled[0], labels(1, camera="other")])
    rig.scorer.step()
    assert (frames("cam"), frames("other")) == (237, 1)
    seen = set()
    while rig.scorer.step() == 0:
        seen.add(frames("cam"))
    assert (seen, frames("cam")) == ({237}, 238)


def test_a_misaligned_clip_is_never_pooled_while_it_is_rescored(tmp_path):
    rig = Rig(tmp_path, windows=Windows(part_seconds=10))
    sent, labelled = stream(600)
    for item in (item for message in labelled for item in message["objects"]):
        item["box"] = [2 * edge for edge in item["box"]]
    rig.send(sent + labelled)
    rig = afresh(rig)
    with mock.patch("trackwatch.scoring.time_budget.TimeBudget.left", return_value=False):
        for _ in range(10):
            rig.scorer.step()
            assert rig.results.total(Stream("cam")).labelled.detected.frames == 0
    assert {part.state for part in rig.parts()} == {"misaligned"}


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_import_takes_the_write_lock_only_for_a_few_frames_at_a_time(rig, dry_run):
    rig.send([tracks(n, time=START + n / FPS) for n in range(1000)])
    run, locked = rig.catalog.db.run_each, []

    def counting(statement, rows):
        locked.append(len(rows))
        run(statement, rows)

    other = Catalog(rig.settings.data)
    with mock.patch.object(rig.catalog.db, "run_each", counting):
        if dry_run:
            with other.transaction():
                imported(rig, map(labels, range(1000)), dry_run=True)
        else:
            imported(rig, map(labels, range(1000)))
    assert max(locked, default=0) == (0 if dry_run else importing._FRAMES_A_TRANSACTION)
    assert rig.scrape().get("labelled_frames", window="all") == (None if dry_run else 1000)


def test_tracks_that_come_while_scored_parts_wait_to_be_shown_reach_the_estimates(
    tmp_path, monkeypatch
):
    rig, (sent, labelled) = Rig(tmp_path, windows=Windows(part_seconds=10)), stream(600, every=10)
    late = [message for message in sent[:90] if message["frame"] % 10 != 1]
    rig.send([message for message in sent if message not in late] + labelled)
    monkeypatch.setattr(scorer, "STEP_SECONDS", 0)
    assert rig.scorer.step() == 0
    rig.send(late)
    assert scores(rig.scrape()) == pytest.approx(scores(afresh(rig).scrape()), abs=1e-7)


def test_damage_on_one_camera_costs_another_no_label(rig):
    for camera in ("damaged", "cam"):
        rig.send([make(n, camera=camera) for n in range(1, 21) for make in (tracks, labels)][:30])
    rig.settle()
    rig.catalog.db.run("UPDATE pending SET blocks = zeroblob(99) WHERE id = 1")
    rig.send([labels(5, "Z", "damaged"), labels(5, "Z"), tracks(16), labels(16)])
    scrape = rig.scrape()
    assert scrape.get("labelled_frames", camera="cam", window="all") == 16
    assert scrape.get("store_damaged_files") == 1


def test_a_time_joins_by_the_rate_around_it_however_the_tracks_are_stored(rig):
    def time(frame):
        return START + (frame / 5 if frame <= 100 else 20 + (frame - 100) / 30)

    rig.send(tracks(n, time=time(n)) for n in range(1, 401))
    rig.send(labels(n) | {"frame": None, "time": time(n) + 0.06} for n in range(5, 86, 5))
    rig.archive()
    assert rig.scrape().get("labelled_frames", window="all") == 17
