"""What the report holds, without a browser."""

import json
import re
import sys

import numpy as np
import polars as pl
import pytest
from conftest import BIKES
from test_memory import output_and_peak

import gcor_cli
from gcor_cli.analyses import report as reports
from gcor_cli.present.as_html import ASSETS
from gcor_cli.present.page.packing import UNDEFINED, hundredths


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def test_scores_are_rounded_once(random):
    scores = np.concatenate([[0.12496, 0.005, 0.475, -0.004], random.uniform(-1, 1, 1000).round(3)])
    assert hundredths(scores).tolist() == [round(float(f"{score:.2f}") * 100) for score in scores]
    assert hundredths(np.array([np.nan])) == UNDEFINED


def test_the_pairs_are_those_of_pairs():
    pairs = gcor_cli.report(BIKES).to_polars()
    assert pairs.drop("direct").equals(gcor_cli.pairs(BIKES, via=True).table)
    assert pairs.filter("direct")["x", "y"].equals(gcor_cli.pairs(BIKES, direct=True).table["x", "y"])


def test_the_target_is_kept_and_its_pairs_have_one_score():
    bikes = pl.read_csv(BIKES).with_columns(revenue=pl.when(pl.int_range(5000) % 50 > 0).then("revenue"))
    report, predictors = gcor_cli.report(bikes, target="revenue"), gcor_cli.pairs(bikes, target="revenue")
    own = report.pairs.filter((pl.col("x") == "revenue") | (pl.col("y") == "revenue"))
    assert (
        own.drop("via", "remains", "direct").sort("x").equals(predictors.table.sort("x"))
        and report.pairs.height == 45
    )
    assert report.grids["hour", "revenue"].counts.sum() == 4900
    assert ["revenue" in group.keep for group in report.groups.groups] == [True]


def test_every_column_keeps_the_grids_of_its_closest_partners(random, monkeypatch):
    monkeypatch.setattr(reports, "STRONGEST_GRIDS", 3)
    monkeypatch.setattr(reports, "GRIDS_FOR_EACH_FLAG", 1)
    report = gcor_cli.report(pl.DataFrame(random.normal(size=(200, 30))))
    assert len(report.grids) < 200
    for name in report.columns:
        own = report.pairs.filter((pl.col("x") == name) | (pl.col("y") == name))
        assert set(own.head(5).select("x", "y").rows()) <= set(report.grids)


def test_only_the_strongest_pairs_are_tested_for_being_direct(monkeypatch):
    whole = gcor_cli.report(BIKES).pairs["direct", "via"]
    monkeypatch.setattr(reports, "TESTED_LINKS", 10)
    some = gcor_cli.report(BIKES).pairs["direct", "via"]
    is_tested = some["direct"] | some["via"].is_not_null()
    assert is_tested.sum() == 10 and is_tested[:5].all()
    assert some.filter(is_tested).equals(whole.filter(is_tested))


def test_grids_show_the_shape():
    bands = ["0-4", "5-9", "10-14", "15-19"]
    toys = ["rattle", "bike", "phone", "car"]
    report = gcor_cli.report(pl.DataFrame({"age": [*bands, None] * 30, "toy": [*toys, "car"] * 30}))
    grid = report.grids["age", "toy"]
    assert grid.x_labels == [*bands, "(missing)"]
    assert grid.y_labels == toys and grid.counts.diagonal().tolist() == [30] * 4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--where", "hour > 6"], "rows where hour > 6"),
        (["--sample", 1000], "sample of 1,000 rows"),
        (["--exclude", "rain_mm"], "1 column: 'rain_mm'"),
        (["--columns", "h*"], "9 columns"),
        (["--missing", "casewise"], "missing value in any column"),
    ],
)
def test_a_subset_is_named(gcor, options, words):
    [sentence] = data_of(gcor("report", BIKES, *options).out)["subset"]
    assert words in sentence


def test_a_sample_of_everything_is_no_subset(gcor):
    assert data_of(gcor("report", BIKES, "--sample", 9000).out)["subset"] == []


def test_counted_rows_give_the_page_of_the_rows_that_they_stand_for(random):
    table = pl.DataFrame({"x": random.normal(size=80), "times": random.integers(1, 30, 80)})
    table = table.with_columns(y=pl.when(pl.col("x") < 1).then(pl.col("x").abs()), z=pl.col("x") > 0)
    expanded = table[np.repeat(np.arange(80), table["times"])].drop("times")
    counted, plain = gcor_cli.report(table, count="times"), gcor_cli.report(expanded)
    assert counted.profiles == plain.profiles and not counted.left_out
    assert {pair: grid.counts.tolist() for pair, grid in counted.grids.items()} == {
        pair: grid.counts.tolist() for pair, grid in plain.grids.items()
    }


def test_a_weighted_page_says_so(gcor):
    data = data_of(gcor("report", BIKES, "--weight", "hires").out)
    assert "weighted by hires" in data["weighting"] and data["subset"] == []
    for profile in data["profiles"]:
        assert profile["rows"] == 5000
        assert not profile["counts"] or sum(profile["counts"]) == pytest.approx(data["rows"], abs=1)


def test_select_needs_a_target(gcor):
    assert gcor("report", BIKES, "--select").is_refusal("--select needs a --target")


def test_no_values(gcor):
    pay = [str(987654 + row) for row in range(99)]
    table = pl.DataFrame({"who": ["Zelda"] * 50 + ["zelda"] * 25 + ["Midna"] * 25, "pay": [*pay, "secret"]})
    table.with_columns(
        free=pl.when(pl.col("who") == "Zelda").then(pl.lit("Hyrule")).otherwise(pl.lit("Gerudo"))
    ).write_csv("t.csv")
    rules = ["--max-gcor", 0.5, "--target", "who", "--max-pred", 0.9, "--by", "free", "--select"]
    arguments = ["report", "t.csv", *rules, "--where", "who <> 'Ganon'"]
    shown, hidden = gcor(*arguments).out, gcor(*arguments, "--no-values").out
    for value in ("Zelda", "Midna", "987654", "secret", "Ganon", "Gerudo"):
        assert value in str(data_of(shown)) and value not in str(data_of(hidden))


def test_without_values_a_finding_names_its_group_by_number(gcor, random):
    x, noise = random.normal(size=(2, 900))
    shop = pl.Series(["Hyrule", "Gerudo", None] * 300)
    for label, number in (("Gerudo", 1), ("Hyrule", 2), (None, 3)):
        pl.DataFrame({"shop": shop, "x": x, "y": np.where(shop.eq_missing(label), x, noise)}).write_csv(
            "t.csv"
        )
        data = data_of(gcor("report", "t.csv", "--by", "shop", "--max-gcor", 0.95, "--no-values").out)
        [finding] = data["verdict"]["rules"][0]["findings"]
        [copied] = [group["label"] for group in data["by"]["groups"] if group["strongest"][0][2] == 1]
        assert finding["text"].startswith(f"{copied}: ") and copied == f"group {number}"


def test_the_scripts_define_what_their_types_declare(gcor):
    page, types = gcor("report", BIKES).out, (ASSETS / "scripts" / "typed" / "shared.d.ts").read_text("utf-8")
    declared = re.findall(r"declare \w+ (\w+)", types)
    assert declared and set(declared) <= set(re.findall(r"(?m)^(?:const|function) (?:\{ )?(\w+)", page))
    assert set(re.findall(r"(?m)^  (\w+)", re.search(r"(?s)Payload \{(.*?)\n\}", types)[1])) <= set(
        data_of(page)
    )


def test_a_report_too_large_for_the_budget_is_refused_with_its_size(gcor):
    pl.DataFrame(np.eye(20, 2000)).write_parquet("wide.parquet")
    assert gcor("report", "wide.parquet", "--memory", "400M").is_refusal("2,000 columns needs about", "400M")


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
def test_the_widest_report_that_the_budget_admits_holds_it(tmp_path, random):
    path, page = tmp_path / "wide.parquet", tmp_path / "wide.html"
    columns = int((2 * (150e6 - reports.FIXED_BYTES) / reports.BYTES_PER_PAIR) ** 0.5)
    pl.DataFrame(random.normal(size=(500, columns))).write_parquet(path)
    _, peak = output_and_peak("report", path, "--memory", "400M", "-o", page)
    assert peak <= 400 * 10**6
    assert page.stat().st_size / columns**2 < 20e6 / 1000**2


def test_without_values_there_is_no_series_and_no_constant(gcor, random):
    pay = 987_000 + random.normal(size=200).cumsum().round(2)
    days = np.arange(200).astype("datetime64[D]")
    pl.DataFrame({"day": days, "pay": pay, "with_bonus": pay + 4321.5}).write_csv("t.csv")
    shown, hidden = (str(data_of(gcor("report", "t.csv", *own).out)) for own in ([], ["--no-values"]))
    for value in ("1970-01-01", "987000.0", "4321.5"):
        assert value in shown and value not in hidden
