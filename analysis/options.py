"""The command-line options that analysis commands share. Light to import, for a quick `--help`.

def main(folder: Folder, out: Out = None, study: Study = None, no_figures: NoFigures = False):
    from analysis.report import publish
    ...
    publish(report, out, figures=not no_figures)
"""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="Every trial file below this folder is read.")
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where to write. Default: results/<command>/."),
]
Study = Annotated[
    str | None,
    typer.Option("--study", metavar="NAME", help="Which study, where the folder holds several."),
]
NoFigures = Annotated[
    bool, typer.Option("--no-figures", help="Write the tables and report without figures.")
]
