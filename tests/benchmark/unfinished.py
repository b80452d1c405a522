"""How well unfinished tasks are told from finished ones, on clips of the real pairs.

python -m tests.benchmark.unfinished
"""

from collections import Counter

import numpy as np

from tests.support.needs import data, reference_rows
from trackwatch.formats import Reading, read_labels, read_tracks
from trackwatch.labelling.requests.unfinished import why_unfinished

SECONDS, GAP, LEAST_PICTURES = 30, 2, 5
DONE = 1, 2 / 3, 1 / 3, 0  # the share of a task's pictures that were labelled


def clips():
    for row in reference_rows():
        labels = read_labels(data(row["sequence"]) / "gt.txt", Reading()).frames
        tracks = read_tracks(data(row["sequence"]) / row["tracks"], Reading()).frames
        pictures = np.arange(1, int(row["frames"]) + 1, round(GAP * float(row["fps"])))
        for start in range(0, len(pictures) - LEAST_PICTURES + 1, SECONDS // GAP):
            numbers = pictures[start : start + SECONDS // GAP]
            yield labels.only(numbers).padded(numbers), tracks.only(numbers).padded(numbers)


def main():
    held, count = Counter(), 0
    for labels, tracks in clips():
        count += 1
        for done in DONE:
            kept = labels.where(
                np.isin(labels.row_frames, labels.numbers[: int(done * len(labels))])
            )
            held[done] += why_unfinished(kept, tracks, submitted=True) is not None
    for done in DONE:
        print(f"{done:4.0%} of the pictures labelled: {held[done]} of {count} held back")


if __name__ == "__main__":
    main()
