"""A `Screen` on a PsychoPy window.

Images are plain OpenGL textures, refilled in place between trials. `ImageStim` converts every
image through floats, which for one grid takes a second and twice the memory.
"""

import ctypes
import time
from collections.abc import Hashable
from functools import lru_cache

import numpy as np
from psychopy import logging, visual
from pyglet import gl
from pyglet.window import key, mouse

from experiments.config.rig import Rig
from experiments.display.screen import Action, Box, Colour, Event, Key, Pointer


class PsychoPyScreen:
    """Draws in the rig's pixels: one to one where they fit, else (in a pilot) scaled down."""

    def __init__(self, rig: Rig, background: int, pointer: bool) -> None:
        self.background: Colour = (background, background, background)
        self.window = visual.Window(
            size=rig.size_px,
            fullscr=True,
            screen=rig.screen,
            color=self.background,
            colorSpace="rgb255",
            units="norm",
            allowGUI=False,
            waitBlanking=True,
            checkTiming=False,
            autoLog=False,
            title="facespace",
        )
        self.window.mouseVisible = pointer
        width, height = map(int, self.window.frameBufferSize)
        self.size_px = width, height
        self._scale = min(1, width / rig.size_px[0], height / rig.size_px[1])
        self._left = (width - round(rig.size_px[0] * self._scale)) // 2
        self._top = (height - round(rig.size_px[1] * self._scale)) // 2
        self._textures: dict[Hashable, tuple[int, int, int]] = {}
        self._label = lru_cache(maxsize=32)(self._new_label)  # rebuilding text leaks memory
        self._events: list[Event] = []
        # Handlers see every press; polling misses those that end within a frame.
        self.window.winHandle.push_handlers(
            on_key_press=self._on_key,
            on_mouse_press=lambda x, y, button, _: self._on_pointer("press", x, y, button),
            on_mouse_release=lambda x, y, button, _: self._on_pointer("release", x, y, button),
            on_mouse_drag=lambda x, y, dx, dy, held, _: self._on_pointer("drag", x, y, held),
        )
        self.window.flip()

    def upload(self, slot: Hashable, image: np.ndarray) -> None:
        height, width, _ = image.shape
        name, *size = self._textures.get(slot) or (self._new_texture(), 0, 0)
        self._textures[slot] = name, width, height
        pixels = np.ascontiguousarray(image)
        source = gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        if size == [width, height]:
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, width, height, *source)
        else:
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGB8, width, height, 0, *source)

    def image(self, slot: Hashable, left: int, top: int) -> None:
        name, width, height = self._textures[slot]
        gl.glEnable(gl.GL_TEXTURE_2D)
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        self._quad(Box(left, top, width, height), (255, 255, 255))

    def fill(self, box: Box, colour: Colour) -> None:
        gl.glDisable(gl.GL_TEXTURE_2D)
        self._quad(box, colour)

    def text(self, words: str, box: Box, height_px: int, colour: Colour) -> None:
        label = self._label(words, box.width, height_px, colour)
        position = self._normalised(*box.centre)
        if tuple(label.pos) != position:
            label.pos = position
        label.draw()

    def flip(self) -> float:
        return self.window.flip()

    def events(self) -> list[Event]:
        self.window.winHandle.dispatch_events()
        events, self._events = self._events, []
        return events

    def now(self) -> float:
        return logging.defaultClock.getTime()  # the clock of `flip`

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        self._label.cache_clear()
        self.window.close()

    def _new_texture(self) -> int:
        name = gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(name))
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        sampling = gl.GL_NEAREST if self._scale == 1 else gl.GL_LINEAR
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, sampling)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, gl.GL_CLAMP_TO_EDGE)
        return name.value

    def _new_label(self, words: str, width: int, height_px: int, colour: Colour) -> visual.TextStim:
        return visual.TextStim(
            self.window,
            words,
            height=2 * height_px * self._scale / self.size_px[1],
            wrapWidth=2 * width * self._scale / self.size_px[0],
            color=colour,
            colorSpace="rgb255",
            autoLog=False,
        )

    def _quad(self, box: Box, colour: Colour) -> None:
        left, top = self._normalised(box.left, box.top)
        right, bottom = self._normalised(box.right, box.bottom)
        gl.glColor3ub(*colour)
        gl.glBegin(gl.GL_QUADS)
        for u, v in (0, 0), (0, 1), (1, 1), (1, 0):
            gl.glTexCoord2f(u, v)
            gl.glVertex2f(right if u else left, bottom if v else top)
        gl.glEnd()

    def _normalised(self, x: int, y: int) -> tuple[float, float]:
        """A rig pixel in the window's `norm` units, which are also OpenGL's."""
        return (
            2 * (self._left + x * self._scale) / self.size_px[0] - 1,
            1 - 2 * (self._top + y * self._scale) / self.size_px[1],
        )

    def _on_key(self, symbol: int, modifiers: int) -> bool:
        name = key.symbol_string(symbol).lower().removeprefix("num").removeprefix("_")
        self._events.append(Key({"enter": "return", "decimal": "period"}.get(name, name)))
        return True  # keeps it from PsychoPy's own buffer, which would only grow

    def _on_pointer(self, action: Action, x: float, y: float, buttons: int) -> bool:
        if buttons & mouse.LEFT:
            # On a Retina display, the pointer moves in points of several pixels.
            handle = self.window.winHandle
            density = self.size_px[0] / handle.width
            x, y = x * density - self._left, (handle.height - 1 - y) * density - self._top
            place = round(x / self._scale), round(y / self._scale)
            self._events.append(Pointer(action, *place))
        return True
