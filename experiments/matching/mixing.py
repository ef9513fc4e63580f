"""The contrast experiment's target: two faces superimposed."""

import numpy as np

CODES = np.arange(256)


def transfer_curve(luminance: dict[int, float] | None) -> np.ndarray:
    """Light from 0 to 1 for each of the 256 pixel codes: from photometer readings, else sRGB."""
    if luminance is None:
        level = CODES / 255
        return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    codes, readings = np.array(list(luminance.items())).T
    light = (readings - readings[0]) / (readings[-1] - readings[0])
    # A display is nearly linear in light ** (1 / 2.2), so a few readings interpolate well there.
    return np.interp(CODES, codes, light ** (1 / 2.2)) ** 2.2


def mixture(a: np.ndarray, b: np.ndarray, weight_a: float, curve: np.ndarray) -> np.ndarray:
    """The image whose light is closest to `weight_a` of A's plus the rest of B's."""
    wanted = weight_a * curve[:, None] + (1 - weight_a) * curve[None, :]
    closest = np.searchsorted((curve[1:] + curve[:-1]) / 2, wanted).astype(np.uint8)
    return closest[a, b]
