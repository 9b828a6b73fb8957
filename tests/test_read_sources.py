"""Formats, several files, and the choice of rows."""

import bz2
import gzip
import json
import lzma
import uuid
from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from conftest import BIKES, IRIS
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import compute, ipc, parquet

import gcor_cli
from gcor_cli.execute.budget import Budget
from gcor_cli.read import rows
from gcor_cli.read.sources.parquet import ParquetBody

TABLE = pl.read_csv(BIKES, try_parse_dates=True).gather_every(8)


def assert_same_scores(data, expected=TABLE, **options):
    found, wanted = gcor_cli.matrix(data, **options), gcor_cli.matrix(expected)
    assert (found.columns, found.run.n) == (wanted.columns, wanted.run.n)
    np.testing.assert_array_equal(found.values, wanted.values)


def packed(compress):
    return lambda table, path: path.write_bytes(compress(table.write_csv().encode()))


WRITERS = {
    "t.CSV": pl.DataFrame.write_csv,
    "d[1].csv": pl.DataFrame.write_csv,
    "t.tsv": lambda table, path: table.write_csv(path, separator="\t"),
    "t.csv.gz": packed(gzip.compress),
    "t.csv.bz2": packed(bz2.compress),
    "t.csv.XZ": packed(lzma.compress),
    "t.csv.zst": packed(lambda content: pa.compress(content, "zstd", asbytes=True)),
    "d[1].Parquet": pl.DataFrame.write_parquet,
    "no_extension": pl.DataFrame.write_parquet,
    "text.parquet": lambda table, path: table.cast(pl.String).write_parquet(path),
    "pandas.parquet": lambda table, path: table.to_pandas().sample(frac=1).to_parquet(path),
    "d[1].arrow": pl.DataFrame.write_ipc,
    "t.arrows": pl.DataFrame.write_ipc_stream,
    "d[1].jsonl": pl.DataFrame.write_ndjson,
    "t.xlsx": pl.DataFrame.write_excel,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_scores(tmp_path, name):
    WRITERS[name](TABLE, tmp_path / name)
    assert_same_scores(tmp_path / name)


@pytest.mark.parametrize(
    "name", ["t.csv.gz", "t.csv.zst", "no_extension", "d[1].arrow", "d[1].jsonl", "t.xlsx"]
)
def test_a_file_that_is_cut_off(gcor, tmp_path, name):
    path = tmp_path / name
    WRITERS[name](TABLE, path)
    path.write_bytes(path.read_bytes()[:-40])
    assert gcor(path).is_refusal("Cannot read", name)


@given(st.data())
def test_mangled_parquet_gives_a_result_or_a_message(gcor, tmp_path, data):
    path = tmp_path / "t.parquet"
    TABLE.head(30).write_parquet(path, compression="uncompressed")
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    outcome = gcor(path)
    assert outcome.code == 0 or (outcome.code == 2 and "Internal error" not in outcome.err)


def test_sheets(gcor, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        pl.read_csv(IRIS).write_excel(book, "Flowers")
        TABLE.write_excel(book, "Bikes", position="B3")
    assert_same_scores(tmp_path / "book.xlsx", sheet="Bikes")
    assert_same_scores(tmp_path / "book.xlsx", sheet="2")
    assert "'Bikes'" in gcor("book.xlsx").err
    assert gcor("book.xlsx", "--sheet", "Cars").is_refusal("'Flowers', 'Bikes'")


def test_parquet_types_are_read_by_their_values(tmp_path):
    columns = {
        "decimal": (pa.array([Decimal("1.5"), Decimal("2.5")]), "numeric"),
        "wide": (pa.array([Decimal(10**45), Decimal(1)], pa.decimal256(50, 0)), "numeric"),
        "half": (pa.array(np.float16([1, 2])), "numeric"),
        "dictionary": (pa.array(["1", "2"]).dictionary_encode(), "categorical"),
        "binary": (pa.array([b"\xff", b"\x00"]), "categorical"),
        "uuid": (pa.array([uuid.UUID(int=n << 127).bytes for n in (0, 1)], pa.uuid()), "categorical"),
        "json": (pa.array(["{}", "[]"], pa.json_()), "categorical"),
        "flag": (pa.array([True, False]), "categorical"),
        "offset": (pa.array([1, 2], pa.timestamp("ms", "+05:30")), "temporal"),
        "duration": (pa.array([1, 2], pa.duration("s")), "temporal"),
    }
    for name, (values, kind) in columns.items():
        parquet.write_table(pa.table({name: values, "list": [[1], [2]]}), tmp_path / "t.parquet")
        found = gcor_cli.columns(tmp_path / "t.parquet").table.select("kind", "status", "levels").rows()
        assert found == [(kind, "used", 2), (None, "nested", None)], name


ODD_TYPES = {
    "list view": (pa.array([[1], [2]], pa.list_view(pa.int64())), None),
    "union": (
        pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]),
        None,
    ),
    "run-end": (compute.run_end_encode(pa.array([1, 2])), "numeric"),
    "interval": (pa.array([(1, 0, 0), (0, 29, 5000)], pa.month_day_nano_interval()), "temporal"),
    "wide decimal": (pa.array([Decimal(10**45), Decimal(1)], pa.decimal256(50, 0)), "numeric"),
    "narrow decimal": (pa.array([Decimal("1.234"), Decimal(567)], pa.decimal256(9, 3)), "numeric"),
    "list of decimals": (pa.array([[Decimal(1)], []], pa.list_(pa.decimal256(50, 0))), None),
}


@pytest.mark.parametrize("name", ODD_TYPES)
def test_types_that_polars_lacks(gcor, tmp_path, name):
    values, kind = ODD_TYPES[name]
    table = pa.table({"odd": values, "x": [1, 2], "y": [3, 4]})
    for writer in (ipc.new_file, ipc.new_stream):
        with writer(tmp_path / writer.__name__, table.schema) as file:
            file.write(table)
    if name not in ("union", "run-end", "interval"):
        parquet.write_table(table, tmp_path / "parquet")
    for data in (table, *tmp_path.iterdir()):
        found = gcor_cli.columns(data).table.select("kind", "levels").row(0)
        assert found == (kind, kind and 2)
    for path in tmp_path.iterdir():
        outcome = gcor(path, "--exclude", "odd")
        assert outcome.code == 0 and "panic" not in outcome.err


def test_row_numbers_are_not_scored(tmp_path):
    frame = TABLE.to_pandas().set_index([np.arange(len(TABLE)) // 9, np.arange(len(TABLE)) % 9])
    frame.to_parquet(tmp_path / "pandas")
    TABLE.with_row_index("__null_dask_index__").write_parquet(tmp_path / "dask")
    for data in (tmp_path / "pandas", tmp_path / "dask", pa.table(frame)):
        assert_same_scores(data)


def test_a_lazy_frame_runs_once_and_in_batches(monkeypatch):
    monkeypatch.setattr(Budget, "of", lambda _: Budget(2, working=300_000, kept=0))
    shuffled = TABLE.lazy().with_columns(tags=pl.concat_list("hour")).sort(pl.col("hour").shuffle())
    assert_same_scores(shuffled)
    assert_same_scores(shuffled, TABLE.filter(pl.col("hour") == 3), where="ARRAY_CONTAINS(tags, 3)")


def test_json_lines_as_programs_write_them(write):
    lines = ['{"a": 1.5, "b": true}', "", '{"b": 2, "a": NaN, "c": {"d": [1]}}', "{}", '{"a": 3, "b": "x"}']
    found = gcor_cli.columns(write("\ufeff" + "\r\n".join(lines), "t")).table
    assert found.select("name", "kind", "missing", "distinct").rows()[:2] == [
        ("a", "numeric", 2, 2),
        ("b", "categorical", 1, 3),
    ]
    assert found["status"][2] == "nested"


@pytest.mark.parametrize(
    ("line", "phrase"),
    [("{'a': 1}", "not JSON"), ("[1]", "not an object"), ("[" * 10**6, "too deeply")],
    ids=range(3),
)
def test_a_bad_json_line_is_named(gcor, write, line, phrase):
    assert gcor(write('{"a": 1, "b": 2}\n' + line, "t.jsonl")).is_refusal("line 2", phrase)


@pytest.mark.parametrize(
    ("name", "start", "phrase"),
    [
        ("t.dta", b"\x72\x02\x01\x00\xff", "Stata"),
        ("t", b"<stata_dta><header>\xff", "Stata"),
        ("t", b"$FL2@(#) \xff", "SPSS"),
        ("t", bytes(12) + b"\xc2\xea\x81\x60", "SAS"),
        ("t.XPT", b"HEADER RECORD*******", "SAS"),
    ],
)
def test_other_formats_are_refused_by_name(gcor, write, name, start, phrase):
    assert gcor(write(start, name)).is_refusal(phrase, "pandas.read_")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_code_for_missing_in_one_column(gcor, tmp_path, suffix):
    table = pl.DataFrame(
        {
            "age": [30, 99, 45, 98],
            "weight": [99, 70, 98, 80],
            "job": ["cook", "refused", "NA", "99"],
            "day": [date(1900, 1, 1), date(2024, 1, 1), date(2024, 1, 2), date(2024, 1, 3)],
        }
    )
    getattr(table, f"write_{suffix}")(path := tmp_path / f"t.{suffix}")

    def missing(**options):
        return gcor_cli.columns(path, **options).table["missing"].to_list()

    assert missing() == [0, 0, 1, 0]
    assert missing(null_in=["age=99", "a*=98", "job=refused", "day=1900-01-01"]) == [2, 0, 2, 1]
    assert missing(null_in={"age": [98, 99]}, categorical="age") == [2, 0, 1, 0]
    assert missing(null_in={"age": 98}, null="99") == [2, 1, 1, 0]
    assert gcor(path, "--null-in", "99").is_refusal("--null-in", "age=99")
    assert gcor(path, "--null-in", "aeg=99").is_refusal("--null-in", "'age'")


def test_parquet_that_only_pyarrow_reads(tmp_path):
    table = pa.table({"x": pa.array([b"abcde", b"fghij"], pa.binary(5)), "y": [1, 2]})
    options = {"use_dictionary": False, "column_encoding": {"x": "BYTE_STREAM_SPLIT"}}
    parquet.write_table(table, tmp_path / "split.parquet", **options)
    parquet.write_table(table.rename_columns(["x", "x"]), tmp_path / "twice.parquet")
    assert gcor_cli.matrix([tmp_path / "split.parquet"] * 2)["x", "y"] == 1
    assert gcor_cli.matrix(tmp_path / "twice.parquet", estimator="plugin")["x", "x_2"] == 1


def test_several_files_match_by_name(tmp_path):
    TABLE[:100].write_csv(tmp_path / "a.csv")
    TABLE[100:300].select(reversed(TABLE.columns)).write_parquet(tmp_path / "b.parquet")
    TABLE[300:].write_ndjson(tmp_path / "c.jsonl")
    TABLE.clear().write_csv(tmp_path / "d.csv")
    for data in (sorted(tmp_path.iterdir()), tmp_path / "*", tmp_path):
        assert_same_scores(data)


def test_many_files_are_each_read_once(tmp_path, monkeypatch):
    reads, read = [], ParquetBody.read
    monkeypatch.setattr(ParquetBody, "read", lambda body, *span: reads.append(body) or read(body, *span))
    monkeypatch.setattr(Budget, "of", lambda _: Budget(2, working=10**7, kept=0))
    monkeypatch.setattr("gcor_cli.read.table.BATCH_CELLS", 1)
    for number, part in enumerate(TABLE.iter_slices(50)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    assert_same_scores(tmp_path)
    assert len(reads) == len(list(tmp_path.iterdir()))


def test_a_mismatch_names_the_file(gcor, write):
    first, second = write("x,y\n1,2\n", "a.csv"), write("x,z\n1,2\n", "b.csv")
    assert gcor(first, second).is_refusal("b.csv does not have", "lacks 'y'", "adds 'z'")


def test_a_partitioned_folder(tmp_path):
    parquet.write_to_dataset(TABLE.to_arrow(), tmp_path, partition_cols=["operator"])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "_index.csv").write_text("not,data\n")
    assert_same_scores(tmp_path)
    assert_same_scores(tmp_path / "*" / "*.parquet")


@pytest.mark.parametrize(
    ("condition", "expression"),
    [
        ("hour >= 12 AND weather <> 'rain'", (pl.col("hour") >= 12) & (pl.col("weather") != "rain")),
        ("date < '2025-07-01'", pl.col("date").dt.month() < 7),
        ("wind_ms > 2", pl.col("wind_ms") > 2),
        (
            "weather IN ('rain', 'clear') OR hour = 3",
            pl.col("weather").is_in(["rain", "clear"]) | (pl.col("hour") == 3),
        ),
    ],
)
def test_where(condition, expression):
    assert_same_scores(BIKES, pl.read_csv(BIKES, try_parse_dates=True).filter(expression), where=condition)


@pytest.mark.parametrize(
    ("condition", "phrase"),
    [("hours > 1", "'hour'"), ("hour >", "--where"), ("hour + 1", "true or false"), ("hour > 99", "none of")],
)
def test_a_bad_where(gcor, condition, phrase):
    assert gcor(BIKES, "--where", condition).is_refusal(phrase)


@pytest.mark.parametrize(
    "condition",
    [
        "hour IN (SELECT x FROM read_csv('other.csv'))",
        "hour = ANY(select x from read_csv('other.csv'))",
        "EXISTS (FROM read_csv('other.csv'))",
        "EXISTS (-- it's\nFROM read_csv('other.csv'))",
        "hour IN (/* ' */ WITH t AS (SELECT * FROM read_csv('other.csv')) SELECT x FROM t)",
        "hour IN (SELECT x FROM read_csv('absent.csv'))",
    ],
)
def test_where_sees_only_the_table(gcor, write, condition):
    write("x\n3\n4\n", "other.csv")
    assert gcor(BIKES, "--where", condition).is_refusal("no subquery")


def test_where_may_hold_the_words_of_a_query():
    table = TABLE.with_columns(table="hour", note=pl.lit("(select one from the list)"))
    condition = "(\"table\" > 5) AND note LIKE '(select%' AND EXTRACT(month FROM date) = 3"
    expected = TABLE.filter(pl.col("hour") > 5, pl.col("date").dt.month() == 3)
    assert gcor_cli.matrix(table, where=condition).run.n == expected.height


def test_a_sample_is_even_across_blocks(monkeypatch):
    monkeypatch.setattr(rows, "SAMPLE_BLOCK", 30)
    drawn = np.array([pl.concat(rows._drawn(100, 40, seed)) for seed in range(500)])
    assert set(drawn.sum(axis=1)) == {40} and np.abs(drawn.mean(axis=0) - 0.4).max() < 0.09


def test_a_sample_is_seeded_and_follows_where():
    first, again, other = (
        gcor_cli.matrix(BIKES, where="hour < 12", sample=900, seed=seed) for seed in (1, 1, 2)
    )
    assert first.run.n == 900 and np.array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)
    assert gcor_cli.matrix(IRIS, sample=900).run.n == 150


def test_columns_reports_every_status(gcor, write):
    lines = [f'id{i},5,,"{i},5",{i % 2 + 1}/{2 - i % 2}/2024\n' for i in range(30)]
    document = json.loads(
        gcor("columns", write("id,five,nothing,x,day\n" + "".join(lines)), "-f", "json").out
    )
    columns = document["columns"]
    assert [column["status"] for column in columns] == [
        "identifier",
        "constant",
        "empty",
        "used",
        "ambiguous",
    ]
    assert columns[3] == {
        "name": "x",
        "kind": "numeric",
        "status": "used",
        "missing": 0,
        "distinct": 30,
        "levels": 2,
        "guesses": ["numbers with a decimal comma"],
        "histogram": [3] * 10,
    }
    assert "--date-format" in columns[4]["guesses"][0]


def test_too_many_columns_are_refused_with_a_remedy(gcor, write):
    def wide(size):
        return write(",".join(f"c{i}" for i in range(size)) + ("\n" + ",".join("1" * size)) * 2)

    assert gcor("pairs", wide(20_001)).is_refusal("20,001 columns", "--target")
    assert gcor(wide(10_001)).is_refusal("10,000", "--target")
    assert gcor("columns", wide(100_001)).is_refusal("100,000")
