"""One matching trial in progress."""

import math
from collections.abc import Sequence
from typing import Any

from experiments.config.study import Keys
from experiments.display.flips import Flips, Target
from experiments.display.screen import Box, Event, Key, Screen
from experiments.display.stage import Script
from experiments.matching.grid import Cell
from experiments.matching.schedule import Trial


class MatchingScene:
    """The target on the left, and the matcher that the keys move on the right.

    The screen's slots hold each `Target` by name, and each cell by its index.
    """

    def __init__(self, trial: Trial, keys: Keys, target: Box, matcher: Box) -> None:
        self.trial = trial
        self.cell = trial.start
        self.key_presses = 0
        self.response_time_s: float | None = None
        self.done = False
        self._target, self._matcher = target, matcher
        self._done_key = Key(keys.done)
        self._steps: dict[Event, tuple[int, int]] = {
            Key(keys.left): (0, -1),
            Key(keys.right): (0, 1),
            Key(keys.away): (1, 0),
            Key(keys.towards): (-1, 0),
        }

    def handle(self, event: Event, time_s: float) -> None:
        if event in self._steps:
            self.cell = self._after(event)
            self.key_presses += 1
        elif event == self._done_key:
            self.done, self.response_time_s = True, round(time_s, 4)

    def draw(self, screen: Screen, frame: int) -> tuple[Target, int]:
        target = Target.STATIC
        if cycle := self.trial.condition.cycle:
            lead = 0 if self.trial.a_first else cycle.frames_a
            target = Target.A if cycle.shows_a(frame + lead) else Target.B
        cell = self.trial.pair.grid.index(self.cell)
        screen.image(target.name, self._target.left, self._target.top)
        screen.image(cell, self._matcher.left, self._matcher.top)
        return target, cell

    def assume(self, responses: Sequence[Any]) -> None:
        self.cell = self.trial.pair.grid.nearest(*responses[0])

    def script(self) -> Script:
        """Walk to the linear prediction, a step every ten frames."""
        grid = self.trial.pair.grid
        goal = grid.nearest(*grid.prediction(self.trial.condition.weight_a))
        while self.cell != goal:
            yield from [[]] * 9
            yield [min(self._steps, key=lambda key: math.dist(self._after(key), goal))]
        yield from [[]] * 50
        yield [self._done_key]

    def _after(self, key: Event) -> Cell:
        return self.trial.pair.grid.moved(self.cell, *self._steps[key])

    def rows(self, flips: Flips | None) -> list[dict[str, Any]]:
        """The trial's row. Without flips (in a simulation) it was shown as planned."""
        condition, pair, start = self.trial.condition, self.trial.pair, self.trial.start
        grid, cycle = pair.grid, condition.cycle
        row = {
            "pair": pair.id,
            "period_ms": cycle and cycle.period_ms,
            "weight_a": condition.weight_a,
            "shown_weight_a": round(flips.share_of_a, 6) if flips and cycle else condition.weight_a,
            "tangential": grid.tangential[self.cell.column],
            "radial": grid.radial[self.cell.row],
            "half_span": grid.half_span,
            "start_tangential": grid.tangential[start.column],
            "start_radial": grid.radial[start.row],
            "row": self.cell.row,
            "column": self.cell.column,
            "grid_rows": grid.shape.rows,
            "grid_columns": grid.shape.columns,
            "radial_max": grid.radial[-1],
            "tangential_max": grid.tangential[-1],
            "key_presses": self.key_presses if flips else None,
            "response_time_s": self.response_time_s,
            "timing_ok": flips.timing_ok if flips else True,
        }
        return [row]
