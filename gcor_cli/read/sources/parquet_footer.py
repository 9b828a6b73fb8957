"""What pyarrow can tell from a Parquet file's footer: its odd types, and which row groups are wanted."""

import json
from datetime import date
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import parquet

from gcor_cli.read.binary import spelt
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources.arrow_types import fields_of, is_plain

EPOCH = date(1970, 1, 1)
PER_DAY = {"milliseconds": 86_400 * 10**3, "microseconds": 86_400 * 10**6, "nanoseconds": 86_400 * 10**9}


def opened(content: Any, **options: Any) -> Any:
    # In nanoseconds, a time after 2262 would wrap.
    return parquet.ParquetFile(content, coerce_int96_timestamp_unit="us", **options)


class Footer:
    def __init__(self, content: Any) -> None:
        file = opened(content)
        self.metadata, self.schema = file.metadata, file.schema_arrow
        counts = map(_count_leaves, self.schema.types)
        # For each column, those in the file that make it up: a record has one for each field.
        self.leaves = [range(*ends) for ends in pairwise([0, *accumulate(counts)])]
        # Impala does not mark its text as such.
        self._bytes_are_text = (self.metadata.created_by or "").startswith("impala")

    @property
    def int96_names(self) -> list[str]:
        """A field of a record goes by its whole path."""
        return [leaf.path for leaf in self.metadata.schema if leaf.physical_type == "INT96"]

    @property
    def suits_polars(self) -> bool:
        return (
            not self._bytes_are_text
            and all(map(is_plain, self.schema.types))
            and set(self.int96_names) <= set(self.schema.names)
            and not any(leaf.converted_type in ("INTERVAL", "JSON") for leaf in self.metadata.schema)
        )

    def as_meant(self, position: int, values: Any) -> Any:
        """pyarrow leaves some types as bytes."""
        if values.type == pa.binary(12) and self._leaf(position).converted_type == "INTERVAL":
            return _durations(values)
        if values.type == pa.binary() and self._bytes_are_text:
            return spelt(pl.Series(values)).to_arrow()
        return values

    def wanted_groups(self, cutoff: Cutoff | None) -> list[int]:
        groups = range(self.metadata.num_row_groups)
        position = cutoff.position_in(self.schema.names) if cutoff else None
        if cutoff is None or position is None or pa.types.is_nested(self.schema.types[position]):
            return list(groups)
        leaf = self.leaves[position][0]
        return [at for at in groups if not _is_old(self.metadata.row_group(at).column(leaf), cutoff)]

    def _leaf(self, position: int) -> Any:
        return self.metadata.schema.column(self.leaves[position][0])


def _is_old(chunk: Any, cutoff: Cutoff) -> bool:
    if (known := chunk.statistics) is None:
        return False
    if not known.has_min_max:
        return bool(known.has_null_count and known.null_count == chunk.num_values)
    kind = known.logical_type.type
    if not isinstance(cutoff.start, date):
        is_number = kind in ("INT", "DECIMAL") or (kind == "NONE" and isinstance(known.max, int | float))
        return bool(is_number and known.max < cutoff.start)
    if kind == "STRING":
        # A writer may cut these short within a character.
        return cutoff.excludes_texts(known.min_raw.decode("latin-1"), known.max_raw.decode("latin-1"))
    if kind not in ("DATE", "TIMESTAMP"):
        return False
    per_day = 1 if kind == "DATE" else PER_DAY[json.loads(known.logical_type.to_json())["timeUnit"]]
    return bool(known.max_raw < (cutoff.start - EPOCH).days * per_day)


def _durations(values: Any) -> Any:
    """From months, days and milliseconds. A month counts as 30 days."""
    parts = np.frombuffer(values.buffers()[1], "<u4", 3 * len(values), 12 * values.offset).reshape(-1, 3)
    day = PER_DAY["milliseconds"]
    gaps = values.is_null().to_numpy(zero_copy_only=False)
    return pa.array(parts @ np.array([30 * day, day, 1]), pa.duration("ms"), mask=gaps)


def _count_leaves(dtype: Any) -> int:
    return sum(_count_leaves(field.type) for field in fields_of(dtype)) or 1
