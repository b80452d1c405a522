"""The days and weeks of the period scores' benchmark."""

from functools import cache

import numpy as np

from tests.support.populations import DAY, Population, clips_of, street
from tests.support.sparse import overhead_sequences, real_sequences
from trackwatch.demo.tracker import GOOD, HASTY

PASSES = 10
ARRIVALS = 0.2, 3, 12, 30, 60  # people a minute, from night to rush hour
WORKDAY = "000001244322332234432110"  # for each hour, its place in ARRIVALS
WEEKEND = "000000011222333222211100"


def real_days(seconds, gap):
    """Each pair is a run. It comes up PASSES times, cut at other frames, and all that repeats."""
    rng = np.random.default_rng(0)

    @cache
    def cut(sequence):
        skips = rng.uniform(0, min(seconds, len(sequence.labels) / sequence.fps / 4), PASSES)
        return [clip for skip in skips for clip in clips_of(sequence, seconds, gap, skip)]

    def day(sequences):
        clips = [clip for sequence in sequences for clip in cut(sequence)]
        length = sum(clip.seconds for clip in clips)
        return Population(clips * int(DAY // length))

    pairs = list(real_sequences())
    good = [pair for pair in pairs if pair.in_protocol]
    return {
        "all pairs": day(pairs),
        "well configured": day(good),
        "dancers": day(pair for pair in good if pair.benchmark == "DanceTrack"),
        "streets": day(pair for pair in good if pair.benchmark != "DanceTrack"),
        "overhead": day(overhead_sequences()),
    }


def simulated_weeks(seconds, gap):
    """One camera with nights, rush hours and a weekend, and one hour in which it is blind."""
    rng = np.random.default_rng(0)

    @cache
    def library(level, tracker, blind=False):
        seeds = range(10 * level, 10 * level + (2 if blind else 10))
        scenes = (street(seed, ARRIVALS[level], tracker, 10) for seed in seeds)
        return [clip for scene in scenes for clip in clips_of(scene, seconds, gap, blind=blind)]

    def week(trackers, blind_hour):
        clips = []
        for hour, level in enumerate(5 * WORKDAY + 2 * WEEKEND):
            choices = library(int(level), trackers[hour // 24], hour == blind_hour)
            clips += [choices[i] for i in rng.integers(len(choices), size=3600 // seconds)]
        return Population(clips)

    usual = week([GOOD] * 7, 2 * 24 + 8)
    return {
        "blind at rush hour": usual,
        "that day by itself": Population(usual.clips[2 * DAY // seconds : 3 * DAY // seconds]),
        "blind at noon": week([HASTY] * 7, 24 + 12),
        "a worse tracker": week([GOOD] * 3 + [HASTY] * 4, 4 * 24 + 17),
    }
