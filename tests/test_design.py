"""Finding the time, the unit and the copies, and the likeness of rows under them."""

import numpy as np
import polars as pl
import pytest
from conftest import IRIS

import gcor_cli
from gcor_cli.engine.run import Design
from gcor_cli.stats.likeness import Blocks, likeness
from gcor_cli.stats.margins import Side

STEP = np.arange(240)
DAYS = STEP.astype("datetime64[D]")


def found(random, options=frozendict(), **columns):
    rows = len(next(iter(columns.values())))
    table = pl.DataFrame(columns).with_columns(x=random.normal(size=rows), y=random.normal(size=rows))
    return gcor_cli.pairs(table[random.permutation(rows)], **options).run.design


@pytest.mark.parametrize(
    ("columns", "time", "unit"),
    [
        ({"when": DAYS}, "when", ""),
        ({"when": DAYS.astype(str)}, "when", ""),
        ({"born": DAYS[::-1], "seen": DAYS}, "seen", ""),
        ({"when": DAYS[STEP // 24], "hour": STEP % 24}, "when hour", ""),
        ({"Year": 2000 + STEP // 12, "Month": STEP % 12}, "Year Month", ""),
        ({"year": 2000 + STEP // 3, "month": ["Jan", "Feb", "Mar"] * 80}, "year month", ""),
        (
            {"year": 81 + STEP % 6, "area": STEP // 6 / 7, "firm": STEP // 6, "size": STEP // 60},
            "year",
            "firm",
        ),
        ({"signed": DAYS[STEP * 0], "paid": DAYS[STEP % 20], "shop": STEP // 20}, "paid", "shop"),
        ({"season_of": 1700 + STEP}, "season_of", ""),
        ({"t": STEP}, "t", ""),
        ({"when": np.where(STEP % 4, DAYS, np.datetime64("NaT", "D"))}, "when", ""),
        ({"month": 198001 + STEP // 12 * 100 + STEP % 12}, "month", ""),
        ({"sale_date": 20200101 + STEP // 20 * 100 + STEP % 20}, "sale_date", ""),
        ({"timestamp": 1_600_000_000 + STEP**2}, "timestamp", ""),
        ({"Month": 5 + STEP // 30, "Day": STEP % 30}, "Month Day", ""),
        ({"when": DAYS[STEP % 230 % 23], "shop": STEP % 230 // 23}, "when", "shop"),
        ({"when": DAYS[STEP % 20] + (STEP**2 % 1009).astype("m8[ms]"), "shop": STEP // 20}, "when", "shop"),
        ({"when": DAYS[STEP % 12], "shop": STEP // 60, "item": STEP // 12 % 5}, "when", "shop item"),
        ({"id": STEP}, "", ""),
        ({"time": 1.02**STEP}, "", ""),
        ({"built": 1950 + STEP % 50}, "", ""),
        ({"year": 2007 + STEP % 3}, "", ""),
    ],
)
def test_what_is_found(random, columns, time, unit):
    assert found(random, **columns) == Design(tuple(time.split()), tuple(unit.split()))


def test_a_key_by_luck_is_no_unit(random):
    assert found(random, when=DAYS[STEP // 3], amount=random.integers(2000, size=240)) == Design(("when",))


def test_naming_them_and_turning_them_off(random):
    panel = {"year": 2000 + STEP % 6, "firm": STEP // 6, "trade": STEP // 60}
    for options, design in [
        ({"exclude": ["year", "firm"]}, Design(("year",), ("firm",))),
        ({"unit": "trade"}, Design((), ("trade",))),
        ({"time": "year", "unit": "none"}, Design(("year",))),
        ({"time": "row"}, Design(("row",))),
        ({"time": "none", "unit": "firm"}, Design((), ("firm",))),
        ({"time": "none", "unit": "none"}, Design()),
    ]:
        assert found(random, options, **panel) == design, options


def test_one_line_says_so(gcor, write):
    path = write(pl.DataFrame({"year": 2000 + STEP % 6, "firm": STEP // 6, "x": STEP % 7}).write_csv())
    line = "Tests allow for time (year) and units (firm). --time and --unit change that."
    assert line in gcor("pairs", path).err and line in gcor(path, "-f", "table").out
    assert line not in gcor(path).err, "a plain matrix has no test"
    assert gcor("pairs", IRIS, "--time", "Species").is_refusal("--time", "no dates or numbers")
    assert gcor("pairs", IRIS, "--unit", "species").is_refusal("Did you mean 'Species'")
    assert gcor("pairs", IRIS, "--lags", 2).is_refusal("--lags needs a time")


def test_copies_are_told_from_rows_that_are_equal_by_chance(random):
    def has_copies(table):
        return gcor_cli.pairs(pl.DataFrame(table)).run.design.has_copies

    values = random.normal(size=(20_000, 3))
    assert has_copies(values[:200].repeat(4, axis=0)) and has_copies(
        values[random.integers(20_000, size=70_000)]
    )
    assert not has_copies(values)
    assert not has_copies(random.integers(5, size=(2000, 3)))
    assert not has_copies(values * (values[:, :1] > 0)), "half of the rows are all zeros"
    assert not has_copies(random.random((3000, 40)) < 0.02)


def test_likeness_against_a_sum_over_every_pair_of_rows(random):
    """Twelve segments of five rows, in blocks of 60, 20 and 5 rows."""
    codes = np.sort(random.integers(3, size=(2, 3, 20)) + [[[0], [1], [2]]] * 2, axis=2).reshape(2, 60) % 4
    counts = np.array([[np.bincount(own, minlength=4) for own in row.reshape(12, 5)] for row in codes], float)
    side = Side(counts.sum(axis=1), np.zeros((2, 4), bool), np.ones(2, bool), np.arange(2))
    sizes = [
        Blocks(starts, starts + width, np.ones(len(starts)), starts * 0)
        for width in (12, 4, 1)
        for starts in [np.arange(0, 12, width)]
    ]
    own, _ = likeness(counts, side, sizes, 0, False)

    row = np.arange(60)
    classes = sum(row[:, None] // width == row // width for width in (20, 5, 1))
    covariance = np.zeros((16, 16))
    scaled = [(np.eye(4)[one] - np.eye(4)[one].mean(axis=0)) / np.sqrt(np.bincount(one)) for one in codes]
    for kind in range(4):
        s, t = np.nonzero(classes == kind)
        covariance += (last := np.kron(*(z[s].T @ z[t] for z in scaled)) / len(s))
    inflation = own.inflation(own, np.array([0]), np.array([1]))
    assert inflation.mean == pytest.approx(np.trace(covariance) / np.trace(last)) and inflation.mean > 2
    assert inflation.variance == pytest.approx((covariance**2).sum() / (last**2).sum())
