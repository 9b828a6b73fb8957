"""What the page shows of each column's values, and of each pair's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from gcor_cli.analyses.columns import list_columns
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.grids import OVERVIEW_LEVELS, Axis, Grid, arranged, axes, extremes, grids
from gcor_cli.engine.run import SKIP_REASONS


@dataclass(frozen=True)
class Profile:
    name: str
    kind: str | None
    status: str
    missing: int | None
    distinct: int | None
    remarks: Sequence[str]
    labels: Sequence[str] = ()
    counts: Sequence[float] = ()
    """The rows in each level."""
    histogram: Sequence[int] = ()
    ends: Sequence[str] = ()
    """The values at the two ends of the histogram, if they may be shown."""


def profiles(binned: Binned, with_values: bool) -> list[Profile]:
    """Of every selected column, whether it is scored or not."""
    dataset = binned.dataset
    wanted = dataset.selected(*binned.names)
    listing = list_columns(replace(dataset, table=replace(dataset.table, selected=wanted)))
    coded = dict(zip(binned.names, zip(binned.columns, _axes(binned, with_values), strict=True), strict=True))
    found = []
    for row in listing.table.iter_rows(named=True):
        name, status = row["name"], row["status"]
        # The reader's guesses quote values.
        remarks = list(row["guesses"]) if with_values else []
        if status != "used":
            remarks.append(f"Not scored: {SKIP_REASONS.get(status, f'it is {status}')}.")
        profile = Profile(name, row["kind"], status, row["missing"], row["distinct"], remarks)
        if name in coded:
            column, side = coded[name]
            counts = side.levels.counts.tolist()
            order = [*sorted(side.order[: side.free], key=lambda at: -counts[at]), *side.order[side.free :]]
            labels = [side.labels[at] for at in order]
            profile = replace(profile, labels=labels, counts=[counts[at] for at in order])
            if column.kind != "categorical" and row["distinct"] > len(side.levels.present):
                ends = extremes(column) if with_values else []
                profile = replace(profile, histogram=row["histogram"], ends=ends)
        found.append(profile)
    return found


def pair_grids(
    binned: Binned, pairs: Iterable[tuple[str, str, int]], with_values: bool
) -> dict[tuple[str, str], Grid]:
    """Each pair's grid at its own k, arranged to be looked at."""
    found, wanted = {}, sorted(pairs, key=lambda pair: pair[2])
    for k, of_k in groupby(wanted, key=lambda pair: pair[2]):
        named = [(x, y) for x, y, _ in of_k]
        own = binned.at([k]).only(name for pair in named for name in pair)
        sides, position = _axes(own, with_values), {name: at for at, name in enumerate(own.names)}
        places = [(position[x], position[y]) for x, y in named]
        for pair, (x, y), grid in zip(named, places, grids(own, sides, places), strict=True):
            found[pair] = arranged(grid, sides[x], sides[y])
            binned.dataset.progress("Drawing", len(found), len(wanted))
    return found


def _axes(binned: Binned, with_values: bool) -> list[Axis]:
    return [side if with_values else _numbered(side) for side in axes(binned, OVERVIEW_LEVELS)]


def _numbered(side: Axis) -> Axis:
    labels = list(side.labels)
    for number, level in enumerate(side.order[: len(side.levels.present)], start=1):
        labels[level] = f"level {number}"
    return replace(side, labels=labels)
