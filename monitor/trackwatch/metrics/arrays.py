"""Small operations on columns of integer codes."""

from __future__ import annotations

import numpy as np

from trackwatch.model.frames import Ints


def compact(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct keys, all below `size`, in ascending order; and each key's place among them."""
    if size > 8 * len(keys) + 20_000:  # a table beats a sort, but must not outgrow the input
        order = keys.argsort(kind="stable")  # unlike np.unique, quick where most are in order
        ordered, first = keys[order], np.ones(len(keys), np.bool_)
        first[1:] = ordered[1:] != ordered[:-1]
        ranks = np.empty(len(keys), np.int64)
        ranks[order] = first.cumsum() - 1
        return ordered[first], ranks
    used = np.zeros(size, np.bool_)
    used[keys] = True
    distinct = used.nonzero()[0]
    places = np.empty(size, np.int64)
    places[distinct] = np.arange(len(distinct))
    return distinct, places[keys]


def earlier(keys: Ints) -> Ints:
    """For each position, the nearest one before it with the same key, or -1. No key is negative."""
    narrow = np.min_scalar_type(keys.max(initial=0))  # up to 16 bits, NumPy sorts in linear time
    order = keys.astype(narrow).argsort(kind="stable")
    ordered = keys[order]
    same = ordered[1:] == ordered[:-1]
    before = np.full(len(keys), -1)
    before[order[1:][same]] = order[:-1][same]
    return before


def owners(starts: Ints) -> Ints:
    """For each row, the position of its frame."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])
