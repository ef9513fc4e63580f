"""Camera, pose and light, all expressed in the model's own coordinates."""

from functools import lru_cache

import numpy as np

from stimuli.morphable import FaceModel
from stimuli.settings import Faces

CAMERA_DISTANCE_MM = 700
FRAME_SDS = 7.5  # room around the mean face; at twice the typical radius, this is 3.75 SD


class Stage:
    """The fixed framing and lighting under which every face of a model is drawn."""

    def __init__(self, model: FaceModel, faces: Faces, size_px: tuple[int, int]) -> None:
        centre, half_mm = _frame(model)
        self.px_per_mm = float(min(np.array(size_px) / (2 * half_mm)))
        turn = _pose(faces.yaw_deg, faces.pitch_deg)
        self.camera = centre + CAMERA_DISTANCE_MM * turn[2]
        self.light = _pose(faces.light_azimuth_deg, faces.light_elevation_deg)[:, 2] @ turn
        view = np.eye(4)
        view[:3] = np.column_stack([turn, -turn @ self.camera])
        self.projection = _perspective(2 * self.px_per_mm / np.array(size_px)) @ view


@lru_cache(maxsize=2)
def _frame(model: FaceModel) -> tuple[np.ndarray, np.ndarray]:
    """The point that the camera looks at, and the half width and height that it must take in."""
    mean, reach = model.shape.mean.astype(float), FRAME_SDS * model.shape.sd()
    centre = ((mean - reach).min(axis=1) + (mean + reach).max(axis=1)) / 2
    nearer = CAMERA_DISTANCE_MM / (CAMERA_DISTANCE_MM - (mean[2] - centre[2]))
    return centre, ((np.abs(mean - centre[:, None]) + reach) * nearer).max(axis=1)[:2]


def _pose(right_deg: float, up_deg: float) -> np.ndarray:
    """The rotation that turns +z to the viewer's right and upwards by these angles."""
    angles = np.radians([right_deg, up_deg])
    (cos_a, cos_b), (sin_a, sin_b) = np.cos(angles), np.sin(angles)
    sideways = np.array([[cos_a, 0, sin_a], [0, 1, 0], [-sin_a, 0, cos_a]])
    upwards = np.array([[1, 0, 0], [0, cos_b, sin_b], [0, -sin_b, cos_b]])
    return sideways @ upwards


def _perspective(scale: np.ndarray) -> np.ndarray:
    """Projection with this (x, y) scale, in clip units per mm at the head's centre. Flips y."""
    near, far = CAMERA_DISTANCE_MM - 400, CAMERA_DISTANCE_MM + 400
    x, y = scale * CAMERA_DISTANCE_MM
    depth = [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)]
    return np.array([[x, 0, 0, 0], [0, -y, 0, 0], depth, [0, 0, -1, 0]])
