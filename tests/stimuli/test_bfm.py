import numpy as np
import pytest

from stimuli.errors import UserError
from stimuli.models import load_model
from stimuli.render import render_faces
from stimuli.settings import Faces
from tests.stimuli import basel

MODEL = basel.dome()
COEFFICIENTS = np.random.default_rng(1).normal(size=(4, 6))


def bfm(path):
    return Faces(model="bfm", path=path)


@pytest.fixture
def layouts(tmp_path):
    return basel.write_mat(tmp_path / "a.mat", MODEL), basel.write_h5(tmp_path / "a.h5", MODEL)


def test_either_layout_gives_the_makers_formula_in_mm(layouts):
    shape, colour = (
        (mean + (weights * sd) @ basis.T).reshape(4, -1, 3).transpose(0, 2, 1)
        for (mean, basis, sd), weights in zip(MODEL[:2], np.hsplit(COEFFICIENTS, 2), strict=True)
    )
    for path in layouts:
        model = load_model(bfm(path))
        assert model.dimensions == 6
        np.testing.assert_allclose(model.shapes(COEFFICIENTS), shape, atol=1e-4)
        np.testing.assert_allclose(model.colours(COEFFICIENTS), colour, atol=1e-6)
        np.testing.assert_array_equal(model.triangles, MODEL[2])


def test_either_layout_renders_the_same_image(layouts, opengl):
    from_mat, from_h5 = (render_faces(bfm(path), COEFFICIENTS, (96, 104)) for path in layouts)
    assert (from_mat != 128).any(axis=-1).mean() > 0.3
    difference = np.abs(from_mat.astype(int) - from_h5)  # single precision rounds by unit
    assert difference.max() <= 1
    assert difference.mean() < 0.001


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"texEV": None, "tl": None}, "lacks texEV, tl"),
        ({"shapeEV": np.ones(5)}, "shape basis is .* 5 modes"),
        ({"shapeMU": MODEL[0][0]}, "0.21 mm tall"),
        ({"texMU": np.nan * MODEL[1][0]}, "colour holds values that are not numbers"),
        ({"tl": MODEL[2]}, "triangles are not triples"),
        ({"shapePC": "text"}, "shape basis"),
    ],
)
def test_a_wrong_mat_file_is_told_what_is_wrong(tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        load_model(bfm(basel.write_mat(tmp_path / "a.mat", MODEL, **changes)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"color/model/pcaBasis": None}, "lacks color/model/pcaBasis"),
        ({"shape/model/pcaVariance": [1, -1, 1]}, "shape holds values that are not numbers"),
        ({"shape/representer/cells": MODEL[2]}, "triangles are not triples"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_wrong_h5_file_is_told_what_is_wrong(tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        load_model(bfm(basel.write_h5(tmp_path / "a.h5", MODEL, changes)))


@pytest.mark.parametrize("kept_bytes", [0, 100, 5000])
def test_a_file_cut_short_is_named(layouts, kept_bytes):
    for path in layouts:
        path.write_bytes(path.read_bytes()[:kept_bytes])
        with pytest.raises(UserError, match=path.name):
            load_model(bfm(path))


def test_nothing_falls_back_to_another_model(tmp_path):
    for faces, message in [
        (bfm(None), "needs `path`"),
        (bfm(tmp_path / "absent.h5"), "no Basel model file"),
        (Faces(path=tmp_path), "takes no `path`"),
    ]:
        with pytest.raises(UserError, match=message):
            load_model(faces)
