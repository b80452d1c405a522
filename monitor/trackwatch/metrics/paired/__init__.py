"""Two trackers on the same labels: how much their scores differ, and where.

docs/comparing.md explains the method and gives its measured error.
"""

from trackwatch.metrics.paired.differences import Differences, differences_of
from trackwatch.metrics.paired.switches import DifferingSwitch, differing_switches
from trackwatch.metrics.paired.totals import PairedTotals, ScoredPart, pair_parts, score_part

__all__ = [
    "Differences",
    "DifferingSwitch",
    "PairedTotals",
    "ScoredPart",
    "differences_of",
    "differing_switches",
    "pair_parts",
    "score_part",
]
