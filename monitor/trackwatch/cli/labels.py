from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from rich.table import Table
from rich.text import Text

from trackwatch.cli.console import err, out, warn
from trackwatch.cli.inputs import with_reading
from trackwatch.cli.remote import Camera, Http, ask, when
from trackwatch.cli.tables import print_result
from trackwatch.formats import Loaded, Reading, read_labels, warnings_of
from trackwatch.formats.limits import MAX_FRAME_NUMBER
from trackwatch.formats.times import parse_time
from trackwatch.model.errors import InputError
from trackwatch.model.labelled_frame import Address, LabelledFrame, columns_of_frames
from trackwatch.settings import DEFAULT_HTTP

command = typer.Typer(
    help="Import, list and remove a running monitor's labels.", no_args_is_help=True
)

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]

_CHANGES = {
    "new": ("Imported", "Would import"),
    "replaced": ("Replaced", "Would replace"),
    "unchanged": ("Nothing changed in", "Nothing would change in"),
}


def _placing(metavar: str, text: str) -> Any:
    panel = "Placing the clip on its camera"
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


@command.command("import")
@with_reading("track_scale", "track_boxes")
def import_(
    file: Annotated[Path, typer.Argument(help="MOTChallenge, CVAT, Label Studio or COCO video.")],
    camera: Camera,
    reading: Reading,
    clip: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A clip of this name is replaced.", show_default="the file's name"
        ),
    ] = None,
    run: Annotated[
        str | None, _placing("NAME", "Needed if several runs have these frames.")
    ] = None,
    first_frame: Annotated[
        int | None, _placing("N", "The tracker's number for the video's first picture; else 1.")
    ] = None,
    start_time: Annotated[
        str | None,
        _placing("TIME", "Or when that picture was taken, as ISO with a zone or Unix seconds."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, but store nothing.")] = False,
    as_json: Json = False,
    http: Http = DEFAULT_HTTP,
) -> None:
    """Join a file of labels with a camera's stored tracks, and print the clip's scores.

    The clip is imported whole or not at all. Importing it again changes nothing, and a corrected
    file replaces it. Frames whose tracks have not come wait for them.

    `trackwatch labels import tue-am.zip --camera gate-2 --start-time 2026-03-03T09:00:00Z --fps 25`
    """
    if first_frame is not None and start_time is not None:
        raise InputError("give --first-frame or --start-time, not both")
    runs = [r for r in ask(http, "runs", {"camera": camera}) if run in (None, r["name"])]
    loaded = read_labels(file, _completed(reading, runs))
    for warning in warnings_of(loaded):
        warn(warning)
    name = _clip_name(file) if clip is None else clip
    frames = [
        LabelledFrame(Address(run, *address), objects, number)
        for address, objects, number in zip(
            _addresses(loaded, first_frame, start_time),
            columns_of_frames(loaded.frames),
            loaded.frames.numbers.tolist(),
            strict=True,
        )
    ]
    upload = {"camera": camera, "clip": name, "frames": frames, "reading": loaded.reading}
    with err.status(f"Joining {len(frames):,} labelled frames"):
        outcome = ask(http, "labels/import", upload | {"dry_run": dry_run})
    for reason, count in outcome["unjoined"].items():
        warn(f"{count:,} of {len(frames):,} labelled frames are not joined: {reason}")
    for finding in outcome["findings"]:
        warn(finding)
    if as_json:
        print(msgspec.json.encode({"clip": name, "dry_run": dry_run, **outcome}).decode())
        return
    joined = ", ".join(f"{n:,} with run {r!r}" for r, n in outcome["joined"].items()) or "none"
    out.print(
        f"{_CHANGES[outcome['change']][dry_run]} clip {name!r} of camera {camera!r}:"
        f" {len(frames):,} labelled frames; joined {joined}.",
        soft_wrap=True,
    )
    if outcome["result"]:
        print_result(outcome["result"])


def _completed(reading: Reading, runs: list[dict[str, Any]]) -> Reading:
    """Take from the camera what the labels need and the user left out."""
    if reading.size is None and len(sizes := {tuple(r["size"]) for r in runs if r["size"]}) == 1:
        reading = replace(reading, size=sizes.pop())
    if reading.label_fps and not reading.fps and runs and runs[-1]["fps"]:
        reading = replace(reading, fps=float(f"{runs[-1]['fps']:.4g}"))
    return reading


def _clip_name(file: Path) -> str:
    """Tools give every export the same name, and one clip must not replace another by accident."""
    path = file.resolve()
    while path.stem.lower() in ("gt", "annotations", "labels", "result") and path.parent.name:
        path = path.parent
    return path.name if path.is_dir() else path.stem


def _addresses(
    loaded: Loaded, first_frame: int | None, start_time: str | None
) -> list[tuple[int | None, float | None]]:
    """The tracker's frame, or else the capture time, of each labelled frame."""
    labels = loaded.frames
    if not loaded.numbered and labels.times is not None:
        if first_frame is not None or start_time is not None:
            raise InputError("these labels name their own times, so they need no placing")
        return [(None, time) for time in labels.times.tolist()]
    if start_time is None:
        shift = 0 if first_frame is None else first_frame - 1
        first, last = (int(frame) + shift for frame in labels.numbers[[0, -1]])
        if first_frame is not None and (first < 0 or last > MAX_FRAME_NUMBER):
            raise InputError(
                f"--first-frame {first_frame} puts the labels on frames {first} to {last}, "
                "and a frame number must be from 0 to 10^15"
            )
        return [(frame + shift, None) for frame in labels.numbers.tolist()]
    if not loaded.fps:
        raise InputError("--start-time needs the video's frame rate; add --fps")
    start = parse_time(start_time)
    return [(None, start + (frame - 1) / loaded.fps) for frame in labels.numbers.tolist()]


@command.command("list")
def list_(
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="Only this camera.")] = None,
    as_json: Json = False,
    http: Http = DEFAULT_HTTP,
) -> None:
    """List the clips, with their labelled frames in each run and those that still wait."""
    clips = ask(http, "labels/list", {"camera": camera})
    if as_json:
        print(msgspec.json.encode(clips).decode())
    elif not clips:
        out.print("No labels yet. Add some with `trackwatch labels import`.")
    else:
        table = Table("camera", "clip", "run", "labelled", "frames", "from", box=None)
        for column in table.columns:
            column.overflow = "fold"
        for row in clips:
            frames = (
                "" if row["first_frame"] is None else f"{row['first_frame']}–{row['last_frame']}"
            )
            names = row["camera"], row["clip"], row["run"] or "(waiting)"
            table.add_row(
                *map(Text, names), f"{row['labelled_frames']:,}", frames, when(row["first_time"])
            )
        out.print(table)


@command.command()
def remove(
    camera: Camera,
    clip: Annotated[str, typer.Option(metavar="NAME", help="The clip.", show_default=False)],
    http: Http = DEFAULT_HTTP,
) -> None:
    """Remove a clip's labels. Its scores go, and its footage may expire."""
    removed = ask(http, "labels/remove", {"camera": camera, "clip": clip})
    out.print(f"Removed clip {clip!r} of camera {camera!r}: {removed:,} labelled frames.")
