"""What was really shown, from the time of every flip."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

MAX_MISSED_SHARE = 0.01

# One record of a session's flips file. `cell` is the matcher's, row × columns + column, or −1.
RECORD = np.dtype([("trial", "<u4"), ("time_s", "<f8"), ("target", "i1"), ("cell", "<i2")])


class Target(IntEnum):
    """What a flip put on the screen."""

    BLANK = 0
    A = 1
    B = 2
    STATIC = 3  # the CE mixture, or the pair task


@dataclass(frozen=True)
class Flips:
    """A trial's flips, ending with the blank that took its last frame away."""

    records: np.ndarray
    refresh_hz: float

    @property
    def intervals_s(self) -> np.ndarray:
        return np.diff(self.records["time_s"])

    @property
    def frames(self) -> int:
        return len(self.records) - 1

    @property
    def missed_refreshes(self) -> int:
        """Refreshes that repeated a frame. A late timestamp cancels in the short interval after."""
        return max(0, int(np.rint(self.intervals_s * self.refresh_hz).sum()) - self.frames)

    @property
    def timing_ok(self) -> bool:
        return self.missed_refreshes <= MAX_MISSED_SHARE * (self.frames + self.missed_refreshes)

    @property
    def share_of_a(self) -> float:
        """The part of the trial's time for which face A was on the screen."""
        shown_a = self.records["target"][:-1] == Target.A
        return float(self.intervals_s[shown_a].sum() / self.intervals_s.sum())
