"""Turning a bare head into a painted model."""

import numpy as np

from stimuli.mesh import join
from stimuli.morphable import FaceModel, Finish, Linear
from stimuli.paint.eyes import Eyeball
from stimuli.paint.layout import Curve
from stimuli.paint.skin import Skin
from stimuli.paint.texture import paint_texture, texture_coordinates

SETBACK_MM = 14  # further than an eye comes through its lid on any caricature


def mask_margin(chart: np.ndarray) -> np.ndarray:
    """How far each vertex lies within a mask like the Basel model's: face, ears and throat."""
    _, y, z = chart
    back = Curve(
        [-143, -131, -106, -60, -20, 12, 36, 56, 67, 71],
        [-40, -66, -90, -104, -116, -112, -84, -48, -6, 30],
    )
    return np.minimum(z - back(y), 3 * np.minimum(y + 143, 71 - y))


def paint(
    skin: np.ndarray,
    triangles: np.ndarray,
    chart: np.ndarray,
    eyes: list[np.ndarray],
    sockets: np.ndarray,
    shared: int = 0,
) -> FaceModel:
    """The painted model of a head.

    `skin` and both `eyes` hold the mean and then the shape modes: (1 + modes, 3, vertices).
    The `chart` (3, vertices) says where on the standard face each skin vertex lies.
    `sockets` (vertices,) is 1 where the skin lies behind an eye, and 0 where it is to be seen.
    The last `shared` shape modes are the first colour modes' traits: masculinity, then age.
    """
    regions, eyeball = Skin(chart), Eyeball()
    shape, triangles = join((skin, triangles), *((eye, eyeball.triangles) for eye in eyes))
    skin_mean, skin_modes = regions.mean(), regions.modes()
    eye_mean, eye_modes = eyeball.mean(), eyeball.modes()

    def whole(on_skin: np.ndarray, on_eye: np.ndarray) -> np.ndarray:
        return np.concatenate([on_skin, on_eye, on_eye], axis=-1)

    modes = [
        whole(skin_modes.get(name, 0 * skin_mean), eye_modes.get(name, 0 * eye_mean))
        for name in skin_modes | eye_modes
    ]
    finish = Finish(
        paint_texture(),
        whole(texture_coordinates(chart), 0 * eye_mean[:2]).astype(np.float32),
        whole(regions.wetness(), np.ones(eye_mean.shape[1])).astype(np.float32),
        whole(SETBACK_MM * sockets, SETBACK_MM * eyeball.periphery()).astype(np.float32),
    )
    return FaceModel(
        triangles.astype(np.int32),
        Linear(shape[0], shape[1:]),
        Linear(whole(skin_mean, eye_mean), np.array(modes)),
        dimensions=len(shape) - 1 + len(modes) - shared,
        finish=finish,
    )
