"""`trackwatch sync`: check a camera's recording against its tracks."""

from __future__ import annotations

import json
from typing import Annotated

import msgspec
import typer

from trackwatch.cli.console import out
from trackwatch.cli.remote import Camera, Http, ask, when
from trackwatch.formats.times import parse_time
from trackwatch.recordings.report import Report
from trackwatch.settings import DEFAULT_HTTP


def command(
    camera: Camera,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Check the footage before this time, not the newest."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    http: Http = DEFAULT_HTTP,
) -> None:
    """Check that a camera's boxes land on its recorded video, and measure their lag.

    It needs no labels. It looks at the last 15 minutes of tracks, and ends with status 1 if it
    finds a problem.
    """
    answer = ask(http, "sync", {"camera": camera, "until": parse_time(until) if until else None})
    report = msgspec.convert(answer, Report)
    if as_json:
        print(json.dumps({key: value for key, value in answer.items() if key != "settings"}))
    else:
        rows = report.rows()
        if report.since is not None:
            rows.insert(1, ("Footage", f"{when(report.since)} to {when(report.until)}"))
        rows += [("Note", note) for note in report.notes]
        rows += [("Problem", problem) for problem in report.problems]
        width = max(len(heading) for heading, _ in rows)
        for heading, text in rows:
            out.print(f"{heading:{width}}  {text}", soft_wrap=True, markup=False)
        if not report.problems:
            out.print("No problem found. See it with “Watch” on the camera's page.", soft_wrap=True)
    if report.problems:
        raise typer.Exit(1)
