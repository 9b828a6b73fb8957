"""The same rows give the same scores, however they are ordered, split or budgeted."""

import json
import tempfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gcor_cli
from gcor_cli.core.options import Reading, Resources
from gcor_cli.execute.budget import Budget
from gcor_cli.read import open_table

ROWS = 48
# Columns as people type them. Each draws its cells from one of these.
SPELLINGS = [
    ["250.0", "250.00", "401.9", "401.90", "V45", "E11"],
    ["1", "2", "3", "4.5", "", "NA"],
    ["007", "7", "70", "0700", "12"],
    ["$5", "$7.50", "€5", "€12"],
    [str(2**60 + step) for step in range(4)] + [""],
    ["2024-01-31", "2024-02-01", "2024-01-31 10:00:00", "2024-01-31 11:30:00", ""],
    ["13/01/2024", "02/01/2024", "01/02/2024", "25/12/2023"],
    ["rain", "Rain", " rain", "sun", "NA", ""],
    ["1,5", "2", "10,25", "-3"],
    ["true", "false", "2", ""],
]
# Values as programs hold them. Each part of the table gets the type that its own values suggest.
VALUES = [
    [2**60, 2**60 + 1, 2**60 + 2, None],
    [1, 2, 2.0, 2.5, 1.234, 567, None, float("nan")],
    [1, 1.0, 2.5, "V45", "E11", None],
    [True, False, 2, None],
    ["a", "b", None],
    [[1], {"a": 2}, 3, None],
]


@st.composite
def tables(draw, pools):
    """Rows, and the same rows in parts. Sorting by a column gives parts that each look tidy."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    chosen = draw(st.lists(st.sampled_from(pools), min_size=2, max_size=4))
    rows = [
        {"n": row % 5} | {f"c{at}": pool[random.integers(len(pool))] for at, pool in enumerate(chosen)}
        for row in range(ROWS)
    ]
    key = draw(st.sampled_from([None, *rows[0]]))
    ordered = sorted(rows, key=lambda row: str(row[key]) if key else random.random())
    cuts = [0, *sorted(draw(st.lists(st.integers(0, ROWS), max_size=11))), ROWS]
    return rows, [ordered[start:stop] for start, stop in pairwise(cuts)]


def as_csv(rows, path):
    pl.DataFrame(rows).write_csv(path) if rows else path.touch()


def as_parquet(rows, path):
    pl.DataFrame(rows).write_parquet(path)


def as_json(rows, path):
    present = (
        {key: value for key, value in row.items() if value is not None or row is rows[0]} for row in rows
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in present))


def assert_parts_agree(table, writers, is_tight):
    rows, parts = table
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}") for number in range(len(parts) + 1)]
        for number, (part, path) in enumerate(zip([rows, *parts], paths, strict=True)):
            writers[number % len(writers)](part, path)
        whole = gcor_cli.matrix(paths[0], k=3)
        with patch.object(
            Budget, "of", lambda _: Budget(2, 4000 if is_tight else 10**9, 0 if is_tight else 10**9)
        ):
            split = gcor_cli.matrix(paths[1:], k=3)
    assert (split.columns, split.run.n) == (whole.columns, ROWS)
    np.testing.assert_array_equal(split.values, whole.values)


@settings(max_examples=max(settings().max_examples // 2, 1))
@given(tables(SPELLINGS), st.lists(st.sampled_from([as_csv, as_parquet, as_json]), min_size=1), st.booleans())
def test_text_in_any_order_and_any_files(table, writers, is_tight):
    assert_parts_agree(table, writers, is_tight)


@given(tables(VALUES), st.booleans())
def test_values_in_any_order_and_any_files(table, is_tight):
    assert_parts_agree(table, [as_json], is_tight)


def test_codes_that_look_like_numbers_in_one_file(write):
    first = write("code,y\n" + "250.0,a\n250.00,b\n" * 300, "a.csv")
    second = write("code,y\n" + "V45,c\nE11,d\n" * 300, "b.csv")
    assert gcor_cli.matrix([first, second])["code", "y"] == 1


def read_all(path):
    with open_table(path, Reading(), Resources()) as table:
        columns = table.map(lambda column: column.values.to_list(), table.selected)
        return dict(zip(table.selected, columns, strict=True)), table.sheet


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_many_small_files_keep_their_order_folders_and_counts(tmp_path, suffix):
    parts = [
        pl.DataFrame({"x": range(at, 2 * at), "y": ["a"] * at}, {"x": pl.Int64, "y": pl.String})
        for at in range(40)
    ]
    parts[25] = parts[25].select("y", pl.col("x") + 0.5)
    for at, part in enumerate(parts):
        (folder := tmp_path / f"day=d{at:02}").mkdir()
        getattr(part, f"write_{suffix}")(folder / f"part.{suffix}")
    columns, sheet = read_all(tmp_path)
    assert columns["x"] == [value for part in parts for value in part["x"]]
    assert columns["day"] == [f"d{at:02}" for at in range(40) for _ in range(at)]
    assert sheet.parts == [(f"{tmp_path}/day=d{at:02}/part.{suffix}", at) for at in range(40)]
    assert sheet.label == f"{tmp_path}/day=d01/part.{suffix} and 39 more"


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (pl.Series([1], dtype=pl.Int8), [1000]),
        (pl.Series([1], dtype=pl.Float32), [0.1]),
        (pl.Series([datetime(2024, 1, 1)], dtype=pl.Datetime("ms")), [datetime(2024, 1, 1, microsecond=1)]),
        (pl.Series([None]), [2]),
        ([Decimal("1.5")], [Decimal("1.51")]),
    ],
)
def test_one_of_many_small_files_keeps_its_finer_type(tmp_path, usual, odd):
    for at in range(20):
        pl.DataFrame({"x": odd if at == 19 else usual}).write_parquet(tmp_path / f"{at:02}.parquet")
    assert read_all(tmp_path)[0]["x"] == [*usual] * 19 + odd


@pytest.mark.parametrize(
    "late",
    [
        *({"n": value} for value in (2.5, "x", True, None, 2**63, [1], float("nan"))),
        *({"f": value} for value in (3, 2**60 + 1, "1.5", float("inf"))),
        *({"t": value} for value in (1, "2024-01-01", {"a": 1})),
        {"b": 1},
        {"none": 1},
        {"new": "x"},
        {},
    ],
    ids=str,
)
def test_a_late_json_record_reads_as_an_early_one(write, monkeypatch, late):
    usual = json.dumps({"n": 1, "f": 2.0, "t": "a", "b": False, "none": None}) + "\n"
    path = write(usual * 50 + json.dumps(late) + "\n" + usual, "t.jsonl")
    expected = read_all(path)[0]
    monkeypatch.setattr("gcor_cli.read.sources.json_lines.FIRST_BLOCK", 100)
    assert read_all(path)[0] == expected


@pytest.mark.parametrize("line", ["null", '{"n": 1} {"n": 2}', '{"n":\n1}', '{"n": 1'])
def test_a_late_json_line_that_is_no_record_is_named(write, monkeypatch, line):
    monkeypatch.setattr("gcor_cli.read.sources.json_lines.FIRST_BLOCK", 100)
    with pytest.raises(gcor_cli.GcorError, match="line 51 "):
        read_all(write('{"n": 1}\n' * 50 + line, "t.jsonl"))


def test_a_sorted_column_of_text_reads_as_a_shuffled_one():
    words = pl.Series("x", ["b"] * 3000 + [None] * 2000 + [" a"] * 1000 + ["a", "NA"])
    order = np.random.default_rng(0).permutation(len(words))
    in_runs = read_all(words.to_frame())[0]["x"]
    assert in_runs == ["b"] * 3000 + [None] * 2000 + ["a"] * 1001 + ["NA"]
    assert read_all(words.gather(order).to_frame())[0]["x"] == [in_runs[row] for row in order]


BIG, DAY, NOON = [2**60, 2**60 + 1], date(2024, 1, 1), datetime(2024, 1, 1, 12)


@pytest.mark.parametrize(
    ("first", "second", "kind", "distinct"),
    [
        (BIG, pl.Series([None, None], dtype=pl.Float64), "numeric", 2),
        (BIG, [1.0, float("nan")], "numeric", 3),
        ([-1, 2**60], pl.Series([2**63, 2**63 + 1], dtype=pl.UInt64), "numeric", 4),
        ([Decimal("1.5")], [Decimal("1.50"), Decimal("1.51")], "numeric", 2),
        ([1.234, 567.0], ["567", "8"], "numeric", 3),
        (
            pl.Series([timedelta(seconds=1)], dtype=pl.Duration("ms")),
            [timedelta(seconds=1), timedelta(seconds=1, microseconds=1)],
            "temporal",
            2,
        ),
        ([timedelta(1), timedelta(2)], pl.Series([None], dtype=pl.String), "temporal", 2),
        ([DAY], [datetime(2024, 1, 1), NOON], "temporal", 2),
        (pl.Series([1, 2]).cast(pl.Datetime("ns")), [NOON], "temporal", 3),
        (pl.Series([NOON], dtype=pl.Datetime("ns")), [NOON, datetime(9999, 1, 1)], "temporal", 2),
        (
            pl.Series([NOON]).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
            [NOON],
            "temporal",
            1,
        ),
        (
            pl.Series(["1", "01"], dtype=pl.Enum(["1", "01"])),
            pl.Series(["1"], dtype=pl.Categorical),
            "categorical",
            2,
        ),
    ],
)
def test_parts_of_different_types(tmp_path, first, second, kind, distinct):
    for name, values in (("a", first), ("b", second)):
        pl.DataFrame({"x": values}).write_parquet(tmp_path / name)
    for names in ("ab", "ba", "ab" * 5):
        found = gcor_cli.columns([tmp_path / name for name in names]).table
        assert found.select("kind", "distinct").row(0) == (kind, distinct)


def test_a_file_with_only_a_byte_order_mark_is_empty(write):
    columns, sheet = read_all([write("x,y\n1,2\n", "a.csv"), write("\ufeff", "b.csv")])
    assert columns == {"x": [1], "y": [2]} and "1 of 2 files as empty" in sheet.notes[0]
