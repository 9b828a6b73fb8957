"""The gate that learns from past batches, on a made-up shop's daily orders."""

import json
import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gcor_cli
from gcor_cli.core.options import Resources
from gcor_cli.execute import Store
from gcor_cli.execute.budget import Budget
from gcor_cli.gate.baseline.file import lines, load
from gcor_cli.gate.sample.ranks import Sample, ranked
from gcor_cli.rules import Drift

ROW = pl.int_range(pl.len())


def orders(day, rows=None):
    """The shop grows, is quiet at weekends, and has warm and cold spells."""
    random, when = np.random.default_rng(day), date(2025, 1, 6) + timedelta(day)
    rows = rows or int((500 + 4 * day) * (0.7 if when.weekday() > 4 else 1))
    shop, weight = random.integers(40, size=rows), random.lognormal(2, 0.8, rows)
    return pl.DataFrame(
        {
            "id": 10_000 * day + np.arange(rows),
            "date": [when] * rows,
            "month": when.month,
            "shop": [f"secret shop {number}" for number in shop],
            "region": [f"secret region {number % 5}" for number in shop],
            "weight": weight.round(2),
            "postage": (300 + 40 * weight * random.lognormal(0, 0.1, rows)).round(),
            "warmth": random.normal(20 + 8 * np.sin(day / 9), 3, rows).round(1),
            "coupon": pl.Series(
                np.where(random.random(rows) < 0.03, np.nan, random.random(rows)), nan_to_null=True
            ),
        }
    )


def days(span):
    return pl.concat(map(orders, span))


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baselines")
    settings = {"batches": {"batch": "date:day"}, "one": {}, "groups": {"batch": "date:day", "by": "region"}}
    for name, options in settings.items():
        gcor_cli.baseline(days(range(14)), **options).save(folder / f"{name}.json")
    return {name: folder / f"{name}.json" for name in settings}


def findings(table, baseline, **options):
    return gcor_cli.check(table, [Drift(baseline)], **options).findings


def on(share, name, value):
    return pl.when(100 * share > ROW % 100).then(value).otherwise(name).alias(name)


@pytest.mark.parametrize("name", ["batches", "one", "groups"])
def test_healthy_days_pass(baselines, name):
    verdict = gcor_cli.check(days(range(14, 74)), [Drift(baselines[name])], batch="date:day")
    assert verdict.findings == [] and [batch.passed for batch in verdict.batches] == [True] * 60


@pytest.mark.parametrize("rows", [30, 60, 200, 30_000])
def test_a_batch_of_any_size_is_judged(baselines, rows):
    assert findings(orders(20, rows), baselines["one"]) == []
    [finding] = findings(orders(20, rows).with_columns(on(0.9, "weight", None)), baselines["one"])
    assert (finding.cause, finding.x) == ("missing", "weight")


FAULTS = [
    (on(0.2, "postage", pl.col("postage").shuffle(1)), "weakened", "postage", "relation with 'weight'"),
    (on(0.01, "region", pl.lit("secret region 9")), "lookup", "region", "broken in 1% of rows, usually 0%"),
    ((1300 - pl.col("postage")).clip(200).alias("postage"), "turned", "postage", "now falls with 'weight'"),
    (on(0.3, "weight", pl.col("weight") * 100), "scale", "weight", "times larger"),
    (on(0.3, "warmth", pl.col("warmth") / 100), "scale", "warmth", "times smaller"),
    (pl.col("postage") * 100, "scale", "postage", "about 100 times larger"),
    (on(0.4, "weight", None), "missing", "weight", "41% missing, usually 0%"),
    (on(1, "id", None), "missing", "id", "100% missing"),
    (on(0.3, "weight", 0), "default", "weight", "one value fills 31%"),
    (on(0.04, "weight", pl.lit("oops")), "unreadable", "weight", "4% unreadable"),
    (on(0.6, "weight", pl.format("x{}y", ROW % 7)), "unreadable", "weight", "unreadable"),
    (pl.format("w{}", "weight").alias("weight"), "kind", "weight", "was numeric, and is now categorical"),
    (on(0.02, "id", pl.col("id") + 50), "key", "id", "no longer a key"),
    ((pl.col("postage") * 2.2).round(), "scale", "postage", "times larger"),
    (on(0.1, "weight", -pl.col("weight")), "sign", "weight", "10% negative, usually 0%"),
    (on(0.05, "postage", -999), "sign", "postage", "5% negative"),
    (
        pl.when(ROW == 7).then(1e9).otherwise("postage").alias("postage"),
        "outlier",
        "postage",
        "largest value",
    ),
    (on(0.08, "coupon", 3 + pl.col("coupon")), "outlier", "coupon", "far outside"),
    (((pl.col("coupon") - 0.5) / 10 + 0.46), "spread", "coupon", "narrower"),
    (on(0.03, "weight", None), "missing", "weight", "3% missing, usually 0%"),
    (on(0.3, "shop", pl.col("shop").str.to_uppercase()), "spelling", "shop", "in capitals"),
    (on(0.1, "shop", pl.col("shop").str.replace("e", "Ã©")), "garbled", "shop", "garbled"),
    (pl.col("region").replace("secret region 1", "secret region 7"), "labels", "region", "new or rare"),
    (on(0.2, "date", date(1970, 1, 1)), "dates", "date", "far from the usual"),
    (pl.col("warmth").alias("weight"), "copy", "weight", "copy of 'warmth'"),
    (
        [pl.col("weight").alias("postage"), pl.col("postage").alias("weight")],
        "swapped",
        "postage",
        "'weight'",
    ),
]


@pytest.mark.parametrize("name", ["batches", "one"])
@pytest.mark.parametrize(("change", "cause", "column", "phrase"), FAULTS)
def test_one_fault_is_one_finding_that_names_it(baselines, name, change, cause, column, phrase):
    [finding] = findings(orders(21).with_columns(change), baselines[name])
    assert (finding.cause, finding.x, finding.severity) == (cause, column, "error")
    assert phrase in finding.message


def test_faults_of_the_whole_batch(baselines):
    today = orders(21)
    [doubled], [cut] = (
        findings(table, baselines["batches"]) for table in (pl.concat([today] * 2), today[:190])
    )
    assert (doubled.x, doubled.message) == (None, "50% of the rows are duplicates, usually 0%")
    assert cut.message == "190 rows, usually 364 to 544"
    assert cut.history.values == [orders(day).height for day in range(14)]
    assert cut.value == 190 < cut.limit == cut.history.low < 364
    assert [finding.cause for finding in findings(today[:5], baselines["batches"])] == ["rows"]
    assert findings(today[:5], baselines["one"]) == []
    assert [
        own.cause for own in findings(today[:12].with_columns(on(1, "weight", None)), baselines["one"])
    ] == ["missing"]


def test_the_same_rows_again_are_a_warning_in_any_order_and_format(baselines, gcor):
    orders(3).reverse().select(reversed(orders(3).columns)).write_csv("again.csv")
    outcome = gcor("check", "again.csv", "--baseline", baselines["batches"])
    assert outcome.code == 0 and "already holds" in outcome.out
    assert gcor("check", "again.csv", "--baseline", baselines["batches"], "--strict").code == 1
    assert findings(orders(3).with_columns(on(0.01, "warmth", 21)), baselines["batches"]) == []


def test_columns_that_come_and_go(baselines):
    gone, new = findings(orders(21).rename({"weight": "mass"}), baselines["batches"])
    assert [(own.cause, own.x, own.severity) for own in (gone, new)] == [
        ("vanished", "weight", "error"),
        ("added", "mass", "warn"),
    ]


@pytest.mark.parametrize("broken", [orders(21).drop("id"), orders(21).with_columns(on(0.5, "id", None))])
@pytest.mark.parametrize("options", [{"allow": [("id", "*")]}, {"columns": ["shop", "region"]}])
def test_a_column_can_be_allowed_or_left_out(baselines, broken, options):
    assert findings(broken, baselines["batches"]) and findings(broken, baselines["batches"], **options) == []


def test_allowing_a_pair_leaves_its_columns_judged(baselines):
    allow, today = [("weight", "postage")], orders(21)
    assert findings(today.with_columns(pl.col("weight").shuffle(1)), baselines["batches"], allow=allow) == []
    assert findings(today.with_columns(pl.col("weight") * 100), baselines["batches"], allow=allow)


def test_a_relation_that_only_moves_fails_only_with_a_limit(baselines):
    today = orders(21).with_columns(pl.col("warmth") + pl.col("coupon").fill_null(0.5) * 15)
    assert findings(today, baselines["batches"]) == []
    [finding] = gcor_cli.check(today, [Drift(baselines["batches"], limit=0.1)]).findings
    [change] = gcor_cli.diff(baselines["batches"], today).changes
    assert {finding.x, finding.y} == {change.x, change.y} == {"warmth", "coupon"}


def test_the_file_holds_no_value_and_ignores_the_order_of_rows(baselines):
    assert "secret" not in baselines["groups"].read_text() and "2025" not in baselines["one"].read_text()
    shuffled = days(range(14)).sample(fraction=1, shuffle=True, seed=1)
    assert "".join(lines(gcor_cli.baseline(shuffled, batch="date:day"))) == baselines["batches"].read_text()


def test_the_file_stays_small():
    random = np.random.default_rng(1)
    shared = random.normal(size=(12_000, 1)) + 0.3 * random.normal(size=(12_000, 50))
    values = np.where(random.random(shared.shape) < 0.05, np.nan, (shared * 9).round())
    table = pl.DataFrame(values, [f"measurement_{at}" for at in range(50)]).with_columns(day=ROW // 200)
    assert len("".join(lines(gcor_cli.baseline(table, batch="day")))) < 400_000


def learned(path="b.json"):
    document = json.loads(Path(path).read_text())["learned"]
    return document, {
        (name, *columns): values for name, columns, *_, values in document["records"][""]["history"]
    }


@pytest.mark.parametrize("flags", ["day=*/part.csv --batch file", "lake --batch day"])
def test_files_and_partitions_are_batches(gcor, write, flags):
    for day in range(5):
        for folder in ("", "lake/"):
            write(orders(day).write_csv(), f"{folder}day={day}/part.csv")
    gcor("baseline", *flags.split(), "--exclude", "day", "-o", "b.json")
    assert learned()[1][("rows",)] == [500, 504, 508, 512, 516]
    assert gcor("check", write(orders(8).write_csv()), "--baseline", "b.json", "-q").out == ""


def test_a_period_that_is_covered_in_part_has_no_row_count(gcor, write):
    path = write(days(range(5, 30)).write_csv())
    gcor("baseline", path, "--batch", "date:week", "-o", "b.json")
    assert ["is_unfinished" in batch for batch in learned()[0]["batches"]] == [
        True,
        False,
        False,
        False,
        True,
    ]
    assert gcor("check", path, "--baseline", "b.json", "--batch", "date:week").code == 0


def test_appending_keeps_a_window_and_counts_a_batch_once(gcor, write):
    gcor("baseline", write(orders(0).write_csv()), "--window", 3, "-o", "b.json")
    for day in (1, 2, 3, 3, 4):
        assert gcor("baseline", write(orders(day).write_csv()), "--append", "-o", "b.json").code == 0
    document, history = learned()
    assert history[("rows",)] == [508, 512, 516] and not any("is_part" in own for own in document["batches"])
    assert findings(orders(35), "b.json") == []
    assert [finding.cause for finding in findings(orders(9).with_columns(FAULTS[1][0]), "b.json")] == [
        "lookup"
    ]


def test_forgetting_accepts_a_change_in_one_column(gcor, write, baselines):
    write(baselines["batches"].read_text(), "b.json")
    new, later = (orders(day).with_columns(pl.col("weight") * 1000).drop("coupon") for day in (14, 15))
    assert gcor("baseline", write(new.write_csv()), "--append", "-o", "b.json").is_refusal(
        "'coupon'", "--forget"
    )
    assert gcor("baseline", "--forget", "weight", "--forget", "coupon", "-o", "b.json").code == 0
    assert findings(new, "b.json") == []
    assert gcor("baseline", write(new.write_csv()), "--append", "-o", "b.json").code == 0
    assert findings(later, "b.json") == []
    old = orders(16).drop("coupon").with_columns(on(0.5, "warmth", None))
    assert {finding.x for finding in findings(old, "b.json")} == {"weight", "warmth"}


def test_a_replay_names_the_batch_and_a_command_that_runs(gcor, write, baselines):
    week = pl.concat([orders(20), orders(21).with_columns(FAULTS[0][0]), orders(22, 10), orders(23)])
    flags = ["check", write(week.write_csv()), "--baseline", baselines["one"], "--batch", "date:day"]
    flags += ["--require", "weight", "postage", 0.3]
    outcome, document = gcor(*flags), json.loads(gcor(*flags, "-f", "json").out)
    assert [line[:15] for line in outcome.lines[:4]] == [
        f"{mark} 2025-01-{day}"
        for mark, day in zip(("pass", "FAIL", "warn", "pass"), range(26, 30), strict=True)
    ]
    assert outcome.code == 1 and "1 of 4 batches failed, and 1 could not be judged" in outcome.out
    assert [batch["passed"] for batch in document["batches"]] == [True, False, None, True]
    shown = gcor(*shlex.split(document["findings"][0]["explain"])[1:], "-f", "json")
    assert json.loads(shown.out)["n"] == orders(21).height


def test_one_broken_group_is_caught_and_named(baselines):
    is_hit = pl.col("region") == "secret region 3"
    today = orders(21).with_columns(pl.when(~is_hit | (ROW % 5 > 1)).then("coupon"))
    assert findings(today, baselines["batches"]) == []
    [finding] = findings(today, baselines["groups"], by="region")
    assert (finding.group, finding.cause, finding.x) == ("secret region 3", "missing", "coupon")
    *_, finding = findings(orders(21).filter(~is_hit), baselines["groups"])
    assert finding.cause == "rows" and finding.group.startswith("(gone")
    [finding] = findings(orders(21).with_columns(pl.col("weight") * 100), baselines["groups"])
    assert finding.group is None


def test_other_rules_hold_in_each_group(gcor, write):
    is_hit = pl.col("region") == "secret region 3"
    table = days(range(4)).with_columns(pl.when(is_hit).then(pl.col("weight").shuffle(1)).otherwise("weight"))
    flags = ["check", write(table.write_csv()), "--require", "weight", "postage", 0.5, "-f", "json"]
    assert gcor(*flags).code == 0
    [finding] = json.loads(gcor(*flags, "--by", "region").out)["findings"]
    assert finding["group"] == "secret region 3"
    shown = json.loads(gcor(*shlex.split(finding["explain"])[1:], "-f", "json").out)
    assert shown["gcor_adj"] == pytest.approx(finding["value"])


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--batch dat", "'date'"),
        ("--batch date:year", "hour, day, week, month"),
        ("--batch shop:day", "no dates"),
        ("--batch id", "no batch has"),
        ("--append --replace -o b.json", "--replace"),
        ("--append", "-o"),
        ("--append -o gone.json", "Cannot read the baseline"),
        ("--window 1", "--window"),
        ("--by region --exclude region", "--by"),
    ],
)
def test_what_cannot_be_learned(gcor, write, flags, phrase):
    assert gcor("baseline", write(orders(0).write_csv()), *flags.split()).is_refusal(phrase)


def test_groups_must_have_been_learned(baselines):
    with pytest.raises(gcor_cli.GcorError, match="made without `by`"):
        findings(orders(21), baselines["batches"], by="region")


def test_a_stub_at_the_end_of_the_history_is_not_the_usual_size(tmp_path):
    gcor_cli.baseline(pl.concat([days(range(8)), orders(8, 40)]), batch="date:day").save(tmp_path / "b.json")
    assert [finding.cause for finding in findings(orders(9, 150), tmp_path / "b.json")] == ["rows"]


def test_columns_that_go_missing_together_are_one_finding(baselines):
    today = orders(21).with_columns(on(0.5, name, None) for name in ("shop", "region", "weight"))
    [finding] = findings(today, baselines["batches"])
    assert finding.message == "'region': 51% missing, usually 0%; so are 'shop', 'weight'"


def test_an_odd_exception_to_a_lookup_is_a_warning(baselines):
    today = orders(21).with_columns(
        pl.when(ROW < 3).then(pl.lit("elsewhere")).otherwise("region").alias("region")
    )
    [finding] = findings(today, baselines["batches"])
    assert (finding.cause, finding.severity) == ("lookup", "warn")


def test_a_moderate_relation_fails_only_when_it_collapses(tmp_path):
    def table(day, tie):
        x, noise = np.random.default_rng(day).normal(size=(2, 2000))
        return pl.DataFrame({"x": x, "y": tie * x + noise, "day": day})

    gcor_cli.baseline(pl.concat(table(day, 1.1) for day in range(8)), batch="day").save(
        path := tmp_path / "b.json"
    )
    assert findings(table(9, 0.9), path) == []
    assert [finding.cause for finding in findings(table(9, 0), path)] == ["weakened"]


def test_snapshots_of_mostly_the_same_rows_are_healthy(tmp_path):
    ledger = orders(0, 3000).drop("date", "month")
    snapshots = pl.concat(ledger[: 2000 + 20 * day].with_columns(day=day) for day in range(30))
    gcor_cli.baseline(snapshots.filter(pl.col("day") < 8), batch="day").save(path := tmp_path / "b.json")
    assert findings(snapshots.filter(pl.col("day") >= 8), path, batch="day") == []


@pytest.mark.parametrize(
    ("change", "unjudged"),
    [
        ("0.csv --forget weight", ["weight"]),
        ("0.csv --forget '*'", orders(0).columns),
        ("1.csv --batch region", ["region"]),
    ],
)
def test_an_appended_baseline_opens_when_a_column_has_lost_its_history(gcor, write, change, unjudged):
    for day in (0, 1):
        write(orders(day).write_csv(), f"{day}.csv")
    gcor("baseline", "0.csv", "-o", "b.json")
    assert gcor("baseline", *shlex.split(change), "--append", "-o", "b.json").code == 0
    assert set(orders(0).columns) - set(load("b.json").judged) == set(unjudged)


def test_a_replay_that_judges_nothing_is_not_a_pass(baselines):
    with pytest.raises(gcor_cli.GcorError, match="no statistic to judge"):
        findings(days([20, 21]).with_columns(new=ROW), baselines["one"], columns=["new"], batch="date:day")


def test_a_warning_in_a_group_does_not_hide_a_failure_of_the_whole(tmp_path):
    def rows(group, day, wrong=0):
        shop = np.random.default_rng([day, ord(group)]).integers(40, size=2000)
        region = np.where(np.arange(2000) < wrong, 4 - shop % 4, shop % 5)
        return pl.DataFrame({"shop": shop, "region": region, "group": group, "day": day}).cast(pl.String)

    history = pl.concat(rows(group, day) for day in range(5) for group in "abc")
    gcor_cli.baseline(history, batch="day", by="group").save(path := tmp_path / "b.json")
    today = pl.concat([rows("a", 5, wrong=6), rows("b", 5), rows("c", 5), rows("d", 5, wrong=200)])
    assert {(own.cause, own.severity, own.group) for own in findings(today, path)} == {
        ("lookup", "error", None),
        ("labels", "error", None),
    }


def test_ranks_hold_with_millions_of_batches_and_values():
    """As for years of daily batches in hundreds of groups. Batch × value × row would pass 64 bits."""
    rows, count = np.arange(2_000_000), 3_000_000
    sample = Sample(rows, rows, count - 1 - rows[::-1] // 2, count)
    ranks = ranked("x", "temporal", pl.Series(-rows), sample, Store(Budget.of(Resources())))[0].ranks[:]
    assert (ranks.reshape(-1, 2) == [0.75, 0.25]).all()
