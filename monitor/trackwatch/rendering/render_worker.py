"""Has video decoded and drawn in other processes, which keeps FFmpeg out of the web process."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import traceback
from collections.abc import Awaitable, Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from anyio import BrokenWorkerProcess, fail_after, to_process

from trackwatch.rendering.cache import Cache, Rendered
from trackwatch_overlays import VideoError

log = logging.getLogger(__name__)

T = TypeVar("T")

NICENESS = 5
PATIENCE = 180  # seconds for one job, after which its process counts as hung
IDLE_SECONDS = 600  # after which a process ends, to give its memory back


class NotDrawn(Exception):
    """Its text is for the user."""


class Job(Protocol):
    """It is pickled, and drawn in another process."""

    def draw(self, output: Path) -> Rendered: ...


class RenderWorker:
    """Draws one video and one picture at a time, so that neither queues behind the other.

    For one event loop. Waiting here takes no thread, so /metrics always finds one.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._video, self._picture, self._adding = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()

    async def render(
        self, name: str, job: Job, abandoned: Callable[[], Awaitable[bool]]
    ) -> Rendered:
        if rendered := self._cache.get(name):
            return rendered
        is_video = name.endswith(".mp4")
        async with self._video if is_video else self._picture:
            if not is_video:
                async with self._video:  # somebody is waiting for that, and cores may be few
                    pass
            if await abandoned():
                raise NotDrawn("nobody is waiting for it")
            if rendered := self._cache.get(name):
                return rendered
            rendered = await in_process(partial(job.draw, self._cache.folder / name))
            async with self._adding:
                await asyncio.to_thread(self._cache.add, name, rendered)
            return rendered


class _Failure(NamedTuple):
    message: str
    trace: str


async def in_process(work: Callable[[], T], seconds: float | None = None) -> T:
    """Raises NotDrawn if it fails, or takes longer than `seconds` or PATIENCE."""
    seconds = seconds or PATIENCE
    for _ in range(2):  # the process may have died, or ended from idleness
        try:
            with fail_after(seconds):
                answer = await to_process.run_sync(_attempt, work, seconds, cancellable=True)
        except BrokenWorkerProcess:
            continue
        except TimeoutError:
            raise NotDrawn(f"it took more than {seconds:g} s") from None
        if isinstance(answer, _Failure):
            level = logging.ERROR if answer.trace else logging.WARNING
            log.log(level, "cannot use video: %s", answer.trace or answer.message)
            raise NotDrawn(answer.message)
        return answer
    raise NotDrawn("the drawing process died")


def _attempt(work: Callable[[], T], seconds: float) -> T | _Failure:
    _set_up_process()
    signal.alarm(int(seconds) + 10)  # ends a hung process also if the monitor has been killed
    try:
        return work()
    except (VideoError, OSError) as error:
        return _Failure(str(error), "")
    except Exception as error:
        return _Failure(str(error), traceback.format_exc())
    finally:
        signal.alarm(IDLE_SECONDS)


@cache
def _set_up_process() -> None:
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's to handle
    # Nobody reads the pipe that is its standard error, and libjpeg's warnings would fill that.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
