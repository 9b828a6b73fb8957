"""Which line holds the names, and that no row of data is shown as names where no values may be."""

from pathlib import Path

import polars as pl
import pytest
from test_read_layout import BODY, CLEAN, HEADER, ROWS, read
from test_read_messy import MESSY

from gcor_cli import GcorError
from gcor_cli.core.options import Reading, Resources
from gcor_cli.read import open_table

DOUBTFUL = {
    "a title that may be the header": "name,,,,age\nZed,x,y,z,unknown\n" + "a,b,c,d,1\na,b,c,d,2\n" * 3,
    "a header set apart": HEADER + "\nZed,absent,sick\n" + BODY,
    "joined names": "name,size,\n,Zed,right\n" + BODY,
    "a number among the names": "Zed,absent,2.5\n" + BODY,
    "a name among the values": "Zed,absent,sick\n" + BODY + "Zed,1,1\n",
    "only distinct words": "Zed,z@example.org\nAnn,a@example.org\nBob,b@example.org\n",
}


def require_sure_names(paths, **options):
    with open_table(paths, Reading(**options), Resources()) as table:
        table.require_sure_names("This")
        return table.sheet.names


@pytest.mark.parametrize("copies", [1, 2, 20])
@pytest.mark.parametrize("case", DOUBTFUL)
def test_a_header_in_doubt_must_be_confirmed(write, case, copies):
    paths = [write(DOUBTFUL[case], f"{at}.csv") for at in range(copies)]
    with pytest.raises(GcorError, match=r"`header=True`.*`skip_rows`.*`header=False`") as caught:
        require_sure_names(paths)
    assert "Zed" not in str(caught.value)
    assert "Zed" in " ".join(require_sure_names(paths, header=True))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "A title\n" + CLEAN,
        "Report:,Sales,\n" + CLEAN,
        HEADER + ",cm,kg\n" + BODY,
        CLEAN + CLEAN,
        "name,2019,2020\n" + BODY,
        "0,1,2\n" + BODY,
        "shop,sale,day\n" + "a,u,x\nb,v,x\n" * 3,
    ],
)
def test_a_plain_header_is_sure(write, content):
    assert len(require_sure_names(write(content))) == 3


def test_a_report_without_values_stops_at_a_header_in_doubt(gcor, write):
    path = write(DOUBTFUL["a header set apart"])
    outcome = gcor("report", path, "--no-values", "-o", "page.html")
    assert outcome.is_refusal("line 3", "--header", "--no-header", "--skip-rows")
    assert not Path("page.html").exists()
    assert gcor("report", path, "--no-values", "--skip-rows", 0, "-o", "page.html").code == 0
    assert gcor("report", path, "-o", "page.html").code == 0


def test_a_stored_header_vouches_for_the_same_names(write, tmp_path):
    pl.DataFrame({"a": ["x"], "b": ["y"]}).write_parquet(stored := tmp_path / "t.parquet")
    assert require_sure_names([write("a,b\nu,v\n"), stored]) == ["a", "b"]


def test_a_header_with_a_gap_is_no_title():
    assert require_sure_names(MESSY / "header_gap.csv") == ["name", "column_2", "city", "age"]
    assert read(MESSY / "header_gap.csv")[1][0] == ("Zed", "secret-grade", "Paris", None)


@pytest.mark.parametrize("end", ["\n", ",\n"])
@pytest.mark.parametrize("gap", [1, 2, 3])
def test_a_gap_may_be_anywhere(write, gap, end):
    header = ",".join("" if at == gap else name for at, name in enumerate(["name", "grade", "age", "city"]))
    lines = [header, "Zed,secret,unknown,Paris", *(f"Bob,A,{age},Oslo" for age in range(9))]
    names, rows, _ = read(write(end.join(lines) + end))
    assert (names[0], len(rows)) == ("name", 10)


@pytest.mark.parametrize("header", [HEADER, "name,score,score\n"])
def test_a_first_row_without_numbers_is_data(write, header):
    assert read(write(header + "Bob,absent,sick\n" + BODY))[1] == [("Bob", None, None), *ROWS]


@pytest.mark.parametrize("units", ["Unit,cm,kg", "text,(years),m/s"])
def test_units_beside_a_label(write, units):
    assert read(write(f"{HEADER}{units}\n{BODY}"))[1] == ROWS


def test_a_first_row_that_may_be_either_is_not_guessed(write):
    path = write(HEADER + "Bob,Absent,Off sick\n" + BODY)
    with pytest.raises(GcorError, match="line 2 can be units or a row of data"):
        read(path)
    assert read(path, keep_rows=True)[1][0] == ("Bob", None, None)


def test_names_below_a_small_table_are_pointed_out():
    with pytest.raises(GcorError, match=r"line 3 .*`skip_rows=2`"):
        read(MESSY / "metadata_pair.csv")
    names, rows, _ = read(MESSY / "metadata_pair.csv", skip_rows=2)
    assert (names, len(rows)) == (["Year", "Month", "Day", "Level", "Flow", "Rain"], 200)


@pytest.mark.parametrize(("separator", "name"), [(",", "full name"), (" ", "name")])
def test_names_in_the_last_comment(write, separator, name):
    content = "# Made by us\n# " + CLEAN.replace(",", separator).replace("name", name)
    assert read(write(content))[:2] == ([name, "size", "weight"], ROWS)


def test_a_value_with_a_space_is_not_cut_off_as_a_remark(write):
    with pytest.raises(GcorError, match="line 14 should have 3 fields"):
        read(write(CLEAN.replace(",", " ") + "New York 3 4\n"))
