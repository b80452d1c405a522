"""Keeps freed memory in the process, where the same megabytes are needed again every second."""

from __future__ import annotations

_BYTES = 16 * 2**20


def keep_freed_memory() -> None:
    """glibc keeps twice the largest block that was freed, and faults anything more in anew."""
    bytes(_BYTES)  # never touched, so it takes no memory itself
