"""Plays trials in a real window and compares the back buffer, at every flip, with the plan.

Run by test_window.py as `python -m ... TASK`; prints how many flips it compared.
"""

import sys

import numpy as np

from experiments.config.files import SHIPPED, load_study
from experiments.display.screen import Key
from experiments.display.stage import Stage
from experiments.session.design import Session
from experiments.window.opening import open_window
from stimuli import cache
from stimuli.render import render_faces
from tests.experiments.virtual import rig

SIZE = WIDTH, HEIGHT = 514, 557  # 12×13 cm
TARGET, MATCHER, TOP = 680, 1365, 441  # centred, 4 cm apart


def light(image):
    level = image / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def code(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def back_buffer(screen):
    from pyglet import gl

    width, height = screen.size_px
    pixels = np.empty((height, width, 4), np.uint8)
    gl.glReadBuffer(gl.GL_BACK)
    gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[::-1]


def same(shown, expected):
    """As fast as whole-screen comparisons get: one word to a pixel, without its alpha."""
    return not ((shown.view("<u4") ^ expected.view("<u4")) & 0xFFFFFF).any()


def check_trial(stage, task, trial, faces):
    """One period and a frame, with a key press before the second flip."""
    screen, flip, cycle = stage.screen, stage.screen.flip, trial.condition.cycle
    weight, a, b = trial.condition.weight_a, faces["A"], faces["B"]
    period = round(cycle.period_ms / 10) if cycle else 1
    on_a = round(weight * period)
    plan = (
        [a] * on_a + [b] * (period - on_a) if trial.a_first else [b] * (period - on_a) + [a] * on_a
    )
    row, column = trial.start
    key, moved = ("q", row + 1) if row < 2 else ("a", row - 1)
    expected = np.full((1440, 2560, 4), 128, np.uint8)
    target = expected[TOP : TOP + HEIGHT, TARGET : TARGET + WIDTH, :3]
    matcher = expected[TOP : TOP + HEIGHT, MATCHER : MATCHER + WIDTH, :3]
    frames = iter(range(-1, 99))

    def checked_flip():
        frame, shown = next(frames), back_buffer(screen)
        if not 0 <= frame <= period:
            expected[:] = 128
        else:
            matcher[:] = faces[column - 1, moved if frame else row]
            if cycle:
                target[:] = plan[frame % period]
            else:
                target[:] = shown[TOP : TOP + HEIGHT, TARGET : TARGET + WIDTH, :3]
                wanted = code(weight * light(a) + (1 - weight) * light(b))
                assert np.abs(target - wanted).max() < 0.52, weight
        assert same(shown, expected), (trial.condition, frame)
        return flip()

    task.load(trial, screen)
    screen.flip = checked_flip
    script = iter([[Key(key)], *[[]] * (period - 1), [Key("d")]])
    flips = stage.play(task.scene(trial), script)
    screen.flip = flip
    return flips.frames


def main(name):
    shipped = load_study(SHIPPED / f"{name}.yaml")
    small = {"repeats": 1, "practice_trials": 0, "pairs": {"count": 2}}
    small["grid"] = {"rows": 3, "columns": 3, "half_spans": 1}
    study = shipped.changed(**small)
    task = Session(study, rig(), "01").task
    cache.build(task.entries())
    faces = {}
    for pair in {trial.pair for trial in task.trials}:
        # Drawn afresh, and from the definition of the plane rather than from the task's grid.
        a, b = pair.vectors
        cells = [(t, r) for r in (0, 1, 2) for t in (-1, 0, 1)]
        vectors = np.array([t * (b - a) / 2 + r * (a + b) / 2 for t, r in cells])
        fresh = dict(zip(cells, render_faces(study.faces, vectors, SIZE), strict=True))
        [entry] = [e for e in task.entries() if np.array_equal(e.coefficients, pair.coefficients)]
        *cached, face_a, face_b = cache.load(entry)
        faces[pair] = dict(zip(cells, cached, strict=True)) | {"A": face_a, "B": face_b}
        for cell, image in [*faces[pair].items()]:
            meant = fresh[{"A": (-1, 1), "B": (1, 1)}.get(cell, cell)]
            assert np.abs(image.astype(int) - meant).mean() < 0.01, cell
    with open_window(rig(), 128) as screen:
        assert screen.size_px == (2560, 1440)
        stage = Stage(screen, rig())
        stage.say("Text must leave no state behind that changes a face.", 0)
        frames = [check_trial(stage, task, trial, faces[trial.pair]) for trial in task.trials]
    print(f"{len(frames)} conditions, {sum(frames)} frames")


if __name__ == "__main__":
    main(sys.argv[1])
