"""How every `python -m` command starts and fails.

Command modules import their heavy work inside `main`, so that `--help` answers at once.
"""

import io
import sys
from collections.abc import Callable

import typer

from stimuli.errors import UserError


def run(main: Callable[..., None]) -> None:
    """Run `main` on the command line. A user's mistake prints one message and exits with 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # redirected output on Windows is not UTF-8
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(main)
    try:
        app()
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
