"""What every benchmark returns, and the two clocks that they share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """One figure, and the bounds (if any) that it should keep."""

    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def python_seconds(*arguments: object, repeats: int = 3, status: int = 0) -> float:
    """The shortest wall time of `python ARGUMENTS`, which must exit with `status`."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # imports as quick as a user's

    def work() -> None:
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, env=environment)
        if done.returncode != status:
            raise RuntimeError(done.stderr.decode(errors="replace"))

    return seconds(work, repeats)
