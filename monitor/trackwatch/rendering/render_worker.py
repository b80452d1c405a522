"""Has videos and thumbnails drawn by a process of their own, one at a time, videos first."""

from __future__ import annotations

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from trackwatch.metrics.scoring import Scoring
from trackwatch.model.switches import Listed
from trackwatch.rendering.cache import Cache, Rendered
from trackwatch.rendering.excerpt import Excerpt
from trackwatch.store.catalog import Catalog
from trackwatch.store.results import Results
from trackwatch_overlays import Recording, VideoError

log = logging.getLogger(__name__)

NICENESS = 5
PATIENCE = 180  # seconds for one job, after which the process counts as hung
IDLE_SECONDS = 600  # after which it ends, to give its memory back


class NotDrawn(Exception):
    """Its text is for the user."""


@dataclass(frozen=True)
class Job:
    name: str  # in the cache
    data: Path
    camera: str
    switch: Listed
    scoring: Scoring
    recording: Recording | None

    @property
    def is_video(self) -> bool:
        return self.name.endswith(".mp4")


class RenderWorker:
    """For one event loop. Waiting here takes no thread, so /metrics always finds one."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._worker: tuple[BaseProcess, Connection] | None = None
        self._drawing, self._next_thumbnail = asyncio.Lock(), asyncio.Lock()

    async def render(self, job: Job, abandoned: Callable[[], Awaitable[bool]]) -> Rendered:
        if rendered := self._cache.get(job.name):
            return rendered
        # Thumbnails queue among themselves first, so a video has at most one of them ahead of it.
        async with nullcontext() if job.is_video else self._next_thumbnail, self._drawing:
            if await abandoned():
                raise NotDrawn("nobody is waiting for it")
            return self._cache.get(job.name) or await self._draw(job)

    async def _draw(self, job: Job) -> Rendered:
        for _ in range(2):  # the process may have died, or ended from idleness
            answer = None
            try:
                answer = await self._ask(job)
            except TimeoutError:
                raise NotDrawn(f"it took more than {PATIENCE} s") from None
            except (EOFError, OSError):
                continue
            finally:
                if answer is None:
                    self._dismiss()
            if isinstance(answer, str):
                raise NotDrawn(answer)
            return answer
        raise NotDrawn("the drawing process died")

    async def _ask(self, job: Job) -> Rendered | str:
        if self._worker is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs, self._cache), daemon=True)
            with theirs:
                process.start()
            self._worker = process, ours
        pipe, loop, answered = self._worker[1], asyncio.get_running_loop(), asyncio.Event()
        pipe.send(job)
        loop.add_reader(pipe, answered.set)
        try:
            await asyncio.wait_for(answered.wait(), PATIENCE)
        finally:
            loop.remove_reader(pipe)
        answer: Rendered | str = pipe.recv()
        return answer

    def _dismiss(self) -> None:
        if self._worker:
            (process, pipe), self._worker = self._worker, None
            pipe.close()
            process.kill()


def _work(pipe: Connection, cache: Cache) -> None:
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while pipe.poll(IDLE_SECONDS):
            job = pipe.recv()
            try:
                answer: Rendered | str = _drawn(job, cache)
            except Exception as error:
                expected = isinstance(error, VideoError | OSError)
                log.error(
                    "cannot draw a switch of %r: %s", job.camera, error, exc_info=not expected
                )
                answer = str(error)
            pipe.send(answer)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _drawn(job: Job, cache: Cache) -> Rendered:
    # Imported here, which keeps OpenCV and FFmpeg out of the web process.
    from trackwatch_overlays.render import render_clip, render_thumbnail

    with closing(Catalog(job.data)) as catalog, closing(Results(job.data)) as results:
        scene, switch = Excerpt(catalog, results, job.camera, job.switch).scene(job.scoring)
    if not len(scene.tracks.numbers):
        raise VideoError("its tracks have expired, or are in a damaged file")
    arguments = scene, switch, cache.folder / job.name, job.recording
    if job.is_video:
        clip = render_clip(*arguments)
        rendered = Rendered(clip.problem, clip.numbers, clip.times)
    else:
        rendered = Rendered(render_thumbnail(*arguments))
    cache.add(job.name, rendered)
    return rendered
