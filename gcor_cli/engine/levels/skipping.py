"""Which columns cannot be scored."""

from dataclasses import replace
from typing import Literal

import polars as pl

from gcor_cli.engine.design.weights import Weights
from gcor_cli.read import Column

SkipStatus = Literal["identifier", "empty", "nested"]

IDENTIFIER_MIN_DISTINCT = 20
IDENTIFIER_MIN_SHARE = 0.9


def filled_rows(column: Column, weights: Weights | None) -> int:
    """A counted row is as many rows. A weighted one is one."""
    if weights and weights.are_counts:
        return int(weights.values[column.presence().to_numpy()].sum())
    return sum(piece.count() for piece in column.pieces)


def skip_status(column: Column, weights: Weights | None = None) -> SkipStatus | None:
    """Why the column cannot be scored, if it cannot."""
    if column.kind == "nested":
        return "nested"
    if column.kind != "categorical" or column.forced or column.most_distinct() <= IDENTIFIER_MIN_DISTINCT:
        return None if any(piece.count() for piece in column.pieces) else "empty"
    filled = 0

    def counted(piece: pl.Series) -> pl.Series:
        nonlocal filled
        filled += piece.count()
        return piece

    if column.dtype == pl.String and not (weights and weights.are_counts):
        # Long text is read anew for each pass, so one pass counts both the rows and the values.
        distinct = replace(column, pieces=column.pieces.map(counted)).distinct()
    else:
        filled, distinct = filled_rows(column, weights), column.most_distinct()
        if distinct > IDENTIFIER_MIN_SHARE * filled:
            distinct = column.distinct()
    if distinct > max(IDENTIFIER_MIN_DISTINCT, IDENTIFIER_MIN_SHARE * filled):
        return "identifier"
    return None if filled else "empty"
