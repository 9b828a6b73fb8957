"""Formulas and keys on the first screen, in the leak rule, in `select` and `groups`, and in a baseline."""

import json

import numpy as np
import polars as pl
import pytest
from orders import orders

import gcor_cli
from gcor_cli.core.progress import no_progress
from gcor_cli.engine.dataset import open_dataset
from gcor_cli.facts.families import families
from gcor_cli.rules import Drift, Leak


def test_the_first_screen_folds_families_and_other_formats_do_not(gcor, write, random):
    table = orders(random)
    path = write(table.with_columns(tip=pl.col("price") + random.normal(0, 300, table.height)).write_csv())
    lines = gcor(path, "-f", "table").out.splitlines()
    start = lines.index("Families of copies and derived columns")
    assert lines[start + 1 : start + 4] == [
        "total = ship + price; price = qty × unit",
        "days = end − start, in days; start ≈ end",
        "city → state → region",
    ]
    listed = [line.split()[:2] for line in lines[start + 4 :] if "█" in line]
    assert listed[0][1] == "tip" and ["price", "total"] not in listed and ["start", "end"] not in listed
    assert not {("price", "tip"), ("total", "tip")} <= {*map(tuple, listed)}
    top = json.loads(gcor(path, "-f", "json").out)["top_pairs"]
    assert {("price", "total"), ("start", "end")} <= {(own["x"], own["y"]) for own in top}


@pytest.mark.parametrize("most", [None, 3])
def test_folded_pairs_have_the_figures_of_the_full_list(random, most):
    table = orders(random)
    folded = gcor_cli.matrix(table, top=20, fold=True, most_columns=most).folded.pairs.table
    both = folded.join(gcor_cli.pairs(table).table, ["x", "y"])
    assert both.height == folded.height > 5
    assert all(np.allclose(both[name], both[f"{name}_right"]) for name in ("gcor_adj", "q_value"))


def test_families_can_hold_no_value(random):
    table = pl.DataFrame({"born": random.integers(1900, 2000, 300)}).with_columns(age=2017 - pl.col("born"))
    with open_dataset(table, {}, no_progress) as dataset:
        found = [own.text for shown in (True, False) for own in families(dataset, with_values=shown)]
    assert found == ["age = 2017 − born", "age follows from born"]


def test_columns_that_give_the_target_away_together(random):
    table = orders(random)
    [finding] = gcor_cli.check(table, [Leak("days")]).findings
    assert finding.message.startswith("'start' and 'end' together give 'days' away") and finding.value == 1
    assert gcor_cli.check(table, [Leak("days")], allow=[("end", "days")]).passed
    assert gcor_cli.check(table, [Leak("days")], exclude=["start"]).passed


def test_a_rounded_ratio_and_a_lookup_leak(random):
    area, price = random.integers(500, 4000, 800), random.integers(100, 900, 800) * 1000
    homes = pl.DataFrame({"area": area, "price": price, "per_foot": (price / area).round(2)})
    x, z = random.integers(9, size=(2, 800))
    codes = pl.DataFrame({"x": x, "z": z, "price": (x + z) % 2})
    found = [gcor_cli.check(own, [Leak("price")]).findings for own in (homes, codes)]
    assert [{*own.x.split(",")} for [own] in found] == [{"area", "per_foot"}, {"x", "z"}]


def test_select_finds_a_set_that_gives_the_target(random):
    table = orders(random)
    first, second = gcor_cli.select(table, "days").steps
    assert {first.column, second.column} == {"start", "end"}
    assert (second.partner, second.explained) == (first.column, 1)
    assert gcor_cli.select(table, "days", top=1).steps == []
    assert gcor_cli.select(table, "days", given=["start"]).selected == ["end"]


def test_select_names_no_partner_in_a_plain_sum(random):
    a, b, c, noise = random.normal(size=(4, 5000))
    table = pl.DataFrame({"a": a, "b": b, "c": c, "y": a + b + a * b + c / 2 + noise / 3})
    partners = {own.column: own.partner for own in gcor_cli.select(table, "y").steps}
    assert partners["c"] is None and (partners["a"] == "b" or partners["b"] == "a")
    plain = gcor_cli.select(table.with_columns(y=a + b + noise / 9), "y").steps
    assert [own.partner for own in plain] == [None, None]


def test_groups_keeps_a_column_whose_difference_another_measures(random):
    table = orders(random).with_columns(cents=pl.col("unit") * 100)
    assert not {"start", "end"} & {*(drop := gcor_cli.groups(table).drop)} and "cents" in drop
    assert "end" in gcor_cli.groups(table, exclude=["days"]).drop


def delivery(seed, broken=0.0):
    random = np.random.default_rng(seed)
    table = orders(random)
    return table.with_columns(total=pl.col("total") + 3 * (random.random(table.height) < broken))


@pytest.fixture
def learned(tmp_path):
    history = pl.concat(delivery(seed).with_columns(batch=seed) for seed in range(5))
    gcor_cli.baseline(history, batch="batch").save(path := tmp_path / "baseline.json")
    return path


def test_a_baseline_learns_formulas_and_keys(learned):
    assert not gcor_cli.check(delivery(9), [Drift(learned)]).findings
    verdict = gcor_cli.check(broken := delivery(9, 0.01), [Drift(learned)])
    [finding] = verdict.findings
    assert not verdict.passed and finding.cause == "formula"
    assert finding.message.startswith("total = price + ship fails in ") and finding.message.endswith(
        "usually 0%"
    )
    assert finding.value == (broken["total"] != delivery(9)["total"]).mean()
    assert gcor_cli.check(broken, [Drift(learned)], allow=[("total", "price")]).passed
    twice = delivery(9).with_columns(order=pl.when(pl.col("order") % 50 == 1).then(0).otherwise("order"))
    [finding] = gcor_cli.check(twice, [Drift(learned)]).findings
    assert finding.message.startswith("'line', 'order' are no longer a key, with 2% repeats")


def test_appending_learns_each_formula_once(learned):
    gcor_cli.baseline(delivery(7), append=learned).save(learned)
    assert learned.read_text().count('["formula", ["total"') == 2  # Its history, and its anchor.


def test_a_key_that_holds_in_only_some_batches_is_not_learned(tmp_path):
    history = pl.concat(
        delivery(seed).with_columns(batch=seed, order=pl.col("order") // (2 if seed in (2, 4) else 1))
        for seed in range(6)
    )
    gcor_cli.baseline(history, batch="batch").save(path := tmp_path / "baseline.json")
    assert '"combinations"' not in path.read_text()


def test_a_damaged_formula_is_refused(learned):
    learned.write_text(learned.read_text().replace("'sum'", "'eval'"))
    with pytest.raises(gcor_cli.GcorError, match="damaged"):
        gcor_cli.check(delivery(9), [Drift(learned)])


def test_a_broken_formula_through_watch_and_accept(tmp_path):
    path = tmp_path / "baseline.json"
    assert all(gcor_cli.watch(delivery(seed), path).passed for seed in range(5))
    for seed, state in ((5, "new"), (6, "ongoing")):
        [finding] = gcor_cli.watch(delivery(seed, 0.03), path).findings
        assert (finding.cause, finding.state) == ("formula", state)
    assert gcor_cli.status(path).findings[0].history.value > 0.01
    gcor_cli.accept(path)
    assert gcor_cli.watch(delivery(7, 0.03), path).passed
    assert not gcor_cli.watch(delivery(8, 0.5), path).passed
