"""The launcher's PsychoPy dialog."""

import subprocess
import sys
from pathlib import Path

from experiments.config.values import checked_name
from experiments.session.launching import Choice, Launcher
from stimuli.errors import UserError

QT_PACKAGES = (
    "libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 "
    "libxcb-shape0 libxkbcommon-x11-0 libdbus-1-3 libegl1"
)


def require_qt() -> None:
    """Qt aborts the process where it cannot start, so it is first tried in another one."""
    trial = "from PyQt6.QtWidgets import QApplication; QApplication(['facespace'])"
    if subprocess.run([sys.executable, "-c", trial], capture_output=True).returncode:
        raise UserError(
            "The launcher cannot open, because Qt does not start. It needs Python 3.11 and a "
            f"display, and on Debian or Ubuntu:\n  sudo apt install {QT_PACKAGES}\n"
            "Or start the session without it (also .ce and .pairs):\n"
            "  python -m experiments.de --participant 01"
        )


class LauncherDialog:
    """Asks what to run, and proposes the due session again whenever the participant changes."""

    def __init__(self, launcher: Launcher) -> None:
        from psychopy import gui

        self.launcher = launcher
        self.configs = list(launcher.studies)
        first = launcher.first_choice()
        labels = [launcher.label(config) for config in self.configs]
        self.dialog = dialog = gui.Dlg(title="facespace")
        self.participant = dialog.addField("Participant", first.participant)
        self.study = dialog.addField("Study", self.configs.index(first.config), choices=labels)
        self.session = dialog.addField("Session", str(first.session))
        self.pilot = dialog.addField("Pilot", False, tip="Runs on any display; not lab data.")
        self.rig = dialog.addField("Rig file", str(first.rig))
        self.data = dialog.addField("Data folder", str(first.data))
        self.advice = dialog.addText("")
        dialog.requiredMsg.hide()
        dialog.layout.setColumnMinimumWidth(1, 380)
        # What the technician has chosen by hand is never proposed away, but by a new participant.
        self.participant.textEdited.connect(lambda: self.update(propose=True))
        self.study.activated.connect(lambda: self.update(propose=True, same_task=True))
        for changed in self.session.textEdited, self.pilot.stateChanged, self.data.editingFinished:
            changed.connect(lambda: self.update())
        self.update()

    def ask(self) -> Choice | None:
        """The choice, or None after Cancel."""
        self.dialog.show()
        return self.choice() if self.dialog.OK else None

    def choice(self) -> Choice:
        return Choice(
            self.configs[self.study.currentIndex()],
            checked_name(self.participant.text().strip()),
            int(self.session.text()),
            self.pilot.isChecked(),
            Path(self.rig.text().strip(' "')),
            Path(self.data.text().strip(' "')),
        )

    def update(self, propose: bool = False, same_task: bool = False) -> None:
        try:
            choice = self.choice()
        except ValueError:
            self.advice.setText("Participant: letters, digits, - and _. Session: a number.")
            self.dialog.okBtn.setEnabled(False)
            return
        self.dialog.okBtn.setEnabled(True)
        self.advice.setText(self.launcher.advice(choice))
        if propose and (proposal := self.launcher.proposed(choice, same_task)):
            self.study.setCurrentIndex(self.configs.index(proposal.config))
            self.session.setText(str(proposal.session))
