"""How close the estimates from sparse labels come to the scores with every frame labelled.

python -m tests.benchmark.estimates               the protocol of docs/estimates.md
python -m tests.benchmark.estimates --held-out    also other labels, other pairs and pools
python -m tests.benchmark.estimates --refit       constants fitted without one benchmark at a time
python -m tests.benchmark.estimates --plot FILE   how much to label, on simulated scenes
"""

import argparse
import sys
from itertools import groupby

import numpy as np

from tests.benchmark import estimates_plot, estimates_refit
from tests.benchmark.estimates_cases import (
    GAPS,
    Results,
    cases_of,
    placed,
    print_results,
    switches_in,
)
from tests.support.sparse import PHASES, overhead_sequences, real_sequences, simulated
from trackwatch.demo.tracker import GOOD, HASTY
from trackwatch.metrics.scores import scores_of

# For each gap, the most mean absolute error in MOTA, IDF1 and HOTA, and the most mean error
TARGETS = {1: ((1.3, 0.6, 0.6), 0.5), 2: ((1.8, 1.0, 0.9), 0.5), 5: ((3.0, 2.3, 2.0), 1.0)}


def protocol(sequences):
    """Prints the protocol's figures, and returns whether all meet their targets."""
    print("gap  score  labelled only      estimate  target  coverage  half-width  / error")
    met = True
    for gap, (errors, bias) in TARGETS.items():
        cases = cases_of(sequences, gap, PHASES)
        results = Results.of([[case] for case in cases])
        scores = [scores_of(case.part.totals(), case.sequence.scoring) for case in cases]
        for index, (name, most) in enumerate(zip(("mota", "idf1", "hota"), errors, strict=True)):
            plain = 100 * (np.array([getattr(s, name) for s in scores]) - results.truth[:, index])
            mean, error, coverage, width = results.summary()[index]
            good = error <= most and abs(mean) <= bias
            good &= 90 <= coverage <= 99 and width <= 3.2 * error
            met &= good
            print(
                f"{gap} s  {name.upper():5} {plain.mean():+6.2f} / {abs(plain).mean():5.2f}"
                f"  {mean:+5.2f} / {error:4.2f}  {most:6.1f}  {coverage:7.1f}%  {width:10.2f}"
                f"  {width / error:7.2f}  {'' if good else 'MISSED'}"
            )
    print(f"In points, over {len(cases)} cases: mean error / mean absolute error.")
    return met


def moments(title, cases):
    """A switch that full labels do not have counts as misplaced."""
    hits = [placed(*switch) for switch in switches_in(cases)]
    print(f"{title}: {np.mean(hits):.1%} of {len(hits)} switches placed within 0.25 s")
    return np.mean(hits) >= 0.75


def held_out(inside, outside):
    def singly(cases):
        return Results.of([[case] for case in cases])

    rng = np.random.default_rng(0)
    scenes = [simulated(seed, 60, (GOOD, HASTY)[seed % 2]) for seed in range(40)]
    overhead = list(overhead_sequences())
    videos = [list(group) for _, group in groupby(inside, lambda sequence: sequence.video)]

    def pool(size, gap):
        """One tracker for each video: two on the same labelled frames would share their noise."""
        chosen = rng.choice(len(videos), size, replace=False)
        return [cases_of([rng.choice(videos[i])], gap, [int(rng.integers(12))])[0] for i in chosen]

    rows = {}
    for gap in GAPS:
        rows[f"other first labels, {gap} s"] = singly(cases_of(inside, gap, (1, 5, 9)))
        rows[f"other pairs, {gap} s"] = singly(cases_of(outside, gap, PHASES))
        rows[f"simulated, {gap} s"] = singly(cases_of(scenes, gap, PHASES))
        rows[f"long overhead, {gap} s"] = singly(cases_of(overhead, gap, range(12)))
        for size in 8, 16:
            alike = (rng.choice(scenes[n % 2 :: 2], size, replace=False) for n in range(60))
            rows[f"{size} simulated pooled, {gap} s"] = Results.of(
                [[cases_of([s], gap, [rng.choice(PHASES)])[0] for s in each] for each in alike]
            )
        for size in 5, len(videos):
            rows[f"{size} videos pooled, {gap} s"] = Results.of(
                [pool(size, gap) for _ in range(60)]
            )
    for gap in 0.4, 10:
        long = [s for s in inside if len(s.labels) >= 2 * gap * s.fps]
        rows[f"every {gap} s"] = singly(cases_of(long, gap, PHASES))

    def irregular(sequence, _):
        steps = rng.uniform(0.25, 1.75, len(sequence.labels)) * 2 * sequence.fps
        return 1 + (steps.cumsum() - steps[0] / 2).astype(int)

    def bursts(sequence, phase):
        return (sequence.every(3, phase)[:, None] + np.arange(5)).ravel()

    rows["0.5 to 3.5 s apart"] = singly(cases_of(inside, irregular, PHASES))
    rows["5 frames every 3 s"] = singly(cases_of(inside, bursts, PHASES))
    print_results(rows)
    moments("Other first labels, 2 s", cases_of(inside, 2, (1, 5, 9)))
    moments("Other pairs, 2 s", cases_of(outside, 2, PHASES))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--refit", action="store_true")
    parser.add_argument("--plot", metavar="FILE")
    options = parser.parse_args()
    if options.plot:
        return estimates_plot.draw(options.plot)
    sequences = list(real_sequences())
    if options.refit:
        return estimates_refit.leave_out(sequences)
    inside = [sequence for sequence in sequences if sequence.in_protocol]
    met = protocol(inside) & moments("At 2 s", cases_of(inside, 2, PHASES))
    print_results(
        {f"{gap} s": Results.of([[c] for c in cases_of(inside, gap, PHASES)]) for gap in GAPS}
    )
    if options.held_out:
        held_out(inside, [sequence for sequence in sequences if not sequence.in_protocol])
    return 0 if met else "A target was missed."


if __name__ == "__main__":
    sys.exit(main())
