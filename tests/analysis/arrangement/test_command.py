import numpy as np
import pandas as pd
import pytest

from analysis.arrangement import resampling
from analysis.arrangement.report import pair_report
from analysis.arrangement.result import analyse_pairs
from analysis.report import publish
from stimuli.geometry import pair_geometries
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


ODD_STUDIES = {
    "required columns": (lambda: study(3, "A")[REQUIRED], {*SESSIONS, "identity threshold"}),
    "no stimulus_set": (lambda: study(3).drop(columns="stimulus_set"), set()),
    "one participant": (lambda: study(1), {"noise ceiling", "correlation ANOVA"}),
    "sessions 1 and 2": (lambda: study(3, "AA"), {"correlation ANOVA"}),
    "sessions 2 and 3": (lambda: study(3).query("session > 1"), {"correlation ANOVA"}),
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
def test_odd_data_are_analysed_as_far_as_they_go(name, tmp_path, monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 100)
    rows, missing = ODD_STUDIES[name]
    result = analyse_pairs(saved(rows(), tmp_path / "data"))
    assert set(result.needs) == missing
    report = pair_report(result)
    page = publish(report, tmp_path / "out", figures=False, quiet=True).read_text(encoding="utf-8")
    assert all(f"For the {analysis}, add" in page for analysis in missing)
    assert not any("nan" in finding.lower().split() for finding in report.findings)
