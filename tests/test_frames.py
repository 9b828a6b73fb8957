"""What a data frame knows beyond its values."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import gcor_cli
from gcor_cli.rules import Leak

SIZES = ["small", "medium", "large", "huge"]


def test_integer_labels(random):
    frame = pd.DataFrame(random.integers(0, 4, (300, 3)))
    frame[3] = frame[0]
    assert gcor_cli.matrix(frame, exclude=frame.columns[1:2])[0, 3] == 1
    assert gcor_cli.pairs(frame, target=np.int64(3)).table["x"][0] == "0"
    assert gcor_cli.explain(frame, 0, 3).run.n == 300
    assert not gcor_cli.check(frame, [Leak(3)]).passed


@pytest.mark.parametrize("form", ["pandas", "polars", "parquet", "plain parquet", "parts", "arrow"])
def test_ordered_categories_keep_their_order(tmp_path, random, form):
    sizes = pd.Categorical(random.choice([*SIZES, None], 400), SIZES, ordered=True)
    data = frame = pd.DataFrame({"size": sizes, "y": random.integers(0, 3, 400)})
    if form == "polars":
        data = pl.from_pandas(frame).cast({"size": pl.Enum(SIZES)}).lazy()
    elif form == "arrow":
        feather.write_feather(frame, data := tmp_path / "t")
    elif form == "plain parquet":
        parquet.write_table(
            pa.table(frame).replace_schema_metadata(), data := tmp_path / "t", row_group_size=7
        )
    elif form != "pandas":
        data = [tmp_path / str(number) for number in range(10 if form == "parts" else 1)]
        for path in data:
            frame.to_parquet(path)
    assert list(gcor_cli.explain(data, "size", "y").grid.x_labels[:4]) == SIZES


def test_times_after_a_date_are_kept():
    frame = pd.DataFrame(
        {"when": [date(2024, 1, 1), datetime(2024, 1, 1, 9), datetime(2024, 1, 1, 17), None]}
    )
    assert gcor_cli.columns(frame).table.select("kind", "distinct").row(0) == ("temporal", 3)
