"""The rig check: the technician's measurements first, then timing under real stimuli."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice

from pydantic import ValidationError

from experiments.calibration.scenes import InputTrial, Question, patch, ruler
from experiments.config.files import SHIPPED, load_study
from experiments.config.rig import Rig
from experiments.config.study import DynamicRow, DynamicStudy, FacePairs
from experiments.display.flips import Flips
from experiments.display.measure import Display, measure_display
from experiments.display.screen import Key, Screen
from experiments.display.stage import Script, Stage, Stopped
from experiments.matching.task import MatchingTask
from experiments.session.design import Session
from experiments.window.opening import open_window
from stimuli import cache
from stimuli.errors import UserError

GREYS = (0, 32, 64, 96, 128, 160, 192, 224, 255)
RULER_CM = 20
TIMED_FRAMES = 600


@dataclass(frozen=True)
class Check:
    """What the check found."""

    rig: Rig  # as measured
    display: Display  # under the load of real stimuli
    flips: Flips
    inputs: str

    def problems(self) -> list[str]:
        """Why lab sessions would be refused or spoilt. Empty if they would not."""
        found = self.display.problems(self.rig)
        if not found and not self.flips.timing_ok:
            found.append("Over 1% of refreshes were missed. Close other programs and check again.")
        return found

    def tables(self) -> dict[str, str]:
        """For each shipped study, whether this rig can show it."""
        verdicts = {}
        for path in sorted(SHIPPED.glob("*.yaml")):
            try:
                Session(load_study(path), self.rig, "01").task  # noqa: B018
            except UserError as error:
                verdicts[path.name] = f"no. {str(error).splitlines()[0].rstrip(':.')}."
            else:
                verdicts[path.name] = "as a pilot only" if self.problems() else "yes"
        return verdicts


def _window(rig: Rig) -> AbstractContextManager[Screen]:
    return open_window(rig, background=128, pointer=True)


def check_rig(rig: Rig, opener: Callable[[Rig], AbstractContextManager[Screen]] = _window) -> Check:
    """Lead the technician through the check, starting from what `rig` says."""
    try:
        with opener(rig) as screen:
            idle = measure_display(screen, lambda: None)
        rig = rig.changed(size_px=idle.size_px)
        if idle.vsync and idle.steady:
            rig = rig.changed(refresh_hz=_nominal(idle.refresh_hz))
        with opener(rig) as screen:
            stage = Stage(screen, rig)
            inputs = InputTrial(stage)
            stage.play(inputs)
            rig = rig.changed(width_cm=_ask_width(stage), luminance=_ask_luminance(stage))
        # The stimuli are drawn only now, because their size depends on the ruler.
        study = _timing_study(rig)
        task = MatchingTask(study, rig, "check", 1)
        cache.build(task.entries())
        with opener(rig) as screen:
            stage = Stage(screen, rig)
            stage.say("Last, some seconds of flickering faces.\n\nPress Space to start them.")
            task.load(task.trials[0], screen)
            display = stage.measure(task.scene(task.trials[0]))
            flips = stage.play(task.scene(task.trials[0]), _busy_keys(study))
    except Stopped:
        raise UserError("The check was stopped, and no rig file was written.") from None
    display = replace(display, variable_refresh=idle.variable_refresh)
    return Check(rig, display, flips, inputs.summary())


def _nominal(refresh_hz: float) -> float:
    """59.94 Hz is called 60, so that two such rigs record the same conditions."""
    whole = round(refresh_hz)
    return whole if abs(whole / refresh_hz - 1) < 0.002 else round(refresh_hz, 2)


def _ask_width(stage: Stage) -> float:
    length_cm = min(RULER_CM, int(stage.rig.width_cm * 0.8))
    prompt = (
        f"Hold a ruler to the line. If it is {length_cm} cm long, press Space.\n\n"
        "If not, type its length in cm and press Enter."
    )
    while True:
        question = Question(stage, prompt, ruler(stage, length_cm))
        stage.play(question)
        width_cm = stage.rig.width_cm * (question.answer or length_cm) / length_cm
        if 10 <= width_cm <= 300:
            return round(width_cm, 2)
        stage.say(f"That would make the screen {width_cm:.0f} cm wide.\n\nSpace tries again.")


def _ask_luminance(stage: Stage) -> dict[int, float] | None:
    while True:
        readings = {}
        for number, grey in enumerate(GREYS, 1):
            prompt = (
                f"Patch {number} of {len(GREYS)}, grey {grey}. Type its luminance in "
                "cd/m² and press Enter.\n\nNo photometer? Space skips the patches."
            )
            question = Question(stage, prompt, patch(stage, grey))
            stage.play(question)
            if question.answer is None:
                return stage.rig.luminance
            readings[grey] = question.answer
        try:
            return stage.rig.changed(luminance=readings).luminance
        except ValidationError:
            stage.say("Each reading must be higher than the one before.\n\nSpace tries again.")


def _timing_study(rig: Rig) -> DynamicStudy:
    """One DE trial, with faces of the usual size where they fit."""
    height_cm = rig.width_cm * rig.size_px[1] / rig.size_px[0]
    # On a dense display, the last term keeps the grid within graphics memory.
    scale = min(1, rig.width_cm / 30, height_cm / 14, 1000 / rig.pixels(12))
    return DynamicStudy(
        task="de",
        study="check",
        conditions=[DynamicRow(period_ms=200, duty=0.5)],
        repeats=1,
        timing="nearest",
        pairs=FacePairs(count=1),
        face_size_cm=(12 * scale, 13 * scale),
        gap_cm=4 * scale,
    )


def _busy_keys(study: DynamicStudy) -> Script:
    """A new matcher every tenth frame, as from a quick participant."""
    keys = study.keys
    round_trip = [keys.left] * 8 + [keys.away] * 4 + [keys.right] * 8 + [keys.towards] * 4
    frames = chain.from_iterable([[Key(name)], *[[]] * 9] for name in cycle(round_trip))
    yield from islice(frames, TIMED_FRAMES)
    yield [Key(keys.done)]
