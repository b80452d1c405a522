"""Whole commands, from files to table: `trackwatch evaluate` against TrackEval and the release.

python -m tests.benchmark.commands [--rounds 5]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support import release
from tests.support.benchmarks import real_benchmark, trackeval_command
from tests.support.needs import data

OURS = Path(sys.executable).with_name("trackwatch")
# The source of the sequences, the benchmark whose rules TrackEval applies, and the trackers
FOLDERS = (
    ("MOT17", "MOT17", ("bytetrack", "mott", "mpntrack")),
    ("MOT17", "MOT17", ("mott",)),
    ("DanceTrack", "MOT15", ("ocsort",)),
)


def seconds(command):
    """Wall time and CPU time, with that of the command's own workers."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def race(title, ours, peers, rounds):
    """Takes turns, so that a busy moment costs all of them alike, and keeps each one's best."""
    commands = {"trackwatch": ours, **peers}
    best = np.min([[seconds(each) for each in commands.values()] for _ in range(rounds)], axis=0)
    print(f"\n{title}")
    for name, (wall, cpu) in zip(commands, best, strict=True):
        ratios = f"{wall / best[0, 0]:5.1f} times ours, {cpu / best[0, 1]:4.1f} in CPU"
        print(f"  {name:24}{wall:6.2f} s, {cpu:5.2f} s of CPU {ratios * (name in peers)}")


def main(rounds):
    folder = data("MOT17/MOT17-02")
    files = folder / "gt.txt", folder / "trackers" / "bytetrack.txt"
    one = ["evaluate", *files, "--rules", "mot17", "--label-every", "1"]
    race("MOT17-02", [OURS, *one], {"the release": [release.trackwatch(), *one]}, rounds)
    for source, benchmark, trackers in FOLDERS:
        with tempfile.TemporaryDirectory() as name:
            root = real_benchmark(Path(name), source, benchmark, trackers)
            output, cores = root / "trackeval.json", os.cpu_count()
            peers = {
                "TrackEval": trackeval_command(root, benchmark, output),
                f"TrackEval on {cores} cores": trackeval_command(root, benchmark, output, cores),
            }
            ours = [OURS, "evaluate", root / "gt", root / "trackers"]
            race(f"{source} with {', '.join(trackers)}", ours, peers, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    main(parser.parse_args().rounds)
