from decimal import Decimal
from itertools import permutations

import numpy as np
import polars as pl
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import gcor_cli

ENGINES = ["polars", "dense"]
VALUES = [
    st.integers(-2, 3),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.sampled_from([0.0, 0.0, 0.0, -0.0, 0.0, 1.5, 2.5, 9.0, -4.0]),
    st.sampled_from("abcdeg"),
]
ks = st.integers(2, 7)
modes = st.sampled_from(["keep", "pairwise"])


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 70))
    columns = {}
    for name in "abc":
        values = draw(st.sampled_from(VALUES))
        cells = st.one_of(values, values, st.none()) if draw(st.booleans()) else values
        columns[name] = [draw(values), *draw(st.lists(cells, min_size=rows - 1, max_size=rows - 1))]
    return pl.DataFrame(columns)


def assert_matches_reference(table, k, estimator, missing="keep", **options):
    settings = {"k": k, "estimator": estimator, "missing": missing, **options}
    gcor, pred = (gcor_cli.matrix(table, measure=measure, **settings) for measure in ("gcor", "pred"))
    for x, y in permutations(table.columns, 2):
        expected = reference.scores(table[x].to_list(), table[y].to_list(), k, estimator, missing)
        assert (gcor[x, y], pred[x, y]) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("estimator", ["plugin", "corrected", "adjusted"])
@given(table=tables(), k=ks, missing=modes)
def test_scores_match_the_naive_reference(table, k, missing, estimator, engine):
    assert_matches_reference(table, k, estimator, missing, engine=engine)


@pytest.mark.parametrize("is_dense", [True, False])
@given(table=tables(), k=ks, missing=modes)
def test_the_explained_share_matches_the_naive_reference(monkeypatch, is_dense, table, k, missing):
    monkeypatch.setattr("gcor_cli.engine.count.tiles.Tile.is_dense", is_dense)
    found = gcor_cli.matrix(table, measure="explained", k=k, missing=missing)
    for x, y in permutations(table.columns, 2):
        expected = reference.explained(table[x].to_list(), table[y].to_list(), k, missing)
        assert found[x, y] == pytest.approx(expected, abs=1e-9, nan_ok=True)


@given(tables(), ks, modes)
def test_auto_is_plugin_but_for_thin_pairs(table, k, missing):
    auto, plugin, adjusted = (
        gcor_cli.matrix(table, k=k, missing=missing, estimator=name)
        for name in ("auto", "plugin", "adjusted")
    )
    for x, y in permutations(table.columns, 2):
        is_undefined = np.isnan(adjusted[x, y]) and not {x, y} & set(auto.run.constant)
        expected = adjusted if plugin[x, y] ** 2 - adjusted[x, y] ** 2 > 0.05 or is_undefined else plugin
        np.testing.assert_equal(auto[x, y], expected[x, y])


@given(tables(), ks, modes)
def test_column_order_changes_nothing(table, k, missing):
    for measure in ("gcor", "pred"):
        forward, backward = (
            gcor_cli.matrix(table.select(*names), measure=measure, k=k, missing=missing).values
            for names in ("abc", "cba")
        )
        np.testing.assert_allclose(forward, backward[::-1, ::-1], rtol=0, atol=1e-12)


@given(tables(), ks, modes)
def test_scores_are_in_range_or_rightly_undefined(table, k, missing):
    result = gcor_cli.matrix(table, k=k, missing=missing)
    assert (np.diag(result.values) == 1).all()
    for x, y in permutations(table.columns, 2):
        if np.isnan(result[x, y]):
            assert np.isnan(
                reference.scores(table[x].to_list(), table[y].to_list(), k, "adjusted", missing)[0]
            )
        else:
            assert 0 <= result[x, y] <= 1


@given(tables(), ks, modes, st.integers(0, 99))
def test_row_order_engine_and_threads_change_nothing(table, k, missing, seed):
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    first = gcor_cli.pairs(table, k=k, missing=missing, engine="polars", threads=1).table
    second = gcor_cli.pairs(shuffled, k=k, missing=missing, engine="dense", threads=3).table
    assert first.drop("pearson").equals(second.drop("pearson"))
    np.testing.assert_allclose(first["pearson"], second["pearson"], rtol=0, atol=1e-12)


@given(st.lists(st.tuples(st.integers(-50, 50), st.integers(0, 9)), min_size=2, max_size=80), ks)
def test_increasing_transforms_change_nothing(rows, k):
    x, y = zip(*rows, strict=True)
    expected = gcor_cli.matrix(pl.DataFrame({"x": x, "y": y}), k=k).values
    for transformed in (
        pl.Series(np.exp(x)),
        pl.Series([2**62 + value for value in x]),
        pl.Series([2**100 + value for value in x], dtype=pl.Int128),
        pl.Series([Decimal(value) / 8 for value in x], dtype=pl.Decimal(20, 3)),
        pl.Series(x).cast(pl.Date),
        pl.Series(x).cast(pl.Duration("ms")),
        pl.Series(x).cast(pl.Float16),
    ):
        np.testing.assert_array_equal(
            gcor_cli.matrix(pl.DataFrame({"x": transformed, "y": y}), k=k).values, expected
        )


@given(st.lists(st.integers(0, 9), min_size=2, max_size=90), st.lists(st.floats(), min_size=10, max_size=10))
def test_pred_is_one_for_a_function_of_categories(keys, outputs):
    table = pl.DataFrame({"x": [f"k{key}" for key in keys], "y": [outputs[key] for key in keys]})
    table = table.vstack(pl.DataFrame({"x": "other", "y": 0.0}))
    assert gcor_cli.matrix(table, measure="pred", estimator="plugin")["x", "y"] == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_cells_of_over_65536_rows(engine):
    counts = [200_000, 70_000, 66_000, 150_000]
    table = pl.DataFrame({"x": np.repeat([0, 0, 1, 1], counts), "y": np.repeat([0, 1, 0, 1], counts)})
    psi = 1 + np.corrcoef(table["x"], table["y"])[0, 1] ** 2
    assert gcor_cli.matrix(table, engine=engine)["x", "y"] == pytest.approx(
        np.sqrt(2 * (1 - 1 / psi)), abs=1e-12
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("levels", [255, 256, 257, 400])
def test_over_256_levels(random, engine, levels):
    codes = np.append(np.arange(levels), random.integers(levels, size=700))
    table = pl.DataFrame({"x": [None, *(f"c{code}" for code in codes[:-1])], "y": np.roll(codes, 1) % 5})
    for missing in ("keep", "pairwise"):
        assert_matches_reference(table, 5, "plugin", missing, engine=engine)


def test_sparse_tables_match_the_reference(random):
    x = random.integers(300, size=1500)
    y = pl.Series(np.where(random.random(1500) < 0.5, x, random.integers(300, size=1500))).scatter(
        [3, 9], None
    )
    table = pl.DataFrame({"x": x, "y": y})
    expected = reference.scores(x.tolist(), y.to_list(), 300, "adjusted", "pairwise")[0]
    found = gcor_cli.matrix(table, k=300, estimator="adjusted", missing="pairwise")["x", "y"]
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("engine", ENGINES)
def test_over_65536_levels(engine):
    x = np.arange(140_000) // 2
    table = pl.DataFrame({"x": x, "flag": x % 2 == 0, "same": -x})
    result = gcor_cli.matrix(
        table, categorical=["x", "same"], measure="pred", estimator="plugin", engine=engine
    )
    assert result["x", "flag"] == result["x", "same"] == 1


def test_long_columns_are_binned_like_short_ones(random):
    x = pl.Series(random.normal(size=40_000).round(1)).scatter([1, 2, 3], [np.inf, -np.inf, None])
    assert_matches_reference(pl.DataFrame({"x": x, "y": random.integers(3, size=40_000)}), 40, "plugin")


def test_many_tiles_give_the_scores_of_lone_pairs(random):
    table = pl.DataFrame({f"c{i}": random.integers(2 + 3 * i, size=3000) for i in range(60)})
    listed = gcor_cli.pairs(table, k=200).table
    assert listed.height == 60 * 59 // 2
    for row in listed.sample(25, seed=1).iter_rows(named=True):
        alone = gcor_cli.pairs(table.select(row["x"], row["y"]), k=200).table.row(0, named=True)
        fields = ["gcor", "pred_xy", "pred_yx_adj"]
        assert [alone[field] for field in fields] == pytest.approx([row[field] for field in fields], abs=1e-9)
    assert_frame_equal(gcor_cli.pairs(table, k=200, top=7).table, listed.head(7), rel_tol=0, abs_tol=1e-12)


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Int64])
def test_small_ranges_of_integers_are_binned_like_floats(random, dtype):
    least = -128 if dtype == pl.Int8 else 2**63 - 256
    x = pl.Series(random.integers(256, size=3000)).scatter([1, 2], None)
    table = pl.DataFrame({"x": x.cast(pl.Float64), "y": x + random.normal(0, 30, 3000)})
    whole = gcor_cli.matrix(table.with_columns(x=(x + least).cast(dtype)))
    np.testing.assert_array_equal(whole.values, gcor_cli.matrix(table).values)
