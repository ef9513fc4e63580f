"""`python -m analysis.pairs DIR`: the pair-arrangement analysis."""

from analysis.options import Folder, NoFigures, Out, Study
from stimuli.command import run


def main(
    folder: Folder,
    out: Out = None,
    study: Study = None,
    no_figures: NoFigures = False,
) -> None:
    """Analyse pair arrangements: function fits, session correlations, identity and anisotropy."""
    from analysis.arrangement.report import pair_report
    from analysis.arrangement.result import analyse_pairs
    from analysis.report import publish

    publish(pair_report(analyse_pairs(folder, study)), out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
