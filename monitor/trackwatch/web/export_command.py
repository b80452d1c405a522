"""The monitor's side of `trackwatch export`."""

from __future__ import annotations

import math
from collections.abc import Iterator

import msgspec
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from trackwatch.labelling import exporting
from trackwatch.labelling.importing import require_clip
from trackwatch.model.errors import InputError
from trackwatch.web.commands import About, command
from trackwatch.web.fleet import Fleet


def routes(fleet: Fleet) -> list[Route]:
    return [command(fleet, "export", About, _export)]


def _export(fleet: Fleet, about: About) -> Response:
    """JSON lines: a header, then each sequence."""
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

    def lines() -> Iterator[bytes]:
        header = {"parts": len(parts), "departures": exporting.departures(scoring)}
        yield msgspec.json.encode(header) + b"\n"
        for part in parts:
            # Opened for each part, because each may be asked for on another thread.
            with fleet.store() as stores:
                line = msgspec.json.encode(exporting.sequence_of(*stores, part, scoring))
            yield line + b"\n"

    return StreamingResponse(lines(), media_type="application/jsonl")
