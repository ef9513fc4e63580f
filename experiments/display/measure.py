"""Measuring a display's refresh rate and vsync, and holding them against the rig."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from experiments.config.rig import Rig
from experiments.display.screen import Screen

FLIPS = 300
QUICK_FLIPS = 60  # where no lab data depend on the rate
TIME_LIMIT_S = 6
RATE_TOLERANCE = 0.005


@dataclass(frozen=True)
class Display:
    """A display as measured."""

    size_px: tuple[int, int]
    refresh_hz: float
    vsync: bool
    variable_refresh: bool
    steady: bool  # nine in ten flips took one refresh, and measuring did not time out

    def problems(self, rig: Rig) -> list[str]:
        """Why a lab session cannot run here, each with its remedy. Empty if it can."""
        found = []
        if self.size_px != rig.size_px:
            found.append(
                "The window has {}×{} pixels, but the rig has {}×{}. Set that resolution without "
                "scaling, or choose the right `screen` in the rig file.".format(
                    *self.size_px, *rig.size_px
                )
            )
        if not self.vsync:
            found.append(
                "The display has no vsync, so frames would not last a refresh. Turn vertical sync "
                "on and variable refresh off in the graphics driver, and use no remote desktop."
            )
        elif not self.steady:
            found.append(
                "The refresh rate could not be measured: flips were too slow or uneven. Turn off "
                "variable refresh (G-Sync, FreeSync) and power saving, and close other programs."
            )
        elif abs(self.refresh_hz / rig.refresh_hz - 1) > RATE_TOLERANCE:
            found.append(
                f"With the stimuli drawn, the display runs at {self.refresh_hz:.2f} Hz, but the "
                f"rig has {rig.refresh_hz:g} Hz. Set that rate in the display settings; if it is "
                "set, switch off other displays and close other programs."
            )
        return found


def measure_display(screen: Screen, draw: Callable[[], None], flips: int = FLIPS) -> Display:
    """Time flips under the load of `draw`, then test vsync by arriving late for them."""
    _flip_times(screen, 10, draw)  # drivers are slow at first
    times = _flip_times(screen, flips, draw)
    intervals = np.diff(times)
    typical = np.median(intervals)
    refreshes = np.concatenate([[0], np.rint(intervals / typical).cumsum()])
    period = float(np.polyfit(refreshes, times - times[0], 1)[0])

    def interval_after(delay_s: float) -> float:
        return float(np.median(np.diff(_flip_times(screen, 12, lambda: screen.sleep(delay_s)))))

    # Without vsync, a wait before the flip adds to the interval. With it, the interval stays put,
    # and then jumps by a whole refresh once the wait is too long, unless the rate is variable.
    idle = interval_after(0)
    vsync = all(abs(interval_after(share * idle) / idle - 1) < 0.15 for share in (0.25, 0.45))
    variable = vsync and interval_after(1.3 * idle) < 1.8 * idle
    steady = len(times) > flips / 2 and np.mean(np.abs(intervals / period - 1) < 0.25) >= 0.9
    return Display(screen.size_px, 1 / period, vsync, variable, bool(steady))


def _flip_times(screen: Screen, count: int, before: Callable[[], None]) -> np.ndarray:
    times: list[float] = []
    deadline = screen.now() + TIME_LIMIT_S * max(count / FLIPS, 0.2)
    while len(times) < 3 or (len(times) < count and screen.now() < deadline):
        before()
        times.append(screen.flip())
    return np.array(times)
