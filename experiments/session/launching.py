"""What the launcher offers, proposes and remembers. The dialog itself is in `window`."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import platformdirs

from experiments.config.files import SHIPPED, load_study, rig_file
from experiments.config.study import AnyStudy
from experiments.session import due
from experiments.session.history import Record, read_history
from stimuli.errors import UserError


@dataclass(frozen=True)
class Choice:
    """The dialog's fields."""

    config: Path
    participant: str
    session: int
    pilot: bool
    rig: Path
    data: Path


class Launcher:
    """Offers the studies in ./configs, or else the shipped ones."""

    def __init__(self) -> None:
        self.memory = platformdirs.user_config_path("facespace", appauthor=False) / "launcher.json"
        self.studies: dict[Path, AnyStudy] = {}
        self.faults: list[str] = []
        self._read = cache(read_history)
        for path in sorted(Path("configs").glob("*.y*ml")) or sorted(SHIPPED.glob("*.yaml")):
            try:
                self.studies[path.resolve()] = load_study(path)
            except UserError as error:
                self.faults.append(str(error))
        if not self.studies:
            raise UserError("\n".join(self.faults))

    def label(self, config: Path) -> str:
        study = self.studies[config]
        return f"{study.study}: {study.task} ({config.name})"

    def first_choice(self) -> Choice:
        """The rig, folder and study of last time, with whoever is due next."""
        try:
            last = {key: Path(path) for key, path in json.loads(self.memory.read_bytes()).items()}
        except (OSError, ValueError):
            last = {}
        usual = min(self.studies, key=lambda path: path.name != "de.yaml")
        config = last["config"] if last.get("config") in self.studies else usual
        rig = rig_file(None)
        # The default rig is only a stand-in until the check has written one.
        if last.get("rig", Path()).is_file() and not last["rig"].is_relative_to(SHIPPED):
            rig = last["rig"]
        data = last.get("data", Path("data"))
        choice = Choice(config, "", 1, False, rig, data)
        siblings = list(self._siblings(config).values())
        choice = replace(choice, participant=due.next_participant(self._history(choice), siblings))
        return self.proposed(choice) or choice

    def proposed(self, choice: Choice, same_task: bool = False) -> Choice | None:
        """`choice` with the task and session that its participant is due, if any."""
        siblings = self._siblings(choice.config)
        offered = [siblings[choice.config]] if same_task else list(siblings.values())
        upcoming = due.next_due(self._history(choice), offered, choice.participant)
        if upcoming is None:
            return None
        study, number = upcoming
        config = next(path for path, sibling in siblings.items() if sibling is study)
        return replace(choice, config=config, session=number)

    def advice(self, choice: Choice) -> str:
        """What the participant has done, and what is due."""
        own = [r for r in self._history(choice) if r["participant"] == choice.participant]
        lines = [f"{r['task']}, session {r['session']}: {r.progress()}" for r in own]
        if proposal := self.proposed(choice):
            lines.append(f"Due: {self.studies[proposal.config].task}, session {proposal.session}")
        return "\n".join(lines if proposal else [*lines, "Nothing more is due."])

    def remember(self, choice: Choice) -> None:
        paths = {key: str(getattr(choice, key).resolve()) for key in ("config", "rig", "data")}
        self.memory.parent.mkdir(parents=True, exist_ok=True)
        self.memory.write_text(json.dumps(paths), encoding="utf-8")

    def _history(self, choice: Choice) -> list[Record]:
        source = "pilot" if choice.pilot else "lab"
        return due.same_study(self._read(choice.data), self.studies[choice.config].study, source)

    def _siblings(self, config: Path) -> dict[Path, AnyStudy]:
        """The configs of the same study, with this one first."""
        chosen = self.studies[config]
        return {config: chosen} | {p: s for p, s in self.studies.items() if s.study == chosen.study}
