"""Faces stay faces, out to the corners of the grid."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, stats
from skimage import data, feature

from stimuli import sheets
from stimuli.models import load_model
from stimuli.morphable import Linear
from stimuli.paint.eyes import Eyeball
from stimuli.render import Renderer, render_faces
from stimuli.settings import Faces

pytestmark = pytest.mark.usefixtures("opengl")
SIZE_PX = 240, 260


@pytest.fixture(params=["builtin", "ict"])
def faces(request):
    if request.param == "ict":
        return Faces(model="ict", path=request.getfixturevalue("ict_folder"))
    return Faces()


def labelled(faces, coefficients):
    """(covered, eye) masks of each face: its skin is drawn red and its eyes green, on white."""
    model = load_model(faces)
    colour = np.zeros(model.shape.mean.shape)
    eyes = 2 * Eyeball().positions.shape[1]
    colour[0, :-eyes] = colour[1, -eyes:] = 1
    model = replace(model, colour=Linear(colour, np.zeros((0, *colour.shape))), finish=None)
    with closing(
        Renderer(model, faces.model_copy(update={"background": 255}), SIZE_PX)
    ) as renderer:
        for image in renderer.draw(coefficients):
            red, green, blue = image.astype(int).transpose(2, 0, 1)
            yield blue < 200, green > red + 5


def faults(covered, eye):
    found = []
    if covered[[0, -1]].any() or covered[:, [0, -1]].any():
        found.append("clipped")
    # Away from the outline, where the notch between ear and head is no hole.
    if (ndimage.binary_erosion(ndimage.binary_fill_holes(covered), iterations=5) & ~covered).any():
        found.append("hole")
    # An eye that came through its lid would show as a further patch, or as a round one.
    patches = ndimage.find_objects(ndimage.label(eye, np.ones((3, 3)))[0])
    if len(patches) != 2 or any(eye[box].shape[0] > 0.85 * eye[box].shape[1] for box in patches):
        found.append("eyes")
    return found


@pytest.mark.parametrize("radius", [1, 2])
def test_no_face_is_clipped_or_has_a_hole_or_an_eye_through_its_lid(faces, radius):
    coefficients = sheets.random_faces(faces, radius=radius, count=200).coefficients
    found = [faults(*masks) for masks in labelled(faces, coefficients)]
    assert {index: fault for index, fault in enumerate(found) if fault} == {}


@pytest.mark.parametrize(("radius", "share"), [(1, 0.98), (2, 0.9)])
def test_a_face_detector_finds_the_faces(faces, radius, share):
    detector = feature.Cascade(data.lbp_frontal_face_cascade_filename())
    coefficients = sheets.random_faces(faces, radius=radius, count=200).coefficients
    found = [
        bool(detector.detect_multi_scale(image, 1.1, 1, (70, 70), (240, 240)))
        for image in render_faces(faces, coefficients, SIZE_PX)
    ]
    assert np.mean(found) >= share


def test_every_step_on_a_grid_changes_the_image_and_longer_steps_change_it_more(faces):
    coefficients = sheets.grid(faces).coefficients
    images = render_faces(faces, coefficients, (72, 78)).reshape(9, 21, -1).astype(int)
    for axis in 0, 1:
        assert (np.abs(np.diff(images, axis=axis)) > 1).sum(axis=-1).min() > 100
    from_the_left = np.linalg.norm(images - images[:, :1], axis=-1)
    assert (np.diff(from_the_left) > 0).all()


def test_pixel_distance_rises_with_distance_in_face_space(faces):
    pairs = sheets.pair_set(faces).coefficients.reshape(232, 2, -1)[::3]
    images = render_faces(faces, pairs.reshape(2 * len(pairs), -1), (48, 52)).reshape(
        len(pairs), 2, -1
    )
    in_pixels, in_space = (
        np.linalg.norm(np.diff(both.astype(float), axis=1)[:, 0], axis=1)
        for both in (images, pairs)
    )
    assert stats.spearmanr(in_pixels, in_space).statistic > 0.75
