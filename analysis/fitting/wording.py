"""The findings and warnings of `analysis.bayes`, as sentences."""

import numpy as np
import pandas as pd

from analysis.fitting.posterior import Fit
from analysis.fitting.ranking import LEAST_PARTICIPANTS
from analysis.fitting.results import BayesResult
from analysis.fitting.sampler import LEAST_ESS, R_HAT_LIMIT
from analysis.stats import counted, number_text, p_text

NAMES = {
    "linear": "linear interpolation",
    "bayesian": "the Bayesian model",
    "cross-inhibition": "cross-inhibition",
    "joint": "the joint model",
}
_TASKS = {"de": "DE", "de+ce": "DE and CE together"}
_FEW_PARTICIPANTS = 8


def findings(result: BayesResult) -> list[str]:
    count = counted(result.matches.participants, "participant")
    errors = result.predicted.mean - result.observed.mean
    rms = 100 * np.sqrt(np.average(errors**2, axis=0, weights=result.matches.counts).mean())
    sentences = [
        f"The Bayesian model, fitted to the DE matches of {count} with p3 held at 1, gave "
        f"{_estimates(result.bayesian)}. Its mean matches lay {rms:.1f} points (RMS, in % of the "
        "unit) from the observed ones."
    ]
    if result.joint:
        rms_points = result.comparisons[-1].rms_points()
        sentences.append(
            f"The joint model of DE and CE, with one prior, gave {_estimates(result.joint)}. Its "
            f"mean matches lay {rms_points['joint']:.1f} points from the observed ones, against "
            f"{rms_points['linear']:.1f} for linear interpolation."
        )
    if result.ranking is not None:
        sentences += [_verdict(own) for _, own in result.ranking.groupby("tasks")]
    if result.converged:
        r_hat = max(fit.chains.r_hat.max() for fit in result.fits)
        ess = min(fit.chains.ess.min() for fit in result.fits)
        sentences.append(
            f"Sampling converged: R-hat was at most {r_hat:.4f}, and the effective sample size at "
            f"least {ess:,.0f}."
        )
    return sentences


def _estimates(fit: Fit) -> str:
    parts = [
        f"{row.parameter} = {_digits(row.median)} [{_digits(row.ci_low)}, {_digits(row.ci_high)}]"
        for row in fit.parameters.itertuples()
    ]
    return f"{_and(parts)} (posterior medians and 90% intervals)"


def _digits(value: float) -> str:
    return f"{value:#.3g}".rstrip(".")


def _verdict(ranking: pd.DataFrame) -> str:
    best, *others = ranking.itertuples()
    text = (
        f"On {_TASKS[best.tasks]}, {NAMES[best.model]} best predicted held-out participants, by "
        + _and(
            [
                f"{number_text(-row.gap, 2)} nats each over {NAMES[row.model]} ({p_text(row.p)})"
                for row in others
            ]
        )
    )
    ties = [NAMES[row.model] for row in others if row.tie]
    return f"{text}. That is a tie with {_and(ties)}." if ties else f"{text}."


def warnings(result: BayesResult) -> list[str]:
    texts = [_unconverged(fit) for fit in result.fits if not fit.chains.converged]
    participants = result.matches.participants
    if participants == 1:
        texts.append("With one participant, the intervals describe that person and nobody else.")
    elif participants < _FEW_PARTICIPANTS:
        texts.append(
            f"{participants} participants say little about how people differ, so the intervals "
            "are rough."
        )
    if result.ranking is None:
        texts.append(
            f"The models are not ranked: holding participants out takes {LEAST_PARTICIPANTS}."
        )
    for fit in result.fits:
        if loose := fit.loose:
            texts.append(
                f"The data say little about {_and(loose)} in {NAMES[fit.model.name]}. Such an "
                "estimate rests largely on its prior: quote its interval, not its value."
            )
        if extreme := fit.extreme:
            texts.append(
                f"The data push {_and(extreme)} far into the tail of the prior, which suggests "
                f"that {NAMES[fit.model.name]} does not describe them. Look at its fit first."
            )
    return texts


def _unconverged(fit: Fit) -> str:
    chains = fit.chains
    return (
        f"NOT CONVERGED: do not use the estimates of {NAMES[fit.model.name]}. After "
        f"{len(chains.draws):,} steps, R-hat reaches {chains.r_hat.max():.3f} (it must be below "
        f"{R_HAT_LIMIT}) and the effective sample size falls to {chains.ess.min():,.0f} (it must "
        f"be {LEAST_ESS} or more). Run again with a larger --max-steps."
    )


def _and(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
