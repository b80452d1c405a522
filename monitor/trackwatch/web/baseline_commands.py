"""The monitor's side of `trackwatch baseline`."""

from __future__ import annotations

import math
from typing import Any

from starlette.routing import Route

from trackwatch.model.errors import InputError
from trackwatch.scoring.baselines import pin, reset
from trackwatch.service.health import Worker
from trackwatch.store import baselines
from trackwatch.web.commands import About, command
from trackwatch.web.fleet import Fleet


def routes(fleet: Fleet) -> list[Route]:
    acts = {"pin": _pin, "reset": _reset, "show": _show}
    return [command(fleet, f"baseline/{name}", About, act) for name, act in acts.items()]


def _pin(fleet: Fleet, about: About) -> None:
    with fleet.store() as (catalog, results):
        state = fleet.state(catalog, results, about.camera or "")
        name, recent = state.name, state.summary.recent if state.summary else []
        times = None
        if about.since is not None or about.until is not None:
            times = about.since or 0, math.inf if about.until is None else about.until
            if next(results.within(state.row.stream, *times), None) is None:
                raise InputError(
                    f"camera {name!r} has no well-aligned clip, or part of"
                    f" {fleet.settings.windows.part_seconds:g} s, wholly between those times"
                )
        elif recent:
            times = min(part.first_time for part in recent), recent[0].last_time
        elif state.report is None or state.report.drift is None:
            raise InputError(f"nothing to pin: {name!r} has no labels and too little footage")
        pin(catalog, name, times)
    _wait_for_watcher(fleet)


def _reset(fleet: Fleet, about: About) -> None:
    with fleet.store() as (catalog, results):
        reset(catalog, results, fleet.state(catalog, results, about.camera or "").name)
    _wait_for_watcher(fleet)


def _wait_for_watcher(fleet: Fleet) -> None:
    fleet.wait(lambda catalog, _: not baselines.orders(catalog), Worker.ARCHIVER, 10)


def _show(fleet: Fleet, about: About) -> dict[str, Any]:
    with fleet.store() as (catalog, results):
        state = fleet.state(catalog, results, about.camera or "")
        chosen = baselines.chosen(catalog).get(state.name, baselines.Baseline())
    parts = state.summary.baseline if state.summary else []
    window = state.summary.windows.get("baseline") if state.summary else None
    return {
        "pinned": chosen.until is not None,
        "times": [parts[0].first_time, parts[-1].last_time] if parts else None,
        "usual": state.report.usual if state.report else {},
        "result": window.as_dict() if window else None,
    }
