"""The speed of `analysis.pairs`, and how often its intervals hold the truth.

Speed: `experiments.simulate` writes the shipped three-session study. The command is timed with its
bootstraps, figures and report, against `python -c "import pingouin"`, and again on ten times the
participants.

Coverage: 200 studies of the anisotropic observer (15 participants, seeds from 0), with 300
resamples each. The truth is the estimates' mean over all studies, and 1.25 for k.
"""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from analysis.arrangement import resampling
from analysis.arrangement.anisotropy import fit_anisotropy
from analysis.arrangement.correlations import correlate_sessions
from analysis.arrangement.identity import analyse_identity
from analysis.arrangement.paraboloids import fit_paraboloids
from analysis.arrangement.sessions import match_sessions
from benchmarks.measure import Measurement, python_seconds
from benchmarks.studies import simulate
from stimuli.seeds import stream
from tests.analysis.arrangement.studies import judgements

STUDIES = 200


def measure() -> Iterable[Measurement]:
    with TemporaryDirectory() as name:
        yield from speed(Path(name))
    yield from coverage(15)


def speed(folder: Path) -> Iterable[Measurement]:
    def timed(participants: int, repeats: int) -> float:
        data = simulate("pairs", "anisotropic", participants, folder / str(participants))
        return python_seconds(
            "-m", "analysis.pairs", data, "--out", folder / "out", repeats=repeats
        )

    usual, unit = timed(26, 3), python_seconds("-c", "import pingouin")
    label = "analysis.pairs, 26 participants × 3 sessions"
    yield Measurement(label, usual / unit, "× import pingouin", at_most=6)
    large = timed(260, 1) / usual
    yield Measurement("analysis.pairs, 260 participants", large, "× 26 participants", at_most=10)


def coverage(participants: int) -> Iterable[Measurement]:
    with patch.object(resampling, "RESAMPLES", 300):
        studies = [intervals(participants, seed) for seed in range(STUDIES)]
    for name in studies[0]:
        estimate, low, high = np.array([study[name] for study in studies], float).T
        truth = 1.25 if name == "k" else estimate.mean()
        covered = 100 * np.mean((low <= truth) & (truth <= high))
        least = None if "Fisher" in name else 90
        yield Measurement(f"95% interval holds the truth: {name}", covered, "%", at_least=least)


def intervals(participants: int, seed: int) -> dict[str, Iterable[float]]:
    """One simulated study's estimates, each with the ends of its interval."""
    data, rng = judgements(participants, seed=seed, k=1.25, log_k_sd=0.08), stream(seed)
    correlations = correlate_sessions(match_sessions(data), rng)
    pooled = correlations.pooled.set_index(["method", "sessions"])
    identity, ends = analyse_identity(data, rng), ["ci_low", "ci_high"]
    outermost = fit_paraboloids(data, rng).table.iloc[-1]
    pearson = pooled.loc["pearson", "1-3"]
    return {
        "Pearson r, sessions 1-3": pearson[["r", *ends]],
        "the same r, Fisher's interval": pearson[["r", "fisher_ci_low", "fisher_ci_high"]],
        "Spearman r, sessions 1-3": pooled.loc["spearman", "1-3"][["r", *ends]],
        "face share": correlations.face_effects["pearson"].share,
        "identity threshold": identity.threshold.iloc[0][["distance", *ends]],
        "ROC area of distance": identity.roc.iloc[0][["auc", *ends]],
        "outermost curvature ratio": outermost[["ratio", "ratio_ci_low", "ratio_ci_high"]],
        "k": fit_anisotropy(data).table().iloc[0][["k", *ends]],
    }
