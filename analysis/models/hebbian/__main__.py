"""`python -m analysis.models.hebbian`"""

from typing import Annotated

import typer

from analysis.models.learning.options import ImageFolder, Model, ModelPath, Seeds
from analysis.options import NoFigures, Out
from stimuli.command import run


def main(
    images: ImageFolder = None,
    other: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A person's folder in the rare group. Repeat for each."),
    ] = None,
    model: Model = "builtin",
    path: ModelPath = None,
    seeds: Seeds = 20,
    out: Out = None,
    no_figures: NoFigures = False,
) -> None:
    """Run Wallis's (2013) competitive Hebbian networks, and test the paper's claims."""
    from analysis.models.hebbian.report import build_report
    from analysis.models.hebbian.study import simulate
    from analysis.report import publish
    from stimuli.settings import Faces

    study = simulate(images, other or (), Faces(model=model, path=path), seeds)
    publish(build_report(study), out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
