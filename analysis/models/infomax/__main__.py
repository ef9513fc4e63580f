"""`python -m analysis.models.infomax`"""

from typing import Annotated

import typer

from analysis.models.learning.options import ImageFolder, Model, ModelPath, Seeds
from analysis.options import NoFigures, Out
from stimuli.command import run


def main(
    images: ImageFolder = None,
    train: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Train on each person's first N images. Default: half."
        ),
    ] = None,
    components: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=500, help="Default: 80, or all if there are fewer."),
    ] = None,
    model: Model = "builtin",
    path: ModelPath = None,
    seeds: Seeds = 20,
    out: Out = None,
    no_figures: NoFigures = False,
) -> None:
    """Run eigenfaces, infomax ICA and infomax transfer functions, and test Bartlett's claims."""
    from analysis.models.infomax.report import build_report
    from analysis.models.infomax.study import simulate
    from analysis.report import publish
    from stimuli.settings import Faces

    study = simulate(images, train, components, Faces(model=model, path=path), seeds)
    publish(build_report(study), out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
