"""Classes that one side has and the other lacks."""

from __future__ import annotations

import shlex
from statistics import mode

import numpy as np

from trackwatch.alignment.correction import Correction
from trackwatch.alignment.findings import Case, Cause, Finding
from trackwatch.alignment.sample import spread
from trackwatch.formats.rows import listing, printable
from trackwatch.metrics.similarity import similar_pairs
from trackwatch.model.frames import Frames, Ints, Role

_FRAMES = 60
_RARELY = 0.2  # the share of a class's boxes that may lie on the other side's by chance
_FEW = 3  # boxes in the sample
_SETTING = "`classes` under [scoring] in the monitor's settings"


def findings(case: Case) -> list[Finding]:
    """Names differ from tool to tool, so overlap decides whether a class is really lacking."""
    if not case.scoring.classes and max(len(_present(case.labels)), len(_present(case.tracks))) < 2:
        return []
    shared = np.intersect1d(case.labels.numbers, case.tracks.numbers, assume_unique=True)
    if not len(shared):
        return []
    labels = case.labels.only(spread(shared, _FRAMES))
    tracks = case.tracks.only(labels.numbers)
    rows, columns, similarity = similar_pairs(labels, tracks, case.scoring.distance)
    rows, columns = rows[similarity >= 0.5], columns[similarity >= 0.5]
    ours, theirs = _shares(labels, rows), _shares(tracks, columns)
    renamed = {name: case.scoring.classes.get(name, name) for name in theirs}
    labelled = _present(case.labels)
    tracked = {case.scoring.classes.get(name, name) for name in _present(case.tracks)}

    found = []
    for side, shares, lacking in (
        ("tracks", theirs, [name for name in theirs if renamed[name] not in labelled]),
        ("labels", ours, [name for name in ours if name not in tracked]),
    ):
        if unseen := sorted(name for name in lacking if name and shares[name] < _RARELY):
            found += _lacking(case, side, unseen, everything=len(unseen) == len(shares))
    if case.scoring.classes or (labelled & tracked) - {""}:
        for name in sorted(theirs):
            if renamed[name] not in labelled and theirs[name] >= _RARELY:
                partners = labels.classes[rows[tracks.classes[columns] == _code(tracks, name)]]
                # The labels may have the class after all, on boxes that are not scored.
                if (partner := labels.class_names[mode(partners.tolist())]) != renamed[name]:
                    found += _misnamed(case, name, partner)
    return list(dict.fromkeys(found))


def _present(frames: Frames) -> set[str]:
    used = np.bincount(frames.classes[frames.roles == Role.SCORED.value]).nonzero()[0].tolist()
    return {frames.class_names[code] for code in used}


def _code(frames: Frames, name: str) -> int:
    return list(frames.class_names).index(name)


def _shares(frames: Frames, paired: Ints) -> dict[str, float]:
    """For each class, the share of its boxes that lie on a box of the other side."""
    scored = frames.roles == Role.SCORED
    hit = np.isin(np.arange(len(scored)), paired)
    totals, hits = (np.bincount(frames.classes, each) for each in (scored, scored & hit))
    codes = np.flatnonzero(totals >= _FEW).tolist()
    return {frames.class_names[code]: hits[code] / totals[code] for code in codes}


def _lacking(case: Case, side: str, names: list[str], everything: bool) -> list[Finding]:
    other, effect = ("labels", "false positives") if side == "tracks" else ("tracks", "misses")
    if everything:
        return []  # nothing fits at all, which classes do not explain
    correction = Correction(drop_class=tuple(names))
    dropped = dict.fromkeys([*case.reading.drop_class, *names[:20]])
    fix = case.advice(" ".join(f"--drop-class {shlex.quote(name)}" for name in dropped), correction)
    if side == "tracks" and case.stored:
        fix = "no option changes stored tracks: label those too, or have the tracker leave them out"
    cause = f"the {other} lack class {listing(names)} of the {side}, whose boxes count as {effect}"
    mends = correction if side == "labels" else None
    return [Finding("classes", printable(f"{cause}; {fix}"), mends)]


def _misnamed(case: Case, name: str, partner: str) -> list[Finding]:
    if not name or not partner:
        return _classless(case, "labels" if name else "tracks") if case.scoring.classes else []
    fix = f"try --class-map {shlex.quote(f'{name}={partner}')}"
    if case.stored:
        fix = f"put {name!r} = {partner!r} in {_SETTING}"
    cause = f"the labels lack class {name!r} of the tracks, whose boxes lie on their {partner!r}"
    if (mapped := case.scoring.classes.get(name, name)) != name:
        cause = (
            f"class {name!r} of the tracks is mapped to {mapped!r}, which the labels lack, "
            f"and its boxes lie on their {partner!r}"
        )
    # Without a class map, matching ignores class, so only the scores by class are wrong.
    kind: Cause = "class_map" if case.scoring.classes else "classes"
    return [Finding(kind, printable(f"{cause}; {fix}"))]


def _classless(case: Case, side: str) -> list[Finding]:
    setting = _SETTING if case.stored else "--class-map"
    cause = f"boxes of the {side} have no class, and a class map allows matches only within a class"
    return [Finding("class_map", f"{cause}; give them classes, or leave out {setting}")]
