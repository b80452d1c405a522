"""Each page's data, which goes out as JSON or fills its template."""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any, NamedTuple

from starlette.requests import Request

from trackwatch.model.stream import Stream
from trackwatch.model.switches import Listed
from trackwatch.rendering.excerpt import Excerpt
from trackwatch.scoring.switches import Switches
from trackwatch.service.health import Health
from trackwatch.store import baselines, verdicts
from trackwatch.store.catalog import Catalog
from trackwatch.web.fleet import Fleet
from trackwatch.web.review import query, search
from trackwatch.web.review.history import MOST_PARTS, History
from trackwatch.web.review.status import PROBLEMS, CameraStatus, MonitorStatus

SWITCHES_A_PAGE = 24


class Content(NamedTuple):
    data: dict[str, Any]  # the JSON, which is a promise
    extras: dict[str, Any]  # for the template alone


class Pages:
    def __init__(self, fleet: Fleet, health: Health) -> None:
        self._fleet, self._health, self._settings = fleet, health, fleet.settings

    def fleet(self, request: Request) -> Content:
        with self._fleet.store() as (catalog, results):
            monitor = MonitorStatus.of(self._health, catalog, results)
            states = self._fleet.states(catalog, results)
        now, words = time.time(), request.query_params.get("q", "")
        cameras = [CameraStatus.of(state, self._settings, now) for state in states]
        counts = {name: sum(name in each.problems for each in cameras) for name in PROBLEMS}
        cameras = [each for each in cameras if search.matches(each, words)]
        if problem := query.choice(request, "state", PROBLEMS):
            cameras = [each for each in cameras if problem in each.problems]
        cameras.sort(key=CameraStatus.rank)
        return Content(
            {"monitor": monitor, "cameras": cameras},
            {"words": words, "total": len(states), "counts": counts, "to": self._settings.listen},
        )

    def camera(self, request: Request) -> Content:
        settings, wanted = self._settings, query.wanted(request)
        with self._fleet.store() as (catalog, results):
            name = query.camera(request, catalog, "name")
            (state,) = self._fleet.states(catalog, results, name)
            switches = Switches(catalog, results, settings, Stream(name))
            page = switches.page(wanted, SWITCHES_A_PAGE, query.start(request))
            history = History(catalog, results, settings.scoring, name, wanted)
            newest = history.newest(settings.windows.part_seconds)
            parts, report, summary = newest[:MOST_PARTS], state.report, state.summary
            data = {
                "monitor": MonitorStatus.of(self._health, catalog, results),
                "camera": CameraStatus.of(state, settings, time.time()),
                "signals": report.signals if report else {},
                "usual_signals": report.usual if report else {},
                "parts": [history.stretch([part]) for part in parts],
                "clips": history.clips(parts),
                "tracker_changes": history.changes(),
                "switches": [_judged(catalog, name, switch) for switch in page.switches],
                "older": page.rest,
            }
            extras = {
                "row": state.row,
                "unjoined_labels": state.unjoined_labels,
                "wanted": wanted,
                "earlier": newest[-1].last_time if len(newest) > MOST_PARTS else None,
                "recent_clips": history.clips(summary.recent + summary.left_out if summary else []),
                "pinned": baselines.chosen(catalog).get(name, baselines.Baseline()).until
                is not None,
                "recording": settings.camera(name).recording,
                "to": settings.listen,
            }
        return Content(data, extras)

    def switch(self, request: Request) -> Content:
        wanted = query.wanted(request)
        with self._fleet.store() as (catalog, results):
            camera = query.camera(request, catalog)
            switches = Switches(catalog, results, self._settings, Stream(camera))
            switch = query.switch(request, switches)
            newer, older = (switches.page(wanted, 1, switch.id, newer=n) for n in (True, False))
            *_, placed = Excerpt(catalog, results, camera, switch).read()
            data = {
                "camera": camera,
                "switch": _judged(catalog, camera, switch) | {"frame": placed.frame},
                "newer": newer.switches[0].id if newer.switches else None,
                "older": older.switches[0].id if older.switches else None,
            }
        recording = self._settings.camera(camera).recording
        return Content(data, {"further": older.rest, "recording": recording})


def _judged(catalog: Catalog, camera: str, switch: Listed) -> dict[str, Any]:
    return asdict(switch) | {"verdict": verdicts.get(catalog, camera, switch.id)}
