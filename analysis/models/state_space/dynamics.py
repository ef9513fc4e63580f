"""How a percept follows its input through face space (O'Keeffe, 2017, chapter 2).

Inputs and percepts have time on their first axis, and any shape after it. `tau` is the share of
the percept that one step keeps: p(t) = τ·p(t−1) + (1−τ)·f(t−1).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter


def retention(time_constant_ms: float, step_ms: float) -> float:
    """The τ at which steps of this length follow the continuous dynamics exactly."""
    return float(np.exp(-step_ms / time_constant_ms))


def time_constant_ms(tau: float, step_ms: float) -> float:
    """How long the distance to an attractor takes to shrink by a factor of e."""
    return float(-step_ms / np.log(tau))


def smooth(inputs: ArrayLike, tau: float, start: ArrayLike = 0.0) -> np.ndarray:
    """The percept after each input, by exponential smoothing from `start` (eq. 2.7)."""
    if not 0 <= tau < 1:
        raise ValueError(f"tau must be at least 0 and below 1, not {tau}")
    offsets = np.asarray(inputs, dtype=float) - start
    return lfilter([1 - tau], [1, -tau], offsets, axis=0) + start


def moving_average(inputs: ArrayLike, window: int) -> np.ndarray:
    """The mean of the last `window` inputs, with the norm before the first (eq. 2.1)."""
    return lfilter(np.ones(window) / window, [1], np.asarray(inputs, dtype=float), axis=0)


def approach(
    face: ArrayLike, time_ms: ArrayLike, time_constant_ms: float, start: ArrayLike = 0.0
) -> np.ndarray:
    """The percept at these times after a face appears, in continuous time (eq. 2.19)."""
    remaining = np.exp(-np.asarray(time_ms) / time_constant_ms)
    return face + np.multiply.outer(remaining, np.subtract(start, face))


def settled_cycle(cycle: ArrayLike, tau: float) -> np.ndarray:
    """The percept after each input of a cycle that has repeated for ever (§2.6.2)."""
    from_norm = smooth(cycle, tau)
    return smooth(cycle, tau, start=from_norm[-1] / (1 - tau ** len(from_norm)))


def stationary_variance(input_variance: ArrayLike, tau: float) -> np.ndarray:
    """The percept's variance, or covariance, under white input noise (eq. 2.12)."""
    return np.asarray(input_variance) * (1 - tau) / (1 + tau)


def origin_path(inputs: ArrayLike, present: ArrayLike, rate: float) -> np.ndarray:
    """The origin after each input, if a step with a face moves it this share of the way there.

    It stays put while no face is `present` (§2.6.3). Faces are seen relative to it.
    """
    inputs, present = np.asarray(inputs, dtype=float), np.asarray(present, dtype=bool)
    visited = np.concatenate([np.zeros_like(inputs[:1]), smooth(inputs[present], 1 - rate)])
    return visited[np.cumsum(present)]
