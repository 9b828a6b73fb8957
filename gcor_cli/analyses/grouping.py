"""Cutting a table's rows into the groups that `by` asks for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.arrays import Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.limits import MAX_GROUPS
from gcor_cli.core.options import as_texts
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.grids import axes
from gcor_cli.engine.split import Cut, labelling
from gcor_cli.gate.calendar import PERIODS

# Numbers are cut into bins if they have over so many values, with too few rows for each.
FEW_VALUES, FEWEST_ROWS = 20, 10
BINS = 4

type Labels = Sequence[str | None]


@frozen
class Grouping:
    title: str
    columns: Sequence[str]
    is_by_value: bool
    """Whether each group is one value of one column."""
    whole: Dataset
    """The rows of all the groups, without the columns that cut them."""
    labels: Labels
    """In order. None stands for missing, and is last."""
    places: Ints
    """Each row's group."""

    @classmethod
    def of(cls, dataset: Dataset, by: str | Sequence[str]) -> Grouping:
        wishes = dict(_parsed(dataset, text) for text in as_texts("by", by))
        if not wishes:
            raise GcorError("`by` names no column.")
        dataset = reduce(Dataset.for_groups, wishes, dataset)
        hows = {name: how or _usual(dataset, name) for name, how in wishes.items()}
        title = " and ".join(f"{name}:{how}" if how in PERIODS else name for name, how in hows.items())
        (labels, places), *others = (_cut(dataset, name, how) for name, how in hows.items())
        for inner, inner_places in others:
            found, places = np.unique(places.astype(np.intp) * len(inner) + inner_places, return_inverse=True)
            both = ((labels[at // len(inner)], inner[at % len(inner)]) for at in found.tolist())
            labels = [" · ".join(_apart(group_title(own)) for own in pair) for pair in both]
        if len(labels) > MAX_GROUPS + (None in labels):
            raise GcorError(f"`by`: {title} gives too many groups: the limit is {MAX_GROUPS:,}.")
        rest = replace(dataset.table, selected=[own for own in dataset.table.selected if own not in hows])
        return cls(
            title, list(hows), list(hows.values()) == [""], replace(dataset, table=rest), labels, places
        )

    def rows_of(self, group: int) -> Dataset:
        return self.whole.where(pl.Series(self.places == group))


def group_title(label: str | None) -> str:
    return names.MISSING_LABEL if label is None else label


def _apart(label: str) -> str:
    """Two groups must not end up with one label."""
    return repr(label) if "·" in label else label


def _parsed(dataset: Dataset, text: str) -> tuple[str, str]:
    """A column, and the period or the number of bins that follows its colon."""
    name, colon, how = text.rpartition(":")
    if not colon or names.tidy(text) in dataset.table.sheet.names:
        return dataset.find(text, "`by`"), ""
    if how not in PERIODS and not (how.isdecimal() and len(how) < 4 and 2 <= int(how) <= MAX_GROUPS):
        raise GcorError(
            f"`by`: after the colon comes a number of bins from 2 to {MAX_GROUPS}, "
            f"or one of {', '.join(PERIODS)}, not {how!r}."
        )
    return dataset.find(name, "`by`"), how


def _usual(dataset: Dataset, name: str) -> str:
    """A number of bins, or nothing if each value can have a group."""
    [values] = dataset.table.map(
        lambda own: own.distinct() if own.kind in ("numeric", "temporal") else 0, [name]
    )
    return str(BINS) if values > min(MAX_GROUPS, max(FEW_VALUES, dataset.n // FEWEST_ROWS)) else ""


def _cut(dataset: Dataset, name: str, how: str) -> tuple[Labels, Ints]:
    table, pieces = dataset.table, labelling(dataset.table, name, "`by`")
    if how.isdecimal():
        binned = dataset.without_given().binned([name], lambda rows, method: [int(how)])
        if not binned.columns or not binned.levels()[0].is_ordered:
            raise GcorError(f"`by`: {name!r} holds no numbers or dates, so it cannot be cut into bins.")
        [side] = axes(binned, MAX_GROUPS)
        [places] = table.executor.map(lambda codes: codes[:], [side.levels.codes], lambda codes: [codes])
        return [*side.labels[: len(side.levels.present)], *[None] * side.levels.has_missing], places
    if how:
        if pieces.read(0, 1).dtype not in (pl.Date, pl.Datetime):
            raise GcorError(f"`by`: {name!r} holds no dates, so it cannot be cut by {how}.")
        every = PERIODS[how].every
        pieces = table.wall_clock(name).map(lambda piece: piece.cast(pl.Datetime("ms")).dt.truncate(every))
    cut = Cut.of(pieces, MAX_GROUPS, f"`by`: {name!r}")
    labels = cut.values.dt.strftime(PERIODS[how].spelling).to_list() if how else cut.labels
    # Missing comes first in a cut.
    shift = cut.values.null_count()
    last = np.roll(np.arange(len(labels), dtype=np.uint8), shift)
    return [*labels[shift:], *labels[:shift]], np.concatenate([last[piece] for piece in cut.places()])
