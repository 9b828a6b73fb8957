"""The adjusted score, the explained share and the finer bins, on the cases that define them."""

import json

import numpy as np
import polars as pl
import pytest

import gcor_cli
from benchmarks import studies


def pair(x, y, **options):
    return gcor_cli.pairs(pl.DataFrame({"x": x, "y": y}), **options).table.row(0, named=True)


def normals(random, rho, rows=10_000):
    x, noise = random.normal(size=(2, rows))
    return x, rho * x + np.sqrt(1 - rho**2) * noise


def words(codes):
    return "c" + pl.Series(codes).cast(pl.String)


@pytest.mark.parametrize(("rho", "expected"), [(0, 0.02), (0.5, 0.49), (0.9, 0.84)])
def test_normals(random, rho, expected):
    assert pair(*normals(random, rho))["gcor_adj"] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("rows", "gaps", "expected"),
    [(10_000, 20, 0.04), (10_000, 200, 0.17), (10_000, 500, 0.33), (10**6, 25, 0), (10**6, 1000, 0.03)],
)
def test_rows_missing_in_both_count_by_their_share_and_are_flagged(random, rows, gaps, expected):
    x, y = normals(random, 0, rows)
    x[:gaps] = y[:gaps] = np.nan
    found = pair(x, y, estimator="plugin")
    assert found["gcor"] > 0.7 and found["gcor_adj"] == pytest.approx(expected, abs=0.05)
    # With only a few gaps the adjusted score owes nothing to them.
    assert "thin" in found["flags"] and ("missingness" in found["flags"]) == (gaps >= 200)


def test_gaps_of_their_own_are_not_flagged(random):
    x, y = np.where(random.random((2, 10_000)) < 0.1, np.nan, normals(random, 0.5))
    assert pair(x, y)["flags"] == []


def test_a_rare_shared_word(random):
    x, y = (words(codes).scatter(range(25), "Unknown") for codes in random.integers(2, size=(2, 100_000)))
    assert pair(x, y)["gcor_adj"] == pytest.approx(0.02, abs=0.05)


def test_small_levels_can_determine_a_column(random):
    codes = np.arange(6000) // 5
    assert pair(words(codes), random.integers(2, size=1200)[codes])["pred_xy_adj"] == 1


def test_a_mostly_zero_amount_and_its_flag(random):
    amount = np.where(random.random(10_000) < 0.03, 1 + random.random(10_000), 0)
    assert pair(amount, amount > 0)["gcor_adj"] == 1


def test_many_random_levels(random):
    x = words(random.integers(1000, size=10_000))
    assert pair(x, random.random(10_000))["gcor_adj"] < 0.15


@pytest.mark.parametrize(("rho", "expected"), [(0.5, 0.15), (-0.9, 0.58), (0.99, 0.85)])
def test_the_explained_share_and_direction_of_normals(random, rho, expected):
    found = pair(*normals(random, rho))
    assert (found["explained_xy"], found["explained_yx"]) == pytest.approx((expected, expected), abs=0.04)
    assert found["direction"] == ("rising" if rho > 0 else "falling")


def test_the_explained_share_has_a_direction(random):
    code = random.integers(1000, size=20_000)
    found = pair(words(code), words(code // 20))
    assert (found["explained_xy"], found["explained_yx"], found["direction"]) == (
        1,
        pytest.approx(0.05, abs=0.01),
        None,
    )


def test_a_pocket_explains_little(random):
    x, y = random.random((2, 200_000))
    found = pair(x, np.where(x < 0.1, x, 0.1 + 0.9 * y))
    assert found["gcor_adj"] > 0.9 and found["explained_xy"] < 0.2


def test_finer_bins_find_a_parabola_and_the_matrix_keeps_its_k(gcor, random):
    x = random.uniform(-1, 1, 300)
    pl.DataFrame({"x": x, "y": x**2}).write_csv("t.csv")
    document = json.loads(gcor("t.csv", "-f", "json", "--estimator", "plugin").out)
    [found] = document["top_pairs"]
    assert document["k"] == 2 and document["matrix"][0][1] == found["gcor"] < 0.2
    assert (found["flags"], found["k"], found["direction"]) == (["nonlinear", "coarse"], 8, "neither")
    assert found["gcor_adj"] == pytest.approx(pair(x, x**2, k=8)["gcor_adj"]) and found["gcor_adj"] > 0.8
    assert f"{found['gcor']:.2f}+" in gcor("t.csv", "-f", "table", "--estimator", "plugin").out
    assert [gcor("check", "t.csv", "--forbid", "x", "y", 0.5, *k).code for k in ([], ["-k", 2])] == [1, 0]
    assert "chance" in pair(x, x**2, k=2)["flags"]


def test_a_straight_line_needs_no_finer_bins(random):
    found = pair(*normals(random, 0.8, 400))
    assert (found["k"], found["flags"]) == (2, [])


@pytest.mark.parametrize("name", studies.POWER_NOISE)
def test_faint_shapes_are_detected(name):
    assert np.mean([studies.p_value(x, y) < 0.05 for x, y in studies.shape_samples(name, 40)]) >= 0.5


def test_cell_shares_describe_the_adjusted_score(random):
    x, y = normals(random, 0.8, 400)
    x[:2] = y[:2] = np.nan
    explanation = gcor_cli.explain(pl.DataFrame({"x": x, "y": y}), "x", "y")
    assert explanation.published["gcor"] > explanation.pair["gcor"] + 0.1
    assert explanation.cells["share"].head(4).sum() > 0.95 and "(missing)" not in explanation.cells["x"].head(
        4
    )


def test_a_target_is_ranked_over_the_rows_that_have_it(random):
    target, noise = random.normal(size=10_000), random.normal(size=(2, 10_000))
    table = pl.DataFrame(
        {"weak": 0.4 * target + 0.92 * noise[0], "strong": 0.6 * target + 0.8 * noise[1], "t": target}
    )
    table = table.with_columns(table[name].scatter(range(200), None) for name in ("weak", "t"))
    found = gcor_cli.pairs(table, target="t").table
    assert found["x"].to_list() == ["strong", "weak"] and found["n"].to_list() == [9800] * 2


@pytest.mark.parametrize("command", ["pairs", "report"])
def test_a_second_target_is_refused(gcor, write, command):
    assert gcor(command, write("a,b\n1,2\n"), "--target", "a", "--target", "b").is_refusal("only one")
