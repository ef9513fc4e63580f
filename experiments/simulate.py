"""Write trial files for simulated participants."""

from pathlib import Path
from typing import Annotated

import typer

from experiments.commands import Config, Data, RigFile
from stimuli.command import run

OBSERVERS = (
    "For de and ce: linear, thesis, state-space, bayesian, cross-inhibition or joint. "
    "For pairs: isotropic or anisotropic. Default: the one with no effect, linear or isotropic."
)


def main(
    config: Config,
    participants: Annotated[int, typer.Option(metavar="N", min=1, max=1000)] = 20,
    observer: Annotated[str | None, typer.Option(metavar="NAME", help=OBSERVERS)] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Decides the responses.")] = 0,
    data: Data = Path("data"),
    rig: RigFile = None,
) -> None:
    """Write trial files for simulated participants, marked `source: simulated`."""
    from experiments.config.files import load_design

    study, display = load_design(config, rig)

    from experiments.session.simulation import simulate

    observer = observer or ("isotropic" if study.task == "pairs" else "linear")
    paths = simulate(study, display, participants, observer, seed, data)
    print(f"Simulated sessions of the {observer} observer in {data}: {len(paths)}")


if __name__ == "__main__":
    run(main)
