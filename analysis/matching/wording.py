"""A matching task's results in sentences that can go into a paper."""

import numpy as np
import pandas as pd

from analysis.matching import thesis
from analysis.matching.folding import AXES
from analysis.matching.results import MAX_PERIODS, MatchingResult
from analysis.matching.sample import Effect, decisive_p
from analysis.stats import ALPHA, counted, number_text, p_text, t_text
from analysis.trials.selection import listed

WEIGHT = {"de": "duty cycle", "ce": "contrast weight"}
_MANY_ON_EDGE = 0.15  # twice what the thesis's means and spread put there
_FAR_OFF = 50  # %
_ENOUGH_TO_JUDGE = 30  # trials


def effect_text(effect: Effect) -> str:
    """The statistics that go in brackets after a claim."""
    over = {"participants": "", "groups": " between groups", "trials": " over trials"}[effect.over]
    text = t_text(effect.test, f"%{over}")
    return text + across_pairs_text(effect.p_across_pairs)


def across_pairs_text(p: float | None) -> str:
    if p is None or np.isnan(p):
        return ""
    return f"; across participants and face pairs, min F′ {p_text(p)}"


def level_text(level: float) -> str:
    return f"{level:.3g}"


def findings(result: MatchingResult) -> list[str]:
    """Bowing, the deviations on each axis, and then the checks."""
    return [
        _bowing(result),
        *(_deviations(result, axis) for axis in AXES),
        *_bowing_by_period(result),
        *_periods(result),
        *_start(result),
        *_grid(result),
    ]


def _bowing(result: MatchingResult) -> str:
    effect, name = result.bowing, WEIGHT[result.task]
    if effect is None:
        return f"Bowing cannot be tested: it needs two levels of {name}, and there is one."
    first, *_, last = result.levels
    if np.isnan(effect.p):
        claim = "Bowing could not be tested"
    elif effect.p < ALPHA:
        claim = f"Matches bowed {'towards' if effect.test.mean < 0 else 'away from'} the norm"
    elif effect.test.p < ALPHA:
        claim = "There was no evidence of bowing that holds across face pairs"
    else:
        claim = "There was no evidence of bowing"
    published = f" The thesis found {number_text(thesis.BOWING[result.task], sign=True)}%."
    return (
        f"{claim} (radial deviation at {name} {level_text(last)} minus that at "
        f"{level_text(first)}: {effect_text(effect)})."
        + (published if (first, last) == (0, 0.5) else "")
    )


def verdicts(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The significant rows of one axis's tests, and how they were judged, with the telling p."""
    p = decisive_p(table)
    significant = p < ALPHA
    across = "p_across_pairs" in table and table["p_across_pairs"].notna().any()
    method = "min F′ across participants and face pairs" if across else "t-tests"
    if (table["over"] == "trials").all():
        method += " over trials"
    if not significant.any():
        bound = f"smallest {p_text(p.min())}"
    else:
        bound = f"{'largest ' * int(significant.sum() > 1)}{p_text(p[significant].max())}"
    untested = f"; {p.isna().sum()} could not be tested" if p.isna().any() else ""
    return (
        table[significant],
        f"{method}, Bonferroni-corrected for {counted(len(table), 'comparison')}, "
        f"{bound}{untested}",
    )


def at_levels(rows: pd.DataFrame) -> str:
    """`0.3 (−10.6%), 0.5 (−14.8%)`."""
    return ", ".join(
        f"{level_text(level)} ({number_text(mean, sign=True)}%)"
        for level, mean in zip(rows["weight_a"], rows["mean"], strict=True)
    )


def _deviations(result: MatchingResult, axis: str) -> str:
    table = result.main[result.main["axis"] == axis]
    if table["p"].isna().all():
        return (
            f"The {axis} deviations could not be tested, for too few values or no variance. "
            f"Their means were, by {WEIGHT[result.task]}: {at_levels(table)}."
        )
    rows, method = verdicts(table)
    if rows.empty:
        return f"No {axis} deviation from linear interpolation was significant ({method})."
    positive, even = rows["mean"] > 0, rows["weight_a"] == 0.5
    directions = (
        {"towards the norm": ~positive, "away from the norm": positive}
        if axis == "radial"
        else {
            "towards the dominant face": positive & ~even,
            "away from the dominant face": ~positive & ~even,
            "towards face B": positive & even,
            "towards face A": ~positive & even,
        }
    )
    parts = [
        f"{direction} at {WEIGHT[result.task]} {at_levels(rows[chosen])}"
        for direction, chosen in directions.items()
        if chosen.any()
    ]
    return f"{axis.capitalize()}ly, matches deviated {'; and '.join(parts)} ({method})."


def _bowing_by_period(result: MatchingResult) -> list[str]:
    table = result.bowing_by_period
    if table is None or table["p"].isna().any():
        return []
    each = "; ".join(
        f"{number_text(row.mean, sign=True)}% at {row.period_ms:.4g} ms, corrected {p_text(p)}"
        for row, p in zip(table.itertuples(), decisive_p(table), strict=True)
    )
    return [f"By period, bowing was {each}."]


def _periods(result: MatchingResult) -> list[str]:
    periods, table = np.unique(result.folded["period_ms"].dropna()), result.period_contrasts
    if len(periods) < 2:
        return []
    names = f"The periods ({listed(f'{period:.4g}' for period in periods)} ms)"
    if table is None:
        too_many = f"there are more than {MAX_PERIODS}"
        why = too_many if len(periods) > MAX_PERIODS else "they have no duty cycle in common"
        return [f"{names} were not compared, as {why}."]
    if table["p"].isna().all():
        return [f"{names} could not be compared, for too few values or no variance."]
    parts = []
    for axis in AXES:
        rows, method = verdicts(table[table["axis"] == axis])
        cases = listed(
            f"{row.period_ms:.4g} minus {row.minus_period_ms:.4g} ms at duty cycle "
            f"{level_text(row.weight_a)}: {number_text(row.mean, sign=True)}%"
            for row in rows.itertuples()
        )
        verdict = "differed" if cases else "did not differ significantly"
        parts.append(f"{verdict} {axis}ly ({cases + '; ' if cases else ''}{method})")
    return [f"{names} {', and '.join(parts)}."]


def _start(result: MatchingResult) -> list[str]:
    table = result.start_slopes
    if table is None or table["p"].isna().all():
        return []
    slopes = "; ".join(
        f"{row.axis} slope {number_text(row.slope, 3)}, 95% CI [{number_text(row.ci_low, 3)}, "
        f"{number_text(row.ci_high, 3)}], corrected {p_text(row.p_bonferroni)}"
        for row in table.dropna(subset="se").itertuples()
    )
    depended = (table["p_bonferroni"] < ALPHA).any()
    claim = "Matches depended" if depended else "There was no evidence that matches depended"
    return [f"{claim} on where the matcher started ({slopes})."]


def _grid(result: MatchingResult) -> list[str]:
    if result.grid is None:
        return []
    sentences = []
    for row in result.grid.table.itertuples():
        grid = f"{'assumed ' * result.grid.assumed}{row.grid_rows}×{row.grid_columns} grid"
        sentence = (
            f"Of the matches, {row.edge_share:.1%} lay on the edge of the {grid}, where a random "
            f"walk would leave {row.edge_share_if_random:.1%}."
        )
        if not np.isnan(row.p):
            verdict = "differed from" if row.p < ALPHA else "could not be told from"
            sentence += (
                f" Their spread over the cells {verdict} a random walk's "
                f"(χ²({row.df}) = {row.chi2:.1f}, {p_text(row.p)}, w = {row.cohen_w:.2f})."
            )
        sentences.append(sentence)
    return sentences


def stand_ins(levels: np.ndarray) -> list[str]:
    """A warning if bowing had to be measured between other levels than its own."""
    if len(levels) < 2 or (levels[0], levels[-1]) == (0, 0.5):
        return []
    return [
        "Bowing is defined as level 0.5 minus level 0, and these data do not have both. The "
        f"nearest levels, {level_text(levels[-1])} and {level_text(levels[0])}, stand in."
    ]


def warnings(result: MatchingResult) -> list[str]:
    """What a reader must know about the design or the data before trusting the findings."""
    folded, name, people = result.folded, WEIGHT[result.task], result.participants
    texts = []
    if result.deviations is None:
        texts.append(
            "There is one participant, so the tests pool that person's trials and say nothing "
            "about other people. deviations.csv needs two or more participants."
        )
    elif "p_across_pairs" in result.deviations and result.deviations["p_across_pairs"].isna().any():
        texts.append(
            "Participants share face pairs, but some levels have too few pairs, or too little "
            "variance, for a test across pairs. Those results hold for these faces only."
        )
    texts += stand_ins(result.levels)
    sides = folded[folded["level"] < 0.5].groupby("level")["mirror"].nunique()
    if (sides == 1).any():
        texts.append(
            f"These levels of {name} were shown with only one of the two faces dominant: "
            f"{listed(map(level_text, sides.index[sides == 1]))}. There, folding cannot cancel a "
            "bias towards one side, which then counts as a tangential deviation."
        )
    if result.grid and (share := result.grid.on_edge.mean()) > _MANY_ON_EDGE:
        texts.append(
            f"{share:.0%} of the matches lie on the grid's edge, which cuts off larger deviations "
            "and so biases the means. Consider a larger grid."
        )
    if abs(folded["radial_deviation"].mean()) > _FAR_OFF:
        texts.append(
            f"The mean radial position is {folded['radial'].mean():.3g}, far from the morph line. "
            "Check the units: radial should be 0 at the norm and 1 on the line from A to B."
        )
    lost = people[(people["n"] >= _ENOUGH_TO_JUDGE) & (people["p_tracking"] >= ALPHA)]
    if len(lost):
        texts.append(
            f"The matches of these participants do not follow the {name}: "
            f"{listed(lost['participant'])}. They are included. If that is everybody, check that "
            "tangential is negative towards face A, and that weight_a is face A's share."
        )
    return texts
