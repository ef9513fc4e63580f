"""The anisotropy test's error rates in simulated studies of 26 participants × 3 sessions.

Judgements follow a sigmoid, linear or saturating curve of distance, with pair-specific effects
(SD 0.09), differences between participants and trial noise. Seeds count up from 0.
"""

from collections.abc import Iterable

from benchmarks.measure import Measurement
from tests.analysis.arrangement.studies import CURVES, rejection_rate


def measure() -> Iterable[Measurement]:
    for name, curve in CURVES.items():
        false = 100 * rejection_rate(600, 26, curve=curve)
        yield Measurement(f"Anisotropy found where there is none, {name}", false, "%", at_most=8)
        found = 100 * rejection_rate(200, 26, curve=curve, k=1.25, log_k_sd=0.08)
        yield Measurement(f"Anisotropy of k = 1.25 found, {name}", found, "%", at_least=90)
