"""Saving stimuli as PNG files, with all that is needed to draw them again."""

import csv
import re
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from stimuli.errors import UserError
from stimuli.models import load_model
from stimuli.render import Renderer
from stimuli.settings import Faces


def export(
    folder: Path, faces: Faces, names: list[str], coefficients: np.ndarray, size_px: tuple[int, int]
) -> None:
    """Write `<name>.png` for each face (n, dimensions), `coefficients.csv` and `faces.json`."""
    for name in names:
        if not re.fullmatch(r"\w[\w.+-]*", name):
            raise UserError(f"{name!r} cannot name an image. Use letters, digits, _ . + and -.")
    with closing(Renderer(load_model(faces), faces, size_px)) as renderer:
        folder.mkdir(parents=True, exist_ok=True)
        for name, image in zip(names, renderer.draw(coefficients), strict=True):
            Image.fromarray(image).save(folder / f"{name}.png", compress_level=1)
    with (folder / "coefficients.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["name", *(f"c{index + 1}" for index in range(coefficients.shape[1]))])
        table.writerows(
            [name, *row] for name, row in zip(names, coefficients.tolist(), strict=True)
        )
    (folder / "faces.json").write_text(faces.model_dump_json(indent=2) + "\n", encoding="utf-8")
