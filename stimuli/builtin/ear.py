"""An ear: rings around the bowl, out over the rim and back to the head."""

import numpy as np
from scipy.interpolate import CubicSpline

from stimuli.paint.layout import bell, step

SPOKES = 64
# In the ear's own plane: mm backwards and upwards from the middle of the bowl.
OUTLINE = [
    (-13, 0),
    (-12, 13),
    (-8, 26),
    (3, 33),
    (15, 28),
    (21, 15),
    (20, 0),
    (14, -13),
    (7, -24),
    (-2, -29),
    (-10, -23),
    (-13, -11),
]
ROOT = np.array([74.0, -24, -82])
FLARE_DEG, LEAN_DEG = 25, 13


def _ridge(plane: np.ndarray, width_mm: float, *knots: tuple[float, float]) -> np.ndarray:
    """1 along a smooth line through the knots, falling off to its sides."""
    line = CubicSpline(np.linspace(0, 1, len(knots)), knots)(np.linspace(0, 1, 40))
    offsets = plane[..., None] - line.T[:, None, None, :]
    return bell(np.hypot(*offsets).min(axis=-1), width_mm)


def ear() -> np.ndarray:
    """Vertices (3, rings, spokes + 1) of the ear with x > 0; the last spoke repeats the first."""
    closed = CubicSpline(
        np.linspace(0, 1, len(OUTLINE) + 1), [*OUTLINE, OUTLINE[0]], bc_type="periodic"
    )
    outline = 0.95 * closed(np.linspace(0, 1, SPOKES + 1)).T[:, None, :]
    size = np.r_[np.linspace(0, 0.96, 25), 0.99, 1, 0.99, 0.95, 0.85, 0.7, 0.6][:, None]
    sunk = np.r_[np.zeros(25), 0.7, 1.9, 3.2, 4.5, 7, 12, 24][:, None]
    plane = outline * size
    back, up = plane

    from_edge = (1 - size) * np.hypot(*outline)
    upper = step(-20, -8, up) * np.maximum(step(-8, 2, back), step(4, 12, up))
    rim = upper * (3.2 * step(5.2, 2.8, from_edge) - 1.2 * bell(from_edge - 6, 2))
    inner = np.maximum(
        _ridge(plane, 3.2, (3, -12), (10, -5), (12, 6), (9, 16), (5, 23)),
        0.8 * _ridge(plane, 2.2, (11, 7), (5, 13), (-4, 15)),
    )
    bowl = -7.5 * step(1.25, 0.5, np.hypot((back - 1) / 8.5, (up + 0.5) / 11))
    flaps = 3.5 * bell(back + 8, 3.5) * bell(up + 2, 5) + 2.2 * bell(back - 2, 4) * bell(up + 12, 3)
    root = 3 * _ridge(plane, 2.2, (-9, 12), (-5, 7), (1, 4.5))
    lobe = 1.8 * bell(back, 9) * bell(up + 21, 7)
    relief = rim + 3 * inner + bowl + flaps + root + lobe
    out = np.where(sunk > 0, relief[24] - sunk, relief)
    out = out - 6 * step(-8, -14, back) + 0.09 * up

    flare, lean = np.radians([FLARE_DEG, LEAN_DEG])
    back, up = back * np.cos(lean) + up * np.sin(lean), up * np.cos(lean) - back * np.sin(lean)
    x = out * np.cos(flare) + (back + 4) * np.sin(flare)
    z = out * np.sin(flare) - back * np.cos(flare)
    return np.stack([x, up, z]) + ROOT[:, None, None]
