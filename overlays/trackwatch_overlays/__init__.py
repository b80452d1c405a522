"""Draws tracks, labels and identity switches on video. It takes plain data: see `scene`.

The root loads neither OpenCV nor PyAV, so that settings can name a Recording cheaply.
"""

from trackwatch_overlays.errors import VideoError
from trackwatch_overlays.video.recording import Recording

__all__ = ["Recording", "VideoError"]
