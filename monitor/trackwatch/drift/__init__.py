"""Whether a camera's identities are getting worse: from labels, and from tracks alone."""

from trackwatch.drift.from_labels.evidence import SCORES, Evidence, evidence_of
from trackwatch.drift.from_labels.judgement import Judgement, judge
from trackwatch.drift.from_tracks.tally import SIGNALS
from trackwatch.drift.from_tracks.watcher import Report, Suspect, Watcher
from trackwatch.drift.settings import Drift

__all__ = [
    "SCORES",
    "SIGNALS",
    "Drift",
    "Evidence",
    "Judgement",
    "Report",
    "Suspect",
    "Watcher",
    "evidence_of",
    "judge",
]
