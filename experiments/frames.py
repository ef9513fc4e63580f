"""Whole-frame plans for the alternation of two faces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from stimuli.errors import UserError

TOLERANCE = 0.005
COMMON_RATES_HZ = (60, 75, 85, 90, 100, 120, 144, 165, 180, 200, 240, 300, 360, 480, 500)

Request = tuple[float, float]  # period in ms, duty of A


@dataclass(frozen=True)
class Cycle:
    """One period: `frames_a` refreshes of face A, then `frames_b` of face B."""

    frames_a: int
    frames_b: int
    period_ms: float

    @property
    def frames(self) -> int:
        return self.frames_a + self.frames_b

    @property
    def weight_a(self) -> float:
        return self.frames_a / self.frames

    def shows_a(self, frame: int) -> bool:
        return frame % self.frames < self.frames_a


def frame_plan(requests: Sequence[Request], refresh_hz: float, timing: str) -> list[Cycle]:
    """A cycle for each request. `exact` refuses what does not fit; `nearest` comes closest."""
    if timing == "nearest":
        halved = {period_ms for period_ms, duty in requests if duty == 0.5}
        return [_nearest(request, refresh_hz, request[0] in halved) for request in requests]
    if not all(_fits(request, refresh_hz) for request in requests):
        raise UserError(_refusal(requests, refresh_hz))
    plan = []
    for request in requests:
        # A lone face does not alternate, so any number of frames shows it.
        a, b = (max(1, round(frames)) if frames else 0 for frames in _frames(request, refresh_hz))
        plan.append(Cycle(a, b, request[0]))
    return plan


def _frames(request: Request, refresh_hz: float) -> tuple[float, float]:
    period_ms, duty = request
    period = period_ms * refresh_hz / 1000
    return period * duty, period * (1 - duty)


def _fits(request: Request, refresh_hz: float) -> bool:
    return request[1] in (0, 1) or all(
        abs(frames - round(frames)) <= TOLERANCE * frames for frames in _frames(request, refresh_hz)
    )


def _nearest(request: Request, refresh_hz: float, even: bool) -> Cycle:
    """A period that any row splits in half is even for all rows, so that levels share it."""
    step = 2 if even else 1
    frames = max(2, step * round(sum(_frames(request, refresh_hz)) / step))
    duty = request[1]
    lesser = round(min(duty, 1 - duty), 9)  # so that w and 1 − w round alike
    fewer = min(frames // 2, max(1, math.floor(lesser * frames + 0.5))) if lesser else 0
    a = fewer if duty < 0.5 else frames - fewer
    return Cycle(a, frames - a, round(frames * 1000 / refresh_hz, 6))


def _refusal(requests: Sequence[Request], refresh_hz: float) -> str:
    rows = [
        "  row {}: period {:g} ms, duty {:.3g} needs {:.2f} + {:.2f} frames".format(
            number, *request, *_frames(request, refresh_hz)
        )
        for number, request in enumerate(requests, 1)
        if not _fits(request, refresh_hz)
    ]
    if len(rows) > 25:
        rows[25:] = [f"  and {len(rows) - 25} more"]
    rates = [str(hz) for hz in COMMON_RATES_HZ if all(_fits(request, hz) for request in requests)]
    remedy = (
        f"Use a display at {', '.join(rates)} Hz" if rates else "No common rate fits: mend them"
    )
    return "\n".join(
        [
            f"These conditions are not whole frames at {refresh_hz:g} Hz:",
            *rows,
            f"{remedy}, or set `timing: nearest` (as configs/de-any-display.yaml does).",
        ]
    )
