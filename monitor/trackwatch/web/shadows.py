"""The shadows and their comparisons with production, as /metrics, pages and commands show them."""

from __future__ import annotations

import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from starlette.routing import Route

from trackwatch.metrics.paired import PairedTotals
from trackwatch.model.errors import InputError
from trackwatch.model.stream import Stream
from trackwatch.scoring.difference import Difference
from trackwatch.scoring.shadow_gaps import missed_labels
from trackwatch.service.health import Worker
from trackwatch.store import comparisons, expiry, recordings
from trackwatch.store.catalog import Catalog
from trackwatch.store.comparisons import Change, Differing
from trackwatch.store.results import Results
from trackwatch.web.commands import command
from trackwatch.web.fleet import CameraState, Fleet

PRODUCTION = "production"
MOST_SWITCHES = 10_000  # of each kind in a command's answer, for each camera
_PATIENCE = 60  # seconds that a command waits for comparisons to take in what is stored


class Shadow(NamedTuple):
    """One shadow on one camera."""

    state: CameraState
    difference: Difference

    @property
    def stream(self) -> Stream:
        return self.state.row.stream

    @property
    def left_out(self) -> list[str]:
        """The clips that are misaligned with the shadow, or could not be scored for it."""
        parts = self.state.summary.left_out if self.state.summary else []
        return list(dict.fromkeys(part.clip for part in parts))


class Shadows:
    """Safe to share between threads."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self._known: dict[Stream, tuple[object, Difference]] = {}

    def find(
        self, catalog: Catalog, results: Results, camera: str | None = None, name: str | None = None
    ) -> list[Shadow]:
        """Those of one camera or of all, with one name or any."""
        states = self.fleet.states(catalog, results, camera, shadows=True)
        if camera is None:
            for gone in set(self._known) - {state.row.stream for state in states}:
                self._known.pop(gone, None)
        return [
            Shadow(state, self._difference(results, state.row.stream))
            for state in states
            if name in (None, state.row.shadow)
        ]

    def pooled(self, shadows: list[Shadow]) -> Difference:
        """One shadow over several cameras."""
        totals = sum((each.difference.totals for each in shadows), PairedTotals())
        return Difference(shadows[0].stream.shadow, PRODUCTION, totals, self.fleet.settings.scoring)

    def _difference(self, results: Results, stream: Stream) -> Difference:
        revision, known = comparisons.revision(results, stream), self._known.get(stream)
        if known is None or known[0] != revision:
            totals, scoring = comparisons.total(results, stream), self.fleet.settings.scoring
            known = revision, Difference(stream.shadow, PRODUCTION, totals, scoring)
            self._known[stream] = known
        return known[1]


def by_name(shadows: list[Shadow]) -> dict[str, list[Shadow]]:
    groups: dict[str, list[Shadow]] = {}
    for each in sorted(shadows, key=lambda each: each.stream.shadow):
        groups.setdefault(each.stream.shadow, []).append(each)
    return groups


def awaiting_lag(catalog: Catalog, shadows: list[Shadow]) -> list[str]:
    """A warning for each camera on which labels cannot join until a lag has been measured."""
    return [
        f"camera {camera!r} has more labels, which wait until a lag against its recording is"
        " measured: this is only a part of the comparison, so ask again before labelling more"
        for camera in dict.fromkeys(each.stream.camera for each in shadows)
        if any(each.reason is None for each in recordings.unmeasured(catalog, camera))
    ]


def silences(catalog: Catalog, results: Results, shadows: list[Shadow]) -> list[str]:
    """A warning for each shadow that has fallen silent over labelled footage."""
    return [
        f"shadow {each.stream.shadow!r} of camera {each.stream.camera!r} sent nothing for "
        f"{len(times):,} of the frames labelled since it began, the first at "
        f"{datetime.fromtimestamp(times[0], UTC):%Y-%m-%d %H:%M:%S} UTC, as after a crash; "
        "only footage that both trackers covered is compared"
        for each in shadows
        if (times := missed_labels(catalog, results, each.stream))
    ]


def described(camera: str, differing: Differing) -> dict[str, Any]:
    facts = asdict(differing.switch)
    del facts["reason"]  # only a suspected switch has one
    return {"camera": camera, **facts, "frame": differing.frame, "followed": differing.followed}


class _Which(msgspec.Struct):
    camera: str | None = None
    shadow: str | None = None


def routes(fleet: Fleet) -> list[Route]:
    return [
        command(fleet, "shadows/list", _Which, _list),
        command(fleet, "shadows/compare", _Which, _compare),
        command(fleet, "shadows/remove", _Which, _remove),
    ]


def _list(fleet: Fleet, which: _Which) -> list[dict[str, Any]]:
    with fleet.store() as stores:
        if which.camera is not None:
            fleet.state(*stores, which.camera)
        return [
            {
                "camera": each.stream.camera,
                "name": each.stream.shadow,
                "tracker": each.state.row.tracker,
                "frames": each.state.row.frames_total,
                "last_frame_at": each.state.row.last_frame_at,
                "labelled_frames": each.difference.totals.first.detected.frames,
                "judgement": each.difference.judgement,
                "warnings": awaiting_lag(stores[0], [each]),
            }
            for each in Shadows(fleet).find(*stores, which.camera)
        ]


def _compare(fleet: Fleet, which: _Which) -> dict[str, Any]:
    shadows, warnings, differences = Shadows(fleet), [], []
    if not _wait_for_comparisons(fleet, {stream.camera for stream in _streams(fleet, which)}):
        warnings.append("the monitor is still scoring, so the newest labels are not in this")
    with fleet.store() as (catalog, results):

        def switches(group: list[Shadow], change: Change) -> list[dict[str, Any]]:
            return [
                described(each.stream.camera, differing)
                for each in group
                for differing in comparisons.switches(results, each.stream, change, MOST_SWITCHES)
            ]

        found = shadows.find(catalog, results, which.camera, which.shadow)
        warnings += awaiting_lag(catalog, found) + silences(catalog, results, found)
        complete = not warnings and not any(_unfit_alone(results, each) for each in found)
        for group in by_name(found).values():
            more = {"mended": switches(group, "mended"), "added": switches(group, "added")}
            cameras = [each.stream.camera for each in group]
            differences.append(shadows.pooled(group).as_dict() | more | {"cameras": cameras})
        for each in found:
            for part in each.state.summary.left_out[:1] if each.state.summary else ():
                warnings.append(
                    f"shadow {each.stream.shadow!r} of camera {each.stream.camera!r}: clips left "
                    f"out: {len(each.left_out)}. In {part.clip!r}: "
                    + "; ".join(results.details(part).findings)
                    + ". If these labels fit production, mend the shadow's times or boxes"
                )
    settings = asdict(fleet.settings.scoring)
    rest = {"complete": complete, "settings": settings, "warnings": warnings}
    return {"differences": differences, **rest}


def _unfit_alone(results: Results, shadow: Shadow) -> bool:
    """Whether it is left out of a clip that production is scored on."""
    production = results.left_out(Stream(shadow.stream.camera))
    return bool(set(shadow.left_out) - {part.clip for part in production})


def _wait_for_comparisons(fleet: Fleet, cameras: set[str]) -> bool:
    if not fleet.wait_for_scores(cameras, _PATIENCE):
        return False
    scored_at = time.time()

    def compared(_: Catalog, results: Results) -> bool:
        waiting = (comparisons.waiting_since(results, camera) for camera in cameras)
        return all(since is None or since > scored_at for since in waiting)

    return fleet.wait(compared, Worker.SCORER, _PATIENCE)


def _remove(fleet: Fleet, which: _Which) -> dict[str, Any]:
    if not which.shadow:
        raise InputError("name the shadow to remove")
    streams = _streams(fleet, which)
    with fleet.store() as (catalog, _):
        for stream in streams:
            with catalog.transaction():
                expiry.remove_shadow(catalog, stream)
    cameras = [stream.camera for stream in streams]
    fleet.wait_for_scores(cameras, 10)
    message = f"Removed the shadow {which.shadow}. If it is still sending, it starts again."
    return {"cameras": cameras, "message": message}


def _streams(fleet: Fleet, which: _Which) -> list[Stream]:
    """The shadows that a command means. There is at least one."""
    with fleet.store() as (catalog, results):
        if which.camera is not None:
            fleet.state(catalog, results, which.camera)
        every = [row.stream for row in catalog.streams(which.camera) if row.shadow]
    if found := [stream for stream in every if which.shadow in (None, stream.shadow)]:
        return found
    place = "the monitor" if which.camera is None else f"camera {which.camera!r}"
    if names := ", ".join(map(repr, sorted({stream.shadow for stream in every})[:20])):
        raise InputError(f"{place} has no shadow {which.shadow!r}; it has {names}")
    raise InputError(f'{place} has no shadow; start one with Publisher(..., shadow="NAME")')
