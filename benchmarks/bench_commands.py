"""The commands that have no speed target: each once with its defaults, and with more input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Measurement, python_seconds
from benchmarks.studies import simulate
from experiments.config.files import SHIPPED


def measure() -> Iterator[Measurement]:
    unit_s = python_seconds("-c", "import pingouin")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        few, many = (simulate("pairs", "isotropic", n, folder / str(n)) for n in (20, 200))
        images, out = folder / "images", ["--out", folder / "out"]
        many_people = [word for n in range(10) for word in ("--participant", n)]
        for command, usual, tenfold in [
            ("experiments.prepare", [SHIPPED / "de.yaml", "--dry-run"], many_people),
            ("experiments.export", [SHIPPED / "pairs.yaml", "--out", images], None),
            ("stimuli.preview", ["--out", folder / "faces.png"], None),
            ("analysis.models.state_space", out, ["--trials", 1_000_000]),
            ("analysis.models.cross_inhibition", out, None),
            ("analysis.models.hebbian", out, None),
            ("analysis.models.infomax", out, None),
            ("analysis.pairs", [few, "--images", images, *out], None),
        ]:
            usual_s = python_seconds("-m", command, *usual, repeats=1)
            yield Measurement(
                command + " --images" * ("--images" in usual), usual_s / unit_s, "× import pingouin"
            )
            if tenfold:
                growth = python_seconds("-m", command, *usual, *tenfold, repeats=1) / usual_s
                yield Measurement("… with ten times the input", growth, "×", at_most=10)
        few_s, many_s = (python_seconds("-m", "experiments.status", data) for data in (few, many))
        yield Measurement("experiments.status", few_s / unit_s, "× import pingouin")
        yield Measurement("… with ten times the input", many_s / few_s, "×", at_most=10)
