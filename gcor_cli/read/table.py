"""The table that a run works on. Its columns are read and typed a few at a time, when asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import polars as pl

from gcor_cli import names
from gcor_cli.errors import GcorError
from gcor_cli.parallel import ordered_map
from gcor_cli.read.column import Column, typed
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet, explained, require_width
from gcor_cli.settings import Kind, Settings

Result = TypeVar("Result")

# Short columns are read together, since each read has a fixed cost.
BATCH_CELLS = 2**21


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    settings: Settings
    positions: Mapping[str, int]
    selected: Sequence[str]
    """The columns that `--columns` and `--exclude` leave."""
    forced: Mapping[str, Kind]
    mask: pl.Series | None = None
    """Which of the sheet's rows are in. Types still come from all of them."""

    @classmethod
    def of(cls, sheet: Sheet, settings: Settings) -> "Table":
        require_width(sheet.label, len(sheet.names))
        if not sheet.rows:
            raise GcorError(f"{sheet.label} has column names but no rows.")
        wanted = names.match(settings.columns, sheet.names, "--columns") or sheet.names
        excluded = set(names.match(settings.exclude, sheet.names, "--exclude"))
        forced: dict[str, Kind] = dict.fromkeys(
            names.match(settings.numeric, sheet.names, "--numeric"), "numeric"
        )
        for name in names.match(settings.categorical, sheet.names, "--categorical"):
            if forced.setdefault(name, "categorical") != "categorical":
                raise GcorError(f"The column {name!r} is named by both --numeric and --categorical.")
        positions = {name: position for position, name in enumerate(sheet.names)}
        return cls(sheet, settings, positions, [name for name in wanted if name not in excluded], forced)

    @property
    def rows(self) -> int:
        return self.sheet.rows if self.mask is None else int(self.mask.sum())

    def require_at_most(self, limit: int, job: str, remedy: str) -> None:
        if len(self.selected) > limit:
            raise GcorError(
                f"{len(self.selected):,} columns are too many for {job}; the limit is {limit:,}. "
                f"Use {remedy}, or choose fewer with --columns."
            )

    def keeping(self, chosen: pl.Series) -> "Table":
        """The table with only those of its present rows for which `chosen` is true."""
        mask = chosen if self.mask is None else self.mask.clone().scatter(self.mask.arg_true(), chosen)
        return replace(self, mask=mask)

    def map(self, work: Callable[[Column], Result], wanted: Sequence[str]) -> Iterator[Result]:
        """`work` on each wanted column, in order. No more columns are in memory than are being worked on."""
        return self.map_raw(lambda name, raw: work(self.typed(name, raw)), wanted)

    def map_raw(self, work: Callable[[str, pl.Series], Result], wanted: Sequence[str]) -> Iterator[Result]:
        def on_batch(batch: Sequence[str]) -> list[Result]:
            raw = self._fetch(batch)
            return [on_column(name, raw.pop(0)) for name in batch]

        def on_column(name: str, raw: pl.Series) -> Result:
            try:
                # Even a Series' own name is read as a pattern by its methods.
                return work(name, raw.alias("values"))
            except pl.exceptions.PanicException as error:
                # polars trusts a file's text to be UTF-8, and finds out only on using it.
                raise GcorError(
                    f"Cannot read the column {name!r} of {self.sheet.label}. Is it corrupt?"
                ) from error

        step = max(1, BATCH_CELLS // self.sheet.rows)
        batches = [wanted[start : start + step] for start in range(0, len(wanted), step)]
        return chain.from_iterable(ordered_map(on_batch, batches, self.settings.workers))

    def typed(self, name: str, raw: pl.Series) -> Column:
        column = typed(name, raw, self.settings, self.forced.get(name))
        return column if self.mask is None else replace(column, values=column.values.filter(self.mask))

    def _fetch(self, batch: Sequence[str]) -> list[pl.Series]:
        columns = pl.nth([self.positions[name] for name in batch])
        with explained(self.sheet.label):
            try:
                frame = self.sheet.frame.select(columns).collect()
            except POLARS_ERRORS:
                if self.sheet.rescue is None:
                    raise
                frame = self.sheet.rescue().select(columns).collect()
        if frame.height != self.sheet.rows:
            raise GcorError(f"{self.sheet.label} is corrupt, or changed while it was read.")
        return frame.get_columns()
