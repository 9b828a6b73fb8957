"""How a column of text is typed."""

from datetime import date, datetime, time, timedelta
from math import inf, nextafter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcor_cli import GcorError
from gcor_cli.core.options import Reading, Resources
from gcor_cli.execute import Store
from gcor_cli.execute.budget import Budget
from gcor_cli.read import Pieces, open_table
from gcor_cli.read.column import typed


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
        (["12.5 kg", "3kg", "7 kg"], [12.5, 3, 7]),
        (["964", "31.82K", "$1.2M", "2B"], [964, 31820, 1.2e6, 2e9]),
        (["300 K", "273 K"], [300, 273]),
        (["5.5 DR", "7 CR"], [-5.5, 7]),
        (["5.5", "7 CR"], [5.5, -7]),
        (["$-", "$(2)"], [0, -2]),
        (["<5", "5", ">9", "10+"], [nextafter(5, 0), 5, nextafter(9, inf), nextafter(10, inf)]),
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
        (["2024-Q3", "Q1 2024", "2024M02"], [datetime(2024, month, 1) for month in (7, 1, 2)]),
        (["2021-W01", "2020-W53"], [datetime(2021, 1, 4), datetime(2020, 12, 28)]),
        (["Jan-17", "Sept 2017", "2017 Oct"], [datetime(2017, month, 1) for month in (1, 9, 10)]),
        (["01.2017", "12.2016"], [datetime(2017, 1, 1), datetime(2016, 12, 1)]),
        (
            [
                *("2024-07-01 08:00 EDT", "2024-07-01 07:00:00 EST", "Mon, 01 Jul 2024 14:00:00 +0200"),
                *(
                    "Mon Jul 01 2024 14:00:00 GMT+0200 (Central European Summer Time)",
                    "Mon Jul  1 12:00:00 2024",
                ),
                *(
                    "2024-07-01 21:00 Asia/Tokyo",
                    "2024-07-01T14:00+02:00[Europe/Paris]",
                    "July 1st, 2024 at 12:00",
                ),
                "2024-07-01 12:00:00 +0000 UTC",
            ],
            [datetime(2024, 7, 1, 12)] * 9,
        ),
        (["20240131T103005Z", "20240131 10:30:05"], [datetime(2024, 1, 31, 10, 30, 5)] * 2),
        (["2024-01-31 7:00 AM GMT-3", "2024-01-31 15:30 UTC+5:30"], [datetime(2024, 1, 31, 10)] * 2),
        (["10:15", "09:15:30"], [time(10, 15), time(9, 15, 30)]),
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
        ["<=50K", ">50K"],
        ["24-", "25+"],
        ["1", "2", "2B", "2B", "3"],
        ["5K", "2A", "3C"],
        [*["$5"] * 20_000, "€5"],
        ["038.9", "38.9", "250.0"],
        [*map(str, range(18, 45)), *["under 18", "over 44"] * 5],
        [*map(str, range(30)), *["ERROR"] * 90],
    ],
)
def test_text(words):
    column = read(words)
    assert (column.kind, column.values.to_list()) == ("categorical", words)


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        (["18:48", "1:29:40"], [1128, 5380]),
        (["0:45", "59:10", "01:02:03"], [45, 3550, 3723]),
        (["15:00", "40:13"], [900, 2413]),
        (["23:00", "24:00"], [82800, 86400]),
        (["1:20.370", "1:21"], [80.37, 81]),
        (["28:03:00", "-0:00:05"], [100980, -5]),
        (["P0DT0H1M12S", "PT1.5S", "P2D"], [72, 1.5, 172800]),
        (["0 days 00:01:12", "1 day, 0:00:01", "-1 days +23:59:00"], [72, 86401, -60]),
    ],
)
def test_durations(words, seconds):
    assert read(words).values.to_list() == [timedelta(seconds=length) for length in seconds]


def test_one_colon_that_could_be_either_is_text_until_a_format_is_given():
    words = ["2:30", "1:10:05", "3:00:00"]
    assert read(words).kind == "categorical" and "`date_format`" in read(words).warnings[0]
    assert read(words, date_format=["%H:%M:%S", "%M:%S"]).values[0] == time(0, 2, 30)


@pytest.mark.parametrize(
    ("words", "note"),
    [(["12.5 kg", "3kg", "8"], "'kg'"), (["12.5 p", "3*", "8"], "flags on 2 values")],
)
def test_a_suffix_that_only_some_values_have_gets_a_note(words, note):
    column = read(words)
    assert column.values.to_list() == [12.5, 3, 8] and note in column.warnings[0]


def test_days_of_a_month_are_not_taken_for_years():
    words = [f"{month}-{day:02}" for month in ("Jan", "Feb") for day in range(1, 30)]
    with pytest.raises(GcorError, match="%b-%d"):
        read(words)
    assert read(words, date_format="%b-%d").values.is_sorted()


@pytest.mark.parametrize(
    ("word", "date_format", "value"),
    [
        ("13", "%H", time(13)),
        ("1 PM", "%I %p", time(13)),
        ("2024-01-31 13h", "%F %Hh", datetime(2024, 1, 31, 13)),
        ("1.2017", "%m.%Y", datetime(2017, 1, 1)),
        ("31012024", "%d%m%Y", datetime(2024, 1, 31)),
        ("2024", "%Y", datetime(2024, 1, 1)),
        ("1700000000", "%s", datetime(2023, 11, 14, 22, 13, 20)),
    ],
)
def test_a_date_format_wins_and_may_lack_fields(word, date_format, value):
    assert read([word], date_format=date_format).values.to_list() == [value]


def test_a_date_format_leaves_other_columns_alone():
    assert read([*map(str, range(25))], date_format="%H").kind == "numeric"
    assert read(["2024-01-31"], date_format="%d/%m/%Y").kind == "temporal"


def test_a_date_format_that_cannot_work_is_named():
    with pytest.raises(GcorError, match="`date_format`: cannot use '%I:%M'"):
        read(["1:00"], date_format="%I:%M")


FAMILIES = [
    ["1", "567", "12", "007", "0"],
    ["1.234", "1,234", "2.000", "567", "0.5", "2,5", "1.234,5"],
    ["$5", "€5", "$-", "5 kg", "7 g", "3K", "2M", "4 p", "<5", "5%", "6 CR", "6 DR"],
    [str(2**60), str(2**60 + 1), "1e3", "inf"],
    ["03/04/2024", "04/03/2024", "13/04/2024", "1/2/24", "2024-01-31", "25/01/68", "25/01/70"],
    ["01.2017", "10.2017", "Jan-17", "2024-Q1", "Mon, 01 Jul 2024 14:00 EST"],
    ["18:48", "1:29:40", "40:13", "09:00:01", "1:20.5", "PT5S"],
    ["True", "false", "NA", ""],
    ["", "NA", "-", "unknown", "oops", "²"],
]


@st.composite
def messy_words(draw):
    families = draw(st.lists(st.sampled_from(FAMILIES), min_size=1, max_size=2))
    pool = [word for family in families for word in family]
    counts = draw(st.dictionaries(st.sampled_from(pool), st.sampled_from([1, 2, 30]), min_size=1, max_size=4))
    many = [str(number) for number in range(100, 100 + draw(st.sampled_from([0, 0, 25])))]
    return [word for word, count in counts.items() for _ in range(count)] + many


def typed_in_pieces(words, step, reading):
    """Each word's value, or that the column is refused."""
    raw = Pieces.of(pl.Series(words), step)
    try:
        column = typed("x", raw, raw, reading, None, Store(Budget.of(Resources())), lambda: False)
    except GcorError as error:
        return type(error)
    values = [value for piece in column.pieces for value in piece.to_list()]
    assert values == column.again.whole().to_list()
    return column.kind, dict(zip(words, values, strict=True))


@settings(max_examples=3 * settings().max_examples)
@given(messy_words(), st.sampled_from([(), "%m/%d/%Y", "%H"]), st.data())
def test_typing_depends_neither_on_row_order_nor_on_pieces(words, date_format, data):
    reading = Reading(date_format=date_format)
    whole = typed_in_pieces(words, len(words), reading)
    assert typed_in_pieces(words, data.draw(st.sampled_from([2, 15, 30])), reading) == whole
    assert typed_in_pieces(data.draw(st.permutations(words)), 16, reading) == whole


@settings(max_examples=3 * settings().max_examples)
@given(messy_words(), st.sampled_from(["a", "1.5", "at 05:00"]))
def test_a_file_is_typed_like_its_text_whatever_its_first_rows(write, words, other):
    path = write("x;y;z\n" + "".join(f"{word};{other};last\n" for word in words))
    try:
        with open_table(path, Reading(header=True, keep_rows=True), Resources()) as table:
            [column] = table.map(lambda column: column, ["x"])
        found = column.kind, dict(zip(words, column.values, strict=True))
    except GcorError as error:
        found = type(error)
    assert found == typed_in_pieces(words, len(words), Reading())


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ([*map(str, range(30)), *["low", "high"] * 5], "mostly numbers"),
        (["$5", "€5", "$6"], "units differ"),
        (["2024|01|31", "2024|02|01"], "`date_format`"),
    ],
)
def test_numbers_and_times_do_not_become_categories_in_silence(words, note):
    column = read(words)
    assert column.kind == "categorical" and note in column.warnings[0]


def test_booleans():
    assert read(["True", "FALSE", " true", "NA"]).values.to_list() == [True, False, True, None]
    assert read(["True", "False", "Maybe"]).values.to_list() == ["True", "False", "Maybe"]
    assert read(["True", "true"], categorical="x").values.to_list() == ["True", "true"]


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


@pytest.mark.parametrize("option", ["null", "null_in"])
@pytest.mark.parametrize(
    ("values", "marker"),
    [
        ([2**60 + 1, 2**60], str(2**60)),
        ([1, 99], "99.0"),
        ([date(2024, 1, 1), date(1900, 1, 1)], "1900-01-01"),
        ([datetime(2024, 1, 1), datetime(1900, 1, 1)], "1900-01-01"),
        ([datetime(1900, 1, 1), datetime(1900, 1, 1, 12)], "1900-01-01 12:00:00"),
        (["31/01/2024", "01/01/1900"], "1900-01-01"),
        (["28:00:00", "99:59:59"], "99:59:59"),
        ([True, False], "False"),
    ],
)
def test_a_marker_finds_just_its_value_in_any_type(values, marker, option):
    reading = Reading(**{option: [marker if option == "null" else f"x={marker}"]})
    with open_table(pl.DataFrame({"x": values}), reading, Resources()) as table:
        assert next(table.map(lambda column: column.presence().to_list(), ["x"])) == [True, False]
