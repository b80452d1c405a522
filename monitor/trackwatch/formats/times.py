"""Moments as people and programs write them."""

from __future__ import annotations

import re
from datetime import datetime

from trackwatch.model.errors import InputError

_YEAR_5000 = 1e11


def parse_time(text: str) -> float:
    """Unix seconds, from Unix seconds or from ISO 8601 with a time zone."""
    spelled = re.sub(r"\s*(UTC|GMT|Z)$", "Z", text.strip().upper())
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", spelled):
        if float(spelled) >= _YEAR_5000:
            raise InputError(f"the time {text[:40]!r} is too large for Unix seconds; milliseconds?")
        return float(spelled)
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", spelled))
    except ValueError:
        raise InputError(
            f"{text[:40]!r} is not a time; write 2026-03-01T14:30:00Z, or Unix seconds"
        ) from None
    if moment.tzinfo is None:
        raise InputError(f"the time {text!r} has no time zone; end it with Z for UTC, or as +01:00")
    return moment.timestamp()
