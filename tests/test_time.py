"""Tests, intervals and lags for rows in time, in units and in copies."""

import json

import numpy as np
import polars as pl
import pytest
from conftest import BIKES
from polars.testing import assert_frame_equal

import gcor_cli
from gcor_cli.engine import dataset
from gcor_cli.engine.design import blocks

PLAIN = {"time": "none", "unit": "none"}


def dated(steps, unit="D", **columns):
    return pl.DataFrame({"date": steps.astype(f"datetime64[{unit}]").astype("datetime64[ms]"), **columns})


def named(values):
    return {f"c{at}": own for at, own in enumerate(values)}


def walks(random, *shape):
    return random.normal(size=shape).cumsum(axis=-1)


def unrelated(kind, random):
    """Twenty-four columns, and the options that the table needs."""
    steps = np.arange(400)
    match kind:
        case "walks":
            return dated(steps, **named(walks(random, 24, 400))), {}
        case "row order":
            return pl.DataFrame(named(walks(random, 24, 400))), {"time": "row"}
        case "uneven steps":
            seconds = np.unique(random.integers(40_000, size=400))
            return dated(seconds, "s", **named(walks(random, 24, 40_000)[:, seconds])), {}
        case "seasons" | "seasons by row":
            waves = np.sin(2 * np.pi * (steps / 12 + random.random((24, 1))))
            table = dated(steps, "M", **named(waves + random.normal(size=(24, 400)) / 2))
            return table, {} if kind == "seasons" else {"time": "row"}
        case "many rows for a time":
            days = random.integers(60, size=900)
            return dated(days, **named(walks(random, 24, 60)[:, days] + random.normal(size=(24, 900)))), {}
        case "unbalanced panel":
            shop, day = np.nonzero(np.arange(30) < random.integers(2, 30, size=(40, 1)))
            values = walks(random, 24, 40, 30) + 4 * random.normal(size=(24, 40, 1))
            return dated(day, shop=shop, **named(values[:, shop, day])), {}
        case "clusters":
            school = random.geometric(0.03, 1000).clip(max=99)
            values = random.normal(size=(24, 100))[:, school] + random.normal(size=(24, 1000))
            return pl.DataFrame({"school": school, **named(values)}), {"unit": "school"}
        case "copies":
            return pl.DataFrame(
                named(random.normal(size=(24, 150)).repeat(random.geometric(0.3, 150), 1))
            ), {}


KINDS = [
    "walks",
    "row order",
    "uneven steps",
    "seasons",
    "seasons by row",
    "many rows for a time",
    "unbalanced panel",
    "clusters",
    "copies",
]


@pytest.mark.parametrize("kind", KINDS)
def test_unrelated_columns_are_seldom_significant_and_keep_their_scores(random, kind):
    table, options = unrelated(kind, random)
    now, plain = (gcor_cli.pairs(table, columns="c*", **own).table.sort("x", "y") for own in (options, PLAIN))
    assert (now["p_value"] < 0.05).mean() < 0.09 < 0.3 < (plain["p_value"] < 0.05).mean()
    assert (now["ci_low"] > 0).mean() < 0.09
    assert_frame_equal(
        *(own.select("x", "y", "k", "gcor", "gcor_adj", "explained_xy") for own in (now, plain))
    )


@pytest.mark.parametrize("kind", ["walks", "many rows for a time", "unbalanced panel", "copies"])
def test_shuffling_the_rows_changes_nothing(random, kind, monkeypatch):
    monkeypatch.setattr(blocks, "MOST_CELLS", 1)
    table = unrelated(kind, random)[0][:, :8]
    shuffled = table[random.permutation(table.height)]
    assert_frame_equal(gcor_cli.pairs(table).table, gcor_cli.pairs(shuffled).table, rel_tol=1e-8)


def test_a_sample_of_the_blocks_serves_as_well(random, monkeypatch):
    """These series forget within a few steps, so only the smallest blocks show it."""
    monkeypatch.setattr(blocks, "MOST_CELLS", 2**15)
    noise = random.normal(size=(20, 20_010)).cumsum(axis=1)
    table = dated(np.arange(20_000), **named(noise[:, 10:] - noise[:, :-10]))
    now, plain = (
        (gcor_cli.pairs(table, columns="c*", **own).table["p_value"] < 0.05).mean() for own in ({}, PLAIN)
    )
    assert now < 0.09 < 0.3 < plain


def test_independent_orders_with_a_date_lose_no_power(random):
    values = random.normal(size=(30, 1000)) + 0.3 * random.normal(size=1000)
    table = dated(random.integers(200, size=1000), **named(values))
    now, plain = (
        (gcor_cli.pairs(table, columns="c*", **own).table["p_value"] < 0.05).mean() for own in ({}, PLAIN)
    )
    assert 0.3 < plain < 0.9 and now > plain - 0.02


def test_a_shared_trend_is_flagged_and_a_real_relation_is_not(gcor, write, random):
    steps, (a, b, c) = np.arange(400), walks(random, 3, 400)
    table = dated(
        steps, a=a + steps, b=b + steps, with_a=a + c + steps, t=steps // 50 % 3, noise=random.random(400)
    )
    flags = {
        (x, y): set(own) - {"coarse"} for x, y, own in gcor_cli.pairs(table).table["x", "y", "flags"].rows()
    }
    assert flags["a", "b"] == {"chance", "trend"} and flags["a", "noise"] == {"chance"}
    assert flags["a", "with_a"] == flags["date", "a"] == set()
    assert ("a", "b") in gcor_cli.pairs(table, flags=["trend"]).table["x", "y"].rows()
    direct = gcor_cli.pairs(table, direct=True).table["x", "y"].rows()
    assert ("a", "with_a") in direct and ("a", "b") not in direct
    assert "both drift or cycle with time" in gcor("pairs", write(table.write_csv()), "-f", "table").out


def test_to_depend_on_the_season_is_no_chance(random):
    table = dated(np.arange(120), "M").with_columns(moon=pl.col("date").dt.strftime("%b"))
    table = table.with_columns(sales=np.sin(np.arange(120) * np.pi / 6) + random.normal(size=120) / 3)
    assert gcor_cli.explain(table, "moon", "sales").pair["p_value"] < 1e-6


def test_groups_of_drifting_series_do_not_differ(random):
    table = dated(
        np.tile(np.arange(500), 2), shop=np.repeat(["a", "b"], 500), **named(walks(random, 6, 1000))
    )
    now, plain = (gcor_cli.pairs(table, by="shop", columns="c*", **own).contrasts for own in ({}, PLAIN))
    assert len(now) == 0 and len(plain) > 5


def test_select_stops_at_series_that_only_drift(random):
    x, noise, *others = walks(random, 12, 1000)
    cause = random.normal(size=1000)
    table = dated(np.arange(1000), y=cause + noise / noise.std(), cause=cause, **named([x, *others]))
    now, plain = (gcor_cli.select(table, "y", exclude="date", **own).selected for own in ({}, PLAIN))
    assert now == ["cause"] and len(plain) > 3


def test_within_and_between_units(gcor, write, random):
    shop, day = np.divmod(np.arange(600), 10)
    level, x = 4 * random.normal(size=60)[shop], random.normal(size=600)
    table = dated(day, shop=shop, x=level + x, y=level - x + random.normal(size=600) / 2)
    views = gcor_cli.explain(table, "x", "y").over_time.views
    assert views["view", "n"].rows() == [("changes", 540), ("within", 600), ("between", 60)]
    assert views["trend"].sign().to_list() == [-1, -1, 1] and views["p_value"].max() < 1e-6
    clusters = gcor_cli.explain(table.drop("date"), "x", "y", unit="shop").over_time.views
    assert_frame_equal(clusters.drop("p_value"), views[1:].drop("p_value"))
    lines = gcor("explain", write(table.write_csv()), "x", "y", "-f", "table").lines
    assert [line.split()[-2][0] for line in lines if line.startswith(("as it", "within", "between"))] == [
        *"0-0"
    ]


def lags_of(table, **options):
    return gcor_cli.pairs(table, lags=6, **options).table["x", "y", "lag"].rows()


@pytest.mark.parametrize("curve", [np.positive, np.square])
@pytest.mark.parametrize("drifts", [False, True])
def test_an_exact_lag(random, curve, drifts):
    x = walks(random, 503) if drifts else random.normal(size=503)
    table = dated(np.arange(500), x=x[3:], y=curve(x[:-3]))[random.permutation(500)]
    [pair] = gcor_cli.pairs(table, lags=6).table.to_dicts()
    assert (pair["lag"], pair["n"]) == (3, 497) and pair["gcor_adj"] > 0.8 and pair["p_value"] < 1e-6
    assert lags_of(table, target="x") == [("y", "x", -3)]
    shown = gcor_cli.explain(table, "x", "y").over_time
    assert shown.lag == 3 and shown.lags.filter(lag=3)["gcor_adj"].item() == pytest.approx(pair["gcor_adj"])


def test_a_step_is_the_calendar_s(random):
    x = random.normal(size=603)
    columns, steps = {"x": x[3:], "y": x[:-3]}, np.arange(600)
    trading_days = np.busday_offset("2020-01-01", steps).astype(int)
    events = np.sort(random.choice(10**7, 600, replace=False))
    for table in (
        dated(steps, **columns).sample(fraction=0.6, seed=0),
        dated(steps, "M", **columns).sample(fraction=0.8, seed=0),
        dated(trading_days, **columns),
        dated(events, "s", **columns),
        dated(
            steps.repeat(3),
            **{name: own.repeat(3) + random.normal(size=1800) for name, own in columns.items()},
        ),
    ):
        assert lags_of(table) == [("x", "y", 3)]


def test_no_lag_reaches_into_another_unit(random):
    shop, day = np.divmod(np.arange(800), 8)
    x = random.normal(size=802)
    table = dated(day, shop=shop, x=x[2:], kind=np.where(x[:-2] > 0, "up", "down"))
    assert gcor_cli.pairs(table, lags=3).table["lag", "n"].rows() == [(2, 600)]


def test_the_search_for_a_lag_is_paid_for(random):
    table = dated(np.arange(300), **named(random.normal(size=(16, 300))))
    assert (gcor_cli.pairs(table, lags=8).table["p_value"] < 0.05).mean() < 0.09


def test_lags_in_a_terminal_and_in_json(gcor, write, random):
    x = random.normal(size=303)
    path = write(dated(np.arange(300), spend=x[3:], sales=x[:-3]).write_csv())
    assert gcor("pairs", path, "--lags", 4, "-f", "table").lines[2].endswith("x+3")
    assert (
        "Of the lags up to 12: x leads by 3 steps"
        in gcor("explain", path, "spend", "sales", "-f", "table").out
    )
    shown = json.loads(gcor("explain", path, "sales", "spend", "--lags", 5, "-f", "json").out)["over_time"]
    assert (shown["lag"], len(shown["lags"]), shown["series"][0]["time"]) == (-3, 11, "1970-01-01")
    assert gcor("pairs", path, "--lags", 4, "--direct").is_refusal("--direct", "--lags")
    assert gcor("pairs", path, "--lags", 10**6).is_refusal("at most 1,000")


def test_a_long_table_is_shown_by_its_latest_part(random, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_STEPS", 200)
    x = random.normal(size=1002)
    shown = gcor_cli.explain(dated(np.arange(1000), x=x[2:], y=x[:-2]), "x", "y").over_time
    assert (shown.is_recent, shown.lag, shown.series["time"][0]) == (True, 2, "1972-03-11")


def test_given_the_time_the_trend_is_taken_out(random):
    t, (e, other) = np.arange(600), random.normal(size=(2, 600))
    table = pl.DataFrame(
        {"t": t, "a": t + e, "b": t - e, "c": t**2 / 300 + other, "square": t**2, "cube": t**3}
    )
    found = {(own["x"], own["y"]): own for own in gcor_cli.pairs(table, given="t").table.to_dicts()}
    assert found["a", "b"]["gcor_adj"] > 0.99 and found["a", "b"]["direction"] == "falling"
    assert "chance" in found["a", "c"]["flags"]
    for pair in (("square", "cube"), ("a", "cube")):
        assert (found[pair]["gcor_adj"], found[pair]["flags"]) == (None, [])


@pytest.mark.parametrize("options", [{}, {"lags": 2}, {"direct": True}, {"given": "date"}])
def test_a_small_budget_changes_nothing(random, monkeypatch, options):
    table = unrelated("unbalanced panel", random)[0][:, :6]
    roomy = gcor_cli.pairs(table, **options).table
    monkeypatch.setattr("gcor_cli.execute.store.Store.reserve", lambda *_: False)
    monkeypatch.setattr("gcor_cli.execute.store.Store.has_room_for", lambda *_: False)
    monkeypatch.setattr("gcor_cli.engine.design.rows.PIECE_ROWS", 100)
    assert_frame_equal(gcor_cli.pairs(table, **options).table, roomy)


@pytest.mark.parametrize("given", ["shop", "date"])
def test_strata_keep_the_protection(random, given):
    shop, day = np.divmod(np.arange(1200), 30)
    table = dated(day, shop=shop, **named(walks(random, 16, 40, 30).reshape(16, -1)))
    assert (gcor_cli.pairs(table, columns="c*", given=given).table["p_value"] < 0.05).mean() < 0.09
    assert set(gcor_cli.select(table, "c0").selected) <= {"shop", "date"}


def test_a_season_outlasts_a_given_time(random):
    weekend = np.arange(700) % 7 > 4
    table = dated(np.arange(700), **named(2 * weekend + random.normal(size=(2, 700))))
    assert gcor_cli.pairs(table, given="date").table["p_value"].item() > 0.01


def test_groups_that_share_no_unit_do_not_map_it_differently(random):
    shop = np.arange(2000) % 40
    table = pl.DataFrame(
        {"half": shop % 2, "shop": shop, "x": random.normal(size=40)[shop] + random.random(2000)}
    )
    assert not any(own.odd for own in gcor_cli.pairs(table, by="half", categorical="shop").contrasts)


def test_a_near_copy_stays_real_whatever_is_given():
    for given in ("temperature_c", "date", "operator", "weather"):
        [pair] = gcor_cli.pairs(BIKES, columns=["hires", "revenue"], given=given).table.to_dicts()
        assert pair["p_value"] < 0.001, given


def test_copies_do_not_narrow_an_interval(random):
    x, noise = random.normal(size=(2, 1000))
    table = pl.DataFrame({"x": x, "y": x + noise})
    once, copied = (gcor_cli.pairs(own, k=4).table for own in (table, pl.concat([table] * 5)))
    widths = [(own["ci_high"] - own["ci_low"]).item() for own in (once, copied)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_the_time_does_not_account_for_series_whose_changes_agree(random):
    steps, (shared, a, b) = np.arange(2000), random.normal(size=(3, 2000))
    table = dated(steps, a=steps / 50 + shared + 1.5 * a, b=steps / 50 + shared + 1.5 * b)
    assert ("a", "b") in gcor_cli.pairs(table, direct=True).table["x", "y"].rows()


def test_a_far_off_date_does_not_hide_a_long_table_s_latest_part(random, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_STEPS", 200)
    x, days = random.normal(size=1002), np.append(np.arange(999), 2_900_000)
    assert gcor_cli.explain(dated(days, x=x[2:], y=x[:-2]), "x", "y").over_time.lag == 2
