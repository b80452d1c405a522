"""The identity switches that only one of two trackers makes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from trackwatch.metrics.matching import Matching
from trackwatch.metrics.switches import Switch, switches_of


@dataclass(frozen=True)
class DifferingSwitch(Switch):
    """Frames and ids are those of the tracker that switched."""

    followed: bool  # the tracker without the switch had the object both before it and after it


def differing_switches(
    first: Matching, other: Matching
) -> tuple[list[DifferingSwitch], list[DifferingSwitch]]:
    """The first tracker's switches that the other one mended, and those that the other one added.

    Two switches are the same one if they are on one object and share some time.
    """
    mended, added = switches_of(first), switches_of(other)
    waiting: defaultdict[str, list[Switch]] = defaultdict(list)
    for switch in added:
        waiting[switch.label_id].append(switch)
    shared: set[int] = set()
    for switch in mended:
        after, by = _positions(switch, first)
        for candidate in waiting[switch.label_id]:
            since, until = _positions(candidate, other)
            if since < by and after < until:
                waiting[switch.label_id].remove(candidate)
                shared |= {id(switch), id(candidate)}
                break
    return (
        _marked([switch for switch in mended if id(switch) not in shared], first, other),
        _marked([switch for switch in added if id(switch) not in shared], other, first),
    )


def _positions(switch: Switch, matching: Matching) -> list[int]:
    """Among the labelled frames, which two trackers share though they may number them apart."""
    found = matching.labels.numbers.searchsorted([switch.after_frame, switch.by_frame])
    return [int(position) for position in found]


def _marked(switches: list[Switch], own: Matching, without: Matching) -> list[DifferingSwitch]:
    labels, rows = without.labels, without.pair_label[without.clear]
    positions = (labels.starts.searchsorted(rows, "right") - 1).tolist()
    names = [labels.id_names[code] for code in labels.ids[rows].tolist()]
    last = dict(zip(names, positions, strict=True))
    first = dict(zip(reversed(names), reversed(positions), strict=True))
    marked = []
    for switch in switches:
        (after, by), name = _positions(switch, own), switch.label_id
        followed = name in first and first[name] <= after and by <= last[name]
        marked.append(DifferingSwitch(**vars(switch), followed=followed))
    return marked
