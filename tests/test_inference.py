import json
from itertools import permutations

import numpy as np
import polars as pl
import pytest
import reference
from conftest import BIKES
from scipy import stats

import gcor_cli
from benchmarks import studies
from gcor_cli.core.options import Method
from gcor_cli.engine.count import Counter
from gcor_cli.engine.count.tiles import lone_pair
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.stats.crosstabs import Statistic
from gcor_cli.stats.significance import null_moments


@pytest.mark.parametrize("floor", [0, 2])
def test_the_moments_are_those_of_every_shuffle(floor):
    x, y = [0, 0, 0, 0, 1, 1, 2, 3], [0, 0, 0, 0, 0, 1, 2, 2]
    phis = np.array([float(reference.phi(x, shuffled, floor)) for shuffled in set(permutations(y))])
    columns = [Levels(np.uint8(codes), np.bincount(codes)) for codes in (x, y)]
    tile = lone_pair(columns)
    usual = Counter("polars", Method(), None, None).crosstabs(columns, tile)
    scores = Statistic(usual, lambda side: side.fixed_floor(floor, 1))
    found = np.concatenate([scores.chance, *null_moments(scores)])
    np.testing.assert_allclose(found, [phis.mean(), phis.var(), stats.moment(phis, 3)])


def test_p_is_chi_squared_on_a_full_table(random):
    x = random.integers(6, size=50_000)
    y = np.where(random.random(50_000) < 0.01, x, random.integers(6, size=50_000))
    expected = stats.chi2_contingency(stats.contingency.crosstab(x, y).count).pvalue
    assert gcor_cli.pairs(pl.DataFrame({"x": x, "y": y})).table["p_value"].item() == pytest.approx(
        expected, rel=0.05
    )


@pytest.mark.parametrize("k", [None, "scan"])
@pytest.mark.parametrize("n", [100, 1000])
@pytest.mark.parametrize("kind", studies.UNRELATED)
def test_false_alarms(kind, n, k):
    loose, strict = studies.false_alarms([kind], n, 100 if kind != "1,000 levels" else 30, k=k)
    # In a sparse table p takes few values, and so errs on the safe side.
    fewest = {"95% zeros": 0.004, "1,000 levels": 0.004}.get(kind, 0.025 if n < 1000 else 0.03)
    assert fewest <= loose <= 0.065
    assert strict <= 0.0025


def test_coverage_and_the_error_of_rho():
    draws = studies.normal_draws(1000, 100)
    covered = studies.coverage(draws)
    assert covered.min() >= 0.88 and 0.93 <= covered.mean() <= 0.975
    assert studies.error(draws, "rho") <= 0.034
    assert ((draws["ci_low"] <= draws["gcor_adj"]) & (draws["gcor_adj"] <= draws["ci_high"])).all()


def agreeing(k, same, other):
    """Distinct numbers in k equal bins, with `same` rows in each diagonal cell and `other` in the rest."""
    counts = np.where(np.eye(k, dtype=bool), same, other).ravel()
    x, y = np.divmod(np.repeat(np.arange(k * k), counts), k)
    within_bin = np.arange(len(x)) / len(x)
    return pl.DataFrame({"x": x + within_bin, "y": y + within_bin})


def cramers_v(gcor, k):
    """Of a k × k table with this gCor. Intervals are about symmetric on this scale."""
    psi = 1 / (1 - np.square(gcor) * (1 - 1 / k))
    return np.sqrt((psi - 1) / (k - 1))


def test_p_is_near_the_exact_one_on_a_small_table():
    p = gcor_cli.pairs(agreeing(2, 30, 20), k=2).table["p_value"].item()
    assert p == pytest.approx(stats.fisher_exact([[30, 20], [20, 30]]).pvalue, rel=0.1)


def test_the_interval_of_a_strong_relation_allows_for_its_bin_edges():
    # 85% of 8,000 rows agree. V = (0.85 − 1/4) / (3/4) = 0.8 has that share's binomial error, and ψ = 2.92.
    error = np.sqrt(0.85 * 0.15 / 8000) / (3 / 4)
    widening = 1 + (1 - 1 / 2.92) ** 2 / 4
    bounds = gcor_cli.pairs(agreeing(4, 1700, 100), k=4).table.select("ci_low", "ci_high").row(0)
    assert cramers_v(bounds, 4) - 0.8 == pytest.approx(np.array([-1.96, 1.96]) * error * widening, rel=0.02)


@pytest.mark.parametrize(("counts", "is_real"), [([0, 15, 10, 25], False), ([0, 30, 20, 50], True)])
def test_the_interval_holds_0_unless_p_is_small(counts, is_real):
    # The empty cell narrows the interval, which alone would leave out 0 in both tables.
    table = pl.DataFrame({"x": np.repeat([0, 0, 1, 1], counts), "y": np.repeat([0, 1, 0, 1], counts)})
    [pair] = gcor_cli.pairs(table, k=2).table.to_dicts()
    assert (pair["p_value"] <= 0.05, pair["ci_low"] > 0) == (is_real, is_real)


@pytest.mark.parametrize(("n", "widening"), [(120, 1.3), (200, 1.14), (2000, 1)])
def test_drift_margins_are_wider_with_few_rows(gcor, write, n, widening):
    table = agreeing(2, n * 4 // 10, n // 10)
    baseline = json.loads(gcor("baseline", write(table.write_csv()), "-k", 2).out)
    pair = dict(zip(baseline["pair_fields"], *baseline["pairs"], strict=True))
    interval = gcor_cli.pairs(table, k=2).table.select("ci_low", "ci_high").row(0)
    margins, usual = (np.ptp(cramers_v(bounds, 2)) for bounds in ((pair["low"], pair["high"]), interval))
    assert margins / usual == pytest.approx(widening * stats.norm.isf(0.003 / 2) / 1.96, rel=0.02)


def test_q_is_over_all_the_pairs_not_those_shown(random):
    table = pl.DataFrame(random.normal(size=(500, 70)) + 0.4 * random.normal(size=(500, 1)))
    everything = gcor_cli.pairs(table).table
    np.testing.assert_allclose(everything["q_value"], stats.false_discovery_control(everything["p_value"]))
    top = gcor_cli.pairs(table, top=9)
    assert top.table["q_value"].equals(everything["q_value"].head(9)) and top.total == everything.height
    significant = gcor_cli.pairs(table, max_q=0.1, top=5)
    assert significant.total == (everything["q_value"] <= 0.1).sum() > 5


def flagged(table, flag):
    return gcor_cli.pairs(table, flags=[flag]).table.select("x", "y").rows()


def test_nonlinear_is_what_pearson_and_spearman_both_miss(random):
    x = random.normal(size=3000)
    table = pl.DataFrame({"x": x, "line": x + random.normal(size=3000), "steep": np.exp(6 * x), "bowl": x**2})
    assert set(flagged(table, "nonlinear")) == {("x", "bowl"), ("line", "bowl"), ("steep", "bowl")}


def test_missingness_is_not_called_nonlinear(random):
    x, y = random.normal(size=(2, 3000))
    table = pl.DataFrame({"x": x, "y": np.where(np.abs(x) > 1, np.nan, y)})
    assert (flagged(table, "missingness"), flagged(table, "nonlinear")) == ([("x", "y")], [])


@pytest.mark.parametrize("flag", ["thin", "chance", "missingness", "nonlinear"])
def test_a_flag_filter_lists_the_pairs_that_carry_it(flag):
    everything = gcor_cli.pairs(BIKES, k=25).table
    expected = everything.filter(pl.col("flags").list.contains(flag))
    found = gcor_cli.pairs(BIKES, k=25, flags=[flag], top=1)
    assert found.total == expected.height > 0
    assert found.table.select("x", "y").equals(expected.select("x", "y").head(1))


@pytest.mark.parametrize("seed", range(5))
def test_a_scan_finds_what_one_k_misses(seed):
    assert studies.parabola_score(seed, k=2) < 0.4 and studies.parabola_score(seed, k="scan") >= 0.6
    assert studies.rare_target_score(seed, k=14) < 0.6 and studies.rare_target_score(seed, k="scan") >= 0.9


def test_a_scan_reports_the_scores_of_the_k_it_names():
    scanned = gcor_cli.pairs(BIKES, k="scan").table
    assert scanned["k"].n_unique() > 1
    for (k,), rows in scanned.group_by("k"):
        both = rows.join(gcor_cli.pairs(BIKES, k=k).table, on=["x", "y"])
        for field in ("gcor_adj", "pred_xy_adj", "pred_yx_adj", "ci_high", "rho"):
            np.testing.assert_allclose(both[field], both[f"{field}_right"], atol=1e-9)


def test_a_scanned_matrix_is_never_lower():
    plain = gcor_cli.matrix(BIKES, estimator="adjusted").values
    scanned = gcor_cli.matrix(BIKES, k="scan").values
    assert (scanned >= plain - 1e-9).all() and (scanned > plain + 0.01).any()
