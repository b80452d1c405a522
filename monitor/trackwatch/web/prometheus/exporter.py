"""/metrics. It divides stored sums and matches nothing."""

from __future__ import annotations

import shutil
import time
from importlib.metadata import version
from urllib.parse import urlencode

import msgspec

from trackwatch import drift
from trackwatch.metrics.hota import ALPHAS
from trackwatch.metrics.scores import Scores
from trackwatch.service.health import Health
from trackwatch.store.archive import Archive
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.store.windows import Summary, Window
from trackwatch.web.fleet import CameraState, Fleet
from trackwatch.web.prometheus.exposition import Lines, Readings, lines_of, page
from trackwatch.web.prometheus.series import ESTIMATES, SCORES

MOST_CLASSES = 10
_BY_GROUP = ("mota", "idf1", "hota", "deta", "assa")
_ALPHAS = [f"{alpha:.2f}" for alpha in ALPHAS]


class Exporter:
    """Safe to share between threads."""

    def __init__(self, fleet: Fleet, health: Health) -> None:
        self._fleet, self._health = fleet, health
        self._written: dict[str, tuple[Summary, Lines]] = {}

    def text(self, only: str | None = None) -> str:
        settings = self._fleet.settings
        with self._fleet.store() as (catalog, results):
            groups = [lines_of(self._monitor(catalog, results), {})]
            states = self._fleet.states(catalog, results, only)
        for state in states:
            name = state.camera.name
            common = {"camera": name, **settings.camera(name).labels}
            groups.append(lines_of(_camera(state, settings.url), common))
            if state.summary and state.summary.recent:
                kept = self._written.get(name)
                if kept is None or kept[0] is not state.summary:
                    kept = state.summary, lines_of(_labels(state.summary), common)
                    self._written[name] = kept
                groups.append(kept[1])
        return page(groups)

    def _monitor(self, catalog: Catalog, results: Results) -> Readings:
        settings, archive = self._fleet.settings, Archive(catalog)
        for reason, count in self._health.refused().items():
            yield "refused_messages_total", {"reason": reason.value}, count
        yield "store_bytes", {}, archive.bytes()
        yield "store_limit_bytes", {}, settings.retention.bytes
        yield "store_free_bytes", {}, shutil.disk_usage(settings.data).free
        yield "store_writable", {}, self._health.writable
        yield "store_damaged_files", {}, len(archive.damaged())
        yield "scoring_lag_seconds", {}, _lag(catalog, results)
        scoring = msgspec.to_builtins(settings.scoring)
        yield "scoring_info", {k: msgspec.json.encode(v).decode() for k, v in scoring.items()}, 1
        yield "build_info", {"version": version("trackwatch")}, 1


def _lag(catalog: Catalog, results: Results) -> float:
    now = time.time()
    waiting = [
        catalog.value("SELECT arrived FROM changes WHERE id > ? LIMIT 1", results.last_change()),
        *results.db.execute("SELECT min(due) FROM parts WHERE due IS NOT NULL").fetchone(),
        *results.db.execute("SELECT min(since) FROM unscored").fetchone(),
    ]
    return now - min([now, *filter(None, waiting)])


def _camera(state: CameraState, url: str) -> Readings:
    camera = state.camera
    review = f"{url}/camera?{urlencode({'name': camera.name})}"
    yield "camera_info", {"tracker": camera.tracker or "", "review_url": review}, 1
    yield "frames_total", {}, camera.frames_total
    yield "stored_frames", {}, camera.stored_frames
    yield "missing_frames", {}, camera.missing_frames
    yield "unjoined_labels", {}, camera.waiting_labels
    yield "last_frame_timestamp_seconds", {}, camera.last_frame_at
    yield "last_label_timestamp_seconds", {}, camera.last_label_at
    if report := state.report:
        yield from _drift("tracks", report, drift.SIGNALS)
        for name, signals in (("signal", report.signals), ("signal_usual", report.usual)):
            for signal, value in signals.items():
                yield name, {"signal": signal}, value


def _drift(source: str, found: drift.Report | drift.Judgement, causes: tuple[str, ...]) -> Readings:
    if found.drift is not None:
        yield "identity_drift", {"source": source}, found.drift
        for cause in causes:
            yield "drift_cause", {"source": source, "signal": cause}, cause in found.causes


def _labels(summary: Summary) -> Readings:
    yield "misaligned_clips", {}, summary.misaligned_clips
    yield from _drift("labels", summary.judgement, drift.SCORES)
    for title, window in summary.windows.items():
        for name, labels, value in _window(window, poolable=title != "baseline"):
            yield name, {"window": title, **labels}, value
    largest = sorted(summary.classes.items(), key=lambda item: (-_boxes(item[1]), item[0]))
    for kind, groups in (("class", largest[:MOST_CLASSES]), ("size", summary.sizes.items())):
        for group, scores in groups:
            for score in _BY_GROUP if group else ():
                labels = {"window": "recent", kind: group, "score": score}
                yield f"{kind}_score", labels, getattr(scores, score)


def _boxes(scores: Scores) -> int:
    return (scores.tp or 0) + (scores.fn or 0)


def _window(window: Window, *, poolable: bool) -> Readings:
    scores, totals = window.scores, window.sums.labelled
    for name in SCORES:
        yield name, {}, getattr(scores, name)
    for name in ESTIMATES:
        if interval := getattr(window.estimates, name):
            yield f"{name}_estimate", {}, interval.value
            yield f"{name}_estimate_low", {}, interval.low
            yield f"{name}_estimate_high", {}, interval.high
    for caveat in window.estimates.caveats:
        yield "estimate_caveat", {"reason": caveat}, 1
    yield "error_rate", {"kind": "miss"}, scores.miss_rate
    yield "error_rate", {"kind": "false_positive"}, scores.false_positive_rate
    yield "error_rate", {"kind": "switch"}, scores.idsw_rate
    yield "labelled_frames", {}, totals.detected.frames
    if not (seen := totals.identified).frames:
        return
    yield "identity_switches", {}, totals.switches
    yield "label_boxes", {}, seen.labels
    yield "track_boxes", {}, seen.tracks
    yield "matched_boxes", {}, seen.matches
    yield "identity_matched_boxes", {}, totals.id_matches
    if poolable:
        # A running sum can leave -1e-13, and PromQL takes its root.
        association = totals.association.clip(0).tolist()
        for name, values in (("matches", seen.hota_matches.tolist()), ("association", association)):
            for alpha, value in zip(_ALPHAS, values, strict=True):
                yield f"hota_{name}", {"alpha": alpha}, value
