import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from analysis.arrangement.identity import analyse_identity, roc_area
from analysis.arrangement.judgements import Judgements
from stimuli.geometry import pair_distance
from tests.analysis.arrangement.studies import design, study


def analysed(rows):
    return analyse_identity(Judgements.of(rows), np.random.default_rng(0))


def distance_of(rows):
    return pair_distance(rows["r1"], rows["r2"], rows["theta_deg"]).round(6)


def test_threshold_and_areas_equal_scikit_learn_on_the_rows_that_have_a_line():
    rows = study(4, "AB")
    rows.loc[rows["participant"] == "04", "identity_line"] = np.nan
    result, rows = analysed(rows), rows.dropna()
    different = rows["dissimilarity"] >= rows["identity_line"]
    fit = LogisticRegression(C=1e9, tol=1e-10).fit(distance_of(rows).to_frame(), different)
    threshold = result.threshold.iloc[0]
    assert threshold["distance"] == pytest.approx(-fit.intercept_[0] / fit.coef_[0, 0], rel=1e-4)
    assert threshold["ci_low"] < threshold["distance"] < threshold["ci_high"]
    angled = rows["r1"] > 0
    expected = [
        roc_auc_score(different, distance_of(rows)),
        roc_auc_score(different[angled], rows["theta_deg"][angled]),
        roc_auc_score(different, (rows["r2"] - rows["r1"]).round(6)),
    ]
    np.testing.assert_allclose(result.roc["auc"], expected, atol=1e-6)
    assert list(result.by_participant["distance"].isna()) == [False, False, False, True]


def test_answers_that_never_overlap_give_the_boundary():
    rows = design(2, "A")
    result = analysed(rows.assign(dissimilarity=distance_of(rows) / 80, identity_line=0.3))
    assert result.threshold["distance"][0] == pytest.approx(24, abs=0.6)
    assert result.roc["auc"][0] == pytest.approx(1)


def test_answers_that_fall_with_distance_have_no_threshold():
    rows = design(2, "A")
    result = analysed(rows.assign(dissimilarity=1 - distance_of(rows) / 80, identity_line=0.5))
    assert np.isnan(result.threshold["distance"][0])


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 3), st.integers(1, 3)), min_size=1))
def test_the_area_counts_ties_as_half(pairs):
    values, same, different = np.array(pairs, float).T
    wins = (1 + np.sign(values[:, None] - values)) / 2
    expected = different @ wins @ same / different.sum() / same.sum()
    assert roc_area(values, same[None], different[None])[0] == pytest.approx(expected)
