"""How soon the commands answer, and how simulating and the demo scale."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Measurement, python_seconds
from tests.support import COMMANDS


def measure() -> Iterator[Measurement]:
    pandas_s = python_seconds("-c", "import pandas", repeats=5)
    slowest_s = max(python_seconds("-m", command, "--help") for command in COMMANDS)
    yield Measurement("Slowest `--help` ÷ `import pandas`", slowest_s / pandas_s, "×", at_most=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = folder / "bad.yaml"
        config.write_text("task: de\nstudy: s\nconditions: {period_ms: 100, duty: 30}")
        error_s = python_seconds("-m", "experiments.prepare", config, status=2, repeats=5)
        yield Measurement("A config error ÷ `import pandas`", error_s / pandas_s, "×", at_most=1)
        config.write_text("task: de\nstudy: s\nconditions: {period_ms: 100, duty: 0.33}")
        error_s = python_seconds("-m", "experiments.prepare", config, status=2, repeats=5)
        yield Measurement(
            "A refused frame plan ÷ `import pandas`", error_s / pandas_s, "×", at_most=1
        )
        for task in "de", "pairs":
            simulate = "-m", "experiments.simulate", f"configs/{task}.yaml", "--participants"
            few_s, many_s = (
                python_seconds(*simulate, n, "--data", folder / f"{task}{n}", repeats=1)
                for n in (20, 200)
            )
            name = f"`experiments.simulate`, {task}: 200 participants ÷ 20"
            yield Measurement(name, many_s / few_s, "×", at_most=10)
        demo_s = python_seconds("-m", "experiments.demo", "--out", folder / "demo", repeats=1)
        yield Measurement("`experiments.demo`", demo_s, "s", at_most=60)
