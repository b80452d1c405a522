"""Picks each frame's own picture among those near its lag.

One frame's boxes seldom tell a picture from the next, but trackers are regular: one takes every
picture and stamps it unevenly, another drops pictures and is always equally late. So the pictures
are the states of a hidden Markov model of the tracker's habits. It is fitted from several first
guesses at those habits, and the fit that best explains the times and the boxes is taken.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.special import logsumexp, softmax

from trackwatch.alignment.lag.maps import Maps, products
from trackwatch.model.frames import Floats, Ints

NEAR_SECONDS = 0.2  # how far from the searched lag a picture may be
# What a lag does faster than this is jitter. The longer trend averages more evidence, so the
# shorter one must explain the frames better, by this much log-likelihood a second.
SHORT_TREND, LONG_TREND, SHORT_TREND_COST = 3.0, 20.0, 1.0
ROUNDS = 4
LONGEST_STEP = 40  # pictures from one frame to the next; longer steps count as this one
# A box that sits badly stays so for a while, so only so many frames a second count as evidence.
INDEPENDENT_FRAMES = 5.0
LEAST_JITTER, PRECISE_JITTER = 0.02, 0.18  # pictures
TAIL = 7  # degrees of freedom of the jitter's t distribution, which allows for a hiccup
RARE_STEP = 1e-7


class Matching(NamedTuple):
    pictures: Ints
    certainty: Floats  # the chance that the picture is right, or next to the right one


class _Choices(NamedTuple):
    """A row for each frame, a column for each picture that it may have. Times are in pictures."""

    lags: Floats
    steps: Ints  # for each pair of columns of two frames in a row, an index into `_Habits.steps`
    delays: Floats  # how much longer than usual the tracker took over each frame
    evidence: Floats


@dataclass(frozen=True)
class _Habits:
    """A frame's lag is the trend, plus `waiting` times its delay, plus jitter."""

    window: int  # frames over which the trend is a mean
    trend: Floats
    steps: Floats  # the chance of going on by -1 (or less), 0, 1, … LONGEST_STEP pictures
    waiting: float = 0  # 1 for a tracker that takes the newest picture as soon as it is free
    memory: float = 0  # the share of one frame's jitter that the next keeps
    jitter: float = 0.4  # the scale of the rest


class _Fit(NamedTuple):
    likelihood: float  # its logarithm
    chances: Floats  # of each picture of each frame


def match(
    boxes: Maps, frame_times: Floats, changes: Maps, picture_times: Floats, near: Ints
) -> Matching:
    """`near` is about the right picture for each frame."""
    period = float(np.median(np.diff(picture_times)))
    half = max(3, round(NEAR_SECONDS / period))
    offsets = np.arange(-half, half + 1)
    pictures = (near[:, None] + offsets).clip(0, len(picture_times) - 1)
    apart = min(8, len(near) - 1)
    rate = max(float(np.median(near[apart:] - near[:-apart])) / apart, 0.1)  # pictures a frame
    seconds = rate * period  # from one frame to the next
    shares = _shares(boxes, changes, pictures)
    intervals = np.diff(frame_times, prepend=frame_times[0] - seconds) / period
    lags = (frame_times[:, None] - picture_times[pictures]) / period
    steps = (pictures[1:, None, :] - pictures[:-1, :, None]).clip(-1, LONGEST_STEP) + 1

    def choices(chances: Floats) -> _Choices:
        weight = min(INDEPENDENT_FRAMES * seconds, 1) * _sharpness(shares, chances)
        delays = (intervals - np.median(intervals)).clip(-2, 2)
        return _Choices(lags, steps, delays, np.exp(weight * shares) + 1e-4)

    distance = np.abs(np.arange(-1, LONGEST_STEP + 1) - rate)
    any_step = np.exp(-distance / max(1, rate / 2))
    any_step[: 2 if rate > 0.9 else 1] = 0  # only a tracker that outruns the video repeats one
    short, long = (max(round(trend / seconds), 5) for trend in (SHORT_TREND, LONG_TREND))
    loose = _Habits(short, _trend(lags[:, half], short), any_step / any_step.sum(), memory=0.5)
    chances = softmax(-2.0 * offsets**2) * np.ones(pictures.shape)
    chances = _fit(loose, choices(chances), rounds=2).chances
    evidence, first_lags = choices(chances), (chances * lags).sum(axis=1)
    loose = replace(loose, trend=_trend(first_lags, short))
    steady = replace(loose, window=long, trend=_trend(first_lags, long))
    guesses = [
        loose,
        replace(loose, steps=1.0 * (distance == distance.min()), memory=0.9),  # drops none
        replace(steady, window=short, memory=1, jitter=0.1),  # stamps precisely
        replace(steady, memory=0, jitter=0.3, waiting=0.5),  # is slower than the camera
    ]
    fits = [_fit(guess, evidence, ROUNDS) for guess in guesses]
    costs = [(guess.window == short) * SHORT_TREND_COST * seconds * len(near) for guess in guesses]
    likelihoods = np.subtract([fit.likelihood for fit in fits], costs)
    chances = fits[likelihoods.argmax()].chances
    best = chances.argmax(axis=1)
    close = np.abs(offsets + half - best[:, None]) <= 1
    return Matching(pictures[np.arange(len(best)), best], (chances * close).sum(axis=1))


def _shares(boxes: Maps, changes: Maps, pictures: Ints) -> Floats:
    """The share of each picture's change that is inside the frame's boxes, less the best one's."""
    totals = changes.reshape(len(changes), -1).sum(axis=1, dtype=np.uint32)[pictures]
    shares: Floats = products(boxes, changes, pictures) / (255.0 * totals + 1)
    shares -= shares.max(axis=1, keepdims=True)
    # A picture without a map may be the right one as well as its neighbours.
    for row in np.flatnonzero((totals == 0).any(axis=1) & totals.any(axis=1)):
        known = np.flatnonzero(totals[row])
        shares[row] = np.interp(np.arange(pictures.shape[1]), known, shares[row, known])
    return shares


def _sharpness(shares: Floats, chances: Floats) -> float:
    """The factor that turns shares into the log-odds which best predict the matching so far."""
    factors = np.geomspace(2, 2000, 16)
    some = slice(None, None, len(shares) // 200 + 1)
    odds = factors[:, None, None] * shares[some]
    likelihoods = (odds * chances[some]).sum(axis=(1, 2)) - logsumexp(odds, axis=2).sum(axis=1)
    return float(factors[likelihoods.argmax()])


def _fit(habits: _Habits, choices: _Choices, rounds: int) -> _Fit:
    """Expectation-maximisation."""
    fit, moves = _infer(habits, choices)
    for _ in range(rounds - 1):
        habits = _learn(habits, choices, fit.chances, moves)
        fit, moves = _infer(habits, choices)
    return fit


def _infer(habits: _Habits, choices: _Choices) -> tuple[_Fit, Floats]:
    """Forward-backward. Also returns the chance of each pair of pictures of two frames in a row."""
    expected = habits.trend + habits.waiting * choices.delays
    jitter = (choices.lags - expected[:, None]) / (habits.jitter * np.sqrt(TAIL))
    jitter = jitter.clip(-1e4, 1e4).astype(np.float32)
    spread = 1 + np.square(jitter[1:, None, :] - np.float32(habits.memory) * jitter[:-1, :, None])
    moves = (habits.steps + RARE_STEP).take(choices.steps)
    moves *= np.square(np.square(1 / spread) + 1e-6)  # the t density, for this TAIL
    moves *= choices.evidence[1:, None, :] / habits.jitter
    forward, backward = choices.evidence.copy(), np.ones_like(choices.evidence)
    likelihood = 0.0
    for row, move in enumerate(moves, 1):
        forward[row - 1].dot(move, forward[row])
        if row % 8 == 0 or row == len(moves):  # often enough that nothing underflows
            scale = forward[row].sum()
            forward[row] /= scale
            move /= scale
            likelihood += math.log(scale)
    for row in range(len(moves) - 1, -1, -1):
        moves[row].dot(backward[row + 1], backward[row])
    moves *= forward[:-1, :, None]
    moves *= backward[1:, None, :]
    return _Fit(likelihood, forward * backward), moves


def _learn(habits: _Habits, choices: _Choices, chances: Floats, moves: Floats) -> _Habits:
    frame, before, after = np.nonzero(moves > 1e-3)
    weights, delays = moves[frame, before, after], choices.delays
    counts = np.bincount(choices.steps[frame, before, after], weights, LONGEST_STEP + 2)
    lags = (chances * choices.lags).sum(axis=1)
    trend = _trend(lags - habits.waiting * delays, habits.window)
    waiting = 0.0
    if habits.waiting:
        waiting = float(
            np.clip((lags - trend).clip(-2, 2) @ delays / (delays @ delays + 1e-9), 0, 1)
        )
    jitters = choices.lags - (trend + waiting * delays)[:, None]
    earlier, later = jitters[frame, before], jitters[frame + 1, after]
    memory, jitter = habits.memory, habits.jitter
    for _ in range(5):  # the usual iteration for a t distribution, which trusts outliers less
        trusted = weights * (TAIL + 1) / (TAIL + ((later - memory * earlier) / jitter) ** 2)
        memory = float(trusted @ (earlier * later) / (trusted @ earlier**2 + 1e-9))
        # Large jitter that is also kept would add up, and explain away any dropped picture.
        memory = min(max(memory, 0), 1 if jitter < PRECISE_JITTER else 0.5)
        spread = trusted @ (later - memory * earlier) ** 2 / weights.sum()
        jitter = max(float(np.sqrt(spread)), LEAST_JITTER)
    steps = (counts + habits.steps) / (counts.sum() + 1)
    return _Habits(habits.window, trend, steps, waiting, memory, jitter)


def _trend(lags: Floats, window: int) -> Floats:
    """A running mean that does not reach across a jump."""
    median = median_filter(lags, 9, mode="nearest")
    jumps = np.flatnonzero(np.abs(np.diff(median)) > 1.5) + 1
    pieces = np.split(median + (lags - median).clip(-2, 2), jumps)
    return np.concatenate([uniform_filter1d(piece, window, mode="reflect") for piece in pieces])
