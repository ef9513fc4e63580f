"""The one renderer: any face model, off screen, with fixed framing."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import moderngl
import numpy as np

from stimuli.errors import UserError
from stimuli.mesh import Normals
from stimuli.models import load_model
from stimuli.morphable import PALEST, FaceModel, Finish
from stimuli.settings import MAX_SIDE_PX, Faces
from stimuli.shadows import ambient_share, key_share
from stimuli.stage import Stage
from stimuli.storage import source_digest

SHADERS = Path(__file__).with_name("shaders")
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


def renderer_digest() -> str:
    """A digest of the code that turns a model into pixels, so that no stale image is shown."""
    return source_digest(
        "render.py",
        "stage.py",
        "shadows.py",
        "mesh.py",
        "morphable.py",
        "shaders/*.vert",
        "shaders/*.frag",
    )


@contextmanager
def open_context() -> Iterator[moderngl.Context]:
    """An OpenGL context with no window."""
    backend = {"backend": "egl"} if sys.platform == "linux" else {}
    try:
        gl = moderngl.create_context(require=330, standalone=True, **backend)  # type: ignore[arg-type]
    except Exception as error:  # glcontext raises nothing more specific
        raise UserError(
            f"Drawing faces needs OpenGL 3.3, which did not start ({error}). On Debian or Ubuntu: "
            "sudo apt install libegl1 libgl1 libgl1-mesa-dri. "
            "On Windows, install the graphics card's driver."
        ) from error
    try:
        with gl:  # merely released, an EGL context stays current and later windows are black
            yield gl
    finally:
        gl.release()


class Renderer:
    """Draws one model in one pose, light and size. Close it before opening any other window."""

    def __init__(self, model: FaceModel, faces: Faces, size_px: tuple[int, int]) -> None:
        check_size(size_px)
        self._model, self._size_px = model, size_px
        grey = faces.background / 255
        self._background = (grey, grey, grey, 1.0)
        self._normals = Normals(model.triangles, model.shape.mean.shape[1])
        stage = Stage(model, faces, size_px)
        # In software, drawing large and shrinking takes half as long as multisampling.
        factor = 2 if max(size_px) > 256 else 4

        self._exits = ExitStack()
        self._gl = gl = self._exits.enter_context(open_context())
        gl.front_face = "cw"  # the projection flips y, so that rows are read top first
        large_px = factor * size_px[0], factor * size_px[1]
        large = gl.texture(large_px, 4)
        large.repeat_x = large.repeat_y = False
        large.use(1)
        self._canvas = gl.framebuffer(large, gl.depth_renderbuffer(large_px))
        self._image = gl.framebuffer(gl.renderbuffer(size_px))
        self._mesh, self._rows = self._upload(stage, factor)
        shrink = self._program(
            "shrink", f"TAPS {factor // 2}", large=1, pixel_size=tuple(1 / np.array(size_px))
        )
        corners = gl.buffer(np.array([-1, -1, 3, -1, -1, 3], "f4").tobytes())
        self._shrink = gl.vertex_array(shrink, [(corners, "2f", "corner")])

    def _program(self, name: str, define: str, **uniforms: object) -> moderngl.Program:
        """The compiled shaders, which may have no use for some of the uniforms."""
        start = f"#version 330\n#define {define}\n"
        sources = [(SHADERS / f"{name}.{kind}").read_text("utf-8") for kind in ("vert", "frag")]
        program = self._gl.program(start + sources[0], start + sources[1])
        for uniform in uniforms.keys() & program:
            program[uniform] = uniforms[uniform]
        return program

    def _upload(
        self, stage: Stage, factor: int
    ) -> tuple[moderngl.VertexArray, list[moderngl.Buffer]]:
        """The mesh, and the buffers that each face fills."""
        gl, model = self._gl, self._model
        vertices = model.shape.mean.shape[1]
        finish = model.finish or Finish.blank(vertices)
        detail = finish.texture_at(factor * stage.px_per_mm)
        texture = gl.texture(detail.size, 4, detail.tobytes())
        texture.repeat_x = texture.repeat_y = False
        texture.use(0)
        program = self._program(
            "face",
            f"PAINTED {int(model.finish is not None)}",
            projection=tuple(stage.projection.T.flat),
            camera=tuple(stage.camera),
            light=tuple(stage.light),
            ceiling=PALEST,
        )
        shares = key_share(model, stage.light), ambient_share(model)
        fixed = np.vstack([finish.uv, finish.wetness, *shares, finish.setback_mm]).T.astype("f4")
        rows = [gl.buffer(bytes(4 * vertices), dynamic=True) for _ in PER_FACE]
        content = [(row, "f", name) for row, name in zip(rows, PER_FACE, strict=True)]
        mesh = gl.vertex_array(
            program,
            [*content, (gl.buffer(fixed.tobytes()), "2f 4f", "uv", "surface")],
            gl.buffer(model.triangles.astype("u4").tobytes()),
            skip_errors=True,  # nor for some attributes
        )
        return mesh, rows

    def draw(self, coefficients: np.ndarray) -> Iterator[np.ndarray]:
        """One image (height, width, 3) for each row of coefficients."""
        self._model.check(coefficients)
        # OpenGL draws each face while the caller uses the one before and we work out the next.
        for index, rows in enumerate(self._vertices(coefficients)):
            finished = [self._read()] if index else []
            self._start(rows)
            yield from finished
        if len(coefficients):
            yield self._read()

    def _vertices(self, coefficients: np.ndarray) -> Iterator[list[np.ndarray]]:
        model = self._model
        for start in range(0, len(coefficients), BATCH):
            batch = coefficients[start : start + BATCH]
            for shape, colour in zip(model.shapes(batch), model.colours(batch), strict=True):
                yield [*shape, *self._normals(shape), *colour]

    def _start(self, rows: list[np.ndarray]) -> None:
        for buffer, row in zip(self._rows, rows, strict=False):  # scans have three colour rows
            buffer.write(row)
        self._canvas.use()
        self._canvas.clear(color=self._background)
        self._gl.enable_only(self._gl.DEPTH_TEST | self._gl.CULL_FACE)
        self._mesh.render()
        self._image.use()
        self._gl.enable_only(self._gl.NOTHING)
        self._shrink.render()

    def _read(self) -> np.ndarray:
        width, height = self._size_px
        image = np.empty((height, width, 3), np.uint8)
        self._image.read_into(image)
        return image

    def close(self) -> None:
        """Give back the OpenGL context and all that it holds."""
        self._exits.close()
