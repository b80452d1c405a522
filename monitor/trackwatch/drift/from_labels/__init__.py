"""Drift that labels show."""
