import json
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, IRIS

import gcor_cli


@pytest.fixture
def families(random):
    """Three families of near copies, interleaved, with a loner and a constant."""
    roots = random.normal(size=(3, 3000))
    columns = {f"{'abc'[i % 3]}{i // 3}": roots[i % 3] + random.normal(0, 0.05, 3000) for i in range(9)}
    return pl.DataFrame({**columns, "loner": random.normal(size=3000), "same": 1})


@pytest.mark.parametrize("measure", ["gcor", "pred", "pearson"])
def test_cluster_order_keeps_families_together_and_values_with_their_names(families, measure):
    plain, ordered = (
        gcor_cli.matrix(families, measure=measure, order=order) for order in ("table", "cluster")
    )
    assert all(letter * 3 in "".join(name[0] for name in ordered.columns) for letter in "abc")
    for pair in combinations(plain.columns, 2):
        np.testing.assert_equal(plain[pair], ordered[pair])


def test_groups_and_what_to_keep(families):
    found = gcor_cli.groups(families, keep=["b2", "c*"]).groups
    assert sorted(sorted([*group.keep, *group.drop]) for group in found) == [
        [f"{c}{i}" for i in "012"] for c in "abc"
    ]
    assert sorted(len(group.keep) for group in found) == [1, 1, 3]
    assert ["b2"] in [group.keep for group in found]


def test_the_column_that_determines_the_others_is_kept(random):
    city = random.integers(40, size=5000)
    [group] = gcor_cli.groups(pl.DataFrame({"region": city // 8, "city": city}), categorical="*").groups
    assert (group.keep, group.drop) == (["city"], ["region"])


def advice(table, **options):
    [group] = gcor_cli.groups(pl.DataFrame(table), **options).groups
    return group.keep, group.drop


def test_a_pocket_is_no_reason_to_drop_a_column(random):
    x, y = random.random((2, 100_000))
    assert advice({"x": x, "y": np.where(x < 0.1, x, 0.1 + y)}, min_score=0.8) == (["x", "y"], [])


def test_the_complete_and_plain_column_is_kept(random):
    x, plane = random.normal(size=5000), random.integers(300, size=5000)
    assert advice({"gappy": np.where(np.arange(5000) % 50, x, np.nan), "whole": x}) == (["whole"], ["gappy"])
    assert advice({"row": range(5000), "year": np.arange(5000) // 1000}) == (["year"], ["row"])
    assert advice({"plane": plane, "carrier": plane % 8}, categorical="*") == (["carrier", "plane"], [])


def test_a_chain_of_links_is_not_a_group(random):
    walk = pl.DataFrame(random.normal(size=(5000, 1)) + random.normal(0, 0.3, (5000, 12)).cumsum(axis=1))
    scores, found = gcor_cli.matrix(walk, estimator="adjusted"), gcor_cli.groups(walk).groups
    assert len(found) > 1
    for group in found:
        assert min(scores[pair] for pair in combinations([*group.keep, *group.drop], 2)) == pytest.approx(
            group.weakest
        )
        assert group.weakest >= 0.9


def test_group_formats(gcor):
    assert gcor("groups", BIKES, "--drop").out == "revenue\n"
    assert json.loads(gcor("groups", BIKES, "-f", "json").out)["groups"][0]["columns"] == ["hires", "revenue"]
    assert "┬" in gcor("groups", BIKES, "--details", "-f", "table").out
    for output_format in ("csv", "markdown", "table"):
        assert "drop" in gcor("groups", BIKES, "-f", output_format).out
        assert "drop" not in gcor("groups", BIKES, "--min", 1, "-f", output_format).out


def test_a_targets_bounds_are_on_the_scale_of_pred():
    result = gcor_cli.pairs(IRIS, target="Species", k=2)
    low, high = result.bounds
    pred, gcor_high = result.table.select("pred_xy_adj", "ci_high").to_numpy().T
    assert (low < pred).all() and (pred < high).all() and (high < gcor_high).all()


@pytest.mark.parametrize(
    "command", [["matrix"], ["pairs"], ["pairs", "--target", "$y$"], ["explain", "<x>", "$y$"]]
)
def test_images(gcor, command):
    pl.DataFrame({"<x>": range(100), "$y$": range(100), "$\\bad{$": [0, 1] * 50}).write_parquet("t.parquet")
    for name in ("a.png", "a.svg"):
        assert gcor(command[0], "t.parquet", *command[1:], "-o", name).code == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    words = " ".join(ElementTree.parse("a.svg").getroot().itertext())
    assert "<x>" in words and "$y$" in words


def test_an_image_without_the_extra(gcor, monkeypatch):
    monkeypatch.setattr("gcor_cli.present.find_spec", lambda name: None)
    assert gcor(IRIS, "-o", "a.png").is_refusal("pip install '.[plot]'")
