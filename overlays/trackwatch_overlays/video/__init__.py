"""Reads and writes video, and finds a frame's picture."""
