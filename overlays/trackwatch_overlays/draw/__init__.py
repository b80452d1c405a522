"""Draws on pictures."""
