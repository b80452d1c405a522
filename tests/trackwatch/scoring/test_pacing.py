"""A busy scorer keeps labels back until somebody reads the scores."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest import mock

import pytest

from tests.support.processes import Scrape, fetch, wait_for
from tests.support.review import served
from tests.support.rig import Rig, scores, stream
from trackwatch.metrics.part import Part
from trackwatch.model.stream import Stream
from trackwatch.scoring import pacing
from trackwatch.scoring.time_budget import PUT_OFF_SECONDS, TimeBudget
from trackwatch.service.scorer import new_scorer
from trackwatch.web import freshness

SENT, LABELLED = stream(400)


@pytest.fixture
def clock(monkeypatch):
    """A list whose one item is the time, on a scorer with no time to spare."""
    now, offset = [time.time()], time.monotonic() - time.time()
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr(time, "monotonic", lambda: now[0] + offset)
    monkeypatch.setattr(TimeBudget, "left", lambda _, waited=0: waited >= PUT_OFF_SECONDS)
    return now


def start(rig, clock):
    rig.send(SENT + LABELLED[:20])
    rig.score()
    clock[0] += 1
    rig.scorer.step()


def shown(rig):
    return rig.results.total(Stream("cam")).labelled.detected.frames


def test_labels_wait_for_a_reader_and_are_then_solved_together(rig, clock):
    start(rig, clock)
    with mock.patch.object(Part, "totals", autospec=True, side_effect=Part.totals) as solve:
        for label in LABELLED[20:27]:
            clock[0] += 2
            rig.send([label])
            rig.scorer.step()
        assert shown(rig) == 20 and rig.health.readers.should_wait
        rig.health.readers.look()
        clock[0] += 0.9  # the scorer was in the middle of something
        rig.scorer.step()
    assert shown(rig) == 27 and not rig.health.readers.should_wait
    assert solve.call_count == 1


def test_without_a_reader_scores_and_estimates_still_follow_within_30_seconds(rig, clock, tmp_path):
    start(rig, clock)
    began, estimated_at = clock[0], {}
    for count, label in enumerate(LABELLED[20:], 21):
        rig.send([label])
        for _ in range(2):
            clock[0] += 1
            rig.scorer.step()
        estimated_at.setdefault(rig.results.total(Stream("cam")).estimated.labels, clock[0])
        assert count - shown(rig) < 15
    times = [began, *estimated_at.values(), clock[0]]
    assert max(b - a for a, b in pairwise(times)) <= 30 and len(estimated_at) < 8

    calm = Rig(tmp_path / "calm")
    calm.send(SENT + LABELLED)
    assert scores(rig.scrape()) == pytest.approx(scores(calm.scrape()), abs=1e-7)


def test_the_lag_of_estimates_counts_the_time_that_their_labels_were_kept_back(rig, clock):
    start(rig, clock)
    rig.send(LABELLED[20:22])
    rig.scorer.step()
    clock[0] += 10
    rig.score()
    assert shown(rig) == 22
    assert clock[0] - rig.results.waiting_since() == pytest.approx(10)


def test_a_restart_loses_no_label_that_was_kept_back(rig, clock):
    start(rig, clock)
    rig.send(LABELLED[20:])
    rig.scorer.step()
    assert shown(rig) == 20
    assert rig.restarted().scrape().get("labelled_frames", window="all") == len(LABELLED)


def test_a_request_waits_for_the_labels_that_were_kept_back(rig, monkeypatch):
    monkeypatch.setattr(TimeBudget, "left", lambda *_: False)
    monkeypatch.setattr(freshness, "PATIENCE", 60)
    monkeypatch.setattr(pacing, "PATIENCE", 60)
    rig.send(SENT + LABELLED[:20])
    rig.score()
    with served(rig.settings) as client, ThreadPoolExecutor() as pool:
        scorer = new_scorer(rig.catalog, rig.results, rig.settings, client.health)
        for _ in range(2):
            scorer.step()
        rig.send(LABELLED[20:27])
        scorer.step()
        client.get("/healthz")
        scorer.step()
        assert shown(rig) == 20
        page = pool.submit(fetch, f"{client.url}/metrics")
        wait_for(lambda: scorer.step() and page.done())
    assert Scrape(page.result().decode()).get("labelled_frames", window="all") == 27


def test_a_request_is_answered_although_the_scorer_hangs_with_labels_kept_back(rig):
    with served(rig.settings) as client:
        client.health.readers.ask_to_wait()
        assert b"trackwatch_scoring_lag_seconds" in fetch(f"{client.url}/metrics")
