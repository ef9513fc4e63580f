"""Show who has done what, and how well it was timed."""

from pathlib import Path
from typing import Annotated

import typer

from experiments.session.history import read_history
from stimuli.command import run
from stimuli.errors import UserError

HEADINGS = ["study", "participant", "task", "session", "source", "task_order"]


def main(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("data")) -> None:
    """Show who has done what, and how well it was timed."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the one that holds the trial files.")
    history = read_history(folder)
    if not history:
        print(f"No sessions: found no study-*_data.json below {folder}.")
        return
    table = [[*HEADINGS, "started (UTC)", "trials", "timing"]]
    for record in sorted(history, key=lambda record: (record["study"], record["participant"])):
        started = record["runs"][0]["started"][:16].replace("T", " ")
        about = [str(record[heading] or "") for heading in HEADINGS]
        table.append([*about, started, record.progress(), record.timing()])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


if __name__ == "__main__":
    run(main)
