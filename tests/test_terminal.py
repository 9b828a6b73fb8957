import polars as pl
import pytest
from conftest import BIKES, IRIS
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
    assert lines[2].rstrip().endswith("*") and any(line.startswith("*: chance") for line in lines)


@pytest.mark.parametrize(("other", "is_dim"), [("operator", True), ("revenue", False)])
def test_values_at_chance_level_are_dimmed(show, other, is_dim):
    row = show(gcor_cli.matrix(BIKES, columns=["hour", other], top=20)).split()[2]
    at = row.plain.index("0.")
    assert any(span.style.dim for span in row.spans if span.start <= at < span.end) == is_dim


def test_names_get_room_before_flags(show, random):
    names = ["length_of_the_bill_mm", "length_of_flipper_mm"]
    x = random.normal(size=2000)
    table = pl.DataFrame(dict(zip(names, [x, x**2 + 9 * random.normal(size=2000)], strict=True)))
    table.extend(table.clear(400))
    text = show(gcor_cli.pairs(table)).plain
    assert text.splitlines()[2].split()[:2] == names
    assert text.splitlines()[2].endswith(" m") and "\nm missingness" in text
    short = show(gcor_cli.pairs(table.rename(dict(zip(names, "ab", strict=True))))).plain
    assert short.splitlines()[2].endswith(" missingness") and "\nmissingness: " in short


def test_names_that_differ_in_the_middle_stay_apart(show, random):
    names = [
        f"the_number_of_stays_in_{part}_nights_of_the_last_booking" for part in ("week", "weekend", "other")
    ]
    values = random.normal(size=(300, 3)) + random.normal(size=(300, 1))
    table = pl.DataFrame(values, names).with_columns(shop=pl.int_range(300) % 2)
    for result, rows in (
        (gcor_cli.pairs(table, columns=names), slice(2, 5)),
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
    x, y, *_ = listing.splitlines()[2].split()
    assert "…" in x and x != y


def test_two_numbers_for_one_pair_come_with_the_reason(show):
    assert (
        "\nUnlike the matrix, it discounts chance, and has finer bins"
        in show(gcor_cli.matrix(IRIS, top=20)).plain
    )
    agreeing = gcor_cli.matrix(IRIS, top=20, k=4, estimator="adjusted")
    assert "Unlike" not in show(agreeing).plain


def test_the_list_tells_which_predicts_which(show):
    x = pl.linear_space(-1, 1, 4000, eager=True)
    *_, there, back, _ = (
        show(gcor_cli.pairs(pl.DataFrame({"x": x, "y": x**2}), k=16)).plain.splitlines()[2].split()
    )
    assert int(there.rstrip("%")) > 3 * int(back.rstrip("%"))


def test_a_matrix_that_cannot_be_shown_is_not_made(show, random):
    table = pl.DataFrame(random.normal(size=(300, 40)))
    whole, listed = (gcor_cli.matrix(table, top=20, most_columns=most) for most in (None, 26))
    assert listed.values.size == 0 and show(listed).plain == show(whole).plain


@pytest.mark.parametrize(
    ("command", "phrases"),
    [(["explain", "hour", "hires"], ["Across k", "Other measures", "R² "]), (["groups"], ["Columns join"])],
)
def test_details_wait_for_their_flag(gcor, command, phrases):
    plain, full = (
        gcor(command[0], BIKES, *command[1:], "-f", "table", *more).out for more in ([], ["--details"])
    )
    assert all(phrase in full and phrase not in plain for phrase in phrases)
