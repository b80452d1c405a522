"""Drift that tracks alone suggest."""
