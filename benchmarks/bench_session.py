"""A whole DE session in a real window: work before each flip, gaps between trials, and memory."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from PIL import Image

from benchmarks.measure import Measurement
from experiments.config.files import DEFAULT_RIG, SHIPPED, load_rig, load_study
from experiments.display.flips import RECORD
from experiments.display.screen import Event, Key, Screen
from experiments.session.design import Session
from experiments.session.runner import run_session, session_window
from stimuli import cache
from tests.experiments.desktop import virtual_desktop

TRIAL_FRAMES = 16
KEY_EVERY = 4


class Participant:
    """Wraps a screen: answers every trial at once, and times the work between its flips."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.work_ms: dict[bool, list[float]] = {False: [], True: []}  # by "follows a key"
        self.memory_mb: list[float] = []
        self._rng = np.random.default_rng(0)
        self._frame, self._since = 0, time.perf_counter()
        self._faces = self._words = self._pressed = False

    def __getattr__(self, name: str) -> object:
        return getattr(self.screen, name)

    def image(self, *arguments) -> None:
        self._faces = True
        self.screen.image(*arguments)

    def fill(self, *arguments) -> None:
        self._faces = False  # covered, while the display is measured
        self.screen.fill(*arguments)

    def text(self, *arguments) -> None:
        self._words = True
        self.screen.text(*arguments)

    def sleep(self, seconds: float) -> None:
        start = time.perf_counter()
        self.screen.sleep(seconds)
        self._since += time.perf_counter() - start

    def events(self) -> list[Event]:
        self.screen.events()
        self._pressed = self._frame > 0 and self._frame % KEY_EVERY == 0
        if self._words:
            self._words = False
            return [Key("space")]
        if self._frame == TRIAL_FRAMES:
            self.memory_mb.append(psutil.Process().memory_info().rss / 1e6)
            return [Key("d")]
        return [Key("opqa"[self._rng.integers(4)])] if self._pressed else []

    def flip(self) -> float:
        if self._faces:
            self.work_ms[self._pressed].append(1000 * (time.perf_counter() - self._since))
        self._frame, self._faces = self._frame + 1 if self._faces else 0, False
        flip_s = self.screen.flip()
        self._since = time.perf_counter()
        return flip_s


def file_loop_ms(session: Session, folder: Path) -> list[float]:
    """The same trial as it is usually written: `setImage(file)`, only when a face changes."""
    entry = session.task.entries()[0]
    files = [str(folder / f"{index}.png") for index in range(12)]
    for file, image in zip(files, cache.load(entry), strict=False):
        Image.fromarray(image).save(file)
    work_ms = []
    with session_window(session) as screen:
        from psychopy import visual

        target, matcher = (
            visual.ImageStim(screen.window, files[0], units="pix", size=entry.size_px, pos=(x, 0))
            for x in (-342, 342)
        )
        for frame in range(400):
            start = time.perf_counter()
            screen.events()
            if frame % 5 == 0:
                target.setImage(files[frame // 5 % 2])
            if frame % KEY_EVERY == 0:
                matcher.setImage(files[2 + frame // KEY_EVERY % 10])
            target.draw()
            matcher.draw()
            work_ms.append(1000 * (time.perf_counter() - start))
            screen.flip()
    return work_ms


def dragging_ms() -> list[float]:
    """The work before each flip of some pair trials that play themselves."""
    session = Session(load_study(SHIPPED / "pairs.yaml"), load_rig(DEFAULT_RIG), "01", 1, "pilot")
    cache.build(session.task.entries())
    work_ms = []
    with session_window(session) as screen:
        for trial in session.task.trials[:3]:
            session.task.load(trial, screen)
            scene = session.task.scene(trial)
            for frame, events in enumerate(scene.script()):
                start = time.perf_counter()
                for event in [*screen.events(), *events]:
                    scene.handle(event, 0)
                scene.draw(screen, frame)
                work_ms.append(1000 * (time.perf_counter() - start))
                screen.flip()
    return work_ms


def measure() -> Iterator[Measurement]:
    study = load_study(SHIPPED / "de.yaml")
    study = study.model_copy(update={"practice_trials": 0, "break_every": 0})
    session = Session(study, load_rig(DEFAULT_RIG), "01", 1, "pilot")
    participants = []

    @contextmanager
    def opener(session: Session) -> Iterator[Participant]:
        with session_window(session) as screen:
            participants.append(Participant(screen))
            yield participants[0]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if sys.platform == "linux" and "DISPLAY" not in os.environ:
            desktop = stack.enter_context(virtual_desktop(folder))
            stack.enter_context(patch.dict(os.environ, DISPLAY=desktop.environment["DISPLAY"]))
        run_session(session, folder, opener)
        flips = np.fromfile(next(folder.glob("*_flips.bin")), RECORD)
        usual_ms = np.percentile(file_loop_ms(session, folder), 99)
        pairs_ms = np.percentile(dragging_ms(), 99)
    work_ms, memory_mb = participants[0].work_ms, participants[0].memory_mb
    every_ms = np.percentile(work_ms[False] + work_ms[True], 99)
    after_key_ms = np.percentile(work_ms[True], 99)
    gaps_s = np.diff(flips["time_s"])[np.diff(flips["trial"]) > 0]
    growth_mb = np.median(memory_mb[-20:]) - np.median(memory_mb[20:40])
    yield Measurement("Work before a flip, 99th percentile", every_ms, "ms", at_most=0.5)
    yield Measurement("The same, after a key press", after_key_ms, "ms", at_most=1)
    yield Measurement("`setImage` from files ÷ that work", usual_ms / every_ms, "×", at_least=20)
    yield Measurement("Work before a flip while dragging pairs", pairs_ms, "ms")
    yield Measurement("Between trials, median", np.median(gaps_s), "s", at_most=0.5)
    yield Measurement("Between trials, longest", gaps_s.max(), "s", at_most=0.5)
    yield Measurement(
        f"Memory, most in {len(memory_mb)} trials", max(memory_mb) / 1000, "GB", at_most=1.5
    )
    yield Measurement(
        "Memory, growth from trials 21–40 to the last 20", growth_mb, "MB", at_most=25
    )
