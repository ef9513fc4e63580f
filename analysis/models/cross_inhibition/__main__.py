"""`python -m analysis.models.cross_inhibition`"""

from typing import Annotated

import typer

from analysis.options import NoFigures, Out
from stimuli.command import run

Rate = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="Per second. Default: the fit to the thesis's DE means."),
]


def main(
    period_ms: Annotated[float, typer.Option(metavar="MS", help="One cycle of A and B.")] = 200,
    duty: Annotated[float, typer.Option(metavar="W", help="A's share of the cycle.")] = 0.5,
    commitment: Rate = None,
    abandonment: Rate = None,
    recruitment: Rate = None,
    stop: Rate = None,
    out: Out = None,
    no_figures: NoFigures = False,
) -> None:
    """Simulate the cross-inhibition of O'Keeffe (2017), §4.7, under two alternating faces."""
    from analysis.models.cross_inhibition.report import build_report
    from analysis.models.cross_inhibition.study import simulate
    from analysis.report import publish

    study = simulate(period_ms, duty, commitment, abandonment, recruitment, stop)
    publish(build_report(study), out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
