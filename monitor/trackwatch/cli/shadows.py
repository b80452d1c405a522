"""`trackwatch shadows`: the trackers that are on trial beside production."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from trackwatch.cli.console import out, warn
from trackwatch.cli.remote import Http, ask, when
from trackwatch.cli.tables import count, print_table, printable
from trackwatch.formats.rows import counted
from trackwatch.settings import DEFAULT_HTTP

command = typer.Typer(
    help="List or remove the trackers that are on trial beside production.", no_args_is_help=True
)

OneCamera = Annotated[str | None, typer.Option(metavar="NAME", help="Default: all cameras.")]


@command.command("list")
def list_(
    camera: OneCamera = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    http: Http = DEFAULT_HTTP,
) -> None:
    """Print each shadow, and how far its comparison with production has got."""
    shadows = ask(http, "shadows/list", {"camera": camera})
    for warning in dict.fromkeys(warning for each in shadows for warning in each["warnings"]):
        warn(warning)
    if as_json:
        print(json.dumps({"shadows": shadows}))
    elif not shadows:
        out.print('No shadows. Start one with Publisher(..., shadow="NAME").')
    else:
        rows = [
            [
                *(printable(each[key]) for key in ("name", "camera", "judgement")),
                when(each["last_frame_at"]),
                *(count(each[key]) for key in ("frames", "labelled_frames")),
            ]
            for each in shadows
        ]
        print_table(
            ["Shadow", "Camera", "Judged", "Last frame", "Frames", "Labelled"], rows, left=4
        )


@command.command()
def remove(
    name: Annotated[str, typer.Argument(help="The shadow.")],
    camera: OneCamera = None,
    http: Http = DEFAULT_HTTP,
) -> None:
    """Remove a shadow's tracks, scores and series. Labels stay. Stop its tracker first."""
    cameras = ask(http, "shadows/remove", {"camera": camera, "shadow": name})["cameras"]
    out.print(f"Removed the shadow {printable(name)} from {counted(len(cameras), 'camera')}.")
