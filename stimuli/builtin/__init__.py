"""The `builtin` face model."""

import numpy as np

from stimuli.mesh import grid_triangles
from stimuli.morphable import FaceModel, Linear
from stimuli.seeds import stream


def load() -> FaceModel:
    """A plain head with smooth random shape modes."""
    y, angle = (a.ravel() for a in np.mgrid[-113:80:160j, -1.7:1.7:160j])
    width = np.sqrt(1 - np.abs(y / 114) ** 2.6)
    x, z = 73 * width * np.sin(angle), 70 * width * np.cos(angle) - 60

    def spot(x0: float, y0: float, sx: float, sy: float, power: int = 1) -> np.ndarray:
        return np.exp(-((((np.abs(x) - x0) / sx) ** 2 + ((y - y0) / sy) ** 2) ** power))

    z += 20 * spot(0, -30, 11, 18) - 7 * spot(31, 0, 18, 12) + 5 * spot(0, -68, 22, 8)
    colour = np.array([[0.82], [0.64], [0.54]]) + 0 * x
    for mask, tint in [
        (spot(31, 0, 14, 5, 3), (0.85, 0.85, 0.83)),
        (spot(31, 0, 6, 6, 3), (0.2, 0.15, 0.1)),
        (spot(33, 18, 20, 3, 2), (0.3, 0.22, 0.17)),
        (spot(0, -68, 25, 7, 3), (0.7, 0.42, 0.42)),
    ]:
        colour += mask * (np.array(tint)[:, None] - colour)
    rng = stream("builtin")
    waves = [
        np.cos(a * np.abs(x) + b * y + 9 * c) for a, b, c in rng.normal(0, [0.03, 0.03, 1], (80, 3))
    ]
    shape = [
        rng.normal(0, 0.5, (3, 1)) * wave * [x / 50, 1 + 0 * x, 1 + 0 * x] for wave in waves[:60]
    ]
    tints = [0.02 * colour * wave for wave in waves[60:]]
    return FaceModel(
        grid_triangles(160, 160),
        Linear(np.stack([x, y, z]), np.array(shape)),
        Linear(colour, np.array(tints)),
        dimensions=80,
    )
