"""Running a session of any task, from its first check to its closing summary."""

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from experiments.display.flips import Flips
from experiments.display.measure import FLIPS, QUICK_FLIPS
from experiments.display.screen import Screen
from experiments.display.stage import Stage, Stopped
from experiments.session import due
from experiments.session.design import Row, Session
from experiments.session.history import Record, bad, read_history
from experiments.session.log import TrialLog, open_log
from experiments.window.opening import open_window, require_psychopy
from stimuli import cache
from stimuli.errors import UserError

BAD_TRIALS_TO_PAUSE = 3
# The least blank before a trial, however quickly it loads. A double tap on Done falls into it.
GAP_S = 0.3
CLOSING_S = 8
UNATTENDED_MESSAGE_S = 1
PAUSE = (
    "Please call the technician.\n\n"
    f"The last {BAD_TRIALS_TO_PAUSE} trials missed too many screen refreshes. "
    "Close other programs and check the display. Those trials will be repeated.\n\n"
    "Escape twice stops the session, which can be resumed."
)

Opener = Callable[[Session], AbstractContextManager[Screen]]


def session_window(session: Session) -> AbstractContextManager[Screen]:
    study = session.study
    return open_window(
        session.rig,
        study.faces.background,
        pointer=study.task == "pairs",
        rush=session.source == "lab",
    )


def run_session(
    session: Session, folder: Path, opener: Opener = session_window, unattended: bool = False
) -> Record:
    """Run or resume `session`, and return what is then on the disk.

    Everything that can be refused without a window is refused first. An `unattended` session
    plays itself.
    """
    if opener is session_window:
        require_psychopy()
    history = due.same_study(read_history(folder), session.study.study, session.source)
    session.check_pair_names(history)
    order = None
    if session.study.task in due.ORDERS:
        order = due.task_order(history, session.participant, session.study.task)
    with open_log(folder, session, order) as log:
        cache.build(session.task.entries())
        log.check_space()  # the cache may share the disk
        with opener(session) as screen, suppress(Stopped):
            _Run(Stage(screen, session.rig), log, unattended).run()
    if not log.sidecar_path.exists():
        raise UserError("Stopped before the session began. Nothing was saved.")
    return Record.read(log.sidecar_path)


class _Run:
    """What happens while the window is open."""

    def __init__(self, stage: Stage, log: TrialLog, unattended: bool) -> None:
        self.stage, self.log, self.unattended = stage, log, unattended
        self.patience_s = UNATTENDED_MESSAGE_S if unattended else np.inf
        self.study, self.task = log.session.study, log.session.task
        self.lab = log.session.source == "lab"

    def run(self) -> None:
        self.check_display()
        gc.collect()
        gc.freeze()  # what exists now is never scanned again, so collections stay short
        try:
            self.introduce()
            self.run_trials()
        finally:
            gc.unfreeze()
        timing = Record.read(self.log.sidecar_path).timing()
        self.stage.say(f"{self.study.text.end}\n\n\n{timing}", min(CLOSING_S, self.patience_s))

    def check_display(self) -> None:
        trial = self.task.trials[self.log.remaining()[0] - 1]
        self.task.load(trial, self.stage.screen)
        display = self.stage.measure(self.task.scene(trial), FLIPS if self.lab else QUICK_FLIPS)
        if self.lab and (problems := display.problems(self.stage.rig)):
            advice = (
                "If the display is as it should be, `python -m experiments.check` writes a rig "
                "file for it. To try the task without collecting lab data, add --pilot."
            )
            raise UserError("\n".join([*problems, advice]))
        cache_keys = [entry.key for entry in self.task.entries()]
        self.log.begin(display=asdict(display), cache_keys=cache_keys)

    def introduce(self) -> None:
        for words in self.task.introduction():
            self.say(words)
        if self.task.practice and not self.log.rows:
            self.say(self.study.text.practice)
            for trial in self.task.practice:
                self.play(trial)
            self.say(self.study.text.begin)

    def run_trials(self) -> None:
        bad_in_a_row = 0
        to_do = self.log.remaining()
        while to_do:
            self.log.add((to_do[0], *self.play(self.task.trials[to_do[0] - 1])))
            to_do = self.log.remaining()
            done, every = self.log.trials_done, self.study.break_every
            bad_in_a_row = bad_in_a_row + 1 if self.lab and bad(self.log.rows[-1]) else 0
            if to_do and bad_in_a_row == BAD_TRIALS_TO_PAUSE:
                bad_in_a_row = 0
                self.say(PAUSE)
            elif to_do and every and done % every == 0:
                rest = Template(self.study.text.rest)
                self.say(rest.safe_substitute(completed=done, total=done + len(to_do)))

    def play(self, trial: Any) -> tuple[list[Row], Flips]:
        screen = self.stage.screen
        due_s = screen.now() + GAP_S
        self.task.load(trial, screen)
        gc.collect()
        scene = self.task.scene(trial)
        screen.sleep(max(0, due_s - screen.now()))
        flips = self.stage.play(scene, scene.script() if self.unattended else None)
        return scene.rows(flips), flips

    def say(self, words: str) -> None:
        self.stage.say(f"{words.strip()}\n\n{self.study.text.proceed}", self.patience_s)
