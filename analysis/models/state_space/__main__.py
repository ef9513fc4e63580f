"""`python -m analysis.models.state_space`"""

from typing import Annotated

import typer

from analysis.options import NoFigures, Out
from stimuli.command import run


def main(
    time_constant_ms: Annotated[
        float | None, typer.Option(metavar="MS", help="How slowly the percept moves. Default: 100.")
    ] = None,
    tau: Annotated[
        float | None,
        typer.Option(metavar="T", help="Instead, the share of the percept that one refresh keeps."),
    ] = None,
    refresh: Annotated[float, typer.Option(metavar="HZ", help="Steps per second.")] = 100,
    frames: Annotated[
        str,
        typer.Option(metavar="TEXT", help="One cycle, a letter per refresh: A, B, or N for blank."),
    ] = "AAABBBBBBB",
    trials: Annotated[
        int, typer.Option(metavar="N", min=1000, max=10_000_000, help="Reaction-time trials.")
    ] = 100_000,
    seed: Annotated[int, typer.Option(metavar="S", help="Decides the noise.")] = 0,
    out: Out = None,
    no_figures: NoFigures = False,
) -> None:
    """Simulate the state-space model of O'Keeffe (2017), chapter 2."""
    from analysis.models.state_space.report import build_report
    from analysis.models.state_space.study import simulate
    from analysis.report import publish

    study = simulate(time_constant_ms, tau, refresh, frames, trials, seed)
    publish(build_report(study), out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
