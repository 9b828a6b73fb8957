"""Other ways to read a column, for relations that its usual levels hide."""

from dataclasses import replace
from typing import Literal

import polars as pl

from gcor_cli.engine.design.weights import Weights
from gcor_cli.engine.levels.skipping import SkipStatus, filled_rows
from gcor_cli.read import Column

View = Literal["values", "gaps", "order", "codes", "lag"]

# An identifier is sorted by this many characters, so that free text cannot fill the memory.
SORTED_CHARACTERS = 48


def seen_as(view: View, column: Column, status: SkipStatus | None, weights: Weights | None) -> Column | None:
    """None if the view has nothing to add."""
    pieces = column.pieces
    # Among many rare levels, or in a skipped column, the missing level needs a score of its own.
    if view == "gaps" and column.kind in ("categorical", "nested") and any(map(pl.Series.has_nulls, pieces)):
        return replace(column, kind="categorical", dtype=pl.Boolean(), pieces=pieces.map(pl.Series.is_null))
    if view == "order" and status == "identifier":
        # Adding nothing makes a copy. A head alone would keep all of a long text in memory.
        heads = pieces.map(lambda piece: piece.cast(pl.String).str.head(SORTED_CHARACTERS) + "")
        return replace(column, kind="ordered", dtype=pl.String(), pieces=heads)
    if (
        view == "codes"
        and column.kind == "numeric"
        and not status
        and _are_repeated_integers(column, weights)
    ):
        return replace(column, kind="categorical")
    return None


def _are_repeated_integers(column: Column, weights: Weights | None) -> bool:
    if not column.dtype.is_integer() and not all(
        (part == part.floor()).all() for piece in column.pieces for part in (piece.head(100), piece)
    ):
        return False
    return 2 < column.distinct() <= filled_rows(column, weights) / 2
