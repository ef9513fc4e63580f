"""The frame loop: input, drawing and a timestamp on every flip."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from experiments.config.rig import Rig
from experiments.display.flips import RECORD, Flips, Target
from experiments.display.measure import FLIPS, Display, measure_display
from experiments.display.screen import BLACK, WHITE, Box, Event, Key, Screen, ink_on

Script = Iterator[Sequence[Event]]  # the input of each frame


class Stopped(Exception):
    """Escape was pressed twice in a row."""


class Scene(Protocol):
    """Something that is drawn, and answers to input, until it is done."""

    done: bool

    def handle(self, event: Event, time_s: float) -> None:
        """Take one event, `time_s` after the scene appeared."""

    def draw(self, screen: Screen, frame: int) -> tuple[Target, int]:
        """Draw this frame, and return the target and matcher cell for the flips file."""


class Stage:
    """Plays scenes and messages on a screen, one frame to a refresh."""

    def __init__(self, screen: Screen, rig: Rig) -> None:
        self.screen = screen
        self.rig = rig
        self.whole = Box(0, 0, *rig.size_px)
        self.refresh_hz = rig.refresh_hz
        self.by_clock = False
        self._patch = _photodiode_patch(rig)
        self._escaped = False

    def measure(self, scene: Scene, flips: int = FLIPS) -> Display:
        """Measure the display while drawing `scene` unseen. An unfit one is paced by the clock."""

        def draw() -> None:
            self.events()
            scene.draw(self.screen, 0)
            self.screen.fill(self.whole, self.screen.background)

        display = measure_display(self.screen, draw, flips)
        self.by_clock = bool(display.problems(self.rig))
        self.refresh_hz = self.rig.refresh_hz if self.by_clock else display.refresh_hz
        return display

    def events(self) -> list[Event]:
        """The input since the last call. Raises `Stopped` at the second Escape in a row."""
        events = self.screen.events()
        for event in events:
            escape = event == Key("escape")
            if escape and self._escaped:
                raise Stopped
            self._escaped = escape
        return events

    def play(self, scene: Scene, script: Script | None = None) -> Flips:
        """Show `scene` until it is done, then blank the screen. `script` stands in for the user."""
        records: list[tuple[int, float, Target, int]] = []
        with _collector_off():
            self._flip(Target.BLANK)  # start at a refresh, so that frame 0 has all of its time
            self.events()  # input from before the scene is no response to it
            for frame in self._frames():
                if records:
                    events = self.events()
                    for event in next(script) if script else events:
                        if not scene.done:
                            scene.handle(event, self.screen.now() - records[0][1])
                    if scene.done:
                        break
                target, cell = scene.draw(self.screen, frame)
                records.append((0, self._flip(target), target, cell))
            records.append((0, self._flip(Target.BLANK), Target.BLANK, -1))
        return Flips(np.array(records, RECORD), self.refresh_hz)

    def say(self, words: str, patience_s: float = np.inf) -> None:
        """Show `words` until Space is pressed, or `patience_s` has passed."""
        self.events()
        deadline = self.screen.now() + patience_s
        while True:
            self.write(words)
            self._flip(Target.BLANK)
            self.screen.sleep(0.02)
            if Key("space") in self.events() or self.screen.now() > deadline:
                return

    def write(self, words: str, centre_y: float = 0.5) -> None:
        """Draw a block of text, centred at this share of the way down the screen."""
        _, _, width, height = self.whole
        box = Box.around(width // 2, round(height * centre_y), width * 3 // 5, height)
        self.screen.text(words, box, height // 36, ink_on(self.screen.background))

    def _frames(self) -> Iterator[int]:
        """Frame numbers: each in turn, or by the clock those that are due."""
        start, frame = self.screen.now(), 0
        while True:
            yield frame
            frame += 1
            if self.by_clock:
                elapsed_s = self.screen.now() - start
                frame = max(frame, int(elapsed_s * self.refresh_hz))
                self.screen.sleep(max(0, frame / self.refresh_hz - elapsed_s))

    def _flip(self, target: Target) -> float:
        if self._patch:
            self.screen.fill(self._patch, WHITE if target in (Target.A, Target.STATIC) else BLACK)
        return self.screen.flip()


def _photodiode_patch(rig: Rig) -> Box | None:
    if rig.photodiode == "off":
        return None
    side = rig.pixels(rig.photodiode_cm)
    left = 0 if "left" in rig.photodiode else rig.size_px[0] - side
    top = 0 if "top" in rig.photodiode else rig.size_px[1] - side
    return Box(left, top, side, side)


@contextmanager
def _collector_off() -> Iterator[None]:
    """A full garbage collection lasts several refreshes, so it waits until the trial is over."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
