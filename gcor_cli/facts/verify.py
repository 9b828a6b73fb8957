"""Counting a fact on the whole table, a piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Ints
from gcor_cli.facts.fact import Fact
from gcor_cli.facts.formula import Formula
from gcor_cli.facts.values import Values, as_numbers, together
from gcor_cli.read import Table, is_text

# For each row while it is grouped.
ROW_BYTES = 150


def side_by_side(columns: Sequence[Values]) -> Iterator[tuple[slice, list[pl.Series]]]:
    for pieces in zip(*(own.walk() for own in columns), strict=True):
        yield pieces[0][0], [piece for _, piece in pieces]


def judged(formula: Formula, columns: Sequence[Values]) -> Iterator[tuple[slice, Bools, Bools]]:
    """For each piece: where it stands, the rows that can be judged, and those that fail."""
    # A formula holds all its columns at once.
    step = max(columns[0].pieces.step * 3 // max(len(columns), 3), 1)
    for at, pieces in side_by_side([replace(own, pieces=replace(own.pieces, step=step)) for own in columns]):
        yield at, *formula.judge([as_numbers(piece) for piece in pieces])


def counted(fact: Fact, columns: Sequence[Values], table: Table) -> Fact:
    rows, wrong = exceptions(fact, columns, table)
    return replace(fact, rows=rows, exceptions=len(wrong))


def exceptions(fact: Fact, columns: Sequence[Values], table: Table) -> tuple[int, Ints]:
    """How many rows can be judged, and the positions of those that break the fact."""
    rows, wrong = 0, list[Ints]([np.empty(0, np.intp)])
    if fact.formula:
        for at, is_judged, is_wrong in judged(fact.formula, columns):
            rows += int(is_judged.sum())
            wrong.append(at.start + np.flatnonzero(is_wrong))
        return rows, np.concatenate(wrong)
    passes = -(-table.rows * ROW_BYTES // table.executor.budget.working)
    for way in [columns, columns[::-1]] if fact.kind == "copy" else [columns]:
        rows = 0
        for part in range(passes):
            pieces = partial(_hashed, way, fact.kind == "key", part, passes)
            own_rows, own_wrong = _repeats(pieces()) if fact.kind == "key" else _odd_answers(pieces)
            rows += own_rows
            wrong += own_wrong
    return rows, np.unique(np.concatenate(wrong))


def _hashed(columns: Sequence[Values], is_key: bool, part: int, passes: int) -> Iterator[pl.DataFrame]:
    """The `row`, question `x` and answer `y` of each complete row whose question falls in this part."""
    for at, pieces in side_by_side(columns):
        # A category's number may differ from piece to piece.
        hashes = [(own.cast(pl.String) if is_text(own) else own).hash().to_numpy() for own in pieces]
        x = together(hashes if is_key else hashes[:-1])
        is_kept = np.logical_and.reduce([own.is_not_null().to_numpy() for own in pieces])
        rows = np.flatnonzero(is_kept & (x % np.uint64(passes) == part) if passes > 1 else is_kept)
        yield pl.DataFrame({"row": at.start + rows, "x": x[rows], "y": hashes[-1][rows]})


def _repeats(pieces: Iterator[pl.DataFrame]) -> tuple[int, list[Ints]]:
    cells = pl.concat(pieces)
    hashes = np.sort(cells["x"].to_numpy())
    shared = cells.filter(pl.col("x").is_in(pl.Series(hashes[1:][hashes[1:] == hashes[:-1]]).implode()))
    return len(cells), [shared.filter(~pl.col("x").is_first_distinct())["row"].to_numpy()]


def _odd_answers(pieces: Callable[[], Iterator[pl.DataFrame]]) -> tuple[int, list[Ints]]:
    """The usual answer to a question is its commonest, and among equals the earliest."""
    counts = pl.concat(own.group_by("x", "y").agg(pl.len().cast(pl.Int64), pl.min("row")) for own in pieces())
    answers = counts.group_by("x", "y").agg(pl.sum("len"), pl.min("row"))
    odd = answers.sort("len", "row", descending=[True, False]).filter(~pl.col("x").is_first_distinct())
    wrong = [own.join(odd, ["x", "y"], "semi")["row"].to_numpy() for own in (pieces() if len(odd) else ())]
    return int(answers["len"].sum()), wrong
