"""Run benchmarks, and print their figures as a Markdown table."""

import importlib
from pathlib import Path
from typing import Annotated

import typer

from stimuli.command import run


def main(names: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None) -> None:
    """Run benchmarks/bench_NAME.py for each name. Exits with 1 if a target is missed."""
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    missed = False
    print("| Measure | Result | Target | Met |\n|---|---|---|---|")
    for name in names or [file.stem.removeprefix("bench_") for file in files]:
        for row in importlib.import_module(f"benchmarks.bench_{name}").measure():
            bounds = [("≥", row.at_least), ("≤", row.at_most)]
            target = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
            met = ("yes" if row.met else "**no**") if target else ""
            print(f"| {row.name} | {row.value:.3g} {row.unit} | {target} | {met} |", flush=True)
            missed |= not row.met
    raise typer.Exit(missed)


if __name__ == "__main__":
    run(main)
