"""Takes verdicts, and gives them back as CSV."""

from __future__ import annotations

import csv
import io
import re
from contextlib import closing
from datetime import UTC, datetime

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from trackwatch.model.stream import Stream
from trackwatch.scoring.switches import Switches
from trackwatch.store import verdicts
from trackwatch.store.catalog import Catalog
from trackwatch.store.database import Unwritable
from trackwatch.web.fleet import Fleet
from trackwatch.web.review import query, views

MOST_BYTES = 1000
# Spreadsheets that split at a semicolon or a tab start a cell in the middle of ours.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


class Decision(msgspec.Struct):
    verdict: verdicts.Verdict | None


class Judging:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet

    async def decide(self, request: Request) -> Response:
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > MOST_BYTES:
                raise HTTPException(413, f"A verdict takes at most {MOST_BYTES} bytes.")
        try:
            decision = msgspec.json.decode(body, type=Decision)
        except ValueError as error:
            advice = 'Send {"verdict": "real"}, or "label_error", "unsure" or null.'
            raise HTTPException(400, advice) from error
        await run_in_threadpool(self._store, request, decision.verdict)
        return views.json(decision)

    def download(self, request: Request) -> Response:
        text = io.StringIO()
        writer = csv.DictWriter(text, verdicts.COLUMNS)
        writer.writeheader()
        with closing(Catalog(self._fleet.settings.data)) as catalog:
            camera = query.camera(request, catalog) if "camera" in request.query_params else None
            for row in verdicts.rows(catalog, camera):
                writer.writerow({column: _cell(value) for column, value in row.items()})
        headers = views.HEADERS | {"Content-Disposition": 'attachment; filename="verdicts.csv"'}
        # Without the byte order mark, Excel does not read UTF-8.
        return Response(text.getvalue().encode("utf-8-sig"), 200, headers, "text/csv")

    def _store(self, request: Request, verdict: verdicts.Verdict | None) -> None:
        with self._fleet.store() as (catalog, results):
            camera = query.camera(request, catalog)
            switch = query.switch(
                request, Switches(catalog, results, self._fleet.settings, Stream(camera))
            )
        # A new connection: one that is still reading cannot write once others have.
        try:
            with closing(Catalog(self._fleet.settings.data)) as catalog:
                verdicts.put(catalog, camera, switch, verdict)
        except Unwritable as error:
            raise HTTPException(503, f"The store cannot be written: {error}.") from error


def _cell(value: object) -> object:
    if isinstance(value, float):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="milliseconds")
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
