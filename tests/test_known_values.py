import numpy as np
import polars as pl
import pytest
from conftest import BIKES, ROOT

import gcor_cli

TALK = ROOT / "tests" / "data" / "talk"
TALK_OPTIONS = {"k3": ["-k", 3], "casewise": ["--missing", "casewise"], "pairwise": ["--missing", "pairwise"]}


@pytest.mark.parametrize("engine", ["auto", "dense"])
@pytest.mark.parametrize("name", sorted(path.stem for path in TALK.iterdir()))
def test_the_talks_tables(gcor, name, engine):
    data, measure, *variant = name.split(".")
    options = TALK_OPTIONS[variant[0]] if variant else []
    outcome = gcor(ROOT / "sample_data" / f"{data}.csv", "--measure", measure, "--engine", engine, *options)
    found, expected = pl.read_csv(outcome.out.encode()), pl.read_csv(TALK / f"{name}.csv")
    assert found.columns == expected.columns and found["column"].equals(expected["column"])
    np.testing.assert_allclose(found.drop("column"), expected.drop("column"), rtol=0, atol=1e-7)


def test_one_row_missing_in_both_is_no_relation(random):
    x, y = random.normal(size=(2, 10_000))
    x[0] = y[0] = np.nan
    table = pl.DataFrame({"x": x, "y": y})
    assert gcor_cli.matrix(table, estimator="plugin")["x", "y"] > 0.7
    assert gcor_cli.matrix(table)["x", "y"] < 0.12
    assert gcor_cli.matrix(table).thin == [("x", "y")]


@pytest.mark.parametrize("rows", [3_000, 10_000, 100_000])
def test_random_categories_rank_below_a_weak_correlation(random, rows):
    x, noise = random.normal(size=(2, rows))
    table = pl.DataFrame(
        {"code": [f"c{i}" for i in random.integers(1000, size=rows)], "x": x, "y": 0.3 * x + 0.954 * noise}
    )
    assert gcor_cli.pairs(table).table.select("x", "y").row(0) == ("x", "y")


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("rows", [300, 10_000])
def test_a_mostly_constant_column_matches_its_flag(random, sign, rows):
    amount = sign * np.where(np.arange(rows) < 0.03 * rows, 1 + random.random(rows), 0)
    assert gcor_cli.matrix(pl.DataFrame({"amount": amount, "flag": amount != 0}))["amount", "flag"] == 1


def test_identifiers_and_constants_are_never_ranked(random):
    table = pl.DataFrame(
        {
            "id": [f"row{i}" for i in range(200)],
            "one": 1,
            "same": "a",
            "x": random.random(200),
            "y": range(200),
        }
    )
    result = gcor_cli.matrix(table, top=20)
    assert result.top_pairs.table.select("x", "y").rows() == [("x", "y")]
    assert [(skipped.name, skipped.reason) for skipped in result.run.skipped] == [("id", "identifier")]
    assert (result["one", "same"], result["one", "x"]) == (1, 0)
    assert "id" in gcor_cli.matrix(table, categorical="id").columns


@pytest.mark.parametrize(
    ("rows", "cell_size", "k"), [(449, 50, 2), (450, 50, 3), (10_000, 50, 14), (10_000, 100, 10)]
)
def test_the_automatic_k(rows, cell_size, k):
    assert gcor_cli.matrix(pl.DataFrame({"x": range(rows), "y": range(rows)}), cell_size=cell_size).run.k == k


def test_casewise_sets_k_after_deletion_and_ignores_skipped_columns():
    table = pl.DataFrame({"x": [*range(449), None], "y": range(450), "nothing": [None] * 450})
    run = gcor_cli.matrix(table, missing="casewise").run
    assert (run.n, run.k) == (449, 2)


def test_a_pair_with_no_rows_is_undefined():
    table = pl.DataFrame({"x": [1, 2, None, None], "y": [None, None, 1, 2]})
    assert np.isnan(gcor_cli.matrix(table, missing="pairwise")["x", "y"])


def test_exact_independence_is_exactly_zero():
    table = pl.DataFrame({"x": [i % 7 for i in range(7 * 13 * 9)], "y": [i % 13 for i in range(7 * 13 * 9)]})
    assert gcor_cli.matrix(table, k=13)["x", "y"] == 0


def test_the_sample_holds_what_pearson_misses():
    table = pl.read_csv(BIKES)
    result = gcor_cli.matrix(BIKES)
    for x, y in [("hour", "hires"), ("temperature_c", "depot_kwh")]:
        assert result[x, y] > 0.8 and abs(np.corrcoef(table[x], table[y])[0, 1]) < 0.1
    assert np.array_equal(result.values, gcor_cli.matrix(BIKES.with_suffix(".parquet")).values)


def test_without_executable_memory_the_other_engine_counts(monkeypatch):
    expected = gcor_cli.matrix(BIKES, engine="dense").values
    monkeypatch.setattr("gcor_cli.engine.count.dense.is_available", lambda: False)
    monkeypatch.setattr("gcor_cli.engine.count.dense._compile", None)
    np.testing.assert_array_equal(gcor_cli.matrix(BIKES, engine="dense").values, expected)


@pytest.mark.parametrize("size", [2**16 - 1, 2**16])
def test_a_cell_may_hold_more_rows_than_16_bits_count(size):
    x = np.repeat([0, 1, 2], [size, 60_000, 60_000])
    table = pl.DataFrame({"x": x, "y": -x})
    assert gcor_cli.matrix(table, engine="dense", measure="psi")["x", "y"] == pytest.approx(3)


def test_both_engines_count_columns_that_are_mostly_missing_alike(random):
    values = np.where(random.random((2, 300_001)) < 0.9, np.nan, random.normal(size=(2, 300_001)))
    table = pl.DataFrame({"x": values[0], "y": values[1]})
    dense, plain = (gcor_cli.matrix(table, engine=engine, measure="chi2") for engine in ("dense", "polars"))
    assert dense["x", "y"] == plain["x", "y"] > 0
