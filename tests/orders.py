"""A table that has most kinds of fact."""

from datetime import date

import numpy as np
import polars as pl


def orders(random, rows=1200):
    city = random.integers(120, size=rows)
    table = pl.DataFrame(
        {
            "order": np.arange(rows) // 4,
            "line": np.arange(rows) % 4,
            "qty": random.integers(1, 20, rows),
            "unit": random.uniform(1, 60, rows).round(2),
            "ship": random.uniform(1, 60, rows).round(2),
            "start": np.datetime64(date(2020, 1, 1)) + random.integers(3000, size=rows).astype("m8[D]"),
            "days": random.integers(1, 10, rows),
        }
    ).with_columns(price=(pl.col("qty") * pl.col("unit")).round(2))
    return table.with_columns(
        total=(pl.col("price") + pl.col("ship")).round(2),
        end=pl.col("start") + pl.duration(days="days"),
        city=pl.Series([f"c{own}" for own in city]),
        state=pl.Series([f"s{own % 20}" for own in city]),
        region=pl.Series([f"r{own % 4}" for own in city]),
    )
