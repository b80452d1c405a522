"""Compares trackers on files: on one sequence, or on a whole benchmark."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trackwatch.alignment import check
from trackwatch.formats import Pair, Reading, read_pairs
from trackwatch.formats.benchmark import Choice, find_benchmark, is_benchmark, names_of
from trackwatch.formats.reading import Rules
from trackwatch.metrics.estimate import Presence, span_of, switch_moment
from trackwatch.metrics.paired import PairedTotals, differing_switches, pair_parts, score_part
from trackwatch.metrics.scoring import Scoring
from trackwatch.metrics.screening import confident
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames, Ints
from trackwatch.scoring.benchmark import Job, Outcome, pairs_of, run_jobs, settings_of
from trackwatch.scoring.difference import Difference
from trackwatch.scoring.evaluation import require_confidences
from trackwatch.scoring.parallel import Runner

# A file that is silent at one end for this long, and for this share of the sequence, while the
# other tracker sees something, was not run on that footage.
_SILENT_SECONDS, _SILENT_SHARE = 2.0, 0.2


@dataclass(frozen=True)
class Comparison:
    differences: list[Difference]  # each other tracker minus the first
    settings: dict[str, Any]
    warnings: list[str]
    complete: bool  # False if a sequence is missing, or a tracker left out some of the first's

    def as_dict(self) -> dict[str, Any]:
        """What `trackwatch compare --json` prints."""
        differences = [difference.as_dict() for difference in self.differences]
        rest = {"complete": self.complete, "settings": self.settings, "warnings": self.warnings}
        return {"differences": differences, **rest}


class Compared(NamedTuple):
    """Two trackers on one sequence."""

    totals: PairedTotals
    mended: list[dict[str, Any]]
    added: list[dict[str, Any]]
    complete: bool = True  # the other tracker left out none of the first one's labelled footage


def compare(
    labels: str | Path,
    tracks: str | Path,
    *other_tracks: str | Path,
    rules: Rules | None = None,
    scoring: Scoring | None = None,
    split: str | None = None,
    seqmap: str | Path | None = None,
    trackers: Iterable[str] = (),
    **reading: Any,
) -> Comparison:
    """Compare trackers as `trackwatch compare` does, on files or on benchmark folders.

    `reading` takes that command's options for reading files, such as `label_every=60`. Its
    warnings are issued as Python warnings and kept in the result.
    """
    result = compare_paths(
        labels,
        [tracks, *other_tracks],
        Reading(rules=rules or "plain", **reading),
        scoring or Scoring(),
        Choice(split, seqmap, tuple(trackers)),
        own_rules=rules is None,
        run=map,
    )
    for message in result.warnings:
        warnings.warn(message, stacklevel=2)
    return result


def compare_paths(
    labels: str | Path,
    tracks: Sequence[str | Path],
    reading: Reading,
    scoring: Scoring,
    choice: Choice,
    *,
    own_rules: bool,
    run: Runner,
) -> Comparison:
    if is_benchmark(labels):
        return _compare_folders(labels, tracks, reading, scoring, choice, own_rules, run)
    choice.refuse_for(labels)
    if len(tracks) < 2:
        raise InputError("give the labels, the first tracker's output, and at least one other's")
    names = names_of_files(tracks)
    pairs = list(read_pairs(labels, tracks, reading))
    notes = []
    for path, pair in zip(tracks, pairs, strict=True):
        if scoring.confidence is not None:
            require_confidences(pair, path)
        findings = check(pair.labels, pair.tracks, pair.fps, scoring, reading=pair.reading)
        notes += pair.warnings + [f"{path}: {finding.message}" for finding in findings]
    differences, complete = [], True
    for name, pair in zip(names[1:], pairs[1:], strict=True):
        found = compare_pairs({names[0]: pairs[0], name: pair}, scoring, notes)
        differences.append(
            Difference(name, names[0], found.totals, scoring, found.mended, found.added)
        )
        complete &= found.complete
    first = pairs[0]
    used = {"fps": first.fps, "fps_assumed": first.fps_assumed, "points": first.labels.points}
    settings = asdict(first.reading) | asdict(scoring) | used
    return Comparison(differences, settings, list(dict.fromkeys(notes)), complete)


def names_of_files(tracks: Sequence[str | Path]) -> list[str]:
    paths = [Path(path) for path in tracks]
    bare = [path.parent / path.stem for path in paths]
    return names_of(bare if len(set(bare)) == len(set(paths)) else paths)


def compare_frames(
    labels: Frames,
    first: Frames,
    other: Frames,
    *,
    fps: float,
    scoring: Scoring,
    span: tuple[int, int] | None = None,
) -> Compared:
    """Both trackers hold the same frames, and the labelled ones are among them."""
    span = span or span_of(labels.numbers)
    sides = [
        score_part(labels, tracks, Presence.of(tracks, scoring), span, fps, scoring)
        for tracks in (first, other)
    ]
    switches = differing_switches(sides[0].matching, sides[1].matching)
    mended, added = (
        [vars(switch) | {"frame": switch_moment(switch, labels, kept)} for switch in own]
        for own, kept in zip(switches, (confident(t, scoring) for t in (first, other)), strict=True)
    )
    return Compared(pair_parts(sides[0], sides[1], scoring), mended, added)


def compare_pairs(pairs: dict[str, Pair], scoring: Scoring, notes: list[str]) -> Compared:
    """The two trackers on the frames that both covered. `notes` gains what that leaves out."""
    first, other = pairs.values()
    every = np.union1d(first.tracks.numbers, other.tracks.numbers)
    by_first, by_other = _covered(first, other, every), _covered(other, first, every)
    common = np.intersect1d(by_first, by_other, assume_unique=True)
    for name, covered in zip(pairs, (by_first, by_other), strict=True):
        if len(covered) < len(every):
            notes.append(
                f"{name} covers {len(covered):,} of {len(every):,} frames, from {covered[0]} to "
                f"{covered[-1]}; only footage that both trackers covered is compared"
            )
    labels = Frames.concat([first.labels, other.labels]).only(common)
    if not len(labels):
        raise InputError(f"{' and '.join(pairs)} cover no labelled frame together")
    span = (int(common[0]), int(common[-1])) if first.span else None
    ours, theirs = (pair.tracks.padded(common).only(common) for pair in (first, other))
    found = compare_frames(labels, ours, theirs, fps=first.fps, scoring=scoring, span=span)
    return found._replace(complete=not _leaves_out(first, by_first, common))


def _leaves_out(first: Pair, covered: Ints, common: Ints) -> bool:
    """Whether labelled objects are in a long gap of `common`, as after a crash.

    A tracker that skips frames, or runs at a lower rate, has only short gaps.
    """
    lacking = np.setdiff1d(covered, common, assume_unique=True)
    gaps = common.searchsorted(lacking)
    long = np.bincount(gaps)[gaps] > min(_SILENT_SECONDS * first.fps, _SILENT_SHARE * len(covered))
    return bool(np.isin(lacking[long], first.labels.numbers[first.labels.counts > 0]).any())


def _covered(pair: Pair, rival: Pair, every: Ints) -> Ints:
    """The frames that a tracker was run on.

    MOTChallenge text does not say, since it has no row for an empty frame either.
    """
    seen = pair.tracks.numbers[pair.tracks.counts > 0]
    if pair.lists_empty and len(pair.tracks):
        return pair.tracks.numbers
    if not len(seen):
        return every
    busy = rival.tracks.numbers[rival.tracks.counts > 0]
    least = max(_SILENT_SECONDS * pair.fps, _SILENT_SHARE * len(every))
    first = seen[0] if np.count_nonzero(busy < seen[0]) > least else every[0]
    last = seen[-1] if np.count_nonzero(busy > seen[-1]) > least else every[-1]
    return every[every.searchsorted(first) : every.searchsorted(last, "right")]


def _compare_folders(
    labels: str | Path,
    tracks: Sequence[str | Path],
    reading: Reading,
    scoring: Scoring,
    choice: Choice,
    own_rules: bool,
    run: Runner,
) -> Comparison:
    benchmark = find_benchmark(labels, tracks, choice)
    first, *others = benchmark.trackers
    if not others:
        raise InputError(f"found only the tracker {first}; give another one's folder too")
    shared = [each for each in benchmark.sequences if first in each.tracks]
    outcomes = run_jobs(
        _compare_sequence, replace(benchmark, sequences=shared), reading, scoring, own_rules, run
    )
    if errors := [text for outcome in outcomes.values() for text in outcome.errors]:
        raise InputError("\n".join(errors))
    differences = []
    for name in others:
        found = {n: each.results[name] for n, each in outcomes.items() if name in each.results}
        if not found:
            raise InputError(f"{first} and {name} have no sequence in common")
        totals = sum((each.totals for each in found.values()), PairedTotals())
        mended = [{"sequence": n} | switch for n, each in found.items() for switch in each.mended]
        added = [{"sequence": n} | switch for n, each in found.items() for switch in each.added]
        differences.append(Difference(name, first, totals, scoring, mended, added))
    notes = [f"{text}; only shared sequences are compared" for text in benchmark.missing]
    notes += benchmark.warnings + [text for each in outcomes.values() for text in each.warnings]
    settings = settings_of(benchmark, reading, scoring, own_rules)
    whole = all(found.complete for each in outcomes.values() for found in each.results.values())
    return Comparison(differences, settings, notes, complete=whole and not benchmark.missing)


def _compare_sequence(job: Job) -> Outcome[Compared]:
    outcome: Outcome[Compared] = Outcome()
    pairs = dict(pairs_of(job, outcome))
    if outcome.errors:
        return outcome
    first, *others = pairs
    notes: list[str] = []
    for name, pair in pairs.items():
        findings = check(pair.labels, pair.tracks, pair.fps, job.scoring, reading=pair.reading)
        notes += [f"{name}: {finding.message}" for finding in findings]
    for name in others:
        try:
            both = {first: pairs[first], name: pairs[name]}
            outcome.results[name] = compare_pairs(both, job.scoring, notes)
        except InputError as error:
            outcome.errors.append(f"{job.sequence.name}: {error}")
    outcome.warnings += [f"{job.sequence.name}: {note}" for note in dict.fromkeys(notes)]
    return outcome
