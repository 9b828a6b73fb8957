"""`--count` gives the result of the expanded table, and `--weight` that of a survey."""

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, assert_same_output

import gcor_cli
from benchmarks import beyond_studies


@pytest.fixture
def counted(random, tmp_path):
    table = pl.read_csv(BIKES).drop("record").gather_every(7)
    table = table.with_columns(n=random.integers(9, size=table.height), word=pl.format("w{}", pl.row_index()))
    table.write_parquet(tmp_path / "counted.parquet")
    table[np.arange(table.height).repeat(table["n"])].drop("n").write_parquet(tmp_path / "expanded.parquet")


@pytest.mark.parametrize(
    "command",
    [
        ["matrix", "--engine", "dense"],
        ["matrix", "-m", "spearman", "--engine", "polars"],
        ["pairs", "--missing", "pairwise", "-k", "scan"],
        ["pairs", "--missing", "casewise", "--where", "hour > 3", "--via"],
        ["pairs", "--target", "wind_ms"],
        ["pairs", "--given", "temperature_c"],
        ["pairs", "--by", "operator"],
        ["explain", "wind_ms", "hires"],
        ["select", "--target", "hires", "--exclude", "revenue"],
        ["columns"],
        ["groups", "--min", 0.7],
    ],
)
def test_counts_give_the_result_of_the_expanded_table(gcor, counted, command):
    name, *rest = command
    # To the tests, the expanded rows would be copies.
    rest += ["--time", "none", "--unit", "none"] * (name not in ("columns", "groups", "check"))
    found = gcor(name, "counted.parquet", *rest, "--count", "n", "-f", "json")
    found.out = found.out.replace('"count": "n"', '"count": null')
    assert_same_output(found, gcor(name, "expanded.parquet", *rest, "-f", "json"))


def test_billions_of_rows_cost_no_more_than_their_table():
    table = pl.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [3 * 10**9, 10**9, 10**9, 3 * 10**9]})
    result = gcor_cli.matrix(table, count="n")
    assert (result.run.n, result["x", "y"]) == (8 * 10**9, pytest.approx(np.sqrt(2 * (1 - 1 / 1.25))))


def test_equal_weights_change_nothing(gcor):
    pl.read_csv(BIKES).with_columns(w=2.5).write_parquet("t.parquet")
    found = gcor("pairs", "t.parquet", "--weight", "w", "-f", "json")
    found.out = found.out.replace('"weight": "w"', '"weight": null')
    assert_same_output(found, gcor("pairs", BIKES, "-f", "json"))


def test_weights_undo_a_biased_sample(random):
    x, y = random.normal(size=(2, 40_000))
    chance = np.where(x * y > 0, 1, 0.2)
    sample = pl.DataFrame({"x": x, "y": y, "w": 1 / chance}).filter(random.random(40_000) < chance)
    plain, weighted = gcor_cli.pairs(sample, exclude="w"), gcor_cli.pairs(sample, weight="w")
    assert weighted.table["gcor_adj"].item() < 0.1 < 0.5 < plain.table["gcor_adj"].item()
    assert abs(weighted.table["pearson"].item()) < 0.03
    assert weighted.run.n == round(sample["w"].sum() ** 2 / (sample["w"] ** 2).sum())


def test_weights_keep_the_false_alarm_rate():
    assert 0.02 <= beyond_studies.weighted_false_alarms(5000, 60) <= 0.07


@pytest.mark.parametrize(
    ("value", "flags", "phrase"),
    [
        ("-1", ["--weight", "w"], "is -1 in row 3,"),
        ("", ["--weight", "w", "--where", "x > 1"], "is missing in row 3,"),
        ("1.5", ["--count", "w"], "whole number"),
        ("1", ["--count", "y"], "does not hold numbers"),
        ("1", ["--count", "w", "--weight", "w"], "cannot go together"),
        ("1", ["--count", "w", "--sample", 2], "--sample does not work"),
    ],
)
def test_bad_weights(gcor, write, value, flags, phrase):
    assert gcor(write(f"x,y,w\n1,a,2\n2,b,1\n3,a,{value}\n"), *flags).is_refusal(phrase)


@pytest.mark.parametrize(("heavy_rows", "weight"), [(200, 5.0), (40, 20.0)])
def test_an_undersampled_group_is_not_related_to_noise(random, heavy_rows, weight):
    is_heavy = np.arange(2000) < heavy_rows
    noise = {f"c{number}": random.normal(size=2000) for number in range(100)}
    table = pl.DataFrame({"group": is_heavy, "w": np.where(is_heavy, weight, 1), **noise})
    p = gcor_cli.pairs(table, weight="w", target="group").to_polars()["p_value"]
    assert len(p) == 100
    assert (p < 0.05).mean() <= 0.1
    assert gcor_cli.select(table, "group", weight="w").selected == []
