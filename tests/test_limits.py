"""The one rule at its boundaries, each statistic's least effect, and a budget of false alarms."""

import numpy as np
import polars as pl
import pytest

import gcor_cli
from benchmarks import gate_studies
from gcor_cli.gate.baseline.model import WHOLE, Baseline, Batch, Record
from gcor_cli.gate.limits import SURPRISE, Histories, Margins, limits, surprising_rows
from gcor_cli.gate.profile import Profile
from gcor_cli.gate.series import ROWS, Key
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.yardstick import Yardstick
from gcor_cli.rules import Drift


def ends(
    values,
    earlier=(),
    least=0,
    noise=0,
    never=np.nan,
    horizon=1,
    direction=0,
    harm=0,
    anchor=np.nan,
    patience=1,
    **more,
):
    gap = [np.nan]
    rows = (
        np.array([own], float)
        for own in (gap * len(earlier) + list(values), list(earlier) + gap * len(values))
    )
    past = Histories(*rows, *(np.array([own], float) for own in (direction, harm, anchor, patience)), **more)
    found = limits(past, Margins(*(np.array([[own]], float) for own in (least, noise, never, horizon, 1))))
    return pytest.approx((found.low.item(), found.high.item()))


def test_the_least_effect_and_the_noise():
    assert ends([7] * 4, least=2) == (4.5, 9.5)
    assert ends([7] * 4, least=2, noise=1) == (2.5, 11.5)
    assert ends([7] * 4, least=2, direction=1) == (-np.inf, 9.5)
    assert ends([0] * 4, least=2, never=0.1, direction=1) == (-np.inf, 0.1)


def test_the_forecast_is_the_median_of_the_last_five():
    assert ends([5] * 40 + [9, 9, 9, 5, 5], least=41, noise=10) == (5 - 45, 9 + 45)
    assert ends([5] * 40 + [9, 9, 5, 9, 5, 5], least=41, noise=10) == (5 - 45, 5 + 45)


def test_past_errors_set_the_allowance():
    # From the sixth value on, each lies 3 above its forecast.
    assert ends(range(30)) == (1, 28 + 3.5 * 1.1 * 3)
    assert ends(range(30), horizon=2) == (1, 28 + 2 * 3.5 * 1.1 * 3)
    assert ends(range(30), harm=1, patience=0.4) == (1, 28 + 0.4 * 3.5 * 1.1 * 3)


@pytest.mark.parametrize(("spikes", "high"), [(1, 0), (2, 1), (4, 1), (5, 3.5 * (1 + 3 / 41))])
def test_a_few_bad_batches_hardly_matter(spikes, high):
    values = np.zeros(41)
    values[3 : 3 + 6 * spikes : 6] = 1
    assert ends(values, direction=1) == (-np.inf, high)


def test_a_harm_may_creep_to_twice_its_allowance():
    creep = np.linspace(0, 1, 200)
    assert ends(creep * 2.01, least=1, direction=1, harm=1, anchor=0) != (-np.inf, 2.01)
    assert ends(creep * 2.1, least=1, direction=1, harm=1, anchor=0) == (-np.inf, 2.01)


def test_a_restart_keeps_the_errors_and_not_the_level():
    assert ends([100], earlier=range(29)) == (100 - 3.5 * 1.1 * 3, 100 + 3.5 * 1.1 * 3)


def test_the_next_batch_may_be_like_any_part_of_one_table():
    assert ends([0, 5, 5, 5], noise=100, is_unordered=True) == (-450, 455)


def test_what_never_happened_needs_a_surprising_count():
    assert surprising_rows(np.array(1.0), np.array(SURPRISE)) == pytest.approx(np.log2(200))


# What each may be, and may not, after 20 batches of a billion rows at the usual value.
BOUNDARIES = {
    "rows": (1e9, 0.57e9, 0.55e9),
    "duplicates": (0.1, 0.27, 0.29),
    "copies": (0, 0.4, 0.45),
    "unreadable": (0.1, 0.19, 0.2),
    "missing": (0.1, 0.27, 0.29),
    "commonest": (0.1, 0.3, 0.32),
    "zero": (0.1, 0.4, 0.42),
    "negative": (0.1, 0.27, 0.29),
    "large": (1, 7.2, 7.5),
    "small": (1, 12.2, 12.6),
    "level": (1, 1.51, 1.53),
    "centre": (0, 3.1e9, 3.2e9),
    "spread": (1, 3.5, 3.6),
    "outside": (0.1, 0.25, 0.26),
    "extreme": (1, 39, 40),
    "far_dates": (0.1, 0.25, 0.26),
    "span": (1, 3.5, 3.6),
    "garbled": (0.1, 0.21, 0.22),
    "capitals": (0.1, 0.35, 0.36),
    "small_letters": (0.1, 0.35, 0.36),
    "new": (0.1, 0.25, 0.26),
    "gone": (0.1, 0.35, 0.36),
    "spelling": (0.1, 0.25, 0.26),
    "length": (10, 13.6, 13.8),
    "repeats": (0.001, 0.012, 0.0125),
    "exceptions": (0.001, 0.0088, 0.0091),
    "formula": (0.001, 0.0039, 0.0041),
    "combinations": (0.001, 0.012, 0.0125),
    "trend": (1, -0.35, -0.38),
    "strength": (0.8, 0.64, 0.62),
    "above": (1, -0.35, -0.38),
}
NEVER = {
    "duplicates": 0.04,
    "unreadable": 0.02,
    "missing": 0.02,
    "negative": 0.03,
    "garbled": 0.01,
    "new": 0.03,
    "gone": 0.08,
    "spelling": 0.03,
}


def fails(name, usual, value):
    key, batches = Key(name), [Batch(str(at)) for at in range(20)]
    record = Record({ROWS: np.full(20, 1e9), key: np.full(20, float(usual))})
    now = {ROWS: np.array([1e9]), key: np.array([float(value)])}
    yardstick = Yardstick(Baseline(batches=batches, records={WHOLE: record}), record)
    STATISTICS[name].suits = lambda _: True
    try:
        held = yardstick.hold(Profile(now, dict.fromkeys(now, np.array([1e9]))), [Batch("")])
    finally:
        del STATISTICS[name].suits
    return key in [breach.key for breach in held.breaches(0)]


def test_every_statistic_that_is_judged_has_a_boundary():
    assert {
        name for name, own in STATISTICS.items() if own.least is not None and own.in_check
    } == BOUNDARIES.keys()


@pytest.mark.parametrize("name", BOUNDARIES)
def test_each_statistic_at_its_boundary(name):
    usual, within, beyond = BOUNDARIES[name]
    assert (fails(name, usual, within), fails(name, usual, beyond)) == (False, True)


@pytest.mark.parametrize("name", NEVER)
def test_each_share_that_was_always_zero(name):
    assert (fails(name, 0, 0.97 * NEVER[name]), fails(name, 0, 1.03 * NEVER[name])) == (False, True)


def test_the_budget_of_false_alarms(tmp_path):
    """Of 240 healthy batches, each of 30 awkward columns, at most 1% fail."""
    failed = []
    for seed, rows in enumerate([150, 400, 1000]):
        random = np.random.default_rng(seed)
        table = pl.concat(gate_studies.sample(seed, rows, random).with_columns(batch=at) for at in range(92))
        gcor_cli.baseline(table.filter(pl.col("batch") < 12), batch="batch").save(
            path := tmp_path / f"{seed}.json"
        )
        verdict = gcor_cli.check(table.filter(pl.col("batch") >= 12), [Drift(path)], batch="batch")
        failed += [batch.findings[0].message for batch in verdict.batches if not batch.passed]
    assert len(failed) <= 2, failed


def high_limit(name, history, rows=1e9, weeks_ahead=1, **options):
    """On the even scale, less the forecast."""
    key, size = Key(name), len(history)
    record = Record({ROWS: np.full(size, 1e9), key: STATISTICS[name].scale.natural(np.array(history, float))})
    baseline = Baseline(batches=[Batch(str(at), 7.0 * at) for at in range(size)], records={WHOLE: record})
    now = {ROWS: np.array([rows]), key: record.series[key][-1:]}
    profile, batch = (
        Profile(now, dict.fromkeys(now, np.array([1e9]))),
        Batch("", 7.0 * (size - 1 + weeks_ahead)),
    )
    held = Yardstick(baseline, record, **options).hold(profile, [batch])
    high, forecast = (
        STATISTICS[name].scale.even(own[held.keys.index(key)]) for own in (held.high, held.forecast)
    )
    return pytest.approx((high - forecast).item())


def test_the_allowance_grows_for_a_batch_that_is_far_ahead_or_small():
    climbing, usual = np.arange(30), 3.5 * 1.1 * 3
    assert [high_limit("level", climbing, weeks_ahead=steps) for steps in (3, 12, 300)] == [
        1 + usual * times for times in (1, 2, 4)
    ]
    assert high_limit("level", [0] * 20, rows=1e9 / 16) == 2 * 0.4 * 1.05


def test_an_exact_count_is_held_more_strictly_and_a_diff_lists_less():
    assert high_limit("duplicates", np.arange(15) / 8) == 1 / 8 + 0.4 * 3.5 * 1.2 * 3 / 8
    assert high_limit("level", [0] * 20, is_diff=True) == 0.25 * 0.4 * 1.05
