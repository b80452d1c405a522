"""`trackwatch export`: a camera's labelled footage as a benchmark folder."""

from __future__ import annotations

import base64
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from trackwatch.cli.console import out, progress, warn
from trackwatch.cli.remote import Camera, Http, stream
from trackwatch.formats.benchmark import EXPORT_INDEX, SPARSE
from trackwatch.formats.rows import counted
from trackwatch.model.errors import InputError
from trackwatch.settings import DEFAULT_HTTP

_VIDEO = "video.mp4"


def command(
    camera: Camera,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder.", show_default=False)
    ],
    clip: Annotated[str | None, typer.Option(metavar="NAME", help="Only this clip.")] = None,
    video: Annotated[
        bool,
        typer.Option("--video", help="Add each part's video, and number frames by its pictures."),
    ] = False,
    http: Http = DEFAULT_HTTP,
) -> None:
    """Write a camera's labelled frames and their tracks as MOTChallenge files, for TrackEval.

    Each part becomes a sequence of its labelled frames, numbered from 1. With the MOT17 rules,
    TrackEval's combined result is the monitor's labelled score for the window `all`.

    `trackwatch export --camera gate-2 --output gate-2-mot`

    With --video it is a test set, for running another tracker on and for `trackwatch compare`.
    """
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} exists; choose a new or empty folder")
    lines = stream(http, "export", {"camera": camera, "clip": clip, "video": video})
    header = next(lines)
    for name in header["departures"]:
        warn(f"the files cannot carry the setting scoring.{name}, so TrackEval will differ")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch, progress() as bar:
            draft = Path(scratch) / "export"
            sequences = _with_videos(lines, Path(scratch) / _VIDEO) if video else lines
            count = _write(draft, bar.track(sequences, header["parts"], description="Exporting"))
            draft.rename(output)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    out.print(f"Wrote {counted(count, 'sequence')} to {output}.", soft_wrap=True)
    if video:
        out.print(
            f"Run a tracker on each gt/NAME/{_VIDEO}, write trackers/new/data/NAME.txt, and there "
            "run: trackwatch compare gt trackers/tracker trackers/new"
        )


def _with_videos(lines: Iterator[dict[str, Any]], path: Path) -> Iterator[dict[str, Any]]:
    """Each sequence, once the lines of its video are written to `path`."""
    for line in lines:
        if "video" in line:
            with path.open("ab") as file:
                file.write(base64.b64decode(line["video"]))
            continue
        if "failure" in line:
            warn(f"left out a part of clip {line['clip']!r}: {line['failure']}")
        else:
            if line["notice"]:
                warn(f"clip {line['clip']!r}: {line['notice']}")
            yield line | {"video": path}
        path.unlink(missing_ok=True)


def _write(folder: Path, sequences: Iterable[dict[str, Any]]) -> int:
    def write(path: str, text: str) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)

    # Sequences are numbered because a clip's name is a user's text, and no file name.
    origins: dict[str, dict[str, Any]] = {}
    for sequence in sequences:
        if not sequence["identities"]:
            warn(f"left out clip {sequence['clip']!r}: TrackEval needs labels with identity")
            continue
        name = f"part-{len(origins) + 1:04}"
        origins[name] = {key: sequence[key] for key in ("clip", "run", "frames", "times")}
        info = f"[Sequence]\nname={name}\nseqLength={len(sequence['frames'])}\n"
        if size := sequence["size"]:
            info += f"imWidth={size[0]}\nimHeight={size[1]}\n"
        if "video" in sequence:
            info += f"frameRate={sequence['fps']:g}\n{SPARSE}\n"
        write(f"gt/{name}/seqinfo.ini", info)
        if "video" in sequence:
            sequence["video"].rename(folder / "gt" / name / _VIDEO)
        write(f"gt/{name}/gt/gt.txt", sequence["labels"])
        write(f"trackers/tracker/data/{name}.txt", sequence["tracks"])
    if not origins:
        raise InputError("nothing to export: every part was left out, as the warnings above say")
    write("seqmap.txt", "".join(f"{name}\n" for name in ("name", *origins)))
    write(EXPORT_INDEX, json.dumps(origins))
    return len(origins)
