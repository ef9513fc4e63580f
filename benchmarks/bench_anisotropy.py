"""The anisotropy test's error rates in simulated studies of 26 participants × 3 sessions.

Judgements follow a sigmoid, linear or saturating curve of distance, with pair-specific effects
(SD 0.09), differences between participants and trial noise. Seeds count up from 0. For comparison,
each participant's own step in log k also goes into a t-test, which ignores the sampling of pairs.
"""

from collections.abc import Iterable

import numpy as np

from analysis.arrangement.anisotropy import Model
from analysis.arrangement.spline import Spline
from analysis.stats import ALPHA, t_test
from benchmarks.measure import Measurement
from stimuli.geometry import pair_geometries
from tests.analysis.arrangement.studies import CURVES, design, models, rejection_rate

STUDIES = 1000


def over_participants(model: Model) -> float:
    own_means = model.totals.toarray() / model.counts.toarray()
    return t_test(own_means @ Spline(model.geometry).step(model.means).weight).p


def measure() -> Iterable[Measurement]:
    false = "Anisotropy found where there is none"
    for name, curve in CURVES.items():
        p = [(m.test().p, over_participants(m)) for m in models(STUDIES, design(26), curve=curve)]
        both, alone = 100 * np.mean(np.less(p, ALPHA), axis=0)
        yield Measurement(f"{false}, {name}", both, "%", at_most=8)
        yield Measurement(f"{false}, {name}, by a t-test over participants alone", alone, "%")
        found = 100 * rejection_rate(STUDIES // 5, 26, curve=curve, k=1.25, log_k_sd=0.08)
        yield Measurement(f"Anisotropy of k = 1.25 found, {name}", found, "%", at_least=90)
    small = 100 * rejection_rate(STUDIES, 26, "A", pair_geometries(40, 4, 4))
    yield Measurement(f"{false}, sigmoid, one session of 28 pairs", small, "%", at_most=8)
