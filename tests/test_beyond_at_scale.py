"""Weights, strata and groups give the same result under a tiny budget and on a cluster."""

import re

import polars as pl
import pytest
from conftest import BIKES, assert_same_output
from polars.testing import assert_frame_equal
from test_cluster import address, pytestmark  # noqa: F401
from test_scale import squeeze  # noqa: F401

import gcor_cli

PARQUET = BIKES.with_suffix(".parquet")
COMMANDS = [
    ["pairs", "--weight", "hour", "--given", "temperature_c"],
    ["explain", "hires", "wind_ms", "--count", "hour"],
    ["pairs", "--by", "weather", "--direct"],
    ["groups", "--target", "hour"],
]


@pytest.mark.parametrize("command", [*COMMANDS, ["select", "--target", "hires"]])
def test_under_a_tiny_budget(gcor, squeeze, command):  # noqa: F811
    arguments = [command[0], PARQUET, *command[1:], "-f", "json"]
    roomy = gcor(*arguments)
    squeeze()
    found = gcor(*arguments)
    # Ranks are left out of `explain` if they do not fit.
    roomy.out = re.sub(r'"spearman": [^,}]+', '"spearman": null', roomy.out)
    assert_same_output(found, roomy)


@pytest.mark.parametrize("command", COMMANDS)
def test_on_a_cluster(gcor, address, command):  # noqa: F811
    arguments = [command[0], PARQUET, *command[1:], "-f", "json"]
    assert_same_output(gcor(*arguments, "--scheduler", address), gcor(*arguments))


def test_select_is_refused_on_a_cluster(gcor, address):  # noqa: F811
    assert gcor("select", PARQUET, "--target", "hires", "--scheduler", address).is_refusal("--scheduler")


@pytest.mark.parametrize("options", [{}, {"missing": "pairwise"}, {"weight": "w"}, {"engine": "dense"}])
def test_numbering_categories_within_strata_changes_no_score(random, monkeypatch, options):
    zone, shop = random.integers(80, size=3000), random.integers(200, size=3000)
    table = pl.DataFrame(
        {
            "zone": zone.astype(str),
            "fixed": (zone + 100).astype(str),
            "shop": [None if own < 9 else f"s{own}" for own in shop],
            "size": shop % 7 + random.random(3000),
            "w": random.integers(1, 4, 3000),
        }
    ).cast({pl.String: pl.Categorical})
    found = gcor_cli.pairs(table, given=["zone"], **options).table
    monkeypatch.setattr("gcor_cli.engine.count.MANY_CATEGORIES", 1000)
    assert_frame_equal(found, gcor_cli.pairs(table, given=["zone"], **options).table)
