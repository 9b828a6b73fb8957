"""Cutting a dataset by the values of one column."""

from dataclasses import replace

import polars as pl

from gcor_cli.core import limits
from gcor_cli.core.arrays import Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.engine.dataset import Dataset
from gcor_cli.read import Column, is_text


def split(dataset: Dataset, name: str) -> dict[str | None, Dataset]:
    """A dataset for each value, in order, and without that column. None stands for missing."""
    table = dataset.table
    [(labels, codes)] = table.map(_labelled, [name])
    rest = replace(dataset, table=replace(table, selected=[own for own in table.selected if own != name]))
    return {label: rest.where(pl.Series(codes == code)) for code, label in enumerate(labels)}


def _labelled(column: Column) -> tuple[list[str | None], Ints]:
    if column.kind == "nested":
        raise GcorError(f"`by`: the column {column.name!r} is nested.")
    if (size := column.distinct()) > limits.MAX_GROUPS:
        raise GcorError(f"`by`: {column.name!r} has {size:,} values, and the limit is {limits.MAX_GROUPS}.")
    values = pl.concat(piece.cast(pl.String) if is_text(piece) else piece for piece in column.pieces)
    labels = [_label(value) for value in values.unique().sort(nulls_last=True).to_list()]
    return labels, (values.rank("dense") - 1).fill_null(size).cast(pl.UInt8).to_numpy()


def _label(value: object) -> str | None:
    """As it would stand in a file: 2024, and not 2024.0."""
    if value is None or isinstance(value, str):
        return value
    return str(value).lower().removesuffix(".0" if isinstance(value, float) else " 00:00:00")
