"""A short list from a wide table must be the head of the whole list."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import gcor_cli
from gcor_cli.analyses import pairs
from gcor_cli.engine.score.passes import map_tiles
from gcor_cli.engine.score.shortlist import shortlist


@pytest.fixture(autouse=True)
def shortlists(monkeypatch):
    """Makes a table of a few dozen columns count as wide, and holds what each shortcut gave."""
    monkeypatch.setattr("gcor_cli.analyses.pairs.SHORTLISTED", 20)
    monkeypatch.setattr("gcor_cli.engine.score.shortlist.LEAST_SAVING", 1)
    monkeypatch.setattr("gcor_cli.engine.score.shortlist.SLAB_CELLS", 2_000)
    given, shortcut = [], pairs.from_a_shortlist
    monkeypatch.setattr(pairs, "from_a_shortlist", lambda *own: given.append(shortcut(*own)) or given[-1])
    return given


def wide(random, rows=1_000, strength=1.5):
    """With ties, gaps, text, rare levels and a constant. The last pair shows only in the finest bins."""
    shapes = [
        lambda values: values,
        np.round,
        lambda values: np.maximum(values, 1),
        lambda values: pl.Series(values).set(pl.Series(random.random(rows) < 0.1), None),
        lambda values: [f"level {level:.0f}" for level in values * 2],
    ]
    common, ramp = random.normal(size=rows), random.random(rows)
    columns = {
        f"c{at}": shapes[at % 5](common * strength * random.random() + random.normal(size=rows))
        for at in range(35)
    }
    wave = (ramp * 16).astype(int) % 2 if strength else random.random(rows)
    return pl.DataFrame({"same": np.ones(rows), **columns, "ramp": ramp, "wave": wave})


@pytest.mark.parametrize("rows", [70, 1_000, 4_000])
@pytest.mark.parametrize("options", [{}, {"k": "scan"}, {"k": 5}, {"count": "times"}, {"engine": "dense"}])
def test_the_shortlist_holds_the_pairs_that_score_best_at_any_k(monkeypatch, random, rows, options):
    monkeypatch.setattr("gcor_cli.engine.score.shortlist.MOST_K", 200)
    table = wide(random, rows).with_columns(times=random.integers(1, 3, rows))
    with gcor_cli.open(table, **options) as opened:
        dataset = opened._dataset()
        binned = dataset.binned(dataset.selected(), dataset.ranking_ladder).varying()
        best = np.full((len(binned.columns),) * 2, -1.0)
        for rungs in map_tiles(binned, list):
            for own, tabs in rungs:
                own.fill(best, np.fmax(best[own.x, own.y], tabs.adjusted.gcor()))
        found = shortlist(binned, 50)
    ranked = np.sort(best[np.triu_indices(len(best), 1)])[::-1]
    assert np.sort(best[found.x, found.y])[::-1] == pytest.approx(ranked[: len(found.x)], abs=2e-3)
    assert ranked[len(found.x)] <= found.ceiling <= ranked[50] + 2e-3
    assert len(found.x) + found.others == len(ranked)


@pytest.mark.parametrize("query", [{"top": 8}, {"min_score": 0.62}, {"top": 3, "min_score": 0.62}])
def test_a_short_list_is_the_head_of_the_whole_list(random, shortlists, query):
    table = wide(random)
    whole = gcor_cli.pairs(table).table.filter(pl.col("gcor_adj") >= query.get("min_score", 0))
    short = gcor_cli.pairs(table, **query)
    assert short is shortlists[-1] and short.total == whole.height
    assert short.table.row(0)[:2] == ("ramp", "wave")
    head = whole.head(query.get("top", whole.height))
    assert_frame_equal(short.table.drop("q_value"), head.drop("q_value"), rel_tol=1e-9, abs_tol=0)
    assert (short.table["q_value"] >= head["q_value"] * (1 - 1e-9)).all()
    assert short.table["q_value"].median() == pytest.approx(head["q_value"].median(), rel=0.5, abs=0)


@pytest.mark.parametrize(
    ("strength", "query"),
    [(0, {"top": 5}), (1.5, {"min_score": 0.4}), (1.5, {"top": 5, "missing": "pairwise"})],
    ids=["q could matter", "too many pass", "margins differ"],
)
def test_every_pair_is_tested_where_a_shortlist_leaves_doubt(random, shortlists, strength, query):
    assert gcor_cli.pairs(wide(random, strength=strength), **query).table.height
    assert shortlists == [None]


def test_ties_at_the_top_keep_the_order_of_the_columns(random):
    values = random.integers(4, size=300)
    listed = gcor_cli.pairs(pl.DataFrame({f"c{at}": values + at for at in range(30)}), top=2)
    assert listed.table.select("x", "y").rows() == [("c0", "c1"), ("c0", "c2")]


@pytest.mark.parametrize("options", [{}, {"k": "scan"}, {"order": "cluster"}, {"measure": "pred"}])
def test_a_wide_matrix_and_its_top_pairs_are_those_of_each_alone(random, options):
    table = wide(random)
    both = gcor_cli.matrix(table, top=5, **options)
    np.testing.assert_allclose(both.values, gcor_cli.matrix(table, **options).values, atol=1e-12)
    assert_frame_equal(both.top_pairs.table, gcor_cli.pairs(table, k=options.get("k")).table.head(5))


def test_columns_of_very_many_levels_are_always_shortlisted(random, shortlists):
    codes = random.integers(300, size=1_000).astype(str)
    table = (
        wide(random)
        .with_columns(code=codes, copy=codes)
        .cast({"code": pl.Categorical, "copy": pl.Categorical})
    )
    assert ("code", "copy") in gcor_cli.pairs(table, top=2).table.select("x", "y").rows()
    assert shortlists[-1]


def test_a_list_that_another_pair_could_join_is_not_used(random, shortlists, monkeypatch):
    monkeypatch.setattr(pairs, "shortlist", lambda *own: shortlist(*own)._replace(ceiling=0.9))
    assert gcor_cli.pairs(wide(random), top=5).table["gcor_adj"].min() < 0.9
    assert shortlists == [None]


def test_a_rare_value_that_only_finer_bins_show_is_not_passed_over(random, monkeypatch):
    monkeypatch.setattr("gcor_cli.analyses.pairs.SHORTLISTED", 20)
    monkeypatch.setattr("gcor_cli.engine.score.shortlist.LEAST_SAVING", 1)
    values = random.normal(size=(4000, 30)) + random.normal(size=(4000, 1))
    table = pl.DataFrame(values).with_columns(rare=pl.col("column_0").rank() > 3980)
    listed = gcor_cli.pairs(table, top=1).table
    assert listed["x", "y"].row(0) == ("column_0", "rare") and listed["k"][0] > 100
