"""The hint on old rows. What is old is made unreadable, so a source that reads it fails."""

import pickle
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import parquet
from test_databases import database, duck, server, sqlite  # noqa: F401
from test_lakes import iceberg_table
from test_places import bucket, web  # noqa: F401
from test_stored_types import values_of

from benchmarks.cluster import cluster
from gcor_cli.core.errors import GcorError, NoRowsError
from gcor_cli.core.options import Reading, Resources
from gcor_cli.read import Since, open_table

START = date(2026, 3, 2)
DAYS = [date(2025, 12, 31), date(2026, 3, 1), START, date(2027, 1, 1)]
# Two old values, two wanted ones, and the start between them.
COLUMNS = {
    "date": (DAYS, START),
    "datetime": ([datetime(*day.timetuple()[:3]) for day in DAYS], START),
    "zoned": ([datetime(*day.timetuple()[:3], tzinfo=UTC) for day in DAYS], START),
    "text": (list(map(str, DAYS)), START),
    "text from text": (list(map(str, DAYS)), "2026-03-03T00:00"),
    "integer": ([-1, 9, 10, 100], 10),
    "float": ([-1.0, 9.5, 10.5, 100.0], 10.5),
    "decimal": ([Decimal(text) for text in ("1.00", "9.99", "10.00", "99.00")], 10),
}
NAME = 'the "day"'
each_column = pytest.mark.parametrize(("values", "start"), COLUMNS.values(), ids=COLUMNS)


def table_of(values, name=NAME):
    return pa.table({"i": range(len(values)), name: values})


def rows_of(data, start, name=NAME, **options):
    return sorted(values_of(data, "i", Since(name, start), **options))


def spoil_old_files(folder):
    old = [path for path in folder.rglob("*.parquet") if parquet.ParquetFile(path).read()["i"][0].as_py() < 2]
    assert len(old) == 2
    for path in old:
        path.write_bytes(b"spoilt")


def spoil_groups(path, groups):
    content, metadata = bytearray(path.read_bytes()), parquet.read_metadata(path)
    for chunk in (metadata.row_group(group).column(0) for group in groups):
        start = chunk.dictionary_page_offset + 1
        content[start : start + 20] = b"\xff" * 20
    path.write_bytes(content)


@each_column
@pytest.mark.parametrize("others", [[], [pa.nulls(5, pa.decimal256(50, 0))]], ids=["polars", "pyarrow"])
def test_old_row_groups_are_not_read(tmp_path, values, start, others):
    table = table_of([*values, None]).take([0, 2, 1, 4, 3])
    table = table.append_column("wide", others[0]) if others else table
    parquet.write_table(table, path := tmp_path / "t.parquet", row_group_size=1)
    spoil_groups(path, [0, 2, 3])
    assert rows_of(path, start) == [2, 3]
    with pytest.raises(GcorError, match="Cannot read"):
        values_of(path, "i")


@pytest.mark.parametrize("place", ["disk", "bucket"])
def test_old_parquet_files_are_passed_over(request, tmp_path, place):
    for row in range(24):
        parquet.write_table(table_of(range(24)).slice(row, 1), tmp_path / f"{row}.parquet")
    spoil_groups(tmp_path / "3.parquet", [0])
    root = tmp_path if place == "disk" else request.getfixturevalue("bucket") and "s3://bucket/*.parquet"
    assert rows_of(root, 10) == list(range(10, 24))
    with pytest.raises(NoRowsError, match="no new rows"):
        rows_of(root, 24)


@pytest.mark.parametrize("kind", ["text", "integer"])
def test_old_partitions_are_not_opened(tmp_path, write, kind):
    values, start = COLUMNS[kind]
    for row, value in enumerate([*values, "__HIVE_DEFAULT_PARTITION__"]):
        write(f"i,x\n{row},1\n" if row in (2, 3) else b"\x1f\x8b spoilt", f"day={value}/0.csv")
    assert rows_of(tmp_path, start, "day") == [2, 3]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_workers_skip_the_same_row_groups(tmp_path):
    parquet.write_table(table_of(DAYS), path := tmp_path / "t.parquet", row_group_size=1)
    spoil_groups(path, [0, 1])
    with (
        cluster(workers=1) as (address, _),
        open_table(path, Reading(), Resources(scheduler=address), since=Since(NAME, START)) as table,
    ):
        assert list(table.map(lambda column: column.values.to_list(), ["i"])) == [[2, 3]]
        assert pickle.loads(pickle.dumps(table.sheet)).rows == 2


def test_seen_files_are_not_opened(tmp_path, write):
    write(b"\x1f\x8b spoilt", "old.csv")
    write("i,x\n1,2\n", "new.csv")
    assert values_of(tmp_path, "i", Since(is_seen=lambda file: file.path.stem == "old")).to_list() == [1]
    with pytest.raises(NoRowsError):
        values_of(tmp_path, "i", Since(is_seen=lambda file: True))


@each_column
@pytest.mark.parametrize("partitions", [None, ["The day"]])
def test_old_delta_files_are_not_opened(tmp_path, values, start, partitions):
    for row in range(4):
        part = table_of(values, "The day").slice(row, 1)
        write_deltalake(tmp_path, part, mode="append", partition_by=partitions)
    spoil_old_files(tmp_path)
    assert rows_of(tmp_path, start, "The day") == [2, 3]


@each_column
def test_old_iceberg_files_are_not_opened(tmp_path, values, start):
    rows = table_of(values, "day")
    with iceberg_table(tmp_path.as_uri(), rows.schema) as table:
        for row in range(4):
            table.append(rows.slice(row, 1))
    # Iceberg's bounds leave out NaN, which polars sorts last. So a file of floats is opened all the same.
    if not isinstance(start, float):
        spoil_old_files(tmp_path)
    assert rows_of(table.metadata_location, start, "day") == [2, 3]


@each_column
def test_a_database_gives_no_old_rows(database, values, start):  # noqa: F811
    is_sqlite = str(database).endswith("a?b.db")
    cast = {date: "::date", datetime: "::timestamp"}.get(type(values[0]), "")
    cast = "" if is_sqlite else "::timestamptz" if getattr(values[0], "tzinfo", None) else cast
    literals = [f"'{value}'{cast}" if isinstance(value, date | str) else value for value in values]
    rows = (f'SELECT {row} AS i, {text} AS "the ""day"""' for row, text in enumerate([*literals, "NULL"]))
    query = " UNION ALL ".join(rows) + "; -- all of them"
    assert rows_of(database, start, query=query) == [2, 3]
    with pytest.raises(NoRowsError):
        rows_of(database, 101 if isinstance(start, int | float) else date(2027, 1, 2), query=query)


def test_a_database_table(database):  # noqa: F811
    assert set(values_of(database, "hour", Since("hour", 20), table="rides")) == {20, 21, 22, 23}


@pytest.mark.parametrize(
    ("values", "start", "options"),
    [
        (["20/03/2026", "13/04/2026", "1/1/2027"], START, {}),
        (["2026 Mar 20", "20260320", "2026/03/20"], START, {}),
        (["2026-03", "2026-04"], date(2026, 3, 1), {}),
        (["2026-01-12", "2026-02-11"], START, {"date_format": ["%Y-%d-%m"]}),
        (["10", "100"], 9, {}),
        (["run-10", "run-11"], "run-9' OR '", {}),
        ([1, 2], START, {}),
        ([1, 2], float("nan"), {}),
        (DAYS, 30_000, {}),
        ([1, 2], 2, {"where": "i <= MAX(i) OVER ()"}),
    ],
)
def test_what_does_not_compare_is_all_read(tmp_path, write, values, start, options):
    table = table_of(values, "day")
    parquet.write_table(table, tmp_path / "t.parquet", row_group_size=1)
    write_deltalake(tmp_path / "delta", table)
    with duckdb.connect(tmp_path / "t.duckdb") as connection:
        connection.from_arrow(table).create("t")
    with closing(sqlite3.connect(tmp_path / "t.sqlite")) as connection:
        pl.DataFrame(table).cast({pl.Date: pl.String}).to_pandas().to_sql("t", connection, index=False)
    for path in tmp_path.iterdir():
        assert rows_of(path, start, "day", **options) == list(range(len(values))), path
        assert rows_of(path, start, "absent", **options) == list(range(len(values))), path


def test_an_absent_delivery_has_no_rows(web, bucket):  # noqa: F811
    for url in (f"http://{web.address}/plain/gone.csv", "s3://bucket/gone.csv", "s3://bucket/gone/*.csv"):
        with pytest.raises(NoRowsError):
            values_of(url, "x")


def test_a_failure_is_not_an_absent_delivery(web, database):  # noqa: F811
    for data, options in [(f"http://{web.address}/private/t.csv", {}), (database, {"table": "gone"})]:
        with pytest.raises(GcorError) as caught:
            values_of(data, "x", **options)
        assert not isinstance(caught.value, NoRowsError)
