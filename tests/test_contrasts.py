"""`--by`: how rows are cut, and which differences are reported."""

import numpy as np
import polars as pl
import pytest
from conftest import BIKES

import gcor_cli
from benchmarks.group_studies import contrasts, false_alarms


def test_a_groups_size_is_no_difference(random):
    # With few rows for each shop, the same relation scores less.
    shop, other = random.integers(300, size=(2, 20_000))
    table = pl.DataFrame({"shop": shop, "zone": np.where(random.random(20_000) < 0.2, shop, other)})
    table = table.select(shop=pl.format("s{}", "shop"), zone=pl.format("z{}", "zone"))
    assert false_alarms(table, 9) == 0


def test_each_kind_is_found_and_the_largest_leads(random):
    a, b, c, *noise = random.normal(size=(6, 30_000))
    is_odd = random.random(30_000) < 0.3
    table = pl.DataFrame(
        {
            "size": np.exp(a),
            "price": np.exp(a + noise[0] / 5) * np.where(is_odd, 3, 1),
            "b": b,
            "broken": np.where(is_odd, noise[1], b + noise[1] / 5),
            "c": c,
            "slight": noise[2] + c * np.where(is_odd, 0.1, -0.1),
        }
    )
    found = {own.y: own for own in contrasts(table, is_odd)}
    assert list(found) == ["broken", "price", "slight"]
    assert "strength" in found["broken"].differences and found["slight"].differences == ["reversal"]
    assert (found["price"].differences, found["price"].odd) == (["mapping"], 2)


def test_groups_that_cover_other_ranges_have_one_mapping(random):
    x, noise, blur = random.normal(size=(3, 10_000))
    found = contrasts(pl.DataFrame({"x": x, "y": x + noise / 2}), x + blur > 0)
    assert found == []


def test_a_weak_trend_of_all_the_rows_can_reverse(random):
    group, (x, noise) = random.integers(3, size=340), random.normal(size=(2, 340))
    table = pl.DataFrame({"x": x + 3 * (group > 0), "y": x + noise - 6 * (group == 2) - 2 * (group == 1)})
    [found] = contrasts(table, group)
    assert found.reverses and found.directions == ["falling", "rising", "rising", "rising"]


@pytest.mark.parametrize(
    ("by", "count", "label", "where"),
    [
        ("date:month", 12, "2025-02", "date >= '2025-02-01' AND date < '2025-03-01'"),
        ("hour:2", 2, "0 to 12", "hour <= 12"),
        (["weather", "hour:2"], None, "clear · 0 to 12", "weather = 'clear' AND hour <= 12"),
    ],
)
def test_periods_bins_and_two_columns(by, count, label, where):
    groups = gcor_cli.explain(BIKES, "hires", "revenue", by=by).groups
    assert count in (None, len(groups)) and sum(own.run.n for own in groups.values()) == 5000
    assert groups[label].pair == gcor_cli.explain(BIKES, "hires", "revenue", where=where).pair


def test_many_numbers_go_into_bins_unasked():
    groups = gcor_cli.columns(BIKES, by="revenue").groups
    assert [own.run.n for own in groups.values()] == pytest.approx([1250] * 4, abs=30)
