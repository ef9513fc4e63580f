"""What sessions will show and need, worked out before anyone is waiting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from experiments.config.rig import Rig
from experiments.config.study import AnyStudy, DynamicStudy
from experiments.matching.schedule import conditions
from experiments.session.design import Session
from stimuli import cache
from stimuli.export import export


@dataclass(frozen=True)
class Preparation:
    """The cache entries of some participants' sessions."""

    sessions: list[Session]
    entries: list[cache.Entry]
    missing: list[cache.Entry]

    def summary(self) -> str:
        first = self.sessions[0]
        study, rig = first.study, first.rig
        width, height = self.entries[0].size_px
        width_cm = width * rig.width_cm / rig.size_px[0]
        width_deg = math.degrees(2 * math.atan(width_cm / 2 / rig.distance_cm))
        faces = sum(len(entry.coefficients) for entry in self.entries)
        lines = [
            f"Study {study.study}, task {study.task}: {len(first.task.trials)} trials a session",
            describe_rig(rig),
            describe_frames(study, rig) if isinstance(study, DynamicStudy) else "",
            f"Faces: {faces:,} of the {study.faces.model} model, "
            f"{width}×{height} pixels ({width_deg:.1f}° wide)",
            f"Disk: about {_megabytes(self.entries)} in {cache.folder()}, "
            f"of which {_megabytes(self.missing)} is still to build",
        ]
        return "\n".join(filter(None, lines))


def sessions_of(
    study: AnyStudy, rig: Rig, participants: Sequence[str], number: int | None = None
) -> list[Session]:
    """These participants' session `number`, or else all that they are due."""
    numbers = study.session_numbers if number is None else [number]
    return [Session(study, rig, who, each) for who in participants for each in numbers]


def prepare(sessions: list[Session]) -> Preparation:
    """Check that the sessions can run, and find their entries. `cache.build` then draws them."""
    entries = {entry.key: entry for session in sessions for entry in session.task.entries()}
    return Preparation(sessions, list(entries.values()), cache.missing(entries.values()))


def export_stimuli(sessions: list[Session], folder: Path, grids: bool = False) -> list[str]:
    """Save the sessions' faces as they are shown, and return the names of the images."""
    faces: dict[str, np.ndarray] = {}
    for session in sessions:
        faces |= session.task.named_faces(grids)
    first = sessions[0]
    coefficients = np.array(list(faces.values()))
    export(folder, first.study.faces, list(faces), coefficients, first.task.entries()[0].size_px)
    return list(faces)


def describe_rig(rig: Rig) -> str:
    curve = "measured" if rig.luminance else "sRGB"
    return "Rig: {}×{} at {:g} Hz, {} transfer curve".format(*rig.size_px, rig.refresh_hz, curve)


def describe_frames(study: DynamicStudy, rig: Rig) -> str:
    """The frame plan: each row as asked for, and as it will be shown."""
    lines = [
        f"Frame plan (timing: {study.timing})",
        "       asked for    |     frames |       shown",
        "row period_ms  duty |    A     B | period_ms  duty",
    ]
    table = conditions(study, rig.refresh_hz)
    for number, (row, condition) in enumerate(zip(study.rows, table, strict=True), 1):
        if cycle := condition.cycle:
            lines.append(
                f"{number:3} {row.period_ms:9.1f} {row.duty:5.3f} | {cycle.frames_a:4} "
                f"{cycle.frames_b:5} | {cycle.period_ms:9.1f} {cycle.weight_a:5.3f}"
            )
    return "\n".join(lines)


def _megabytes(entries: list[cache.Entry]) -> str:
    return f"{math.ceil(sum(entry.disk_bytes for entry in entries) / 1e6):,} MB"
