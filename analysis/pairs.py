"""`python -m analysis.pairs DIR`: the pair-arrangement analysis."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.options import Folder, NoFigures, Out, Study
from stimuli.command import run

IMAGES = "The exported pair images: compare how well image models predict the judgements."
PREDICTIONS = "A CSV of pair and distance: add your own model to the comparison."


def main(
    folder: Folder,
    out: Out = None,
    study: Study = None,
    no_figures: NoFigures = False,
    images: Annotated[Path | None, typer.Option(metavar="DIR", help=IMAGES)] = None,
    predictions: Annotated[Path | None, typer.Option(metavar="FILE", help=PREDICTIONS)] = None,
) -> None:
    """Analyse pair arrangements: function fits, session correlations, identity and anisotropy."""
    from analysis.arrangement.report import pair_report
    from analysis.arrangement.result import analyse_pairs
    from analysis.report import publish

    result = analyse_pairs(folder, study)
    report = pair_report(result)
    if images or predictions:
        from analysis.image_models.comparison import compare_models
        from analysis.image_models.section import add_comparison

        add_comparison(report, compare_models(result.judgements, images, predictions))
    publish(report, out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
