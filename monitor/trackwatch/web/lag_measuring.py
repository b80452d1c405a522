"""Has the lags on which labels wait measured, in the processes that also draw excerpts."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial

from trackwatch.recordings.clock import STRETCH, timed_recordings
from trackwatch.rendering.render_worker import NotDrawn, in_process
from trackwatch.settings import Settings
from trackwatch.store import recordings
from trackwatch.store.catalog import Catalog
from trackwatch.store.database import Damaged, Unwritable

# In seconds.
PAUSE, PATIENCE, FORGET_EVERY = 0.5, 600, 3600


@asynccontextmanager
async def measuring_lags(settings: Settings) -> AsyncIterator[None]:
    task = asyncio.create_task(_keep_measuring(settings))
    try:
        yield
    finally:
        task.cancel()


async def _keep_measuring(settings: Settings) -> None:
    forget_at = time.time() + FORGET_EVERY
    while timed_recordings(settings):
        # Other processes report a store that cannot be used, and `in_process` logs its failures.
        with suppress(NotDrawn, Damaged, Unwritable):
            if time.time() > forget_at:
                forget_at = time.time() + FORGET_EVERY
                await asyncio.to_thread(_forget_expired, settings)
            if await asyncio.to_thread(_any_due, settings):
                await in_process(partial(_measure, settings), PATIENCE)
                continue
        await asyncio.sleep(PAUSE)


def _any_due(settings: Settings) -> bool:
    with closing(Catalog(settings.data)) as catalog:
        return bool(recordings.due_needs(catalog, time.time(), 1))


def _forget_expired(settings: Settings) -> None:
    with closing(Catalog(settings.data)) as catalog, catalog.transaction():
        recordings.forget_expired(catalog, STRETCH)


def _measure(settings: Settings) -> None:
    """In another process."""
    from trackwatch.recordings.needs import measure_needed

    with closing(Catalog(settings.data)) as catalog:
        measure_needed(catalog, settings, time.time())
