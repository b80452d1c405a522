"""Benchmark folders in TrackEval's layout, and TrackEval's own run on them."""

import shutil
import sys

from tests.support.needs import data

TRACKEVAL = """
import json, sys
import numpy as np
import trackeval
from trackeval.metrics import CLEAR, HOTA, Identity
gt, trackers, benchmark, cores, output = sys.argv[1:]
quiet = {"PRINT_CONFIG": False}
evaluator = trackeval.Evaluator(quiet | {
    "USE_PARALLEL": cores != "1", "NUM_PARALLEL_CORES": int(cores), "PLOT_CURVES": False,
    "OUTPUT_SUMMARY": False, "OUTPUT_DETAILED": False, "TIME_PROGRESS": False, "LOG_ON_ERROR": None,
})
dataset = trackeval.datasets.MotChallenge2DBox(
    quiet | {"GT_FOLDER": gt, "TRACKERS_FOLDER": trackers, "BENCHMARK": benchmark}
)
metrics = [HOTA(), CLEAR(quiet), Identity(quiet)]
results = evaluator.evaluate([dataset], metrics)[0]["MotChallenge2DBox"]
with open(output, "w") as file:
    json.dump({
        tracker: {
            sequence: {
                name: float(np.mean(value))
                for family in found["pedestrian"].values() for name, value in family.items()
            }
            for sequence, found in sequences.items()
        }
        for tracker, sequences in results.items()
    }, file)
"""


def trackeval_command(root, benchmark, output, cores=1):
    """It prints its tables, and writes every field by tracker and sequence to `output`."""
    arguments = root / "gt", root / "trackers", benchmark, cores, output
    return [sys.executable, "-c", TRACKEVAL, *map(str, arguments)]


def add_sequence(root, split, name, labels, tracks, frames, fps):
    """`labels` is MOTChallenge text, and `tracks` has such a text for each tracker."""
    folder, seqmap = root / "gt" / split / name, root / "gt" / "seqmaps" / f"{split}.txt"
    files = {
        folder / "gt" / "gt.txt": labels,
        folder / "seqinfo.ini": f"[Sequence]\nname={name}\nframeRate={fps}\nseqLength={frames}\n",
        seqmap: (seqmap.read_text() if seqmap.exists() else "name\n") + f"{name}\n",
    }
    for tracker, text in tracks.items():
        files[root / "trackers" / split / tracker / "data" / f"{name}.txt"] = text
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def text_of(frames):
    """Rows that serve as labels and as tracks: marked, and of class 1."""
    rows = zip(frames.row_frames.tolist(), frames.ids.tolist(), frames.boxes.tolist(), strict=True)
    return "".join(
        f"{frame},{id_ + 1},{left:.1f},{top:.1f},{right - left:.1f},{bottom - top:.1f},1,1,1\n"
        for frame, id_, (left, top, right, bottom) in rows
    )


def real_benchmark(root, source, benchmark, trackers):
    """The real sequences of `source` that all of `trackers` were run on."""
    split = f"{benchmark}-train"
    for folder in sorted(data(source).iterdir()):
        files = {name: folder / "trackers" / f"{name}.txt" for name in trackers}
        if all(path.exists() for path in files.values()):
            tracks = {name: path.read_text() for name, path in files.items()}
            add_sequence(root, split, folder.name, (folder / "gt.txt").read_text(), tracks, 0, 0)
            shutil.copyfile(
                folder / "seqinfo.ini", root / "gt" / split / folder.name / "seqinfo.ini"
            )
    return root
