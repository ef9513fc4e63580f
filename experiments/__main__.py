"""Choose a session in a dialog, and run it."""

import sys

from stimuli.command import run


def main() -> None:
    """Choose a session in a dialog, and run it."""
    from experiments.commands import start
    from experiments.session.launching import Launcher
    from experiments.window.dialog import LauncherDialog, require_qt

    require_qt()
    launcher = Launcher()
    for fault in launcher.faults:
        print(f"Not offered: {fault}", file=sys.stderr)
    if choice := LauncherDialog(launcher).ask():
        launcher.remember(choice)
        start(
            choice.config, choice.rig, choice.participant, choice.session, choice.data, choice.pilot
        )


if __name__ == "__main__":
    run(main)
