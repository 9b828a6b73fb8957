import polars as pl
import pytest
from conftest import BIKES
from rich.cells import cell_len
from rich.text import Text

import gcor_cli
from gcor_cli.present import render

NAMES = [
    "c{}",
    "a_very_long_column_name_that_goes_on_and_on_and_on_{}",
    "都道府県別の人口と世帯数の推移（総数）{}",
]


@pytest.fixture
def show(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    return lambda result: Text.from_ansi(b"".join(render(result, "table", is_terminal=True)).decode())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", [5, 20, 200])
def test_everything_fits_80_columns(show, random, name, size):
    values = random.normal(size=(300, size)) + random.normal(size=(300, 1))
    table = pl.DataFrame(values, schema=[name.format(number) for number in range(size)])
    for result in (gcor_cli.pairs(table, top=20), gcor_cli.columns(table), gcor_cli.matrix(table, top=20)):
        lines = show(result).plain.splitlines()
        assert max(map(cell_len, lines)) <= 80
        assert not any(line.endswith("…") for line in lines)
    assert ("does not fit" in lines[0]) == (size == 200)
    if size <= 20:
        assert all(line.count("·") == 1 for line in lines[2 : 2 + size])
    assert any("█" in line for line in lines)


def test_thin_pairs_are_marked(show, random):
    table = pl.DataFrame(random.normal(size=(2000, 2))).extend(
        pl.DataFrame([[None], [None]]).cast(pl.Float64)
    )
    lines = show(gcor_cli.matrix(table, top=20)).plain.splitlines()
    assert lines[2].rstrip().endswith("*") and any(line.startswith("* thin") for line in lines)


@pytest.mark.parametrize(("other", "is_dim"), [("operator", True), ("revenue", False)])
def test_values_at_chance_level_are_dimmed(show, other, is_dim):
    row = show(gcor_cli.matrix(BIKES, columns=["hour", other], top=20)).split()[2]
    at = row.plain.index("0.")
    assert any(span.style.dim for span in row.spans if span.start <= at < span.end) == is_dim


def test_names_get_room_before_flags(show, random):
    names = ["length_of_the_bill_mm", "length_of_flipper_mm"]
    x = random.normal(size=2000)
    table = pl.DataFrame(dict(zip(names, [x, x**2 + 9 * random.normal(size=2000)], strict=True)))
    table.extend(table.clear(2))
    text = show(gcor_cli.pairs(table)).plain
    assert text.splitlines()[3].split()[:2] == names
    assert "*" in text.splitlines()[3] and "\n* thin" in text and "\nm missingness" in text
    short = show(gcor_cli.pairs(table.rename(dict(zip(names, "ab", strict=True))))).plain
    assert "thin missingness" in short and "\nthin: " in short and "*" not in short


def test_names_that_differ_in_the_middle_stay_apart(show, random):
    names = [
        f"the_number_of_stays_in_{part}_nights_of_the_last_booking" for part in ("week", "weekend", "other")
    ]
    values = random.normal(size=(300, 3)) + random.normal(size=(300, 1))
    table = pl.DataFrame(values, names).with_columns(shop=pl.int_range(300) % 2)
    for result, rows in (
        (gcor_cli.pairs(table, columns=names), slice(3, 6)),
        (gcor_cli.pairs(table, by="shop"), slice(3, 6)),
        (gcor_cli.columns(table), slice(1, 4)),
    ):
        lines = show(result).plain.splitlines()[rows]
        assert all("…" in line for line in lines)
        assert len({tuple(line.split()[:2]) for line in lines}) == 3


def test_groups_show_via(show):
    text = show(gcor_cli.pairs(BIKES, by="operator", via=True, top=20)).plain
    assert "operator: " in text and "via: the column that accounts" in text


def test_the_two_names_of_a_pair_stay_apart(show):
    names = [f"the_number_of_stays_in_{part}_nights_of_the_last_booking" for part in ("week", "weekend")]
    listing = show(gcor_cli.pairs(pl.DataFrame(dict.fromkeys(names, range(100))))).plain
    x, y, *_ = listing.splitlines()[3].split()
    assert "…" in x and x != y
