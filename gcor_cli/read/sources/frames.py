"""Tables that are already in memory: polars, pandas and Arrow."""

import os
import sys
from collections.abc import Iterable
from typing import Any

import polars as pl

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.names import distinct_names
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet

# Without this, polars panics on a fixed offset such as +05:30. Only the instants are used.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

LABEL = "the table"


def read(data: Any) -> Sheet:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        # Collected once: a query may give its rows in another order each time it runs.
        frame = data.collect() if isinstance(data, pl.LazyFrame) else data
        return Sheet(LABEL, distinct_names(frame.columns), frame.lazy(), frame.height)
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        return from_arrow(LABEL, ((str(name), _pandas_to_arrow(values)) for name, values in data.items()))
    if not hasattr(data, "__arrow_c_stream__"):
        raise GcorError(f"Expected paths, or a polars, pandas or Arrow table, not {type(data).__name__}.")
    import pyarrow as pa

    table = pa.table(data)
    return from_arrow(LABEL, zip(table.column_names, table.columns, strict=True))


def from_arrow(label: str, columns: Iterable[tuple[str, Any]]) -> Sheet:
    import pyarrow as pa

    names, series = [], []
    for position, (name, values) in enumerate(columns):
        names.append(name)
        try:
            if pa.types.is_decimal256(values.type):
                values = values.cast(pa.string())
            series.append(pl.Series(str(position), values))
        except (pa.ArrowException, *POLARS_ERRORS) as error:
            raise GcorError(f"Cannot read the column {name!r} of {label}: {first_line(error)}.") from error
    frame = pl.DataFrame(series)
    return Sheet(label, distinct_names(names), frame.lazy(), frame.height)


def _pandas_to_arrow(values: Any) -> Any:
    import pyarrow as pa

    if values.dtype.name == "category":
        # By their labels, since categories may be intervals or other objects.
        codes = values.cat.codes.to_numpy()
        labels = pa.array([str(label) for label in values.cat.categories], pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        # A column of mixed objects is typed from its text, as it would be in a CSV file.
        return pa.array(values.astype("string"), from_pandas=True)
