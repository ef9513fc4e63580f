"""Simulated studies to time the commands on, made as a user makes them."""

from pathlib import Path

from benchmarks.measure import python_seconds
from experiments.config.files import SHIPPED


def simulate(config: str, observer: str, participants: int, data: Path) -> Path:
    """Run `experiments.simulate` on a shipped study, and return `data`."""
    options = "--participants", participants, "--observer", observer, "--data", data
    python_seconds("-m", "experiments.simulate", SHIPPED / f"{config}.yaml", *options, repeats=1)
    return data
