"""Test the display and input, and write a rig file."""

from pathlib import Path
from typing import Annotated

import typer

from stimuli.command import run


def main(
    rig: Annotated[
        Path, typer.Option(metavar="FILE", help="The rig file to update or create.")
    ] = Path("rig.yaml"),
    screen: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=15, help="0 is the first display.")
    ] = None,
) -> None:
    """Test the display and input, and write a rig file."""
    from experiments.config.files import DEFAULT_RIG, load_rig

    start = load_rig(rig if rig.exists() else DEFAULT_RIG)
    if screen is not None:
        start = start.model_copy(update={"screen": screen})

    from experiments.calibration.procedure import check_rig
    from experiments.calibration.results import save, summary

    check = check_rig(start)
    print(summary(check))
    print("Wrote", ", ".join(map(str, save(check, rig))))


if __name__ == "__main__":
    run(main)
