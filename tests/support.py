"""Running commands as a user does, and skipping honestly."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__main__")
    for package in ("stimuli", "analysis", "experiments")
    for path in (ROOT / package).rglob("*.py")
    if '__name__ == "__main__"' in path.read_text(encoding="utf-8")
)


def unavailable(reason):
    """Skip on a user's machine; fail in CI, which must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def command(module, *arguments, **options):
    """Run `python -m module arguments` to its end, and return the completed process."""
    return subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **{"cwd": ROOT, "timeout": 300, **options},
    )
