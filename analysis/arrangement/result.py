"""The whole pair analysis, as far as the data allow."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from analysis.arrangement.anisotropy import Anisotropy, fit_anisotropy
from analysis.arrangement.ceiling import METHODS, noise_ceiling
from analysis.arrangement.checks import session_summary
from analysis.arrangement.correlations import Correlations, correlate_sessions
from analysis.arrangement.functions import FunctionFits, fit_functions
from analysis.arrangement.identity import Identity, analyse_identity
from analysis.arrangement.judgements import Judgements, NeedsMore
from analysis.arrangement.paraboloids import Paraboloids, fit_paraboloids
from analysis.arrangement.sessions import match_sessions
from analysis.trials import Trials, read_trials
from stimuli.seeds import stream

Part = TypeVar("Part")


@dataclass(frozen=True)
class PairResult:
    """A part that the data cannot support is None, and `needs` says what it would take."""

    trials: Trials
    judgements: Judgements
    sessions: pd.DataFrame
    ceiling: pd.DataFrame
    functions: FunctionFits | None
    correlations: Correlations | None
    identity: Identity | None
    paraboloids: Paraboloids | None
    anisotropy: Anisotropy | None
    needs: dict[str, str]
    seed: int


def analyse_pairs(folder: Path | str, study: str | None = None, seed: int = 0) -> PairResult:
    """Every analysis of thesis §5.2 on the trial files below `folder`.

    `seed` decides the cross-validation folds and the bootstrap's draws.
    """
    trials = read_trials(folder, ["pairs"], study)
    judgements = Judgements.of(trials.rows)
    needs = {}

    def attempt(name: str, part: Callable[..., Part]) -> Part | None:
        try:
            if judgements.rows["dissimilarity"].nunique() == 1:
                raise NeedsMore("judgements that differ from each other")
            return part(judgements, stream(seed, name))
        except NeedsMore as missing:
            needs[name] = str(missing)
            return None

    functions = attempt("function fits", fit_functions)
    means = judgements.means()
    ceiling = pd.DataFrame([{"method": m, **noise_ceiling(means, m)._asdict()} for m in METHODS])
    if ceiling["lower"].isna().all():
        needs["noise ceiling"] = "two participants whose judgements of the same pairs vary"
    correlations = attempt(
        "session correlations", lambda data, rng: correlate_sessions(match_sessions(data), rng)
    )
    if not (correlations and correlations.face_effects):
        needs["correlation ANOVA"] = (
            "correlations between sessions with the same faces, and between sessions with other "
            "faces of the same geometries (another `stimulus_set`)"
        )
    elif correlations.face_effects["pearson"].contrast.n < 2:
        needs["correlation ANOVA"] = "two participants with the same sets in all sessions"
    identity = attempt("identity threshold", analyse_identity)
    paraboloids = attempt("paraboloids", fit_paraboloids)
    anisotropy = attempt("anisotropy test", lambda data, _: fit_anisotropy(data))
    parts = functions, correlations, identity, paraboloids, anisotropy
    return PairResult(trials, judgements, session_summary(judgements), ceiling, *parts, needs, seed)
