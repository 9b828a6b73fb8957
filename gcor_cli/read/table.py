"""The table that a run works on. Its columns are read and typed a few at a time, when asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

import polars as pl

from gcor_cli.core import names
from gcor_cli.core.arrays import runs_within
from gcor_cli.core.errors import GcorError, NoRowsError, first_line
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Kind, Reading
from gcor_cli.execute import Executor, Stored
from gcor_cli.execute.budget import ROW_BYTES
from gcor_cli.read.body import is_nested
from gcor_cli.read.column import Column, typed
from gcor_cli.read.labels import in_order_of, with_codes
from gcor_cli.read.pieces import Pieces
from gcor_cli.read.sheet import Sheet, explained, require_width
from gcor_cli.read.text.numbers import shows_point
lazy from gcor_cli.read.wall_clock import on_the_wall

# Short columns are read together, since each read has a fixed cost. That grows with the source's columns
# and files. Where it is low, batches are small, so that even a narrow table keeps every thread busy.
BATCH_CELLS, SMALL_BATCH_CELLS, CELLS_PER_COLUMN = 2**21, 2**18, 2**11
# How many copies of its text a column has while it is typed.
TEXT_COPIES = 3


@frozen
class Table:
    sheet: Sheet
    reading: Reading
    executor: Executor
    positions: Mapping[str, int]
    selected: Sequence[str]
    """The columns that `columns` and `exclude` leave."""
    forced: Mapping[str, Kind]
    codes: Mapping[str, Sequence[str]]
    """What means missing in single columns."""
    hefts: Sequence[float]
    """For each of the sheet's columns, how many ordinary cells one of its own weighs."""
    mask: pl.Series | None = None
    """Which of the sheet's rows are in. Types still come from all of them."""
    kept: dict[tuple[str, Kind | None], Column] | None = None
    """The typed columns that stay in memory, while the budget lasts. None if none is to be kept."""

    @classmethod
    def of(cls, sheet: Sheet, reading: Reading, executor: Executor) -> Table:
        require_width(sheet.label, len(sheet.names))
        if not sheet.rows:
            raise NoRowsError(f"{sheet.label} has column names but no rows. {sheet.remedy}".strip())
        wanted = names.match(reading.columns, sheet.names, "`columns`") or sheet.names
        excluded = set(names.match(reading.exclude, sheet.names, "`exclude`"))
        forced: dict[str, Kind] = dict.fromkeys(
            names.match(reading.numeric, sheet.names, "`numeric`"), "numeric"
        )
        for name in names.match(reading.categorical, sheet.names, "`categorical`"):
            if forced.setdefault(name, "categorical") != "categorical":
                raise GcorError(f"The column {name!r} is named by both `numeric` and `categorical`.")
        positions = {name: position for position, name in enumerate(sheet.names)}
        codes: dict[str, list[str]] = {}
        for pattern, _, code in (entry.rpartition("=") for entry in reading.null_in):
            for name in names.match([pattern], sheet.names, "`null_in`"):
                codes.setdefault(name, []).append(code.strip())
        selected = [name for name in wanted if name not in excluded]
        return cls(sheet, reading, executor, positions, selected, forced, codes, _hefts(sheet, executor))

    @property
    def rows(self) -> int:
        return self.sheet.rows if self.mask is None else int(self.mask.sum())

    def cells(self, name: str) -> float:
        """What a whole column weighs, in ordinary cells."""
        return self.sheet.rows * self.hefts[self.positions[name]]

    def is_held(self, name: str) -> bool:
        """Whether a column is read whole, and not in pieces. A nested one is seldom read at all."""
        dtype = self.sheet.body.dtypes[self.positions[name]]
        return self.cells(name) <= self.executor.budget.whole_cells and not is_nested(dtype)

    def require_sure_names(self, job: str) -> None:
        """For a job that promises to show no values, and would show a row of them if it were the header."""
        if self.sheet.doubt:
            raise GcorError(
                f"{job} shows the column names, and those on {self.sheet.doubt} may be data. "
                "Use `header=True` if they are the names, `skip_rows` if another line has them, "
                "or `header=False` if none does."
            )

    def as_written(self) -> Table:
        """The same table, in which a column that is forced to be categorical tells 1.1 from 1.10."""
        if self.sheet.written is None:
            return self
        sheet = replace(self.sheet, body=self.sheet.written(), written=None)
        return replace(self, sheet=sheet, hefts=_hefts(sheet, self.executor), kept=None)

    def wall_clock(self, name: str) -> Pieces:
        """The typed column's rows, with each time as its own zone's clock showed it, and not in UTC."""
        raw = self.raw(name)
        [times] = replace(self, mask=None).map(lambda column: column.again, [name])

        def read(start: int, stop: int) -> pl.Series:
            return on_the_wall(times.read(start, stop), raw.read(start, stop), self.reading.date_format)

        return replace(raw, read=read).where(self.mask)

    def keeping(self, chosen: pl.Series) -> Table:
        """The table with only those of its present rows for which `chosen` is true."""
        if self.mask is None:
            return replace(self, mask=chosen)
        pieces, used = [], 0
        for piece in Pieces.of(self.mask):
            mask, count = piece.to_numpy(writable=True), int(piece.sum())
            mask[mask] = chosen.slice(used, count).to_numpy()
            pieces.append(pl.Series(mask))
            used += count
        return replace(self, mask=pl.concat(pieces))

    def map[Result](self, work: Callable[[Column], Result], wanted: Sequence[str]) -> Iterator[Result]:
        """`work` on each wanted column, in order. No more columns are in memory than are being worked on."""
        return self.map_untyped(lambda name, load: work(load()), wanted)

    def map_untyped[Result](
        self, work: Callable[[str, Callable[[], Column]], Result], wanted: Sequence[str]
    ) -> Iterator[Result]:
        """The same, but `work` does the typing by a call, so that it can catch an error."""

        def on_batch(batch: Sequence[str]) -> list[Result]:
            unread = [name for name in batch if self.is_held(name) and not self._kept(name)]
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

        worthwhile = CELLS_PER_COLUMN * len(self.positions) * len(self.sheet.files)
        limit = min(max(worthwhile, SMALL_BATCH_CELLS), BATCH_CELLS, self.executor.budget.whole_cells)
        return chain.from_iterable(self.executor.map(on_batch, runs_within(limit, wanted, self.cells)))

    def raw(self, name: str) -> Pieces:
        """A column as its source holds it, before it is typed and before rows are chosen."""
        step = max(int(self.executor.budget.piece_rows / self.hefts[self.positions[name]]), 1)
        return Pieces(lambda start, stop: self._fetch([name], start, stop)[0], self.sheet.rows, step)

    @cached_property
    def _uses_points(self) -> bool:
        """Whether 7.125 is a fraction in this table, where its own column does not tell."""
        texts = (name for name, at in self.positions.items() if self.sheet.body.dtypes[at] == pl.String)
        points = self.sheet.points
        return points == "shown" or (
            points == "likely" and any(shows_point(self.raw(name)) for name in texts)
        )

    def _kept(self, name: str) -> Column | None:
        return (self.kept or {}).get((name, self.forced.get(name)))

    def _column(self, name: str, held: pl.Series | None) -> Column:
        column = self._kept(name) or self._typed(name, held)
        pieces = column.pieces.where(self.mask)
        pieces = Pieces.of(pieces.whole()) if self.is_held(name) else pieces
        return replace(column, pieces=pieces, again=column.again.where(self.mask))

    def _typed(self, name: str, held: pl.Series | None) -> Column:
        forced, store = self.forced.get(name), self.executor.store
        source = self.raw(name)
        raw = source if held is None else Pieces.of(held, len(held))
        retype = partial(
            typed, name, raw, source, forced=forced, store=store, uses_points=lambda: self._uses_points
        )
        codes = self.codes.get(name)
        column = with_codes(retype, self.reading, codes) if codes else retype(self.reading)
        if self.sheet.body.dtypes[self.positions[name]] == pl.Enum and column.kind == "categorical":
            column = in_order_of(raw.read(0, 1).dtype, column)
        if held is None:
            return column
        values = column.pieces.whole()
        column = replace(column, pieces=Pieces.of(values))
        if self.kept is not None and store.reserve(int(values.estimated_size())):
            column = self.kept[name, forced] = replace(column, again=column.pieces)
        elif self.kept is not None and self.sheet.reopen is None and values.dtype.is_float():
            # Correlations come back for a few rows of many columns, which plain numbers give fastest.
            stored = store.keep([array := values.to_numpy()], len(array), array.dtype)
            column = replace(column, again=replace(source, read=partial(_floats, stored)))
        return column

    def _fetch(self, batch: Sequence[str], start: int, stop: int) -> list[pl.Series]:
        with explained(self.sheet.label):
            frame = self.sheet.body.read([self.positions[name] for name in batch], start, stop)
        if frame.height != stop - start:
            raise GcorError(f"{self.sheet.label} is corrupt, or changed while it was read.")
        # Even a Series' own name is read as a pattern by its methods.
        return [values.alias("values") for values in frame.get_columns()]


def _floats(stored: Stored, start: int, stop: int) -> pl.Series:
    return pl.Series("values", stored[start:stop], nan_to_null=True)


def _hefts(sheet: Sheet, executor: Executor) -> list[float]:
    positions = range(len(sheet.names))
    if sheet.body.most_bytes <= executor.budget.working:
        return [1] * len(positions)
    with explained(sheet.label):
        return [max(TEXT_COPIES * size / sheet.rows / ROW_BYTES, 1) for size in sheet.body.sizes(positions)]
