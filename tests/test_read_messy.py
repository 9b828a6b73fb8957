"""Whole files of kinds that are easy to misread, and workbooks. All of their values are invented."""

import csv
import io
from datetime import datetime, timedelta

import polars as pl
import pytest
import xlsxwriter
from conftest import ROOT
from test_read_layout import read

from gcor_cli import GcorError

MESSY = ROOT / "tests" / "data" / "messy"
ORDERED = [
    *("accounting", "detection_limits", "durations", "k_suffix", "mmss_with_hmmss"),
    *("month_dot_year", "periods", "timestamps", "value_flags"),
]


@pytest.mark.parametrize("name", ORDERED)
def test_every_column_rises_with_the_order(name):
    _, rows, _ = read(MESSY / f"{name}.csv")
    assert len(rows) == 90
    for values in zip(*rows, strict=True):
        assert not any(value is None or isinstance(value, str) for value in values)
        assert list(values) == sorted(values) and len(set(values)) > 60


@pytest.mark.parametrize(
    ("name", "shape", "last_name", "note"),
    [
        ("footnote_cjk.csv", (60, 3), "戸数", "line 62"),
        ("qualtrics.csv", (90, 5), "Q3", "lines 2 to 3"),
        ("survey_second_header.csv", (90, 6), "Which fruit do you buy? Plums", "lines 1 to 2"),
        ("merged_header.xlsx", (60, 7), "Autumn Girth", "lines 1 to 2"),
        ("merged_rows.xlsx", (90, 3), "Staff", ""),
        ("r_write_table.txt", (90, 3), "plot", "one field short"),
        ("spaces.txt", (90, 3), "plot", ""),
        ("commented_header.csv", (100, 4), "Cloud cover", "lines 1 to 5"),
        ("aligned_prose.txt", (120, 5), "rain", "in 4 of the rows"),
        ("short_total_line.csv", (60, 5), "Amount", "line 63, which looks like totals"),
        ("office_table.csv", (96, 5), "Change on a month before", "line 104"),
    ],
)
def test_layouts(name, shape, last_name, note):
    names, rows, notes = read(MESSY / name)
    assert ((len(rows), len(names)), names[-1]) == (shape, last_name)
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("name", "row", "values"),
    [
        ("aligned_prose.txt", -1, (2019, 12, 6.1, 0.7, 67.3)),
        ("hash_flag.csv", 0, (2005, 1, 4.5, None)),
        ("hash_flag.csv", -1, (2024, 12, 6.0, 75.5)),
        ("office_table.csv", -1, (2022, "December", None, None, None)),
        ("compact_stamp.csv", 1, (datetime(2023, 4, 1, 1), 9.5, 0)),
        ("half_hour_zone.csv", 1, (datetime(2024, 3, 8, 19, 36), 1)),
    ],
)
def test_values(name, row, values):
    assert read(MESSY / name)[1][row] == values


def test_hours_that_run_past_a_day_are_durations():
    lengths = [row[1] for row in read(MESSY / "long_hours.xlsx")[1]]
    assert lengths == [timedelta(seconds=432 * step) for step in range(300)]


@pytest.mark.parametrize("name", ["flag.xlsx", "flag_pd.csv"])
def test_a_boolean_is_one_from_every_source(name, tmp_path):
    assert [row[1] for row in read(MESSY / name, where="flag <> true")[1]] == [False] * 100
    stored = tmp_path / "flag.parquet"
    pl.DataFrame({"x": [1, 2], "flag": [True, False], "v": [1, 2]}).write_parquet(stored)
    for options in ({}, {"categorical": "flag"}):
        assert [row[1] for row in read([MESSY / name, stored], **options)[1]] == [True, False] * 101


def test_merged_rows_are_filled():
    regions = [row[0] for row in read(MESSY / "merged_rows.xlsx")[1]]
    assert sorted(map(regions.count, set(regions))) == [30, 30, 30]


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "book.xlsx")


def add_table(sheet, top=0, left=0):
    for row, cells in enumerate([["a", "b", "c"], [1, 2, 3], [4, 5, 6]]):
        sheet.write_row(top + row, left, cells)
    return sheet


def test_values_merge_sideways_and_titles_do_not(book):
    with book:
        sheet = add_table(book.add_worksheet(), top=2, left=1)
        sheet.merge_range("B2:D2", "A title")
        sheet.write("B6", 7)
        sheet.merge_range("C6:D6", 8)
        sheet.merge_range("B7:D7", "Source: a survey")
    assert read(book.filename)[:2] == (["a", "b", "c"], [(1, 2, 3), (4, 5, 6), (7, 8, 8)])


def test_the_default_sheet_is_the_first_that_shows_cells(book):
    with book:
        hidden, chart_sheet = book.add_worksheet("Lists"), book.add_chartsheet("Chart")
        add_table(book.add_worksheet("Data")).activate()
        hidden.write_column("A1", ["code", "x"])
        hidden.hide()
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$2:$A$3"})
        chart_sheet.set_chart(chart)
    assert read(book.filename) == (
        ["a", "b", "c"],
        [(1, 2, 3), (4, 5, 6)],
        "Read the sheet 'Data'. `sheet` picks another: 'Lists'.",
    )
    assert read(book.filename, sheet="Lists")[0] == ["code"]
    assert read(book.filename, sheet="3")[0] == ["a", "b", "c"]
    with pytest.raises(GcorError, match="no sheet of cells named 'Chart'"):
        read(book.filename, sheet="Chart")


@pytest.mark.parametrize(
    "notes",
    [
        [["About"]],
        [["About"], ["Made by us"], ["In May"]],
        [["Author", "Ann"], ["Unit", None]],
        [[1, 2], [3, 4]],
    ],
)
def test_a_first_sheet_of_notes_gets_advice_on_sheets(gcor, book, notes):
    with book:
        sheet = book.add_worksheet("Notes")
        for row, cells in enumerate(notes):
            sheet.write_row(row, 0, cells)
        add_table(book.add_worksheet("Data"))
    outcome = gcor(book.filename)
    assert outcome.is_refusal("--sheet", "'Data'") and "separator" not in outcome.err


@pytest.mark.parametrize(("results", "has_note"), [(("", ""), True), ((0, 0), True), ((0, 9), False)])
def test_formulas_that_were_never_calculated_are_pointed_out(book, results, has_note):
    with book:
        sheet = add_table(book.add_worksheet())
        sheet.write("D1", "sum")
        for row, result in enumerate(results, 2):
            sheet.write_formula(f"D{row}", f"=A{row}+B{row}", None, result)
    notes = read(book.filename)[2]
    assert "D2" in notes and "never calculated" in notes if has_note else not notes


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576"])
def test_a_far_stray_cell_is_named_before_the_sheet_is_loaded(book, cell):
    with book:
        add_table(book.add_worksheet()).write(cell, "x")
    with pytest.raises(GcorError, match=cell):
        read(book.filename)


def test_a_far_cell_that_only_has_a_format_does_no_harm(book):
    with book:
        add_table(book.add_worksheet()).write_blank("Z1048576", None, book.add_format({"bold": True}))
    assert len(read(book.filename)[1]) == 2


def test_a_workbooks_durations(book):
    lengths = [timedelta(hours=5), timedelta(hours=30)]
    with book:
        sheet = book.add_worksheet()
        sheet.write("A1", "length")
        sheet.write_column("A2", lengths, book.add_format({"num_format": "[h]:mm:ss"}))
    assert read(book.filename)[1] == [(length,) for length in lengths]


@pytest.mark.parametrize("command", ["matrix", "pairs"])
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("=1+1", "'=1+1"),
        ("＝1+1", "'＝1+1"),
        ("＠sum", "'＠sum"),
        ("x;=1+1; -y", "x;'=1+1;' -y"),
        ("x;-1", "x;-1"),
        ("-1.5", "-1.5"),
    ],
)
def test_no_name_becomes_a_formula(gcor, write, command, name, shown):
    path = write(f'"{name}",other\n' + "1,2\n3,4\n" * 5)
    cells = csv.reader(io.StringIO(gcor(command, path, "--header", "-f", "csv").out))
    assert shown in [cell for row in cells for cell in row]
