"""What people made of switches."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import astuple, fields
from typing import Any, Literal

from trackwatch.model.switches import Listed
from trackwatch.store.catalog import Catalog

Verdict = Literal["real", "label_error", "unsure"]
COLUMNS = ("camera", *(field.name for field in fields(Listed)), "verdict", "decided_at")


def put(catalog: Catalog, camera: str, switch: Listed, verdict: Verdict | None) -> None:
    """Store a verdict in place of any earlier one. None takes it back."""
    if verdict is None:
        catalog.db.run("DELETE FROM verdicts WHERE camera = ? AND id = ?", camera, switch.id)
    else:
        row = camera, *astuple(switch), verdict, time.time()
        catalog.db.run(f"REPLACE INTO verdicts VALUES (?{', ?' * (len(row) - 1)})", *row)


def get(catalog: Catalog, camera: str, id_: str) -> Verdict | None:
    query = "SELECT verdict FROM verdicts WHERE camera = ? AND id = ?"
    verdict: Verdict | None = catalog.db.value(query, camera, id_)
    return verdict


def rows(catalog: Catalog, camera: str | None) -> Iterator[dict[str, Any]]:
    """One camera's verdicts or everyone's, by camera and capture time."""
    query = "SELECT * FROM verdicts WHERE camera = coalesce(?, camera) ORDER BY camera, id"
    return (dict(zip(COLUMNS, row, strict=True)) for row in catalog.db.each(query, camera))
