import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, ROOT

import gcor_cli
from benchmarks import gate_studies
from gcor_cli.gate.baseline import load

TABLE = pl.read_csv(BIKES)
VERSION_1 = ROOT / "tests" / "data" / "baseline-v1.json"


def drift(table, **options):
    return gate_studies.drift_findings(gcor_cli.baseline(TABLE, **options), table)


def test_version_1_opens_whole(gcor):
    assert "".join(load(VERSION_1).lines()) == VERSION_1.read_text()
    assert gcor("check", BIKES, "--baseline", VERSION_1, "--max-drift", 0).code == 0


def test_the_file_is_stable_and_holds_no_value(gcor):
    text = gcor("baseline", BIKES).out
    TABLE.sample(fraction=1, shuffle=True, seed=1).select(reversed(TABLE.columns)).write_parquet(
        "other.parquet"
    )
    assert gcor("baseline", "other.parquet", "--where", "weather <> 'secret'").out == text
    disguised = TABLE.with_columns(pl.col(pl.Float64, pl.Int64) * 3 + 1000, pl.col("weather") + "x")
    assert "".join(gcor_cli.baseline(disguised).lines()) == text


@pytest.mark.parametrize("options", [{}, {"k": "scan"}, {"missing": "pairwise"}, {"missing": "casewise"}])
def test_a_smaller_sample_in_other_units_passes(options):
    assert drift(TABLE.sample(1000, seed=1).with_columns(pl.col("temperature_c") * 1.8 + 32), **options) == []


@pytest.mark.parametrize(
    ("change", "column", "phrase"),
    [
        (pl.col("temperature_c").shuffle(1), "temperature_c", "changed against"),
        (-pl.col("revenue"), "revenue", "now falls"),
        (pl.format("h{}", "hour").alias("hour"), "hour", "was numeric, and is now categorical"),
        (pl.lit("x").alias("operator"), "operator", "now constant"),
        (pl.lit(None).alias("hires"), "hires", "now empty"),
        (pl.when(pl.int_range(pl.len()) < 5).then("hires"), "hires", "nearly constant"),
        (pl.col("revenue").alias("operator").round().cast(pl.String) + "x!", "operator", "changed against"),
    ],
)
def test_one_broken_column_is_one_finding(change, column, phrase):
    [finding] = drift(TABLE.with_columns(change))
    assert finding.x == column and phrase in finding.message


def test_columns_that_come_and_go(gcor):
    [finding] = drift(TABLE.drop("hour").with_columns(new=pl.col("hires")))
    assert (finding.x, finding.y) == ("hour", None)
    assert gcor("check", BIKES, "--baseline", VERSION_1, "--exclude", "hour").code == 0


def test_forced_kinds_are_pinned():
    assert drift(TABLE, categorical=["hour", "record"]) == []


def test_an_allowed_pair_may_drift(gcor):
    TABLE.with_columns(pl.col("revenue").shuffle(1)).write_csv("new.csv")
    flags = ["check", "new.csv", "--baseline", VERSION_1]
    assert (gcor(*flags).code, gcor(*flags, "--allow", "revenue", "*").code) == (1, 0)


@pytest.mark.parametrize("seed", range(10))
def test_simulated_samples(seed):
    assert not gate_studies.cries_wolf(seed, 2000)
    assert gate_studies.catches_shuffle(seed, 6000) == (True, True)


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "Upgrade gcor"),
        (lambda text: text[:-200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "not made by"),
        (lambda text: text.replace('["date", "hires"', '["date", "hour"'), "damaged"),
        (lambda text: text.replace(", 0.9", ", 9."), "damaged"),
        (lambda text: text.replace('"used"', '"odd"'), "damaged"),
        (lambda text: text.replace('"keep"', '"other"'), "--missing"),
    ],
)
def test_an_unreadable_baseline(gcor, write, damage, phrase):
    assert gcor("check", BIKES, "--baseline", write(damage(VERSION_1.read_text()), "b.json")).is_refusal(
        phrase
    )


@pytest.mark.parametrize(
    ("flags", "phrase"), [(["-k", 3], "pins -k 10"), (["--sample", 100], "Too few rows")]
)
def test_an_unfair_comparison_is_refused(gcor, flags, phrase):
    assert gcor("check", BIKES, "--baseline", VERSION_1, *flags).is_refusal(phrase)


def test_diff_takes_tables_and_baselines_alike(gcor):
    TABLE.with_columns(pl.col("depot_kwh").shuffle(1)).rename({"operator": "firm"}).write_csv("new.csv")
    gcor("baseline", "new.csv", "-o", "new.json")
    for old in (BIKES, VERSION_1):
        for new in ("new.csv", "new.json"):
            changes = json.loads(gcor("diff", old, new, "-f", "json").out)["changes"]
            assert [(change["change"], change["x"], change["y"]) for change in changes[:3]] == [
                ("vanished", "operator", None),
                ("added", "firm", None),
                ("moved", "depot_kwh", "temperature_c"),
            ]
            assert (np.diff([change["delta"] for change in changes[2:]]) >= 0).all()
    for output_format in ("table", "csv", "markdown"):
        assert "depot_kwh" in gcor("diff", BIKES, "new.csv", "-f", output_format).out
        assert "depot_kwh" not in gcor("diff", BIKES, BIKES, "-f", output_format).out


def test_baselines_with_other_settings_do_not_compare(gcor):
    gcor("baseline", BIKES, "-k", 4, "-o", "coarse.json")
    assert gcor("diff", VERSION_1, Path("coarse.json")).is_refusal("different settings")
