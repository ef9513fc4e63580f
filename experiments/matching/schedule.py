"""Which faces, condition and start cell each matching trial has."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from experiments.config.study import ContrastStudy, DynamicStudy
from experiments.frames import Cycle
from experiments.matching.grid import Cell, Grid
from stimuli.errors import UserError
from stimuli.geometry import geometry_of, half_span_of, plane_axes, random_pair, typical_radius
from stimuli.models import load_model
from stimuli.seeds import stream
from stimuli.vectors import read_pairs

Matching = DynamicStudy | ContrastStudy


@dataclass(frozen=True)
class Condition:
    weight_a: float
    repeats: int
    cycle: Cycle | None = None  # None in CE


@dataclass(frozen=True)
class FacePair:
    """Faces A and B. Two pairs have the same id only if they are the same faces."""

    id: str
    grid: Grid
    vectors: np.ndarray = field(repr=False, compare=False)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Every cell of the grid, then A and B, which need not be cells."""
        return np.vstack([self.grid.points() @ plane_axes(self.vectors), self.vectors])


@dataclass(frozen=True)
class Trial:
    condition: Condition
    pair: FacePair
    start: Cell
    a_first: bool  # random, so that a trial's unfinished last cycle favours neither face


def conditions(study: Matching, refresh_hz: float) -> list[Condition]:
    """The study's table as this display will show it."""
    rows = study.rows
    if isinstance(study, ContrastStudy):
        return [Condition(row.contrast, row.repeats or study.repeats) for row in rows]
    return [
        Condition(cycle.weight_a, row.repeats or study.repeats, cycle)
        for row, cycle in zip(rows, study.cycles(refresh_hz), strict=True)
    ]


def schedule(study: Matching, table: list[Condition], participant: str, number: int) -> list[Trial]:
    """A session's trials: every repeat of every condition, balanced over pairs and shuffled."""
    rng = stream(study.seed, "order", participant, study.task, number)
    repeated = [condition for condition in table for _ in range(condition.repeats)]
    match study.pairs.assignment:
        case "per_trial":
            pairs = _random_pairs(study, len(repeated), "fresh", participant, study.task, number)
        case "per_participant":
            pairs = _random_pairs(study, study.pairs.count, "own", participant)
        case "shared":
            pairs = _listed_pairs(study) or _random_pairs(study, study.pairs.count, "shared")
    turns = rng.permutation(len(pairs))
    return [
        _trial(study, repeated[index], pairs[turns[index % len(pairs)]], rng)
        for index in rng.permutation(len(repeated))
    ]


def practice(study: Matching, table: list[Condition], participant: str) -> list[Trial]:
    """Trials on one extra pair, so that no pair of the study becomes more familiar than another."""
    rng = stream(study.seed, "practice", participant, study.task)
    [pair] = _random_pairs(study, 1, "practice")
    chosen = np.resize(rng.permutation(len(table)), study.practice_trials)
    return [_trial(study, table[index], pair, rng) for index in chosen]


def _trial(
    study: Matching, condition: Condition, pair: FacePair, rng: np.random.Generator
) -> Trial:
    columns = np.arange(study.grid.columns)
    if study.start == "near_prediction":
        columns = pair.grid.columns_near(condition.weight_a)
    start = Cell(int(rng.integers(study.grid.rows)), int(columns[rng.integers(len(columns))]))
    return Trial(condition, pair, start, a_first=bool(rng.integers(2)))


def _random_pairs(study: Matching, count: int, *owner: str | int) -> list[FacePair]:
    dimensions = load_model(study.faces).dimensions
    radius = study.pairs.radius * typical_radius(dimensions)
    rng = stream(study.seed, "pairs", *owner)
    return [
        _named(study, random_pair(radius, radius, study.pairs.angle_deg, dimensions, rng))
        for _ in range(count)
    ]


def _listed_pairs(study: Matching) -> list[FacePair]:
    path = study.pairs.vectors
    if path is None:
        return []
    listed = read_pairs(path, load_model(study.faces).dimensions)
    for number, vectors in enumerate(listed, 1):
        r1, r2, theta_deg = geometry_of(vectors)
        if abs(r1 - r2) > 0.01 * r1 or not 1 < theta_deg < 179:
            raise UserError(
                f"{path}, pair {number}: its faces are {r1:.2f} and {r2:.2f} from the norm and "
                f"{theta_deg:.0f}° apart. A matching grid needs two faces equally far from the "
                "norm (within 1%), neither identical nor opposite."
            )
    return [_named(study, vectors) for vectors in listed]


def _named(study: Matching, vectors: np.ndarray) -> FacePair:
    # Rounded, so that the last bits, which differ between machines, change neither id nor grid.
    content = study.faces.model.encode() + np.rint(vectors * 1000).astype("<i8").tobytes()
    # The letter keeps spreadsheets from reading an id as a number.
    pair_id = "p" + hashlib.sha256(content).hexdigest()[:10]
    return FacePair(pair_id, Grid(study.grid, round(half_span_of(vectors), 9)), vectors)
