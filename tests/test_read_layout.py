"""Delimited files as people save them."""

import csv
import io
import re
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcor_cli
from gcor_cli.core.options import Reading, Resources
from gcor_cli.read import open_table

ROWS = [(f"{'abc'[i % 3]}", i * 7 % 11, i / 4) for i in range(12)]
HEADER = "name,size,weight\n"
BODY = "".join(f"{name},{size},{weight}\n" for name, size, weight in ROWS)
CLEAN = HEADER + BODY


def read(path, **options):
    with open_table(path, Reading(**options), Resources()) as table:
        columns = list(table.map(lambda column: column.values.to_list(), table.selected))
        return list(table.selected), list(zip(*columns, strict=True)), " ".join(table.sheet.notes)


VARIANTS = {
    "semicolons": (CLEAN.replace(",", ";"), ""),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "pipes": (CLEAN.replace(",", "|"), ""),
    "sep line": ("sep=:\n" + CLEAN.replace(",", ":"), ""),
    "bom": ("\ufeff" + CLEAN, ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "doubled line ends": (CLEAN.replace("\n", "\r\r\n"), ""),
    "no last line end": (CLEAN.rstrip(), ""),
    "spaces": (CLEAN.replace(",", " , "), ""),
    "spaces before quotes": (re.sub(r",([^,\n]+)", r', "\1"', CLEAN), ""),
    "blank lines": ("\n" + CLEAN.replace("0.25\n", "0.25\n\n  \n") + "\n\n", ""),
    "bare separators": (CLEAN.replace("0.25\n", '0.25\n,,\n"","",""\n') + ",,\n", "3 rows that are empty"),
    "trailing separators": (CLEAN.replace("\n", ",\n"), ""),
    "trailing separators in rows": (HEADER + BODY.replace("\n", ",\n"), ""),
    "trailing separator in header": (HEADER.replace("\n", ",\n") + BODY, ""),
    "index": ("," + HEADER + "".join(f"{i},{line}" for i, line in enumerate(BODY.splitlines(True))), ""),
    "title": ("My report\n\n" + CLEAN, "line 1 "),
    "padded title": ("My report,,\nBy us,,\n,,\n" + CLEAN, "lines 1 to 2"),
    "title with a comma": ("Sales, northern region\n" + CLEAN, "line 1 "),
    "title with a date": ("Exported,2024-01-31,\n" + CLEAN, "line 1 "),
    "units": (HEADER + ",cm,kg\n" + BODY, "line 2,"),
    "totals": (CLEAN + "Total,55,16.5\n", "line 14,"),
    "totals with no label": (CLEAN + ",55,16.5\n", "line 14,"),
    "totals and means": (CLEAN + "Total (all),55,16.5\nAverage,4.58,1.375\n", "line 15,"),
    "comment": ("# made by us, version 2, 2024\n" + CLEAN, "line 1 "),
    "keys and values": ("Report:,Sales,\nDate:,2024-01-01,\n,,\n" + CLEAN, "lines 1 to 2"),
    "full title set apart": ("Sales,North,Draft\n\n" + CLEAN, "line 1 "),
    "footnotes": (CLEAN + "\nSource: our survey, 2024\n* provisional\n", "line 16,"),
    "padded footnote": (CLEAN + "\nFigures are rounded,,\n", "line 15,"),
    "sentence under labels": (CLEAN + "Figures may not add up due to rounding,,\n", "line 14,"),
    "footnote under numbers": (CLEAN + ",All weights are rounded.,\n", "line 14,"),
    "units among dashes": (HEADER + ",-,min\n" + BODY, "line 2,"),
    "dashes for units": (HEADER + ",-,-\n" + BODY, "line 2,"),
    "code fence": ("```csv\n" + CLEAN + "```\n", "line 15,"),
    "short footnote": (CLEAN + "Draft for comment\n", "line 14,"),
    "numbered footnote": (CLEAN + "1) est.,,\n", "line 14,"),
    "totals with a decimal comma": (
        (CLEAN + "Summe,55,16.5\n").replace(",", ";").replace(".", ","),
        "line 14,",
    ),
    "aligned": ("".join(f"  {line.replace(',', '   ')} \n" for line in CLEAN.splitlines()), ""),
    "aligned, with decimal commas": (CLEAN.replace(",", " ").replace(".", ","), ""),
    "row names": (
        HEADER + "".join(f'"{i + 1}",{line}' for i, line in enumerate(BODY.splitlines(True))),
        "short",
    ),
    "repeated header": (CLEAN.replace("0.25\n", "0.25\n" + HEADER), "line 4"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_like_the_clean_file(write, variant):
    content, note = VARIANTS[variant]
    names, rows, notes = read(write(content))
    assert (names, rows) == (["name", "size", "weight"], ROWS)
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (CLEAN + "d,,\n", ("d", None, None)),
        (CLEAN + "Allen,55,1\n", ("Allen", 55, 1)),
        (CLEAN + "Summer,55,1\n", ("Summer", 55, 1)),
        (CLEAN + "All Wheel Drive,4.58,1.375\n", ("All Wheel Drive", 4.58, 1.375)),
        (HEADER + "Average,1,1\nb,3,3\nc,2,2\nAverage,2,2\n", ("Average", 2, 2)),
        ("name,size\nChad,1\nPeru,2\nMali,3\nSaint Kitts and Nevis,\n", ("Saint Kitts and Nevis", None)),
        ("answer,size\na) Yes,1\nb) No,2\nc) Maybe,\n", ("c) Maybe", None)),
        (CLEAN + "d\re,1,1\n", ("d\re", 1, 1)),
        (CLEAN + "\n  \nd\re,1,1\n", ("d\re", 1, 1)),
        (HEADER + BODY * 30 + 'd, "1",1\n', ("d", 1, 1)),
        (HEADER + BODY * 30 + "d,1,1\n" + ' "e",1,1\n', ("e", 1, 1)),
        (CLEAN + "Total,2,1\n", ("Total", 2, 1)),
        (CLEAN + "\nd,,\n", ("d", None, None)),
        (CLEAN + "NA,NA,NA\n", (None, None, None)),
        (HEADER + "Total,1,1\n" + BODY + "Total,2,2\n", ("Total", 2, 2)),
        (CLEAN + '5" pipe,1,1\n6" pipe,2,2\n', ('6" pipe', 2, 2)),
        (CLEAN + '"a,\n""b""",1,\n', ('a,\n"b"', 1, None)),
    ],
)
def test_an_odd_last_row_is_still_data(write, content, last):
    assert read(write(content))[1][-1] == last


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (CLEAN + "Southern rockhopper penguin,,\n", ("Southern rockhopper penguin", None, None)),
        (CLEAN + "Draft\n", ("Draft", None, None)),
        (CLEAN + "Note: left early,4,1\n", ("Note: left early", 4, 1)),
        (CLEAN + ",55,\n", (None, 55, None)),
        (
            "score,remark\n1,good\n2,fine\n3,poor\n,I did not take the test.\n",
            (None, "I did not take the test."),
        ),
        ("grade,points\nPoor,1\nFair,2\nGood,4\nGreat,5\nAverage,3\n", ("Average", 3)),
    ],
)
def test_a_last_row_that_may_be_data_is_never_dropped(write, content, last):
    line = content.count("\n")
    with pytest.raises(gcor_cli.GcorError, match=f"line {line} can be .* or a row of data"):
        read(write(content))
    assert read(write(content), keep_rows=True)[1][-1] == last


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize(
    "bad",
    [
        "a,1\n" + BODY,
        "a,1,2,3\n" + BODY,
        "a,b,2,\n" + BODY,
        "a,1",
        "a",
        "Rio de la Plata,4",
        'a,1,"2\n' + BODY,
        'a,1,"2',
    ],
)
def test_a_broken_row_is_named_by_its_line(write, bad, copies):
    with pytest.raises(gcor_cli.GcorError, match=f"line {12 * copies + 4:,} "):
        read(write(HEADER + '"two\nlines",1,2\n' + BODY * copies + bad))


@pytest.mark.parametrize(
    "content", [BODY, "a,x\nb,y\na,y\nb,x\n", "2020,a\n2021,b\n2022,c\n", "NA,1.5\n2,2.5\n3,1\n"]
)
def test_a_missing_header_is_noticed(write, content):
    with pytest.raises(gcor_cli.GcorError, match="header=False"):
        read(write(content))
    names, rows, _ = read(write(content), header=False)
    assert names[:2] == ["column_1", "column_2"] and len(rows) == content.count("\n")
    assert len(read(write(content), header=True)[1]) == len(rows) - 1


@pytest.mark.parametrize("header", ["name,2019,2020", "name,2024-01,2024-02", "0,1,2", "name,size,400"])
def test_names_that_look_like_values(write, header):
    assert read(write(f"{header}\n{BODY}"))[:2] == (header.split(","), ROWS)


def test_names_are_distinct_and_literal(write):
    path = write("a,a,,a_2,*,^a$,count,len\n1,2,3,4,5,6,7,8\n")
    assert read(path)[:2] == (
        ["a", "a_3", "column_3", "a_2", "*", "^a$", "count", "len"],
        [tuple(range(1, 9))],
    )


def test_separators_inside_quotes_do_not_count(write):
    assert read(write("a,b\n" + '"x;;\n;;y",1\n' * 3))[1] == [("x;;\n;;y", 1)] * 3


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ",cm,kg\n" + BODY,
        CLEAN + "Total,55,16.5\n",
        CLEAN + "Source: a survey\n",
        CLEAN + "\n,,\n\n",
        HEADER + BODY + HEADER,
        "name,size,\n,left,right\n" + BODY,
    ],
)
def test_a_dropped_row_has_a_note_and_keep_rows_keeps_it(write, content):
    _, rows, notes = read(write(content))
    assert rows == ROWS and "`keep_rows`" in notes
    assert len(read(write(content), keep_rows=True)[1]) == 13


@pytest.mark.parametrize("header", ["0,1", "no,yes"])
def test_a_row_may_equal_the_header(write, header):
    low, high = header.split(",")
    body = f"{low},{high}\n{high},{high}\n{low},{low}\n" * 4
    assert len(read(write(f"{header}\n{body}"), header=True)[1]) == 12


def test_names_on_three_rows_as_pandas_writes_them(write):
    body = "".join(f"x,{line}" for line in BODY.splitlines(True))
    names, rows, _ = read(write(",,v,v\n,,sum,max\nkind,name,,\n" + body))
    assert (names, len(rows)) == (["kind", "name", "v sum", "v max"], 12)


@pytest.mark.parametrize(
    "content",
    [
        "id,name,\n,ann,x\n" + "".join(f"{i},n{i}x,{'xy'[i % 2]}\n" for i in range(60)),
        "sex,age\n,unknown\n" + "m,2\nf,5\n" * 29 + "f,7\nm,unknown\n",
    ],
)
def test_an_odd_first_row_is_still_data(write, content):
    assert len(read(write(content))[1]) == 61


def test_a_repeated_header_of_years(write):
    part = "name,2019,2020\n" + BODY * 3
    assert read(write(part * 2))[1] == ROWS * 6


def test_a_total_under_a_long_table(write):
    assert len(read(write(HEADER + BODY * 100 + ",5500,1650\n"))[1]) == 1200
    assert len(read(write(HEADER + BODY * 100 + ",5400,1600\n"))[1]) == 1201


def test_a_decimal_comma_without_quotes_is_not_taken_for_row_names(write):
    with pytest.raises(gcor_cli.GcorError, match="needs quotes"):
        read(write("name,size\nann,1,5\nbob,2,25\ncy,3,75\n"))


@pytest.mark.parametrize(
    ("separator", "usual", "late", "expected"),
    [
        (",", "512", "0512", ("512", "0512")),
        (",", "512", '"0512"', ("512", "0512")),
        (",", "538.9", "038.9", ("538.9", "038.9")),
        (",", "5", str(2**53 + 1), (5, 2**53 + 1)),
        (",", "5", "2.5", (5, 2.5)),
        (",", "10.2017", "01.2018", (datetime(2017, 10, 1), datetime(2018, 1, 1))),
        (";", "0,5", "1.234", (0.5, 1234)),
        (";", "0,5", "1,234", (0.5, 1.234)),
    ],
)
def test_a_late_value_decides_how_the_first_are_read(write, separator, usual, late, expected):
    lines = [f"at 05:00{separator}{value}\n" for value in [usual] * 400 + [late]]
    rows = read(write(f"note{separator}x\n" + "".join(lines)))[1]
    assert (rows[0][1], rows[-1][1]) == expected


def test_a_row_of_nas_among_numbers_is_kept(write):
    assert read(write("a,b\n1,NA\nNA,NA\n3,4\n"))[1] == [(1, None), (None, None), (3, 4)]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_alike_as_one_of_several_files(write, variant):
    assert read([write(VARIANTS[variant][0], name) for name in ("a.csv", "b.csv")])[1] == ROWS * 2


def test_rows_that_only_look_odd_are_kept(write):
    assert len(read(write(HEADER + "bob,absent,absent\n" + BODY))[1]) == 13
    assert len(read(write("a,1,,\n" + "b,2,3,4\n" * 3), header=False)[1]) == 4
    assert read(write("name,score,,\n" + "b,2,3,4\nc,3,4,5\n" * 3))[0][:2] == ["name", "score"]
    assert read(write(",x\n1990,5\n1991,7\n"))[1] == [(1990, 5), (1991, 7)]
    assert read(write("rate,fee\n7.125,0.5\n8,1.5\n"))[1] == [(7.125, 0.5), (8, 1.5)]


@pytest.mark.parametrize("fees", [("0.5", "2"), ("1.0", "2"), ("0.5", "NA")])
@pytest.mark.parametrize("way", ["one file", "categorical", "two files", "many files"])
def test_a_fraction_in_any_row_shows_that_points_are_decimal(write, fees, way):
    rows = [f"a,7.125,{fees[0]}\n", *[f"b,8,{fees[1]}\n"] * 400]
    for ordered in (rows, rows[::-1], ["a,7.125,2\n", *rows[:0:-1], f"b,8,{fees[0]}\n"]):
        count = {"two files": 2, "many files": 20}.get(way, 1)
        paths = [write("name,rate,fee\n" + "".join(ordered[at::count]), f"{at}.csv") for at in range(count)]
        found = read(paths, categorical=["name"] * (way == "categorical"))[1]
        assert {row[1] for row in found} == {7.125, 8}


@pytest.mark.parametrize(
    "content",
    ["rate,fee\n7.125,1\n8,2\n", "rate;fee\n7.125;0.5\n8;2\n", "rate,month\n7.125,01.2024\n8,10.2024\n"],
)
def test_a_point_that_nothing_explains_is_not_guessed(write, content):
    with pytest.raises(gcor_cli.GcorError, match="decimal='point'"):
        read(write(content))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_alike_among_many_files(write, variant):
    content, note = VARIANTS[variant]
    _, rows, notes = read([write(content if at == 30 else CLEAN, f"{at}.csv") for at in range(31)])
    assert rows == ROWS * 31
    assert notes.count("30.csv: ") >= 1 and note in notes if note else not notes


def test_overrides(write):
    assert read(write("x,y,z\n" + CLEAN), skip_rows=1)[1] == ROWS
    assert read(write(CLEAN.replace(",", "  ")), separator=" ")[1] == ROWS
    assert read(write(CLEAN.replace(",", "\t")), separator="tab")[1] == ROWS


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
@pytest.mark.parametrize("copies", [1, 2000])
def test_other_encodings_need_the_option(write, encoding, copies):
    path = write((HEADER + BODY * copies + "東京,1,1\n").encode(encoding))
    with pytest.raises(gcor_cli.GcorError, match="`encoding"):
        read(path)
    assert read(path, encoding=encoding)[1][-1] == ("東京", 1, 1)


@pytest.mark.parametrize(
    ("late", "value"), [("NA", None), ("oops", None), ('"1,234.5"', 1234.5), ("nan", None)]
)
def test_a_late_surprise_among_fractions(write, late, value):
    assert read(write(HEADER + BODY * 100 + f"a,1,{late}\n"))[1][-1] == ("a", 1, value)


def test_a_line_past_the_limit(write):
    with pytest.raises(gcor_cli.GcorError, match="16 MB"):
        read(write(CLEAN + "a" * 2**24 + ",1,1\n"))


@st.composite
def saved_tables(draw):
    """A table, and its text in a random dialect."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.integers(5, 60))
    labels = draw(st.lists(st.text("xyé東,;|\"\n '", max_size=6), min_size=1, max_size=4))
    table = pl.DataFrame(
        {
            "label": [f"k{labels[i]}z" for i in random.integers(len(labels), size=size)],
            "amount": [0.25, *random.integers(-(10**6), 10**6, size - 1) / 100],
            "count": random.integers(100, size=size),
            "day": np.datetime64("2024-01-31") + np.array([0, *random.integers(900, size=size - 1)], "m8[D]"),
        }
    )
    table = table.with_columns(
        table["count"].scatter(random.integers(1, size, draw(st.integers(0, 3))), None)
    )
    table = table.select(draw(st.permutations(table.columns)))
    number = draw(st.sampled_from(["{:.2f}", "{:,.2f}", "${:.2f}", " {} "]))
    marks = str.maketrans(*draw(st.sampled_from([(",.", ",."), (",.", ".,"), (",.", " ,")])))
    date = draw(
        st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M"])
    )
    missing = draw(st.sampled_from(["", "NA", "-", "#N/A"]))
    spell = {
        "label": str,
        "amount": lambda value: number.format(value).translate(marks),
        "count": lambda value: missing if value is None else value,
        "day": lambda value: value.strftime(date),
    }
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    spare = draw(st.sampled_from([[], [""]]))
    writer.writerows(draw(st.sampled_from([[], [["A title"], []], [["A title", "", "", "", *spare]]])))
    writer.writerow([*table.columns, *spare])
    writer.writerows(
        [*(spell[name](row[name]) for name in table.columns), *spare] for row in table.to_dicts()
    )
    writer.writerows(draw(st.sampled_from([[], [[]], [[], ["Source: a survey"]]])))
    return table, draw(st.sampled_from(["", "\ufeff"])) + text.getvalue()


@given(saved_tables())
def test_any_dialect_reads_back(write, saved):
    table, text = saved
    expected = table.with_columns(pl.col("day").cast(pl.Datetime))
    assert read(write(text))[:2] == (expected.columns, expected.rows())


@given(saved_tables(), st.data())
def test_mangled_text_gives_a_result_or_a_message(gcor, write, saved, data):
    content = saved[1].encode()
    junk = st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"\r", b"\0", b";;;", b"\n\n"])
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(content)))
        content = content[:at] + data.draw(junk) + content[at + data.draw(st.sampled_from([0, 1, 9, 9999])) :]
    outcome = gcor(data.draw(st.sampled_from(["matrix", "columns"])), write(content))
    assert outcome.code == 0 or outcome.is_refusal()
    assert not re.search(r"index out of|NoneType|has no attribute", outcome.err)
