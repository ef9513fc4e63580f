import re

import numpy as np
import pandas as pd
import pytest

from analysis.arrangement.report import pair_report
from analysis.arrangement.result import analyse_pairs
from analysis.report import publish
from stimuli.geometry import pair_distance, pair_geometries
from tests.analysis.arrangement.studies import saved, study
from tests.support import command

COLUMNS = {
    "correlation_anova": "method f df1 df2 p face_share ci_low ci_high",
    "correlations": "method sessions n r ci_low ci_high",
    "curvatures": "eccentricity radial tangential ratio ratio_if_isotropic",
    "anisotropy": "k ci_low ci_high p",
}
REQUIRED = ["task", "participant", "trial", "pair", "r1", "r2", "theta_deg", "dissimilarity"]
SESSIONS = {"session correlations", "correlation ANOVA"}
FITS = {"function fits", "paraboloids", "anisotropy test"}


def own_pairs():
    rows = study(3)
    return rows.assign(pair=rows["participant"] + rows["pair"])


def flattened(rows, where):
    return rows.assign(dissimilarity=rows["dissimilarity"].mask(where, 0.5))


ODD_STUDIES = {
    "required columns": (lambda: study(3, "A")[REQUIRED], {*SESSIONS, "identity threshold"}),
    "no stimulus_set": (lambda: study(3).drop(columns="stimulus_set"), set()),
    "one participant": (lambda: study(1), {"noise ceiling", "correlation ANOVA"}),
    "sessions 1 and 2": (lambda: study(3, "AA"), {"correlation ANOVA"}),
    "sessions 2 and 3": (lambda: study(3).query("session > 1"), {"correlation ANOVA"}),
    "sessions 1 and 3": (lambda: study(3).query("session != 2"), {"correlation ANOVA"}),
    "a constant session": (
        lambda: study(3).pipe(lambda rows: flattened(rows, rows["session"] == 3)),
        {"correlation ANOVA"},
    ),
    "four sessions": (lambda: study(3, "AABB"), set()),
    "unfinished": (lambda: study(3).query("participant > '01' or session < 3 or trial < 4"), set()),
    "small rounded grid": (lambda: study(3, "AAB", pair_geometries(7.3, 4, 5).round(1)), set()),
    "own pairs": (own_pairs, {"noise ceiling"}),
    "scattered": (
        lambda: study(2, "AAB", np.random.default_rng(0).uniform(0, [40, 40, 180], (80, 3))),
        {"paraboloids"},
    ),
    "one row": (
        lambda: study(1, "A").head(1),
        {*SESSIONS, *FITS, "noise ceiling", "identity threshold"},
    ),
    "no variance": (
        lambda: study(2).assign(dissimilarity=0.7, identity_line=0.3),
        {*SESSIONS, *FITS, "noise ceiling", "identity threshold"},
    ),
}


def test_the_command_writes_every_table_and_figure(tmp_path):
    rows = study(4, k=1.5).assign(source="simulated")
    rows["pair"] = rows["pair"].replace("A001", "=<script>")
    done = command("analysis.pairs", saved(rows, tmp_path / "data"), "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Simulated data" in done.stdout
    assert "tangential change counted more" in " ".join(done.stdout.split())
    for name, columns in COLUMNS.items():
        assert pd.read_csv(tmp_path / "out" / f"{name}.csv")[columns.split()].notna().all(axis=None)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert all(f"Fig. 5.{number}." in page for number in range(4, 14))
    assert len(list(tmp_path.glob("out/figures/*.pdf"))) == page.count("<img") == 12


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_STUDIES)
def test_odd_data_are_analysed_as_far_as_they_go(name, tmp_path):
    rows, missing = ODD_STUDIES[name]
    result = analyse_pairs(saved(rows(), tmp_path / "data"))
    assert set(result.needs) == missing
    report = pair_report(result)
    page = publish(report, tmp_path / "out", figures=False, quiet=True).read_text(encoding="utf-8")
    assert all(re.search(f"the {analysis}, (the [^,]+, )*add", page) for analysis in missing)
    assert not re.search(r"\b(nan|inf|undefined)\b", " ".join(report.findings))


def test_sessions_that_do_not_follow_distance_are_named(tmp_path):
    rows = study(4)
    rows = flattened(rows, (rows["participant"] == "02") & (rows["session"] == 3))
    upside_down = (rows["participant"] == "04") & (rows["session"] == 1)
    rows.loc[upside_down, "dissimilarity"] = 1 - rows["dissimilarity"]
    result = analyse_pairs(saved(rows, tmp_path))
    first = rows.head(232)
    distance = pair_distance(first["r1"], first["r2"], first["theta_deg"])
    assert result.sessions["r_distance"][0] == pytest.approx(distance.corr(first["dissimilarity"]))
    report = pair_report(result)
    assert "in participant 02 session 3, participant 04 session 1 (" in report.warnings[0]
    assert "With 4 participants" in report.warnings[1]
    assert "Pooled over the 3 of 4 participants" in report.findings[1]


def test_guesses_say_nothing_about_anisotropy(tmp_path):
    rows = study(2, "A").assign(dissimilarity=np.random.default_rng(0).random(2 * 232))
    findings = pair_report(analyse_pairs(saved(rows, tmp_path))).findings
    assert any("too weak to put bounds on k" in finding for finding in findings)


def test_the_published_sets_give_every_analysis(published_geometries, tmp_path):
    """Set A holds one geometry twice and lacks another."""
    rows = study(3, "AAB", published_geometries, k=1.25, pair_sd=0.02)
    for name, part in {"all": rows, "set A": rows.query("session < 3")}.items():
        result = analyse_pairs(saved(part, tmp_path / name))
        assert set(result.needs) <= {"correlation ANOVA"}
        assert result.anisotropy.k == pytest.approx(1.25, abs=0.08)
        curvatures = result.paraboloids.table
        np.testing.assert_allclose(curvatures["eccentricity"], np.linspace(0, 40, 8), atol=0.01)
        assert curvatures[["ratio", "ratio_if_isotropic"]].notna().all(axis=None)
        assert (result.paraboloids.grid.geometry < 0).sum() == (2 if name == "set A" else 0)
