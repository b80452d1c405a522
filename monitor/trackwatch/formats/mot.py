"""MOTChallenge text, and the benchmarks' rules for which labels count."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from trackwatch.formats.reading import Rules, Side
from trackwatch.formats.rows import Rows, counted
from trackwatch.formats.table import Block, blocks, number_in
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Floats, Role
from trackwatch.model.ids import NO_VALUE, id_of

PEDESTRIAN, CAR, DISTRACTOR = "1", "3", "8"
_DISTRACTORS = {"mot17": {"2", "7", "8", "12"}, "mot20": {"2", "6", "7", "8", "12"}}
_MOT17_CLASSES = {str(number) for number in range(1, 14)}


def read(text: str, side: Side, rules: Rules, names: Sequence[str] = ()) -> Rows:
    """`names` are the lines of CVAT's labels.txt, which its class numbers count from 1."""
    rows = _rows(text)
    if side == "labels":
        marks, rows.scores = rows.scores, np.full(len(rows.scores), np.nan)
        own_classes = not all(map(str.endswith, map(str.lower, names), ("pedestrian", "vehicle")))
        rows.rules = "plain" if own_classes else rules
        _apply(rows.rules, rows, marks, hint=not own_classes)
    elif (rows.scores == -1).all():
        rows.scores[:] = np.nan  # the format's way of giving no confidence
    if names:
        named = {str(number): name for number, name in enumerate(names, 1)}
        rows.classes = [named.get(number, number) for number in rows.classes]
    return rows


def _rows(text: str) -> Rows:
    lines: list[int] = []
    ids: list[str | None] = []
    classes: list[str] = []
    numbers = [np.empty((0, 6))]
    block, world = None, False
    for block in blocks(text):
        columns = block.numbers("frame"), block.numbers(*"abcd")
        numbers.append(np.hstack([*columns, block.numbers("score", required=False)]))
        lines += block.lines
        ids += _ids(block)
        spelled = {cell: _class(cell) for cell in set(block.text("class"))}
        classes += [spelled[cell] or "" for cell in block.text("class")]
        # MOT15 has a world position in columns 8 to 10, where later years have the class.
        world |= None in spelled.values() or 0 in map(number_in, set(block.text("z")))
    table = np.vstack(numbers)
    return Rows(
        place=lambda index: f"line {lines[index]}",
        frames=table[:, 0],
        ids=ids,
        values=table[:, 1:5],
        classes=[""] * len(ids) if world else classes,
        scores=table[:, 5],
        roles=np.zeros(len(ids), np.uint8),
        convention=block.convention if block else "xywh",
    )


def _ids(block: Block) -> list[str | None]:
    cells = block.text("id")
    spelled = dict.fromkeys(cells)
    for cell in spelled:
        try:
            spelled[cell] = id_of(cell)
        except InputError as error:
            raise InputError(f"line {block.lines[cells.index(cell)]}: {error}") from None
    return [spelled[cell] for cell in cells]


def _class(cell: str) -> str | None:
    """The class's name, "" for none, or None for a fraction, which cannot be a class."""
    if cell.strip().lower() in NO_VALUE:
        return ""
    if (number := number_in(cell)) is None:
        return cell.strip()
    return None if not number.is_integer() else "" if number < 0 else str(int(number))


def _apply(rules: Rules, rows: Rows, marks: Floats, hint: bool) -> None:
    unmarked = np.abs(marks) < 1  # TrackEval truncates the mark to an integer
    if fractions := int((unmarked & (marks != 0)).sum()):
        rows.warnings.append(
            f"{counted(fractions, 'row')} not scored for a fraction in column 7, which in labels "
            "is a mark of 0 or 1; are these tracks? Labels come first on the command line"
        )
    present = set(rows.classes)
    if rules == "plain":
        rows.used = ~unmarked
        suspects = {rows.classes[index] for index in np.flatnonzero(unmarked).tolist()}
        if hint and present <= _MOT17_CLASSES and suspects & _DISTRACTORS["mot17"]:
            rows.warnings.append(
                "looks like MOT17 or MOT20 labels with distractors, and tracks on those count as "
                "false positives; for the benchmark's scores try --rules mot17 or --rules mot20"
            )
    else:
        role_of = dict.fromkeys(_MOT17_CLASSES, Role.UNSCORED)
        role_of |= dict.fromkeys(_DISTRACTORS[rules], Role.DISTRACTOR)
        role_of |= {PEDESTRIAN: Role.SCORED, "": Role.SCORED}
        rows.refuse(
            np.array([name not in role_of for name in rows.classes], np.bool_),
            lambda i: (
                f"--rules {rules} knows classes 1 to 13, not {rows.classes[i]}; "
                "--rules plain scores every class"
            ),
        )
        rows.roles = np.array([role_of[name] for name in rows.classes], np.uint8)
        rows.roles[unmarked & (rows.roles == Role.SCORED)] = Role.UNSCORED
    if present and (unmarked | (rows.roles != Role.SCORED)).all():
        rows.warnings.append(
            "no row is scored: each has 0 in column 7"
            if unmarked.all()
            else f"no row is scored: --rules {rules} scores only class 1; try --rules plain"
        )
