"""Implicit solids: functions of points (3, ...) that are negative inside, roughly in mm."""

from collections.abc import Callable

import numpy as np

Triple = tuple[float, float, float]


def union(a: np.ndarray, b: np.ndarray, fillet: np.ndarray | float) -> np.ndarray:
    """Both solids, with the crease between them filled over this distance."""
    overlap = np.maximum(1 - np.abs(a - b) / fillet, 0)
    return np.minimum(a, b) - overlap**3 * fillet / 6


def intersection(a: np.ndarray, b: np.ndarray, rounding: np.ndarray | float) -> np.ndarray:
    """What the solids share, with the edge rounded over this distance."""
    return -union(-a, -b, rounding)


def ellipsoid(points: np.ndarray, centre: Triple, radii: Triple) -> np.ndarray:
    scaled = [
        (axis - middle) / radius for axis, middle, radius in zip(points, centre, radii, strict=True)
    ]
    length = np.sqrt(sum(axis**2 for axis in scaled))
    slope = np.sqrt(sum((axis / radius) ** 2 for axis, radius in zip(scaled, radii, strict=True)))
    return (length - 1) * length / (slope + 1e-9)


def exit_distance(field: Callable[[np.ndarray], np.ndarray], reach: np.ndarray) -> np.ndarray:
    """How far along each ray the field turns positive, given that it does so once within reach."""
    near, span = np.zeros_like(reach), reach
    for _ in range(15):
        span = span / 2
        near = near + span * (field(near + span) < 0)
    return near
