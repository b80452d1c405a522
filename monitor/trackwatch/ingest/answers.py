"""Labels whose clip is a request's id are about that request's run and frames."""

from __future__ import annotations

from trackwatch.model.labelled_frame import Address
from trackwatch.model.requests import REQUEST_ID
from trackwatch.store import requests
from trackwatch.store.catalog import Catalog

_ROUNDING = 0.001  # seconds


def completed(catalog: Catalog, camera: str, clip: str, address: Address) -> Address:
    """A requested frame gets one address, whether it is named by number, by time or by both.

    Other runs may have the same numbers and times, and a requested time is the tracker's, which
    must not be taken for a picture's.
    """
    asked = requests.asked(catalog, camera, clip) if REQUEST_ID.fullmatch(clip) else None
    run, frame, time = address
    if asked is None or run not in (None, asked.run):
        return address
    if frame is None and time is not None:
        moments = zip(asked.numbers, asked.times, strict=True)
        frame = next((number for number, at in moments if abs(at - time) < _ROUNDING), None)
    return Address(asked.run, frame, None if frame in asked.numbers else time)
