"""A request: a clip that the monitor chose and wants labelled."""

from __future__ import annotations

import re
import secrets
from dataclasses import dataclass
from typing import Literal, TypeAlias

Purpose: TypeAlias = Literal["survey", "drift"]  # only a survey's clips enter period scores
State: TypeAlias = Literal["open", "answered", "expired", "cancelled"]

# Ids are safe as file names, and can be found again in whatever a labelling tool makes of those.
REQUEST_ID = re.compile("req-[0-9a-f]{10}")
MOSTLY = 0.5


def new_request_id() -> str:
    return f"req-{secrets.token_hex(5)}"


@dataclass(frozen=True)
class LabelRequest:
    id: str  # also the name of the clip that answers it
    camera: str
    run: str
    purpose: Purpose
    reason: str
    chance: float | None  # of being chosen; None for drift
    start: float
    end: float
    frames: int  # how many are to be labelled
    boxes: int  # the expected work
    prelabel: bool
    created: float
    expires: float
    state: State = "open"
    labelled_frames: int = 0
    pictures: bool | None = None  # whether its folder has them; None until that is first made
    unchanged: float | None = None  # the share of the prelabels that came back as they were
    note: str = ""  # the last trouble with handing it over or taking it back

    @property
    def caveat(self) -> str | None:
        return caveat_for(self.unchanged)


def caveat_for(unchanged: float | None) -> str | None:
    if unchanged is None or unchanged <= MOSTLY:
        return None
    return f"{unchanged:.0%} of its boxes are the tracker's own, unchanged, which flatters it"
