"""Serves the video and the thumbnail of a switch."""

from __future__ import annotations

import asyncio
import re
from importlib.metadata import version

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response

from trackwatch.model.stream import Stream
from trackwatch.rendering.cache import NAME_PATTERN, Cache, Rendered
from trackwatch.rendering.excerpt import Excerpt
from trackwatch.rendering.render_worker import Job, NotDrawn, RenderWorker
from trackwatch.scoring.switches import Switches
from trackwatch.web.fleet import Fleet
from trackwatch.web.review import query, views


class Media:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._cache = fleet, Cache.of(fleet.settings)
        self._worker, self._version = RenderWorker(self._cache), version("trackwatch")
        self._preparing = {suffix: asyncio.Lock() for suffix in (".mp4", ".jpg")}

    async def thumbnail(self, request: Request) -> Response:
        name, _ = await self._rendered(request, ".jpg")
        return self._file(name)

    async def video(self, request: Request) -> Response:
        """A player asks for ranges. They must be of one file, although a recording may grow."""
        name, _ = await self._rendered(request, ".mp4")
        return RedirectResponse(f"cache/{name}", headers=views.HEADERS)

    async def player(self, request: Request) -> Response:
        name, rendered = await self._rendered(request, ".mp4")
        return views.json({"url": f"cache/{name}", **vars(rendered)})

    async def cached(self, request: Request) -> Response:
        return self._file(request.path_params["name"])

    def _file(self, name: str) -> Response:
        path = self._cache.folder / name
        if not (re.fullmatch(NAME_PATTERN, name) and path.is_file()):
            raise HTTPException(404, "This file has left the cache. Open its switch again.")
        return FileResponse(path, headers=views.HEADERS)

    async def _rendered(self, request: Request, suffix: str) -> tuple[str, Rendered]:
        # One at a time, and not on the threads of /metrics: a recorder's network share may hang.
        async with self._preparing[suffix]:
            job = await asyncio.to_thread(self._job, request, suffix)
        try:
            return job.name, await self._worker.render(job, request.is_disconnected)
        except NotDrawn as error:
            raise HTTPException(503, f"This switch could not be drawn: {error}.") from error

    def _job(self, request: Request, suffix: str) -> Job:
        settings = self._fleet.settings
        with self._fleet.store() as (catalog, results):
            camera = query.camera(request, catalog)
            switch = query.switch(request, Switches(catalog, results, settings, Stream(camera)))
            recording = settings.camera(camera).recording
            source = Excerpt(catalog, results, camera, switch).fingerprint(recording)
        name = Cache.name([self._version, settings.scoring, source], suffix)
        return Job(name, settings.data, camera, switch, settings.scoring, recording)
