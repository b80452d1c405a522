"""Files of labels and of tracks, as users' tools write them, to and from `Frames`."""

from trackwatch.formats.export import mot_text
from trackwatch.formats.load import (
    Loaded,
    read_labels,
    read_task,
    read_tasks,
    read_tracks,
    studio_tasks,
    warnings_of,
)
from trackwatch.formats.pair import Pair, read_pair, read_pairs
from trackwatch.formats.reading import DEFAULT_FPS, Reading
from trackwatch.formats.tasks import Task

__all__ = [
    "DEFAULT_FPS",
    "Loaded",
    "Pair",
    "Reading",
    "Task",
    "mot_text",
    "read_labels",
    "read_pair",
    "read_pairs",
    "read_task",
    "read_tasks",
    "read_tracks",
    "studio_tasks",
    "warnings_of",
]
