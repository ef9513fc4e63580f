"""`python -m analysis.compare DIR`: the dynamic experiment against the contrast experiment."""

from analysis.options import Folder, NoFigures, Out, Study
from stimuli.command import run


def main(
    folder: Folder, out: Out = None, study: Study = None, no_figures: NoFigures = False
) -> None:
    """Test whether the dynamic and contrast experiments deviate differently: task × level."""
    from analysis.matching.comparison import compare
    from analysis.matching.comparison_report import comparison_report
    from analysis.report import publish

    publish(comparison_report(compare(folder, study)), out, figures=not no_figures)


if __name__ == "__main__":
    run(main)
