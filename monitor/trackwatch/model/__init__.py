"""Frames, ids and frame rates, and their conversion and encoding."""
