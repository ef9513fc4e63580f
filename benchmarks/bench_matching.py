"""The speed of `analysis.de`, and its error rates over many simulated studies.

Speed: `experiments.simulate` writes the default DE study for 20, 200 and 1,000 participants, and
the any-display study for 20. Each figure is the best of three runs of the whole command, divided
by the best of three of `python -c "import pingouin"` or of the smaller study. Bytecode is cached,
as after an ordinary install; without it, importing pingouin is slower and the ratios flatter.

Error rates: the default study's schedule for 20 participants is answered with seeds 0 to 999,
snapped to the grid and put through the functions that the command uses.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from analysis.matching.folding import AXES, deviations
from analysis.matching.observers import OBSERVERS
from analysis.matching.results import bowing_test, deviation_tests
from analysis.matching.sample import Sample
from analysis.trials import read_trials
from benchmarks.measure import Measurement, python_seconds

CONFIGS = Path(__file__).parents[1] / "configs"
STUDIES = 1000


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        with patch.dict(os.environ, cached):
            yield from _speed(folder)
        yield from _error_rates(folder)


def _simulated(folder: Path, config: str, participants: int) -> Path:
    data = folder / f"{config}-{participants}"
    if not data.exists():
        options = ["--participants", participants, "--observer", "thesis", "--data", data]
        python_seconds(
            "-m", "experiments.simulate", CONFIGS / f"{config}.yaml", *options, repeats=1
        )
    return data


def _speed(folder: Path) -> Iterator[Measurement]:
    def analysis(participants: int, *options: str, config: str = "de") -> float:
        data = _simulated(folder, config, participants)
        return python_seconds("-m", "analysis.de", data, "--out", folder / "out", *options)

    pingouin, unit = python_seconds("-c", "import pingouin"), "× import pingouin"
    tables, report = analysis(20, "--no-figures"), analysis(20)
    many, other = analysis(200, "--no-figures"), analysis(20, config="de-any-display")
    yield Measurement("analysis.de, 20 participants, tables", tables / pingouin, unit, at_most=1.5)
    yield Measurement("analysis.de, 20 participants, report", report / pingouin, unit, at_most=3)
    yield Measurement("analysis.de, any-display study, report", other / pingouin, unit, at_most=3)
    unit = "× 20 participants"
    yield Measurement("analysis.de, 200 participants, tables", many / tables, unit, at_most=2)
    yield Measurement(
        "analysis.de, 200 participants, report", analysis(200) / report, unit, at_most=2
    )
    most = analysis(1000, "--no-figures") / many
    yield Measurement(
        "analysis.de, 1,000 participants, tables", most, "× 200 participants", at_most=5
    )


def _error_rates(folder: Path) -> Iterator[Measurement]:
    def studies(task: str, observer: str) -> Iterator[Sample]:
        planned = read_trials(_simulated(folder, task, 20), [task]).rows
        for seed in range(STUDIES):
            tangential, radial = OBSERVERS[observer](planned, seed).T
            snapped = planned.assign(
                tangential=(np.round(tangential * 5) / 5).clip(-2, 2),
                radial=(np.round(radial * 4) / 4).clip(0, 2),
            )
            yield Sample.of(deviations(snapped))

    unit = f"% of {STUDIES:,} studies"
    for task, bound in {"de": {"at_least": 99}, "ce": {"at_most": 5}}.items():
        bowed = [b.p < 0.05 and b.test.mean < 0 for b in map(bowing_test, studies(task, "thesis"))]
        name = f"thesis observer bows towards the norm in {task.upper()}"
        yield Measurement(name, 100 * np.mean(bowed), unit, **bound)
    found = pd.DataFrame(
        deviation_tests(sample).groupby("axis")["p_bonferroni"].min() < 0.05
        for sample in studies("de", "linear")
    )
    for axis in AXES:
        name = f"linear observer gives a false {axis} finding"
        yield Measurement(name, 100 * found[axis].mean(), unit, at_least=2.5, at_most=6.5)
