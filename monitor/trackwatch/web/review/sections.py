"""The sections of a camera's page that fetch their own data."""

from __future__ import annotations

from collections.abc import Callable

from trackwatch.scoring.switches import Filter
from trackwatch.web.fleet import Fleet
from trackwatch.web.report import routes as report
from trackwatch.web.review import clips, recording, requests, shadows

# Each is given the camera's name and the page's filter. Templates read `sections.NAME`.
SECTIONS: dict[str, Callable[[Fleet, str, Filter], object]] = {
    "period": report.section,
    "requests": requests.section,
    "recording": recording.section,
    "shadows": shadows.section,
    "clips": clips.section,
}
