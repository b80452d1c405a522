from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from trackwatch.cli.console import out, progress, warn
from trackwatch.cli.remote import Camera, Http, stream
from trackwatch.formats.rows import counted
from trackwatch.model.errors import InputError
from trackwatch.settings import DEFAULT_HTTP


def command(
    camera: Camera,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder.", show_default=False)
    ],
    clip: Annotated[str | None, typer.Option(metavar="NAME", help="Only this clip.")] = None,
    http: Http = DEFAULT_HTTP,
) -> None:
    """Write a camera's labelled frames and their tracks as MOTChallenge files, for TrackEval.

    Each part becomes a sequence of its labelled frames, numbered from 1. With the MOT17 rules,
    TrackEval's combined result is the monitor's labelled score for the window `all`.

    `trackwatch export --camera gate-2 --output gate-2-mot`
    """
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} exists; choose a new or empty folder")
    lines = stream(http, "export", {"camera": camera, "clip": clip})
    header = next(lines)
    for name in header["departures"]:
        warn(f"the files cannot carry the setting scoring.{name}, so TrackEval will differ")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch, progress() as bar:
            draft = Path(scratch) / "export"
            count = _write(draft, bar.track(lines, header["parts"], description="Exporting"))
            draft.rename(output)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    out.print(f"Wrote {counted(count, 'sequence')} to {output}. For scoring, see docs/labels.md.")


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
        write(f"gt/{name}/seqinfo.ini", info)
        write(f"gt/{name}/gt/gt.txt", sequence["labels"])
        write(f"trackers/tracker/data/{name}.txt", sequence["tracks"])
    if not origins:
        raise InputError("nothing to export: none of these labels have identity")
    write("seqmap.txt", "".join(f"{name}\n" for name in ("name", *origins)))
    write("parts.json", json.dumps(origins))
    return len(origins)
