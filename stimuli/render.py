"""The one renderer: any face model, off screen, with fixed framing."""

import hashlib
import sys
from collections.abc import Generator
from contextlib import closing
from functools import cache
from pathlib import Path

import moderngl
import numpy as np
from PIL import Image

from stimuli.errors import UserError
from stimuli.mesh import Normals
from stimuli.models import load_model
from stimuli.morphable import FaceModel, Finish
from stimuli.settings import MAX_SIDE_PX, Faces
from stimuli.stage import Stage

SHADERS = Path(__file__).with_name("shaders")
SAMPLES = 4  # per pixel; every OpenGL 3.3 driver offers this many
BATCH = 32  # faces that share one pass over the model's modes
PER_FACE = "x y z nx ny nz red green blue hair wrinkles spots".split()  # noqa: SIM905


def render_faces(faces: Faces, coefficients: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """Images (n, height, width, 3) of the faces (n, dimensions): uint8 sRGB, top row first."""
    check_size(size_px)
    images = np.empty((len(coefficients), size_px[1], size_px[0], 3), np.uint8)
    with closing(Renderer(load_model(faces), faces, size_px)) as renderer:
        for index, image in enumerate(renderer.draw(coefficients)):
            images[index] = image
    return images


def check_size(size_px: tuple[int, int]) -> None:
    """Refuse a (width, height) that cannot be drawn."""
    if not all(1 <= side <= MAX_SIDE_PX for side in size_px):
        raise UserError(
            f"Cannot draw faces of {size_px[0]}×{size_px[1]} pixels. "
            f"Choose a size with each side from 1 to {MAX_SIDE_PX} pixels."
        )


@cache
def renderer_digest() -> str:
    """A digest of the code that turns a model into pixels, so that no stale image is shown."""
    here = Path(__file__)
    files = [here, here.with_name("stage.py"), here.with_name("mesh.py")]
    files += [SHADERS / "face.vert", SHADERS / "face.frag"]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


def open_context() -> moderngl.Context:
    """An OpenGL context with no window. The caller releases it."""
    backend = {"backend": "egl"} if sys.platform == "linux" else {}
    try:
        return moderngl.create_context(require=330, standalone=True, **backend)  # type: ignore[arg-type]
    except Exception as error:  # glcontext raises nothing more specific
        raise UserError(
            f"Drawing faces needs OpenGL 3.3, which did not start ({error}). On Debian or Ubuntu: "
            "sudo apt install libegl1 libgl1 libgl1-mesa-dri. "
            "On Windows, install the graphics card's driver."
        ) from error


class Renderer:
    """Draws one model in one pose, light and size. Close it before opening any other window."""

    def __init__(self, model: FaceModel, faces: Faces, size_px: tuple[int, int]) -> None:
        check_size(size_px)
        self._model, self._size_px = model, size_px
        grey = faces.background / 255
        self._background = (grey, grey, grey, 1.0)
        vertices = model.shape.mean.shape[1]
        self._normals = Normals(model.triangles, vertices)
        stage = Stage(model, faces, size_px)
        finish = model.finish or Finish(
            np.zeros((1, 1, 4), np.uint8), np.zeros((2, vertices)), np.zeros(vertices)
        )

        self._gl = gl = open_context()
        gl.enable(gl.DEPTH_TEST | gl.CULL_FACE)
        gl.front_face = "cw"  # the projection flips y, so that rows are read top first
        self._canvas = gl.framebuffer(
            gl.renderbuffer(size_px, samples=SAMPLES),
            gl.depth_renderbuffer(size_px, samples=SAMPLES),
        )
        self._resolved = gl.framebuffer(gl.renderbuffer(size_px))
        self._bind_texture(finish, stage.px_per_mm)
        program = gl.program(
            (SHADERS / "face.vert").read_text("utf-8"), (SHADERS / "face.frag").read_text("utf-8")
        )
        program["projection"] = tuple(stage.projection.T.flat)
        program["camera"] = tuple(stage.camera)
        program["light"] = tuple(stage.light)
        program["painted"] = model.finish is not None
        fixed = np.vstack([finish.uv, finish.wetness, *stage.light_shares()])
        self._rows = [gl.buffer(bytes(4 * vertices), dynamic=True) for _ in PER_FACE]
        self._mesh = gl.vertex_array(
            program,
            [(row, "f", name) for row, name in zip(self._rows, PER_FACE, strict=True)]
            + [(gl.buffer(fixed.T.astype("f4").tobytes()), "2f 3f", "uv", "surface")],
            gl.buffer(model.triangles.astype("u4").tobytes()),
        )

    def _bind_texture(self, finish: Finish, px_per_mm: float) -> None:
        # Shrinking it once here is sharper and faster than mipmaps.
        texels_per_mm = np.abs(finish.texture.shape[0] * np.ptp(finish.uv[1])) / np.ptp(
            self._model.shape.mean[1]
        )
        factor = max(1, round(texels_per_mm / px_per_mm))
        layers = [Image.fromarray(finish.texture[..., index]).reduce(factor) for index in range(4)]
        texture = self._gl.texture(layers[0].size, 4, Image.merge("RGBA", layers).tobytes())
        texture.repeat_x = texture.repeat_y = False
        texture.use()

    def draw(self, coefficients: np.ndarray) -> Generator[np.ndarray, None, None]:
        """One image (height, width, 3) for each row of coefficients."""
        model = self._model
        model.check(coefficients)
        for start in range(0, len(coefficients), BATCH):
            batch = coefficients[start : start + BATCH]
            for shape, colour in zip(model.shapes(batch), model.colours(batch), strict=True):
                yield self._draw_one([*shape, *self._normals(shape), *colour])

    def _draw_one(self, rows: list[np.ndarray]) -> np.ndarray:
        for buffer, row in zip(self._rows, rows, strict=False):  # scans have three colour rows
            buffer.write(row)
        self._canvas.use()
        self._canvas.clear(color=self._background)
        self._mesh.render()
        self._gl.copy_framebuffer(self._resolved, self._canvas)
        width, height = self._size_px
        image = np.empty((height, width, 3), np.uint8)
        self._resolved.read_into(image)
        return image

    def close(self) -> None:
        """Give back the OpenGL context and all that it holds."""
        self._gl.release()
