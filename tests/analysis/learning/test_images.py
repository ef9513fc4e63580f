import shutil

import numpy as np
import pytest
from PIL import Image

from analysis.models.learning import images
from analysis.models.learning.images import from_rgb, read_people
from stimuli.errors import UserError

RAMP = np.linspace(0, 255, 30 * 20).reshape(30, 20).astype(np.uint8)


def save(folder, name, image, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    image.save(folder / name, **options)


def test_people_and_images_come_in_natural_order(tmp_path):
    for level, name in enumerate(
        ["s2/2.png", "s2/2 (b).png", "s2/10.png", "S10/a1.png", "S10/day 2/A1.png"]
    ):
        save(tmp_path, name, Image.new("L", (4, 4), level))
    people = read_people(tmp_path, 64)
    assert (people.names, people.person.tolist()) == (["s2", "S10"], [0, 0, 0, 1, 1])
    np.testing.assert_allclose(people.pixels[:, 0, 0] * 255, range(5), atol=1e-4)
    assert people.warnings == []


def test_every_way_of_saving_gives_the_same_pixels(tmp_path):
    grey = Image.fromarray(RAMP)
    turned = Image.Exif()
    turned[0x0112] = 6  # as a phone marks a portrait
    save(tmp_path, "a/grey.pgm", grey)
    save(tmp_path, "b/colour.BMP", grey.convert("RGB"))
    save(tmp_path, "c/alpha.png", grey.convert("RGBA"))
    save(tmp_path, "d/palette.gif", grey)
    save(tmp_path, "e/deep.png", Image.fromarray(RAMP.astype(np.uint16) * 257))
    save(tmp_path, "f/phone.jpg", grey.rotate(90, expand=True), exif=turned, quality=98)
    save(tmp_path, "g/large.tif", grey.resize((60, 90)))
    save(tmp_path, "h/float.tif", Image.fromarray(RAMP / np.float32(255)))
    save(tmp_path, "i/levels.tif", grey.convert("F"))
    save(tmp_path, "j/print.jpg", grey.convert("CMYK"), quality=98)
    save(tmp_path, "k/phone.tif", grey.rotate(90, expand=True), exif=turned)
    save(tmp_path, "l/camera.jpg", grey.resize((600, 900)).rotate(90, expand=True), exif=turned)
    people = read_people(tmp_path, 64)
    np.testing.assert_allclose(people.pixels, np.tile(RAMP / 255, (12, 1, 1)), atol=0.02)
    assert people.warnings == [
        "Scaled and cropped to match 20×30 pixels: g/large.tif, l/camera.jpg."
    ]


def test_rendered_faces_match_their_saved_files(tmp_path):
    faces = np.random.default_rng(0).integers(256, size=(2, 50, 40, 3), dtype=np.uint8)
    for name, face in zip("ab", faces, strict=True):
        save(tmp_path, f"{name}/1.png", Image.fromarray(face))
    np.testing.assert_array_equal(read_people(tmp_path, 25).pixels, from_rgb(faces, 25))
    assert from_rgb(faces, 25).shape == (2, 25, 20)


def test_strays_and_copies_are_named(tmp_path):
    for name in ("a/1.png", "b/1.png", "loose.png", ".hidden/1.png"):
        save(tmp_path, name, Image.fromarray(RAMP))
    shutil.copy(tmp_path / "a/1.png", tmp_path / "a/copy.png")
    (tmp_path / "a/notes.txt").write_text("notes")
    (tmp_path / "b/cut.png").write_bytes((tmp_path / "b/1.png").read_bytes()[:60])
    people = read_people(tmp_path, 64)
    assert len(people.pixels) == 2
    assert [warning.split(": ")[1] for warning in people.warnings] == [
        "a/notes.txt, b/cut.png.",
        "loose.png.",
        "a/copy.png.",
    ]


def test_unusable_folders_are_explained(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="not a folder"):
        read_people(tmp_path / "absent", 64)
    for name in ("1.png", "2.png"):
        save(tmp_path, name, Image.fromarray(RAMP))
    with pytest.raises(UserError, match="subfolder of images for each"):
        read_people(tmp_path, 64)
    monkeypatch.setattr(images, "MAX_IMAGES", 1)
    with pytest.raises(UserError, match="over the limit"):
        read_people(tmp_path, 64)
