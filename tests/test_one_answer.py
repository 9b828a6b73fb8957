"""Every command gives a pair the same scores, and each flag is true of them."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gcor_cli
from gcor_cli.core.options import DEFAULTS, Options
from gcor_cli.rules import Expected, Leak

SCORES = ("k", "n", "gcor_adj", "pred_xy_adj", "pred_yx_adj", "explained_xy", "explained_yx", "p_value")
SHAPES = {
    "line": lambda z, noise: z + noise / 2,
    "curve": lambda z, noise: z**2 + noise / 4,
    "noise": lambda z, noise: noise,
    "rare": lambda z, noise: z + noise / 20 > np.quantile(z, 0.97),
    "classes": lambda z, noise: np.digitize(z + noise / 4, [-1, 0.3]).astype(str),
    "mostly_zero": lambda z, noise: np.maximum(z - 1.5, 0),
    "rounded": lambda z, noise: (3 * z).round(),
}


def scores(pair, x):
    """From x to the other column."""
    turn = {} if pair["x"] == x else str.maketrans("xy", "yx")
    ways = {name: name.replace("_xy", "_xy".translate(turn)) if "_xy" in name else name for name in SCORES}
    ways |= {name: name.replace("_yx", "_yx".translate(turn)) for name in SCORES if "_yx" in name}
    return pytest.approx([pair[name] for name in ways.values()], abs=1e-9)


@settings(max_examples=max(12, settings().max_examples // 5))
@given(
    st.lists(st.sampled_from(list(SHAPES)), min_size=2, max_size=3, unique=True),
    st.sampled_from([200, 900, 4000]),
    st.sampled_from([{}, {}, {"k": 5}, {"k": "scan"}, {"given": "site"}]),
    st.integers(0, 1000),
)
@example(["classes", "rare", "curve"], 200, {}, 0)
@example(["rare", "mostly_zero"], 4000, {}, 0)
def test_every_command_agrees_on_every_pair(shapes, rows, options, seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=rows)
    columns = {name: SHAPES[name](z, random.normal(size=rows)) for name in shapes}
    data = pl.DataFrame({"z": z, **columns, "site": random.choice(["a", "b"], rows)})
    with gcor_cli.open(data, **options) as table:
        listed = table.pairs().table.to_dicts()
        names = {name for pair in listed for name in (pair["x"], pair["y"])}
        others = [table.matrix(top=20).top_pairs.table, table.report().pairs, table.pairs(via=True).table]
        others += [table.pairs(target=name).table for name in names]
        found = [pair for own in others for pair in own.to_dicts()]
        for pair in listed:
            x, y = pair["x"], pair["y"]
            same = [own for own in found if {own["x"], own["y"]} == {x, y}]
            same += [table.explain(x, y).pair, table.explain(y, x).pair]
            assert len(same) == 7 and all(scores(own, x) == [pair[name] for name in SCORES] for own in same)
            if pair["gcor_adj"] is not None:
                [outcome] = table.check([Expected(x, y, limit=0)]).outcomes
                assert outcome.nearest.value == pytest.approx(pair["gcor_adj"])
        leaks = table.check([Leak("z", limit=0)]).findings
        preds = dict(table.pairs(target="z").table["x", "pred_xy_adj"].rows())
        plain = [own for own in leaks if own.message.endswith("by its values") and "class" not in own.message]
        assert all(own.value == pytest.approx(preds[own.x]) for own in plain)


def test_a_rare_target_is_a_leak_in_every_command(random):
    x = random.normal(size=20_000)
    table = pl.DataFrame({"y": x > 2.6, "x": x, "other": random.normal(size=20_000)})
    [finding] = gcor_cli.check(table, [Leak("y")]).findings
    assert gcor_cli.pairs(table, top=1).table["pred_yx_adj"][0] == pytest.approx(finding.value)
    assert gcor_cli.pairs(table, k=20).table["pred_yx_adj"][0] < 0.5 < 0.9 < finding.value


def test_other_rows_are_named(gcor, random):
    x = random.normal(size=500)
    pl.DataFrame({"x": x, "y": np.where(np.arange(500) < 50, np.nan, x)}).write_parquet("t.parquet")
    assert "leave out the 50 rows with no y" in gcor("pairs", "t.parquet", "--target", "y", "-f", "table").out
    assert "on the rows that have the target" in gcor("check", "t.parquet", "--target", "y").out


def test_select_explains_what_the_pair_does(random):
    x, noise = random.normal(size=(2, 3000))
    table = pl.DataFrame({"x": x, "y": x + noise / 3})
    [step] = gcor_cli.select(table, "y").steps
    assert step.explained == gcor_cli.explain(table, "x", "y").pair["explained_xy"] < step.r_squared - 0.1


def flags(**columns):
    return gcor_cli.pairs(pl.DataFrame(columns)).table["flags"][0].to_list()


def test_flags_are_true(random):
    x, noise = random.normal(size=(2, 3000))
    is_gap = np.arange(3000) < 10
    assert "missingness" not in flags(x=np.where(is_gap, np.nan, x), y=np.where(is_gap, np.nan, x + noise))
    assert "nonlinear" not in flags(x=x, y=np.where(random.random(3000) < 0.5, x, noise))
    assert "nonlinear" in flags(x=x, y=x**2 + noise)
    town = np.concatenate([random.integers(4, size=2900), 4 + np.arange(100) // 5])
    hierarchy = {"town": town.astype(str), "region": np.where(town < 4, town // 2, town).astype(str)}
    assert gcor_cli.matrix(pl.DataFrame(hierarchy)).thin and flags(**hierarchy) == []


@pytest.mark.parametrize("top", [None, 1, 30])
def test_pairs_rank_by_their_evidence(random, top):
    x, pool = random.normal(size=3000), np.arange(3000) < 13
    sparse = {f"s{at}": random.integers(30 + 20 * at, size=3000).astype(str) for at in range(60)}
    table = pl.DataFrame(
        {"pool": pool, "area": 1 * pool, "x": x, "y": x + 9 * random.normal(size=3000), **sparse}
    )
    whole, listed = gcor_cli.pairs(table).table, gcor_cli.pairs(table, top=top)
    chance, few = (whole["flags"].list.contains(flag) for flag in ("chance", "few"))
    assert whole["x", "y"].row(0) == ("x", "y") and whole["x", "y"].row(chance.arg_max() - 1) == (
        "pool",
        "area",
    )
    assert few[chance.arg_max() - 1] and chance.is_sorted()
    assert whole.filter(chance)["gcor_adj"].max() > whole["gcor_adj"][0]
    assert listed.table["x", "y"].equals(whole["x", "y"][:top]) and listed.total == whole.height


def test_a_copy_adds_no_direct_link_to_a_curve(random):
    x, noise = random.normal(size=(2, 400))
    table = pl.DataFrame({"c": x, "f": 1.8 * x + 32, "energy": x**2 + noise / 4})
    assert gcor_cli.pairs(table, direct=True).table["x", "y"].rows() == [("c", "f"), ("c", "energy")]
    assert gcor_cli.pairs(table, via=True).table["via", "remains"].row(2) == ("c", pytest.approx(0, abs=0.2))


def test_pandas_keeps_a_named_index_and_an_order():
    size = pd.Categorical(["small", "medium", "large"] * 50, ["small", "medium", "large"], ordered=True)
    table = pd.DataFrame({"size": size}, pd.Index([1, 2, 3] * 50, name="price"))
    assert gcor_cli.pairs(table).table["x", "y", "direction"].rows() == [("price", "size", "rising")]
    assert gcor_cli.columns(table.rename_axis(None)).table["name"].to_list() == ["size"]


def test_functions_have_real_signatures():
    assert set(Options.__annotations__) == {*DEFAULTS, "progress"}
    assert {"top", "target", "by"} < set(inspect.signature(gcor_cli.pairs).parameters)
    with pytest.raises(TypeError, match="'tpo'"):
        gcor_cli.pairs(pl.DataFrame({"x": [1]}), tpo=3)
