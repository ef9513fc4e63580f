"""The one command behind `analysis.de` and `analysis.ce`."""

from collections.abc import Callable

from analysis.options import Folder, NoFigures, Out, Study


def command_for(task: str, name: str) -> Callable[..., None]:
    """The command's `main` for this task."""

    def main(
        folder: Folder, out: Out = None, study: Study = None, no_figures: NoFigures = False
    ) -> None:
        from analysis.matching.report import matching_report
        from analysis.matching.results import analyse
        from analysis.report import publish

        publish(matching_report(analyse(folder, task, study)), out, figures=not no_figures)

    main.__doc__ = f"Test the {name} experiment's matches against linear interpolation."
    return main
