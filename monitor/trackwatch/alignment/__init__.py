"""Looks for reasons why labels and tracks do not line up. It advises, and never changes a score."""

from trackwatch.alignment.checking import check
from trackwatch.alignment.correction import Correction
from trackwatch.alignment.findings import Finding

__all__ = ["Correction", "Finding", "check"]
