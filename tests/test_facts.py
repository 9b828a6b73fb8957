"""`gcor structure`: formulas, copies, keys and lookups."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from jsonschema import Draft202012Validator
from orders import orders

import gcor_cli
from gcor_cli.execute.budget import Budget
from gcor_cli.facts.formula import Formula

ROWS = 600


def texts(table, **options):
    return [fact.text for fact in gcor_cli.structure(table, **options).facts]


@pytest.fixture
def inputs(random):
    return pl.DataFrame(
        {
            "a": random.uniform(1, 90, ROWS).round(2),
            "b": random.uniform(1, 9, ROWS).round(2),
            "n": random.integers(1, 60, ROWS),
            "m": random.integers(100, 9000, ROWS),
            "on": random.integers(2, size=ROWS),
            "z": random.normal(size=ROWS).round(3),
        }
    )


a, b, n, m, on, z = map(pl.col, ["a", "b", "n", "m", "on", "z"])
FORMULAS = {
    "y = a + b": a + b,
    "y = (a + b) / 2": (a + b) / 2,
    "y = n + m + 6": n + m + 6,
    "y = 0.3 × a + 7 × b": (0.3 * a + 7 * b).round(1),
    "y = 1.8 × a + 32": (1.8 * a + 32).round(1),
    "y = a × n": (a * n).round(2),
    "y = a × z": a * z,
    "y = a × on": a * on,
    "y = 10000 × n / m": 10_000 * n / m,
    "y = a / b²": (a / b**2).cast(pl.Float32),
    "y = n²": n**2,
    "y = log(m)": m.log().round(3),
    "y = log10(a)": a.log10().round_sig_figs(4),
    "y = log(1 + n)": n.log1p(),
    "y = 1 − on": 1 - on,
}


@pytest.mark.parametrize("text", FORMULAS)
def test_each_kind_of_formula_is_found_and_spelt(inputs, text):
    [fact] = gcor_cli.structure(inputs.with_columns(y=FORMULAS[text])).facts
    assert (fact.text, fact.share) == (text, 1)


@pytest.mark.parametrize("text", ["y = a + b", "y = a × n", "y = log(m)"])
def test_gaps_and_wild_rows_hide_no_formula_and_are_counted(inputs, random, text):
    row = pl.int_range(ROWS)
    table = inputs.with_columns(y=FORMULAS[text]).with_columns(
        *(pl.when(pl.Series(random.random(ROWS) > 0.3)).then(name) for name in ("a", "z", "on")),
        y=pl.when(row % 40 == 0).then(pl.col("y") * 100).otherwise("y"),
    )
    found = gcor_cli.structure(table, bad_rows=True)
    [fact] = found.facts
    judged = table.with_row_index(offset=1).drop_nulls(fact.columns)["index"]
    assert (fact.text, fact.rows) == (text, len(judged))
    assert found.bad_rows["row"].to_list() == [number for number in judged if number % 40 == 1]


def test_a_whole_sum_that_is_off_by_one_has_an_exception(inputs):
    [fact] = gcor_cli.structure(inputs.with_columns(y=n + m + (pl.int_range(ROWS) == 7))).facts
    assert (fact.text, fact.exceptions) == ("y = n + m", 1)


def test_a_small_term_is_not_taken_for_rounding(random):
    hour, minute = random.integers(5, 24, ROWS), random.integers(60, size=ROWS)
    found = texts(pl.DataFrame({"time": 100 * hour + minute, "hour": hour, "minute": minute}))
    assert [text for text in found if "=" in text] == ["time = 100 × hour + minute"]


def test_dates(random):
    start = [datetime(2020, 1, 1) + timedelta(hours=int(own)) for own in random.integers(30_000, size=ROWS)]
    table = pl.DataFrame({"start": start, "hours": random.integers(1, 99, ROWS)}).with_columns(
        end=pl.col("start") + pl.duration(hours="hours"), month=pl.col("start").dt.month()
    )
    assert texts(table) == ["month = the month of start", "hours = end − start, in hours"]


def test_no_fact_follows_from_the_others(inputs):
    table = inputs.with_columns(p=a * b, la=a.log(), lb=b.log(), lp=(a * b).log())
    assert len(texts(table)) == 4


def test_keys_lookups_and_copies(random):
    table = orders(random).with_columns(code="#" + pl.col("state").str.reverse())
    found = gcor_cli.structure(table)
    assert {fact.text for fact in found.facts} == {
        *("total = ship + price", "price = qty × unit", "days = end − start, in days"),
        *("order, line together are unique", "state ↔ code", "city → state", "state → region"),
    }
    assert found.hierarchies == [["city", "state", "region"]]


def test_a_lookup_from_two_columns(random):
    size, zone = random.integers(8, size=(2, ROWS))
    fee = random.uniform(1, 9, (8, 8)).round(2)[size, zone]
    assert texts(pl.DataFrame({"size": size, "zone": zone, "fee": fee})) == ["size, zone → fee"]


def test_what_is_unique_by_luck_is_no_key(random):
    table = pl.DataFrame({"id": random.permutation(200), "income": random.choice(10**6, 200, replace=False)})
    assert texts(table.with_columns(x=random.normal(size=200))) == ["id is unique"]


def test_strong_relations_and_shuffled_columns_give_nothing(inputs, random):
    noisy = inputs.with_columns(
        y=a + b + pl.Series(random.normal(0, 0.3, ROWS)),
        near=n + on * pl.Series(random.integers(-1, 2, ROWS)),
    )
    shuffled = pl.DataFrame([column.shuffle(at) for at, column in enumerate(orders(random))])
    assert texts(noisy) == texts(shuffled) == []


def test_counts_are_of_the_whole_table_and_alike_in_any_budget(random, monkeypatch):
    rows = 120_000
    city, wrong = random.integers(500, size=rows), np.arange(rows) % 10_000 == 9_999
    table = pl.DataFrame(
        {
            "id": np.arange(rows) - wrong,
            "city": city,
            "state": (city * 7 + wrong) % 31,
            "a": random.random(rows),
        }
    ).with_columns(pl.col("city").cast(pl.String) + "c", b=2 * a + wrong)
    found = gcor_cli.structure(table, bad_rows=True)
    assert {own.text: own.exceptions for own in found.facts} == dict.fromkeys(
        ["b = 2 × a", "id is unique", "city → state"], 12
    )
    assert {*found.bad_rows["row"]} == {*(np.flatnonzero(wrong) + 1)}
    monkeypatch.setattr(Budget, "of", lambda _: Budget(1, 4 * 10**6, 10**5))
    small = gcor_cli.structure(table, bad_rows=True)
    assert small.facts == found.facts and small.bad_rows.equals(found.bad_rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 3, 40])
def test_awkward_columns(rows):
    row = pl.int_range(rows)
    table = pl.select(
        huge=row * 1e300,
        tiny=row * 1e-300,
        endless=pl.when(row % 2 == 0).then(float("inf")).otherwise(row),
        same=pl.lit(1),
        empty=pl.lit(None, pl.Float64),
        nested=pl.concat_list(row),
        flag=row % 2 == 0,
        exact=(row % 7).cast(pl.Decimal(38, 2)),
        long=(row % 5).cast(pl.Int128),
        far=pl.lit(date(9999, 12, 1)) + pl.duration(days=row % 3),
        wait=pl.duration(seconds=row % 4),
    )
    assert all(0.95 <= fact.share <= 1 for fact in gcor_cli.structure(table).facts)
    assert texts(table, columns=["empty"]) == texts(table, columns=["same"]) == []


def test_the_command(gcor, write, random):
    table = orders(random).with_columns(total=pl.col("total") + (pl.int_range(pl.len()) == 4))
    path = write(table.write_csv())
    shown = gcor("structure", path, "-f", "table", "--bad-rows", "bad.csv").out
    assert " 99.9%  total = ship + price  1 exception" in shown and "city → state → region" in shown
    assert pl.read_csv("bad.csv")["row", "rule"].rows() == [(5, "total = ship + price")]
    document = json.loads(gcor("structure", path, "-f", "json").out)
    Draft202012Validator(json.loads((ROOT / "docs" / "schema.json").read_text())).validate(document)
    assert {own["kind"] for own in document["facts"]} == {"formula", "key", "lookup"}
    assert "lookup,city;state,city → state,1.0" in gcor("structure", path).out
    assert "| key | order; line |" in gcor("structure", path, "-f", "markdown").out
    assert gcor("structure", path, "--bad-rows", path).is_refusal("also an input")


def test_too_many_columns_are_refused():
    with pytest.raises(gcor_cli.GcorError, match="limit is 2,000"):
        gcor_cli.structure(pl.DataFrame(np.zeros((2, 2001))))


def test_a_formula_is_saved_whole(inputs):
    [fact] = gcor_cli.structure(inputs.with_columns(y=FORMULAS["y = 1.8 × a + 32"])).facts
    assert Formula.loaded(fact.columns, fact.formula.saved()) == fact.formula


def texts_of(**columns):
    return {
        own.text: own.exceptions for own in gcor_cli.structure(pl.DataFrame(columns)).facts if own.formula
    }


def test_a_logarithm_does_not_hide_a_product(random):
    pop, m = random.integers(10**5, 10**6, 3000), random.integers(30, size=3000)
    found = texts_of(m=m, pop=pop, rate=(1e4 * m / pop).round(2), lp=np.log10(pop).round(3))
    assert found == {"rate = 10000 × m / pop": 0, "lp = log10(pop)": 0}


def test_a_term_that_is_seldom_there(random):
    net, tax, ship = random.uniform(1, 99, (3, 2000)).round(2)
    ship *= random.random(2000) < 0.03
    assert texts_of(net=net, tax=tax, ship=ship, total=(net + tax + ship).round(2)) == {
        "total = net + tax + ship": 0
    }


def test_a_sum_of_columns_that_are_tied_to_each_other(random):
    net = random.uniform(1, 99, 2000).round(2)
    tax = (net / 5).round(2)
    assert texts_of(net=net, tax=tax, total=(net + tax).round(2)) == {
        "total = net + tax": 0,
        "tax = net / 5": 0,
    }
