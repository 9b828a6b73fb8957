"""Each column's likeness under each nesting of the rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.count import choose_engine, side_of, tables
from gcor_cli.engine.count.tiles import blocks, every_pair
from gcor_cli.engine.design.blocks import Partition
from gcor_cli.engine.design.layout import Nesting
from gcor_cli.engine.levels.levels import Levels, Merged
from gcor_cli.execute import in_pieces
from gcor_cli.stats.likeness import Likeness, likeness

# More levels are merged, and every one is then taken to behave as those do.
MOST_LEVELS = 256
BATCH_CELLS = 2**19
# Blocks that fix this share of a column determine it.
DETERMINED = 0.95
# Blocks only approximate the distance in time: neighbours often lie on either side of an edge.
TIME_DOUBT = 0.5
# A likeness pooled over strata hides how they differ. This margin was fitted on simulated random walks.
STRATA_MARGIN = 3


class Nested(NamedTuple):
    """What one nesting does to the columns."""

    is_of_time: bool
    by_k: Mapping[int, Likeness]
    """A row for each position."""
    doubt: float


@frozen
class _Found:
    levels: Levels
    """Held, so that its identity stays its own."""
    likeness: Sequence[NDArray[np.float32]]
    is_the_blocks: bool


def nested(binned: Binned, ks: Iterable[int], positions: Iterable[int] | None = None) -> list[Nested]:
    """Only the nestings that matter to two columns or more. Columns other than `positions` count as free."""
    if not binned.run.design:
        return []
    dataset, found = binned.dataset, []
    wanted = range(len(binned.columns)) if positions is None else sorted(set(positions))
    by_k = {int(k): binned.levels(int(k)) for k in ks}
    for nesting, partition, known in _partitions(binned):
        is_of_time = nesting.kind in ("time", "season")
        own = [
            at
            for at in wanted
            if not (is_of_time and dataset.layout.is_clock(binned.columns[at].name))
            and not (nesting.kind == "unit" and binned.columns[at].name in binned.run.design.unit)
        ]
        lacking = {
            id(each[at]): each[at] for each in by_k.values() for at in own if id(each[at]) not in known
        }
        known |= {id(one.levels): one for one in _measured(binned, nesting, partition, [*lacking.values()])}
        own = [at for at in own if not known[id(by_k[max(by_k)][at])].is_the_blocks]
        classes, rows = len(partition.sizes) + 1, {}
        for k, each in by_k.items():
            rows[k] = Likeness(*(np.zeros((len(each), size)) for size in (classes, classes**2, classes)))
            for at in own:
                for place, part in zip(rows[k], known[id(each[at])].likeness, strict=True):
                    place[at] = part
        if any(np.count_nonzero(one.traces[:, 0]) > 1 for one in rows.values()):
            doubt = TIME_DOUBT * (STRATA_MARGIN if binned.strata and nesting.kind != "season" else 1)
            found.append(Nested(is_of_time, rows, doubt * (nesting.halvings > 0)))
    if binned.strata:
        strata = max(binned.run.n / binned.depth / STRATA_MARGIN, 1)
        for whole in nested(replace(binned, strata=None), by_k, wanted):
            found.append(whole._replace(by_k={k: one.across(strata) for k, one in whole.by_k.items()}))
    return found


def _partitions(binned: Binned) -> list[tuple[Nesting, Partition, dict[int, _Found]]]:
    """They are kept with what was measured on them: for all the rows, and for the latest strata."""
    dataset, strata, kept = binned.dataset, binned.strata, binned.dataset.partitions
    if (place := strata is not None) not in kept or kept[place][0] is not strata:
        table, layout = dataset.table, dataset.layout
        codes, count = (strata.codes, strata.size) if strata else (None, 1)
        partitions = binned.executor.map(
            lambda nesting: Partition.of(table, nesting, codes, count),
            layout.nestings(),
            lambda _: [*layout.stored, *([] if codes is None else [codes])],
        )
        both = zip(layout.nestings(), partitions, strict=True)
        kept[place] = strata, [(nesting, own, {}) for nesting, own in both if len(own.sizes) > 1]
    found: list[tuple[Nesting, Partition, dict[int, _Found]]] = kept[place][1]
    return found


def _measured(
    binned: Binned, nesting: Nesting, partition: Partition, columns: Sequence[Levels]
) -> Iterator[_Found]:
    if not columns:
        return
    method, is_season = binned.run.method, nesting.kind == "season"
    weights = binned.weights if method.count else None
    engine = choose_engine(binned.dataset.engine, len(partition.segments), len(columns) ** 2)
    merged = [_merged(own) for own in columns]
    merged.append(Levels(partition.segments, np.ones(partition.count)))
    cells = max(partition.count, sum(len(own.starts) for own in partition.sizes))
    batches = [
        batch
        for block in blocks([merged], range(len(columns)), 1)
        for size in [merged[block[-1]].size]
        for batch in in_pieces(block, BATCH_CELLS // (size * max(cells, size * len(partition.sizes))) + 1)
    ]

    def measure(batch: Ints) -> tuple[Likeness, Floats]:
        tile = every_pair(merged, np.array([len(merged) - 1]), batch)
        counts = tables(merged, tile, engine, weights)
        side = side_of(merged, batch, tile.width, tile.j)._replace(
            counts=counts.sum(axis=1, dtype=np.float64)
        )
        return likeness(counts, side, partition.sizes, method.min_support, method.drops_missing)  # type: ignore[arg-type]

    results = binned.executor.map(measure, batches, lambda batch: [merged[at].codes for at in (*batch, -1)])
    units = partition.sizes[1].weights.sum()
    for batch, (found, fixed) in zip(batches, results, strict=True):
        for row, at in enumerate(batch.tolist()):
            own = columns[at]
            # A month under another name is the season itself, and a label for each unit is the unit.
            is_label = nesting.kind in ("unit", "copies") and not own.is_ordered and own.size >= 0.9 * units
            is_the_blocks = (is_season and own.has_each_value and fixed[row, -1] > DETERMINED) or (
                is_label and fixed[row, 1] > DETERMINED
            )
            # In single precision, so that it does not show which columns were measured together.
            yield _Found(own, [part[row].astype(np.float32) for part in found], bool(is_the_blocks))


def _merged(levels: Levels) -> Levels:
    if levels.size <= MOST_LEVELS:
        return levels
    coarser = np.arange(levels.size) // ceil(levels.size / (MOST_LEVELS - 1))
    coarser[-1] = coarser[-2] + levels.has_missing
    return replace(levels, codes=Merged.of(levels.codes, coarser), counts=np.bincount(coarser, levels.counts))
