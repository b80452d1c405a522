"""The routes behind `labels`, `export` and `baseline`. They are private to the command line."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from trackwatch.model.errors import InputError
from trackwatch.store import baselines, clips, exporting, importing, windows
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch.web.fleet import CameraState, Fleet

T = TypeVar("T")


class About(msgspec.Struct):
    camera: str | None = None
    clip: str | None = None
    since: float | None = None
    until: float | None = None


class Commands:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._settings = fleet, fleet.settings

    def routes(self) -> list[Route]:
        return [
            self._route("runs", About, self._runs),
            self._route("labels/import", importing.Upload, self._import),
            self._route("labels/list", About, self._list),
            self._route("labels/remove", About, self._remove),
            self._route("export", About, self._export),
            self._route("baseline/pin", About, self._pin),
            self._route("baseline/reset", About, self._reset),
            self._route("baseline/show", About, self._show),
        ]

    def _route(self, name: str, kind: type[T], act: Callable[[Catalog, Results, T], Any]) -> Route:
        most = self._settings.limits.clip_bytes

        def run(body: bytes) -> Response:
            try:
                given = msgspec.json.decode(body, type=kind)
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"the monitor cannot use this request: {error}") from error
            with self._fleet.store() as (catalog, results):
                answer = act(catalog, results, given)
            if isinstance(answer, Response):
                return answer
            return Response(msgspec.json.encode(answer), media_type="application/json")

        async def endpoint(request: Request) -> Response:
            if int(request.headers.get("content-length", most + 1)) > most:
                # Closing on a sender that is still writing would hide the reason from it.
                async for _ in request.stream():
                    pass
                raise InputError(f"the clip is over {most} bytes (limits.clip_bytes); split it")
            return await run_in_threadpool(run, await request.body())

        return Route(f"/commands/{name}", endpoint, methods=["POST"])

    def _runs(self, catalog: Catalog, _: Results, about: About) -> Any:
        return [
            {"name": run.name, "size": run.size, "fps": run.fps}
            for run in catalog.runs(about.camera or "")
        ]

    def _import(self, catalog: Catalog, _: Results, upload: importing.Upload) -> Any:
        clips_named = {(message.camera, message.clip) for message in upload.frames}
        if len(clips_named) != 1 or len(upload.frames) != len(upload.file_frames):
            raise InputError("an import holds the labelled frames of one clip")
        return importing.import_clip(catalog, upload, self._settings)

    def _list(self, catalog: Catalog, results: Results, about: About) -> Any:
        if about.camera is not None:
            self._state(catalog, results, about)
        return clips.list_clips(catalog, about.camera)

    def _remove(self, catalog: Catalog, _: Results, about: About) -> Any:
        return clips.remove_clip(catalog, about.camera or "", about.clip or "")

    def _export(self, catalog: Catalog, results: Results, about: About) -> Response:
        """JSON lines: a header, then each sequence."""
        camera, scoring = self._state(catalog, results, about).camera.name, self._settings.scoring
        if about.clip is not None:
            clips.require_clip(catalog, camera, about.clip)
        query = "camera = ? AND clip = coalesce(?, clip) ORDER BY last_time"
        parts = list(results.parts(query, camera, about.clip))
        if not parts:
            raise InputError(
                "nothing to export: no labels are joined; see `trackwatch labels list`"
            )
        if any(catalog.run(run).points for run in {part.run for part in parts}):
            raise InputError("MOTChallenge text holds boxes, and this camera sends points")

        def lines() -> Iterator[bytes]:
            header = {"parts": len(parts), "departures": exporting.departures(scoring)}
            yield msgspec.json.encode(header) + b"\n"
            for part in parts:
                # Opened for each part, because each may be asked for on another thread.
                with self._fleet.store() as (catalog, _):
                    line = msgspec.json.encode(exporting.sequence_of(catalog, part, scoring))
                yield line + b"\n"

        return StreamingResponse(lines(), media_type="application/jsonl")

    def _pin(self, catalog: Catalog, results: Results, about: About) -> None:
        state = self._state(catalog, results, about)
        name, recent = state.camera.name, state.summary.recent if state.summary else []
        times = None
        if about.since is not None or about.until is not None:
            times = about.since or 0, math.inf if about.until is None else about.until
            if not list(results.parts(f"{windows.WITHIN} LIMIT 1", name, *times)):
                raise InputError(
                    f"camera {name!r} has no well-aligned clip, or part of"
                    f" {self._settings.windows.part_seconds:g} s, wholly between those times"
                )
        elif recent:
            times = min(part.first_time for part in recent), recent[0].last_time
        elif state.report is None or state.report.drift is None:
            raise InputError(f"nothing to pin: {name!r} has no labels and too little footage")
        baselines.pin(catalog, name, times, self._settings.drift)

    def _reset(self, catalog: Catalog, results: Results, about: About) -> None:
        name = self._state(catalog, results, about).camera.name
        baselines.reset(catalog, name, self._settings.drift)

    def _show(self, catalog: Catalog, results: Results, about: About) -> Any:
        state = self._state(catalog, results, about)
        chosen = windows.baselines(catalog).get(state.camera.name, windows.Baseline())
        parts = state.summary.baseline if state.summary else []
        window = state.summary.windows.get("baseline") if state.summary else None
        return {
            "pinned": chosen.until is not None,
            "times": [parts[0].first_time, parts[-1].last_time] if parts else None,
            "usual": state.report.usual if state.report else {},
            "result": window.as_dict() if window else None,
        }

    def _state(self, catalog: Catalog, results: Results, about: About) -> CameraState:
        for state in self._fleet.states(catalog, results, about.camera or ""):
            return state
        known = ", ".join(repr(camera.name) for camera in catalog.cameras()[:20]) or "none"
        raise InputError(f"the monitor has no camera {about.camera!r}; it has {known}")
