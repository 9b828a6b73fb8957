"""What the page shows of each column's values, and of each pair's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from gcor_cli.analyses.columns import histogram
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.design.weights import Weights
from gcor_cli.engine.grids import Axis, Grid, arranged, axes, extremes, grids
from gcor_cli.engine.levels.skipping import filled_rows
from gcor_cli.engine.run import SKIP_REASONS
from gcor_cli.read import Column

# Sixteen bins, the finest that a small table gets, and the missing level.
MOST_LEVELS = 17


@dataclass(frozen=True)
class Profile:
    name: str
    kind: str
    rows: int
    filled: int
    """How many of the rows have a value. Survey weights do not change these two."""
    remarks: Sequence[str]
    histogram: Sequence[int]
    status: str = "used"
    why_skipped: str | None = None
    distinct: int | None = None
    """Known if each value has a level of its own."""
    labels: Sequence[str] = ()
    counts: Sequence[float] = ()
    """The rows in each level."""
    ends: Sequence[str] = ()
    """The values at the two ends of the histogram, if they may be shown."""


def profiles(dataset: Dataset, binned: Binned, with_values: bool) -> list[Profile]:
    """Of every selected column, whether it is scored or not."""
    wanted = dataset.selected(*binned.names)
    if binned.strata:
        # Bins within strata would say nothing of a column's own values.
        binned = (dataset := dataset.without_given()).binned(wanted)
    run = binned.run
    coded = dict(zip(binned.names, zip(binned.columns, _axes(binned, with_values), strict=True), strict=True))
    reasons = dict.fromkeys(run.constant, "constant") | {column.name: column.reason for column in run.skipped}
    own, found = dataset.over(wanted), []
    rows = own.n if run.method.count else own.table.rows
    for profile in own.table.map(partial(_as_read, rows, own.weights, with_values), wanted):
        if status := reasons.get(profile.name):
            why = SKIP_REASONS.get(status, "it has only one value")
            profile = replace(profile, status=status, why_skipped=why)
        found.append(
            _with_levels(profile, *coded[profile.name], with_values) if profile.name in coded else profile
        )
    return found


def _as_read(rows: int, weights: Weights | None, with_values: bool, column: Column) -> Profile:
    # The reader's guesses quote values.
    remarks = [*column.guesses, *column.warnings] if with_values else []
    bars = histogram(column, [], weights) if column.kind in ("numeric", "temporal") else []
    return Profile(column.name, column.kind, rows, filled_rows(column, weights), remarks, bars)


def _with_levels(profile: Profile, column: Coded, side: Axis, with_values: bool) -> Profile:
    """Categories with no order of their own come commonest first."""
    levels, counts = next(iter(column.levels.values())), side.levels.counts.tolist()
    order = [*sorted(side.order[: side.free], key=lambda at: -counts[at]), *side.order[side.free :]]
    profile = replace(profile, labels=[side.labels[at] for at in order], counts=[counts[at] for at in order])
    if levels.has_each_value:
        return replace(profile, distinct=len(levels.present), histogram=())
    return replace(profile, ends=extremes(column) if with_values else ())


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
            is_in_order = sides[x].levels.is_ordered and sides[y].levels.is_ordered
            found[pair] = grid if is_in_order else arranged(grid, sides[x], sides[y])
            binned.dataset.progress("Drawing", len(found), len(wanted))
    return found


def _axes(binned: Binned, with_values: bool) -> list[Axis]:
    return [side if with_values else _numbered(side) for side in axes(binned, MOST_LEVELS)]


def _numbered(side: Axis) -> Axis:
    labels = list(side.labels)
    for number, level in enumerate(side.order[: len(side.levels.present)], start=1):
        labels[level] = f"level {number}"
    return replace(side, labels=labels)
