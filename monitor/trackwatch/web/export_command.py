"""The monitor's side of `trackwatch export`."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterator
from functools import partial

import msgspec
from anyio import from_thread
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from trackwatch.labelling import exporting
from trackwatch.labelling.importing import require_clip
from trackwatch.model.errors import InputError
from trackwatch.rendering.cache import Cache
from trackwatch.rendering.part_video import write_part_video
from trackwatch.rendering.render_worker import PATIENCE, NotDrawn, in_process
from trackwatch.store.results import PartRow
from trackwatch.web.commands import About, command
from trackwatch.web.fleet import Fleet

_CHUNK = 2**20  # bytes of video in a line
_SECONDS_A_SECOND = 1.3  # of footage, to encode it: with PATIENCE, less than the command waits


class _Export(About):
    video: bool = False


def routes(fleet: Fleet) -> list[Route]:
    return [command(fleet, "export", _Export, _export)]


def _export(fleet: Fleet, about: _Export) -> Response:
    """JSON lines: a header, then each sequence, after the lines of its video if that is wanted."""
    scoring = fleet.settings.scoring
    with fleet.store() as (catalog, results):
        stream = fleet.state(catalog, results, about.camera or "").row.stream
        if about.clip is None:
            parts = list(results.within(stream, -math.inf, math.inf))
        else:  # asked for by name, it comes even if it is misaligned
            parts = results.of_clip(stream, require_clip(catalog, stream.camera, about.clip).id)
        runs = filter(None, map(catalog.run, {part.run for part in parts}))
        if not parts:
            raise InputError(
                "nothing to export: no labels are scored; see `trackwatch labels list`"
            )
        if any(run.points for run in runs):
            raise InputError("MOTChallenge text holds boxes, and this camera sends points")
    if about.video and fleet.settings.camera(stream.camera).recording is None:
        raise InputError(f"--video needs a `recording` in the settings of camera {stream.camera!r}")

    def lines() -> Iterator[bytes]:
        header = {"parts": len(parts), "departures": exporting.departures(scoring)}
        yield msgspec.json.encode(header) + b"\n"
        for part in parts:
            if about.video:
                yield from (msgspec.json.encode(line) + b"\n" for line in _with_video(fleet, part))
                continue
            # Opened for each part, because each may be asked for on another thread.
            with fleet.store() as stores:
                line = msgspec.json.encode(exporting.sequence_of(*stores, part, scoring))
            yield line + b"\n"

    return StreamingResponse(lines(), media_type="application/jsonl")


def _with_video(fleet: Fleet, part: PartRow) -> Iterator[object]:
    # In the cache's folder, which is on the store's disk and is in no backup.
    (folder := Cache.of(fleet.settings).folder).mkdir(exist_ok=True)
    path = folder / f".{secrets.token_hex(8)}.mp4"
    work = partial(write_part_video, fleet.settings, part, path)
    try:
        sequence = from_thread.run(in_process, work, PATIENCE + _SECONDS_A_SECOND * part.seconds)
        with path.open("rb") as file:
            yield from ({"video": chunk} for chunk in iter(partial(file.read, _CHUNK), b""))
    except NotDrawn as error:
        sequence = {"clip": part.clip, "failure": str(error)}
    finally:
        path.unlink(missing_ok=True)
    yield sequence
