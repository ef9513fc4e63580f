"""The pair analysis and the power analysis, each through its command.

`experiments.simulate` writes the shipped three-session study. `analysis.pairs` is timed with its
bootstraps, figures and report, against `python -c "import pingouin"`, and again on ten times the
participants. `analysis.power` is timed once, on a pilot of all three tasks.
"""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measurement, python_seconds

CONFIGS = Path(__file__).parents[1] / "configs"


def simulate(task: str, observer: str, participants: int, data: Path) -> Path:
    options = "--participants", participants, "--observer", observer, "--data", data
    python_seconds("-m", "experiments.simulate", CONFIGS / f"{task}.yaml", *options, repeats=1)
    return data


def measure() -> Iterable[Measurement]:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def timed(command: str, data: Path, repeats: int) -> float:
            out = folder / "results" / command
            return python_seconds("-m", f"analysis.{command}", data, "--out", out, repeats=repeats)

        data = simulate("pairs", "anisotropic", 26, folder / "usual")
        usual, unit = timed("pairs", data, 2), python_seconds("-c", "import pingouin")
        label = "analysis.pairs, 26 participants × 3 sessions"
        yield Measurement(label, usual / unit, "× import pingouin", at_most=6)
        large = timed("pairs", simulate("pairs", "anisotropic", 260, folder / "large"), 1)
        yield Measurement("analysis.pairs, 260 participants", large / usual, "× 26", at_most=10)
        for task in ("de", "ce"):
            simulate(task, "thesis", 20, data)
        yield Measurement("analysis.power, all tests", timed("power", data, 1), "s", at_most=60)
