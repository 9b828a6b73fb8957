"""The table that a run works on. Its columns are read and typed a few at a time, when asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import polars as pl

from gcor_cli.core import names
from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.options import Kind, Reading
from gcor_cli.execute import Executor
from gcor_cli.read.column import Column, typed
from gcor_cli.read.pieces import Pieces
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet, explained, require_width

Result = TypeVar("Result")

# Short columns are read together, since each read has a fixed cost.
BATCH_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Table:
    sheet: Sheet
    reading: Reading
    executor: Executor
    positions: Mapping[str, int]
    selected: Sequence[str]
    """The columns that `columns` and `exclude` leave."""
    forced: Mapping[str, Kind]
    mask: pl.Series | None = None
    """Which of the sheet's rows are in. Types still come from all of them."""
    kept: dict[tuple[str, Kind | None], Column] | None = None
    """The typed columns that stay in memory, while the budget lasts. None if none is to be kept."""

    @classmethod
    def of(cls, sheet: Sheet, reading: Reading, executor: Executor) -> "Table":
        require_width(sheet.label, len(sheet.names))
        if not sheet.rows:
            raise GcorError(f"{sheet.label} has column names but no rows.")
        wanted = names.match(reading.columns, sheet.names, "`columns`") or sheet.names
        excluded = set(names.match(reading.exclude, sheet.names, "`exclude`"))
        forced: dict[str, Kind] = dict.fromkeys(
            names.match(reading.numeric, sheet.names, "`numeric`"), "numeric"
        )
        for name in names.match(reading.categorical, sheet.names, "`categorical`"):
            if forced.setdefault(name, "categorical") != "categorical":
                raise GcorError(f"The column {name!r} is named by both `numeric` and `categorical`.")
        positions = {name: position for position, name in enumerate(sheet.names)}
        return cls(
            sheet, reading, executor, positions, [name for name in wanted if name not in excluded], forced
        )

    @property
    def rows(self) -> int:
        return self.sheet.rows if self.mask is None else int(self.mask.sum())

    @property
    def is_held(self) -> bool:
        """Whether a column is read whole, and not in pieces."""
        return self.sheet.rows <= self.executor.budget.whole_cells

    def keeping(self, chosen: pl.Series) -> "Table":
        """The table with only those of its present rows for which `chosen` is true."""
        if self.mask is None:
            return replace(self, mask=chosen)
        mask = self.mask.to_numpy(writable=True)
        mask[mask] = chosen.to_numpy()
        return replace(self, mask=pl.Series(mask))

    def map(self, work: Callable[[Column], Result], wanted: Sequence[str]) -> Iterator[Result]:
        """`work` on each wanted column, in order. No more columns are in memory than are being worked on."""
        return self.map_untyped(lambda name, load: work(load()), wanted)

    def map_untyped(
        self, work: Callable[[str, Callable[[], Column]], Result], wanted: Sequence[str]
    ) -> Iterator[Result]:
        """The same, but `work` does the typing by a call, so that it can catch an error."""
        budget = self.executor.budget

        def on_batch(batch: Sequence[str]) -> list[Result]:
            unread = [name for name in batch if self.is_held and not self._kept(name)]
            held = dict(zip(unread, self._fetch(unread, 0, self.sheet.rows), strict=True)) if unread else {}
            results = []
            for name in batch:
                try:
                    results.append(work(name, lambda: self._column(name, held.pop(name, None))))  # noqa: B023 - called at once
                except (UnicodeError, pl.exceptions.PanicException) as error:
                    raise GcorError(
                        f"Cannot read the column {name!r} of {self.sheet.label}: {first_line(error)}."
                    ) from error
            return results

        step = max(1, min(BATCH_CELLS, budget.whole_cells) // self.sheet.rows)
        batches = [wanted[start : start + step] for start in range(0, len(wanted), step)]
        return chain.from_iterable(self.executor.map(on_batch, batches))

    def _kept(self, name: str) -> Column | None:
        return (self.kept or {}).get((name, self.forced.get(name)))

    def _column(self, name: str, held: pl.Series | None) -> Column:
        column = self._kept(name) or self._typed(name, held)
        pieces = column.pieces.where(self.mask)
        pieces = Pieces.of(pieces.whole()) if self.is_held else pieces
        return replace(column, pieces=pieces, again=column.again.where(self.mask))

    def _typed(self, name: str, held: pl.Series | None) -> Column:
        forced, store = self.forced.get(name), self.executor.store
        source = Pieces(
            lambda start, stop: self._fetch([name], start, stop)[0],
            self.sheet.rows,
            self.executor.budget.piece_rows,
        )
        raw = source if held is None else Pieces.of(held, len(held))
        column = typed(name, raw, source, self.reading, forced, store)
        if held is None:
            return column
        values = column.pieces.whole()
        column = replace(column, pieces=Pieces.of(values))
        if self.kept is not None and store.reserve(int(values.estimated_size())):
            column = self.kept[name, forced] = replace(column, again=column.pieces)
        return column

    def _fetch(self, batch: Sequence[str], start: int, stop: int) -> list[pl.Series]:
        def query(frame: pl.LazyFrame) -> pl.DataFrame:
            return (
                frame.select(pl.nth([self.positions[name] for name in batch]))
                .slice(start, stop - start)
                .collect()
            )

        with explained(self.sheet.label):
            try:
                frame = query(self.sheet.frame)
            except POLARS_ERRORS:
                if self.sheet.rescue is None:
                    raise
                frame = query(self.sheet.rescue())
        if frame.height != stop - start:
            raise GcorError(f"{self.sheet.label} is corrupt, or changed while it was read.")
        # Even a Series' own name is read as a pattern by its methods.
        return [values.alias("values") for values in frame.get_columns()]
