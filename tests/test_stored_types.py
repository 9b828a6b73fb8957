"""Types that a file stores in a way of its own: narrow integers, bytes, UUIDs, INT96 and intervals."""

from datetime import datetime, timedelta
from uuid import UUID

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import ipc, parquet

from gcor_cli.core.options import Reading, Resources
from gcor_cli.read import open_table

MOMENTS = [datetime(9999, 12, 31), datetime(2020, 1, 1, 0, 0, 0, 1), None, datetime(1, 1, 2)]
UUIDS = [UUID(int=number) for number in (9, 32, 2**127)]


def values_of(data, name, since=None, **options):
    with open_table(data, Reading(**options), Resources(), since=since) as table:
        [values] = table.map(lambda column: column.values, [name])
        return values


def write_int96(path, **columns):
    table = pa.table({"x": pa.array(MOMENTS, pa.timestamp("us")), **columns})
    parquet.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt8, pl.Int16, pl.Int32, pl.UInt32, pl.UInt64])
def test_arithmetic_in_where_does_not_wrap(tmp_path, dtype):
    pl.DataFrame({"h": pl.Series(range(24), dtype=dtype)}).write_parquet(path := tmp_path / "t.parquet")
    assert values_of(path, "h", where="h * 6 > 100").to_list() == list(range(17, 24))
    assert values_of(path, "h", where="h - 2 < 0").to_list() == [0, 1]
    assert values_of(path, "h", where="h * h * h * h * h * h * h > 3000000000").to_list() == [23]


@pytest.mark.parametrize("copies", [1, 2, 20])
@pytest.mark.parametrize("others", [{}, {"wide": pa.nulls(4, pa.decimal256(40, 2))}])
def test_int96_does_not_wrap(tmp_path, copies, others):
    for copy in range(copies):
        write_int96(tmp_path / f"{copy}.parquet", **others)
    assert values_of(tmp_path, "x").to_list() == MOMENTS * copies


def test_int96_among_files_of_nanoseconds(tmp_path):
    for copy in range(20):
        parquet.write_table(pa.table({"x": pa.array([0], pa.timestamp("ns"))}), tmp_path / f"{copy}.parquet")
    write_int96(tmp_path / "last.parquet")
    assert values_of(tmp_path, "x").tail(4).to_list() == MOMENTS


def test_a_parquet_interval_is_a_duration(gcor, tmp_path):
    spans = "('1 month'), ('29 days 1 second'), (NULL), ('25 hours')"
    query = f"SELECT s::interval AS x, [s::interval] AS list, s FROM (VALUES {spans}) t(s)"
    duckdb.sql(query).write_parquet(str(path := tmp_path / "t.parquet"))
    assert values_of(path, "x").to_list() == [timedelta(30), timedelta(29, 1), None, timedelta(hours=25)]
    outcome = gcor(path)
    assert outcome.code == 0 and "panic" not in outcome.err


@pytest.mark.parametrize(
    "values",
    [
        [b"a", b"a ", b" a", b"\ta", b"", b" ", b"NA"],
        [b"%d " % number for number in range(70_000)],
        [],
        [b"1", b"01", b"1.0", b"?"],
        [b"\xff", b"\\xff", b"\\\xff", "é".encode(), "e\u0301".encode()],
    ],
)
def test_bytes_stay_apart(values):
    found = values_of(pl.DataFrame({"x": [*values, None]}, {"x": pl.Binary}), "x")
    assert (found.null_count(), found.drop_nulls().n_unique()) == (1, len(values))


def test_bytes_follow_the_user_s_options():
    table = pl.DataFrame({"x": [b"1", b"2", b"99"]})
    assert values_of(table, "x", null_in=["x=99"]).to_list() == ["1", "2", None]
    assert values_of(table, "x", null=["99"]).to_list() == ["1", "2", None]
    assert values_of(table, "x", numeric=["x"]).to_list() == [1, 2, 99]


def test_a_uuid_is_spelt_alike_from_every_source(tmp_path):
    table = pa.table({"x": pa.array([*(key.bytes for key in UUIDS), None], pa.uuid())})
    parquet.write_table(table, tmp_path / "arrow.parquet")
    duckdb.from_arrow(table).write_parquet(str(tmp_path / "duck.parquet"))
    with ipc.new_file(tmp_path / "t.arrow", table.schema) as file:
        file.write(table)
    for data in (table, table.to_pandas(), *tmp_path.iterdir()):
        assert values_of(data, "x").to_list() == [*map(str, UUIDS), None], data


def test_json_in_parquet_is_text(tmp_path):
    duckdb.sql(r"""SELECT '{"a": "\n"}'::json AS x""").write_parquet(str(tmp_path / "t.parquet"))
    assert values_of(tmp_path, "x").to_list() == [r'{"a": "\n"}']


def test_impala_s_bytes_are_text(tmp_path):
    parquet.write_table(pa.table({"x": [b"1", b"2"]}), path := tmp_path / "t.parquet")
    path.write_bytes(path.read_bytes().replace(b"parquet-cpp", b"impala 1.3."))
    assert values_of(path, "x").to_list() == [1, 2]
