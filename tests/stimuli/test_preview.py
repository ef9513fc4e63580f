import numpy as np
import pytest
from PIL import Image

from stimuli import geometry, sheets
from stimuli.errors import UserError
from stimuli.export import export
from stimuli.render import render_faces
from stimuli.settings import Faces
from stimuli.vectors import read_pairs
from tests.support import command

pytestmark = pytest.mark.usefixtures("opengl")


def preview(dome, *arguments):
    return command("stimuli.preview", "--model", "bfm", "--path", dome.path, *arguments)


def test_an_export_holds_all_that_is_needed_to_draw_it_again(dome, tmp_path):
    sheet, folder = tmp_path / "new" / "sheet.png", tmp_path / "faces"
    done = preview(dome, "--out", sheet, "--export", folder, "--width-px", 60, "--yaw-deg", 20)
    assert done.returncode == 0, done.stderr
    with Image.open(sheet) as image:
        assert image.size == (6 * 300, 4 * 325)
    faces = Faces.model_validate_json((folder / "faces.json").read_bytes())
    again = render_faces(faces, read_pairs(folder / "coefficients.csv", 6).reshape(24, 6), (60, 65))
    assert faces.yaw_deg == 20
    for file, expected in zip(sorted(folder.glob("*.png")), again, strict=True):
        with Image.open(file) as image:
            np.testing.assert_array_equal(image, expected)


@pytest.mark.parametrize(("show", "cells"), [("grid", (21, 9)), ("pairs", (16, 29))])
def test_the_preview_shows_a_grid_and_a_pair_set(dome, tmp_path, show, cells):
    done = preview(dome, "--out", tmp_path / "sheet.jpg", "--show", show)
    assert f"Wrote {cells[0] * cells[1]} faces" in done.stdout
    with Image.open(tmp_path / "sheet.jpg") as image:
        assert image.size == (120 * cells[0], 130 * cells[1])


def test_a_grid_passes_through_the_norm_and_both_faces(dome, tmp_path):
    pair = geometry.random_pair(2, 2, 60, 6, np.random.default_rng(0))
    np.save(tmp_path / "pair.npy", pair)
    cells = sheets.grid(dome, vectors=tmp_path / "pair.npy").coefficients.reshape(9, 21, 6)
    np.testing.assert_allclose(cells[[8, 4, 4], [10, 5, 15]], [0 * pair[0], *pair], atol=1e-12)


def test_vectors_that_fit_no_sheet_are_refused(dome, tmp_path):
    np.save(tmp_path / "pairs.npy", np.ones((sheets.MAX_PAIRS + 1, 2, 6)))
    with pytest.raises(UserError, match="spans no plane"):
        sheets.grid(dome, vectors=tmp_path / "pairs.npy")
    with pytest.raises(UserError, match="Split the file"):
        sheets.pair_set(dome, vectors=tmp_path / "pairs.npy")


@pytest.mark.parametrize("arguments", [["--out", "sheet.pdf"], ["--out", "a.png", "--radius", 0]])
def test_a_mistake_ends_in_one_message(dome, arguments):
    done = preview(dome, *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert arguments[-2] in done.stderr


@pytest.mark.parametrize("name", ["../up", "=1+1", ""])
def test_a_name_stays_a_plain_file_name(dome, tmp_path, name):
    with pytest.raises(UserError, match="cannot name an image"):
        export(tmp_path / "out", dome, [name], np.zeros((1, 6)), (9, 9))
    assert not list(tmp_path.iterdir())
