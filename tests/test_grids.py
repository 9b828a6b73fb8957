"""A grid's labels, and the order of its levels."""

import numpy as np
import polars as pl
import pytest

import gcor_cli
from gcor_cli.engine.arrange import meeting_orders, natural_order

GREATEST = 2**63 - 1


@pytest.mark.parametrize(
    "labels",
    [
        ["Under 5", "5-9", "10-14", "100+", "Unknown"],
        ["<18", "18 to 24", "25 to 64", "over 65"],
        ["$500", "$9,000 - $9,999", "$10,000 or more", "$25k"],
        ["(-10,-5]", "(-5,10]", "(10,100]", "(100,1e+03]", "(1e+03,1e+04]"],
        ["week 2", "week 9", "week 10"],
        ["0～4歳", "5～9歳", "10～14歳"],
        ["Jan", "Feb", "April", "Sept"],
        ["Mon", "Thur", "Fri", "Sun"],
    ],
)
def test_labels_with_an_order_of_their_own(labels):
    spelt = sorted(labels)
    assert [spelt[level] for level in natural_order(spelt)] == labels


@pytest.mark.parametrize("labels", [["A320", "B737", "E190"], ["May", "Tom", "Ann"], ["red", "4x4", "van"]])
def test_names_have_none(labels):
    assert natural_order(labels) is None


def test_related_categories_meet_and_the_missing_level_stays_last(random):
    blocks = np.kron(np.eye(4, dtype=int), [[9], [5]])
    counts = np.pad(blocks[random.permutation(8)][:, random.permutation(4)], (0, 1))
    xs, ys = meeting_orders(counts, 8, 4)
    assert (xs[-1], ys[-1]) == (8, 4)
    assert counts[xs][:, ys][:8].argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("dtype", "end", "last", "middle"),
    [
        (pl.Date, 2**31 - 1, "5881580-07-11", "1970-01-01"),
        (pl.Datetime("ms"), GREATEST, "292278994-08-17", "1970-01-01"),
        (pl.Datetime("us"), GREATEST, "294247-01-10", "1970-01-01"),
        (pl.Datetime("ns", "Asia/Tokyo"), GREATEST, "2262-04-11", "1970-01-01"),
        (pl.Duration("ms"), GREATEST, "106751991167d 7h 12m 55s 807ms", "0ms"),
    ],
)
def test_extreme_dates(gcor, dtype, end, last, middle):
    table = pl.DataFrame({"when": pl.Series([-end - 1, 0, end] * 20).cast(dtype), "y": [1, 2, 3] * 20})
    assert gcor_cli.explain(table, "when", "y", k=3).grid.x_labels[1:] == [middle, last]
    table.write_parquet("t.parquet")
    assert last in gcor("report", "t.parquet", "-k", 3).out
