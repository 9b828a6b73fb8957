"""How a column of text is typed."""

from datetime import datetime, time
from math import inf

import polars as pl
import pytest

from gcor_cli import GcorError
from gcor_cli.core.options import Reading, Resources
from gcor_cli.read import open_table


def read(words, **options):
    with open_table(pl.DataFrame({"x": words}), Reading(**options), Resources()) as table:
        [column] = table.map(lambda column: column, ["x"])
    return column


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["1", " 2 ", "+3", "-4", "1e3", ".5", "inf"], [1, 2, 3, -4, 1000, 0.5, inf]),
        (["1", "NA", "N/A", "null", "nan", "?", "-", "\\N", "#N/A", "#DIV/0!", ""], [1, *[None] * 10]),
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1.234,5", "1.000", "7"], [1234.5, 1000, 7]),
        (["1,234", "1,234,567", "12"], [1234, 1234567, 12]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1 234,5", "1\u00a0000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["12%", "0.5", "7 %"], [0.12, 0.5, 0.07]),
        (["$5", "-$1,200.50", "$-3", "($4)"], [5, -1200.5, -3, -4]),
        (["5 €", "€7"], [5, 7]),
        (["100円", "1,200,000円"], [100, 1_200_000]),
        (["(5)", "−1", "１２", "3-"], [-5, -1, 12, -3]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["12.5 kg", "3kg", "7 kg", "8"], [12.5, 3, 7, 8]),
        (["01", "02", "12"], [1, 2, 12]),
        (["00", "30", "59"], [0, 30, 59]),
        ([str(2**53), str(2**53 + 1), str(2**70), "NA"], [2**53, 2**53 + 1, 2**70, None]),
        (["1e300", "2"], [1e300, 2]),
    ],
)
def test_numbers(words, values, repeats):
    column = read(words * repeats)
    assert (column.kind, column.values.to_list(), column.warnings) == ("numeric", values * repeats, [])


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["2024-01-31", "2024/1/3", "NA"], [datetime(2024, 1, 31), datetime(2024, 1, 3), None]),
        (["2024-01-31T10:00:00+05:30", "2024-01-31T04:30:00Z"], [datetime(2024, 1, 31, 4, 30)] * 2),
        (["2024-01-31 10:00", "2024-01-31"], [datetime(2024, 1, 31, 10), datetime(2024, 1, 31)]),
        (["2024-01-31 10:00:00.25 UTC"], [datetime(2024, 1, 31, 10, 0, 0, 250_000)]),
        (["31.01.2024", "1.2.2024"], [datetime(2024, 1, 31), datetime(2024, 2, 1)]),
        (["31 Jan 2024", "January 31, 2024", "31-JAN-24"], [datetime(2024, 1, 31)] * 3),
        (["03/04/2024", "13/04/2024"], [datetime(2024, 4, 3), datetime(2024, 4, 13)]),
        (["03/04/2024", "4/13/24 1:05 PM"], [datetime(2024, 3, 4), datetime(2024, 4, 13, 13, 5)]),
        (["2024年1月3日", "2024-02"], [datetime(2024, 1, 3), datetime(2024, 2, 1)]),
        (["13:04", "9:05:30", "1:00 am"], [time(13, 4), time(9, 5, 30), time(1)]),
    ],
)
def test_dates(words, values):
    column = read(words)
    assert (column.kind, column.values.to_list()) == ("temporal", values)


@pytest.mark.parametrize(
    "words",
    [
        ["1.2.3", "1.2.10", "2.0.1"],
        ["007", "0123", "45"],
        ["01", "13", "47"],
        ["113803", "PC 17599", "373450", "A/5 21171", "330877"],
        ["None", "Some", "-"],
        ["12A", "12B", "13C"],
        ["5 kg", "300 g", "2 t"],
        ["m²", "m2"],
        ["$5", "€5", "£5"],
        [*(f"{size}K" for size in range(10, 99)), "1.2M"],
        ["038.9", "38.9", "250.0"],
        [*map(str, range(18, 45)), *["under 18", "45+"] * 5],
        [*map(str, range(30)), *["ERROR"] * 90],
    ],
)
def test_text(words):
    column = read(words)
    assert (column.kind, column.values.to_list()) == ("categorical", words)


def test_spellings_of_one_value():
    assert read(["é", "e\u0301", " é ", "ＡＢ", "AB"]).values.to_list() == ["é", "é", "é", "AB", "AB"]


def test_look_alike_values_stay_apart_with_a_note():
    column = read(["rain", "Rain", "sun"] * 5)
    assert column.distinct() == 3 and "'Rain' and 'rain'" in column.warnings[0]


def test_na_in_text_is_missing_unless_empty_cells_are():
    assert read(["EU", "NA", "?"]).values.to_list() == ["EU", None, None]
    assert read(["EU", "NA", ""]).values.to_list() == ["EU", "NA", None]
    assert read(["EU", "NA", "x", ""], null=["x"]).values.to_list() == ["EU", "NA", None, None]


@pytest.mark.parametrize("words", [["1.5", "-999.0", "-999"], [1.5, -999.0, -999.0]])
def test_a_numeric_null(words):
    assert read(words, null=["-999"]).values.to_list() == [1.5, None, None]


@pytest.mark.parametrize(("late", "value"), [("2.5", 2.5), ("NA", None)])
def test_the_type_comes_from_the_whole_column(late, value):
    column = read([*map(str, range(20_000)), late])
    assert (column.kind, column.values[-1]) == ("numeric", value)


def test_strays_are_missing_with_a_note():
    column = read([*map(str, range(100)), "oops", "n.d."])
    assert (column.kind, column.values.null_count()) == ("numeric", 2)
    assert "2 stray values" in column.warnings[0] and "'oops'" in column.warnings[0]


def test_a_frequent_word_among_many_numbers_is_a_stray():
    assert read([*map(str, range(100)), *["unknown"] * 60]).kind == "numeric"


@pytest.mark.parametrize(
    ("words", "remedy", "option", "first"),
    [
        (["1,234", "567"], "`decimal=", {"decimal": "point"}, 1234),
        (["1.234", "567"], "`decimal=", {"decimal": "comma"}, 1234),
        (["1,234", "1.5", "2,5"], "`decimal=", {"decimal": "comma", "numeric": "x"}, 1.234),
        (["03/04/2024", "04/03/2024"], "`date_format`", {"date_format": "%m/%d/%Y"}, datetime(2024, 3, 4)),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(words, remedy, option, first):
    with pytest.raises(GcorError, match=remedy):
        read(words)
    assert read(words, **option).values[0] == first


def test_ambiguity_that_cannot_change_the_order_is_only_a_note():
    assert "`date_format`" in read(["01/01/2024", "01/02/2024", "01/03/2024"]).warnings[0]


def test_two_digit_years_stay_in_order():
    years = range(1950, 2006)
    assert read([f"25/01/{year % 100:02}" for year in years]).values.dt.year().to_list() == list(years)
    assert read(["25/01/75", "25/01/24"]).values.dt.year().to_list() == [1975, 2024]


def test_a_date_format_is_the_only_reading():
    column = read(["03/04/2024"] * 30 + ["25/01/2024"], date_format="%m/%d/%Y")
    assert column.values[-1] is None and "'25/01/2024'" in column.warnings[0]


def test_forced_kinds():
    assert read(["007", "0123", "x"], numeric="x").values.to_list() == [7, 123, None]
    assert read(["7", "07"], categorical="x").values.to_list() == ["7", "07"]
    assert read(pl.Series(["1", "2"], dtype=pl.Categorical)).kind == "categorical"
