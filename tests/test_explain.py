import json

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, IRIS, ROOT

import gcor_cli

SAMPLES = ROOT / "tests" / "data" / "r-squared"
SCORES = ["gcor", "gcor_adj", "pred_xy_adj", "pred_yx_adj"]


@pytest.mark.parametrize(
    ("name", "r_squared", "mse"),
    [
        ("line", 0.6026682, None),
        ("curve", 0.8485146, None),
        ("wide_range", 0.9383379, 0.6468052),
        ("narrow_range", 0.1502448, 0.6468052),
        ("skewed", 0.003281718, None),
        ("skewed_log", 0.0006921086, None),
    ],
)
def test_the_articles_figures(gcor, name, r_squared, mse):
    path = SAMPLES / f"{name}.csv"
    document = json.loads(gcor("explain", path, *pl.read_csv(path).columns, "-f", "json").out)
    assert document["r_squared"] == pytest.approx(r_squared, rel=1e-6)
    assert mse is None or document["mse"] == pytest.approx(mse, rel=1e-6)


def test_the_grid_and_its_labels():
    explanation = gcor_cli.explain(IRIS, "Species", "Petal.Length", k=2)
    assert explanation.grid.x_labels == ["setosa", "versicolor", "virginica"]
    assert explanation.grid.y_labels == ["1 to 4.3", "4.4 to 6.9"]
    assert explanation.grid.counts.tolist() == [[50, 0], [25, 25], [0, 50]]
    assert explanation.cells.row(0) == ("setosa", "1 to 4.3", 50, 25, 2, 0.25)
    assert explanation.pair["pred_xy"] == pytest.approx(0.894427191)
    assert explanation.chance["pred_xy"] == pytest.approx(np.sqrt(2 * 2 / 151))
    assert explanation.r_squared is None


def test_missing_rows():
    kept, dropped = (
        gcor_cli.explain(BIKES, "weather", "wind_ms", missing=mode) for mode in ("keep", "pairwise")
    )
    assert kept.cells.row(0)[:2] == ("storm", "(missing)")
    assert kept.without_missing == {"n": dropped.pair["n"], "gcor_adj": dropped.pair["gcor_adj"]}
    assert (kept.grid.counts.sum(), dropped.grid.counts.sum()) == (5000, dropped.pair["n"])


def test_scores_across_k_are_those_of_that_k():
    across_k = gcor_cli.explain(BIKES, "date", "hires", k=10).across_k
    assert {2, 4, 10, 16} <= set(across_k["k"])
    for k, *scores in across_k.select("k", *SCORES).iter_rows():
        [pair] = gcor_cli.pairs(BIKES, columns=["date", "hires"], k=k, estimator="plugin").table.to_dicts()
        assert scores == pytest.approx([pair[name] for name in SCORES])


def test_many_levels_are_merged_without_losing_rows(random):
    table = pl.DataFrame(
        {"x": [f"c{code}" for code in random.integers(900, size=9000)], "y": random.random(9000)}
    )
    explanation = gcor_cli.explain(table, "x", "y", k=600)
    assert (
        explanation.overview.counts.shape == (15, 15) and explanation.overview.x_labels[-1] == "(886 others)"
    )
    assert explanation.overview.counts.sum() == explanation.grid.counts.sum() == 9000


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (pl.Series([0, 1, 2, 3], dtype=pl.Date), ["1970-01-01 to 1970-01-02", "1970-01-03 to 1970-01-04"]),
        (pl.Series(["2024-01-31 10:30"] * 2 + ["2024-02-01"] * 2), ["2024-01-31 10:30", "2024-02-01 00:00"]),
        (pl.Series([True, True, False, None]), ["false", "true", "(missing)"]),
        (pl.Series([1.00001, 1.00001, 1.00002, 1.00002]), ["1.00001", "1.00002"]),
        (pl.Series([2**80, 2**80, 2**80 + 1, 2**80 + 1], dtype=pl.Int128), [str(2**80), str(2**80 + 1)]),
    ],
)
def test_labels_are_readable(values, labels):
    assert gcor_cli.explain(pl.DataFrame({"x": values, "y": [1, 1, 2, 2]}), "x", "y").grid.x_labels == labels


@pytest.mark.parametrize("output_format", ["table", "csv", "json", "markdown"])
def test_every_format(gcor, write, output_format):
    assert "storm" in gcor("explain", BIKES, "weather", "wind_ms", "-k", "scan", "-f", output_format).out
    apart = write("x,y\n1,\n2,\n,1\n,2\n")
    assert gcor("explain", apart, "x", "y", "--missing", "pairwise", "-f", output_format).code == 0


@pytest.mark.parametrize(("x", "phrase"), [("hires", "different"), ("hours", "'hour'")])
def test_a_pair_that_cannot_be_explained(gcor, x, phrase):
    assert gcor("explain", BIKES, x, "hires").is_refusal(phrase)
