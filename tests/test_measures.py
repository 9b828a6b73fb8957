"""The other measures, against scipy and scikit-learn."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.stats.contingency import association, crosstab
from sklearn.metrics import homogeneity_score, mutual_info_score

import gcor_cli
from gcor_cli.stats.rho import normal_excess, rho


def chi2(x, y):
    return stats.chi2_contingency(crosstab(x, y).count, correction=False).statistic


def bergsma(x, y):
    n, r, c = len(x), len(set(x)), len(set(y))
    phi = max(0, chi2(x, y) / n - (r - 1) * (c - 1) / (n - 1))
    return np.sqrt(phi / (min(r - (r - 1) ** 2 / (n - 1), c - (c - 1) ** 2 / (n - 1)) - 1))


EXPECTED = {
    "chi2": chi2,
    "psi": lambda x, y: 1 + chi2(x, y) / len(x),
    "contingency": lambda x, y: association(crosstab(x, y).count, "pearson"),
    "cramers-v": lambda x, y: association(crosstab(x, y).count, "cramer"),
    "cramers-v-corrected": bergsma,
    "mutual-information": mutual_info_score,
    "uncertainty": lambda x, y: homogeneity_score(y, x),
    "linfoot": lambda x, y: np.sqrt(1 - np.exp(-2 * mutual_info_score(x, y))),
    "pearson": lambda x, y: stats.pearsonr(x, y).statistic,
    "spearman": lambda x, y: stats.spearmanr(x, y).statistic,
}


@pytest.mark.parametrize("measure", EXPECTED)
def test_a_measure_matches_its_reference(random, measure):
    base = random.integers(6, size=400)
    table = pl.DataFrame(
        {"a": base, "b": (base + random.integers(3, size=400)) // 2, "c": random.integers(60, size=400)}
    )
    table = table.with_columns(
        d=-table["a"].clone().scatter(range(30), None), e=table["b"].clone().scatter(range(20, 70), None)
    )
    result = gcor_cli.matrix(table, measure=measure, k=60, missing="pairwise")
    for x, y in product(table.columns, repeat=2):
        pair = table.select(x=x, y=y).drop_nulls()
        assert result[x, y] == pytest.approx(
            EXPECTED[measure](pair["x"].to_numpy(), pair["y"].to_numpy()), abs=1e-9
        )


@pytest.mark.parametrize("measure", ["pearson", "spearman"])
def test_raw_measures_are_null_for_other_kinds(measure):
    table = pl.DataFrame(
        {"x": [1, 2, 3, 5], "text": list("abab"), "same": 0.1, "day": pl.Series([1, 2, 3, 4], dtype=pl.Date)}
    )
    values = gcor_cli.matrix(table, measure=measure).values
    assert values[0, 0] == 1 and np.isnan(values).sum() == 15


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_pearson_survives_extreme_units(random, offset, scale):
    x = random.integers(100, size=20_000).astype(float)
    y = x + random.normal(0, 30, 20_000)
    y[:9000] = np.nan
    listed = gcor_cli.pairs(pl.DataFrame({"x": x * scale + offset, "y": y})).table
    assert listed["pearson"].item() == pytest.approx(stats.pearsonr(x[9000:], y[9000:]).statistic, abs=1e-12)


def test_pearson_across_blocks_of_columns(random, monkeypatch):
    monkeypatch.setattr("gcor_cli.engine.correlation.BLOCK_COLUMNS", 4)
    values = np.where(random.random((50, 11)) < 0.05, np.nan, random.normal(size=(50, 11)))
    table = pl.DataFrame(values)
    np.testing.assert_allclose(
        gcor_cli.matrix(table, measure="pearson").values, table.to_pandas().corr(), atol=1e-12
    )


def test_an_estimator_that_does_not_apply_is_refused():
    with pytest.raises(gcor_cli.GcorError, match="does not apply"):
        gcor_cli.matrix("unread.csv", measure="uncertainty", estimator="adjusted")


@pytest.mark.parametrize(("kx", "ky"), [(2, 2), (2, 7), (5, 5), (14, 3)])
@pytest.mark.parametrize("true", [0, 0.1, 0.5, 0.9, 0.98])
def test_rho_inverts_the_normals_psi(kx, ky, true):
    edges = [stats.norm.ppf(np.linspace(0, 1, k + 1)).clip(-9, 9) for k in (kx, ky)]
    corners = stats.multivariate_normal(cov=[[1, true], [true, 1]]).cdf(
        np.stack(np.meshgrid(*edges), axis=-1)
    )
    excess = max(0, (np.diff(np.diff(corners), axis=0) ** 2).sum() * kx * ky - 1)
    assert rho(*np.array([[excess], [kx], [ky]])) == pytest.approx(true, abs=5e-4)


def test_psi_tends_to_four_thirds():
    gaps = [1 / 3 - normal_excess(k, k, np.array([0.5]))[0] for k in (4, 32, 512, 4096)]
    assert gaps == sorted(gaps, reverse=True) and 0 < gaps[-1] < 0.002


def test_rho_of_a_perfect_relation_is_one():
    assert gcor_cli.matrix(pl.DataFrame({"x": range(800), "y": range(800)}), measure="rho")[
        "x", "y"
    ] == pytest.approx(1)
