"""A baseline: what has been learned of a table's batches, and the scores of one of them.

It holds names and statistics, and never a value, a label or a bin edge.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gcor_cli.core import limits, names
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import as_texts, require_count
from gcor_cli.core.result import Result
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.execute.budget import Budget
from gcor_cli.gate import baseline_file
from gcor_cli.gate.learned.batches import Batches, cut
from gcor_cli.gate.learned.learn import WIDEST_WINDOW, learn, tidied
from gcor_cli.gate.learned.past import Past
from gcor_cli.gate.learned.series import FEWEST_ROWS
from gcor_cli.gate.snapshot import ColumnRecord, Snapshot, require_room
from gcor_cli.gate.survey import pinned, take_snapshot

FileName = str | os.PathLike[str]

# The scores are those of the largest of the latest few batches, in few enough bins to suit the smallest.
LATEST_BATCHES, MOST_BINS = 7, 16


@dataclass(frozen=True, eq=False, repr=False)
class Baseline(Result):
    snapshot: Snapshot
    past: Past | None
    """None for a file of format 1."""
    run: Run | None = None
    """Set when it was just made from a table. The file does not keep it."""

    @property
    def columns(self) -> Sequence[ColumnRecord]:
        return self.snapshot.columns

    def lines(self) -> Iterator[str]:
        return baseline_file.lines(self.snapshot, self.past)

    def pin(self, dataset: Dataset) -> Dataset:
        """Learned limits need no bins, so they pin only the kinds that the user set."""
        if self.past is None:
            return pinned(dataset, self.snapshot)
        forced = {
            name: known.kind for name, known in self.past.columns.items() if known.forced and known.kind
        }
        if forced.keys() <= dataset.table.forced.keys():
            return dataset
        return replace(dataset, table=replace(dataset.table, forced={**forced, **dataset.table.forced}))

    def forgetting(self, patterns: Sequence[str]) -> Baseline:
        """Without the history of these columns. They are not judged until a batch is appended."""
        past = self._learned()
        forgotten = names.match(as_texts("forget", patterns), list(past.columns), "`forget`")
        return Baseline(self.snapshot.only(lambda name: name not in forgotten), past.forgetting(forgotten))

    def _learned(self) -> Past:
        if self.past is None:
            raise GcorError("The baseline is of format 1, which has no history to change. Make a new one.")
        return self.past


def load(path: FileName, budget: Budget | None = None) -> Baseline:
    return Baseline(*baseline_file.read(path, budget))


def make_baseline(
    dataset: Dataset,
    batch: str | None,
    by: str | None,
    append: FileName | Baseline | None,
    forget: Sequence[str],
    window: int | None,
) -> Baseline:
    dataset.method.refuse("a baseline", "count", "weight", "given")
    require_count("window", window, 2, WIDEST_WINDOW)
    budget, width = dataset.table.executor.budget, len(dataset.selected())
    limits.require_columns(width, limits.MAX_LISTED_COLUMNS, "a baseline", "`exclude`")
    require_room(budget, width, is_comparison=False)
    if append is None:
        if forget:
            raise GcorError("`forget` changes a baseline that exists, so it needs `append`.")
        batches, old = None if batch is None else cut(dataset.table, batch), None
    else:
        before = (append if isinstance(append, Baseline) else load(append, budget)).forgetting(forget)
        dataset, old = _continuing(before, dataset), before.past
        batches = cut(dataset.table, batch)
    if old and by is not None:
        old.require_grouped_by(by)
    # Learning comes first, since it frees its samples, and the scores' bins stay with the dataset.
    past = learn(dataset, batches, by, old)
    snapshot, run = (
        _of_latest(dataset, batches, past) if batches else take_snapshot(dataset, needs_pairs=True)
    )
    return Baseline(snapshot.strongest(), tidied(replace(past, window=window or past.window)), run)


def _continuing(before: Baseline, dataset: Dataset) -> Dataset:
    """With the settings of the earlier batches, unless the user now sets others."""
    assert before.past
    settings = {name: value for name, value in before.snapshot.pinned.items() if name not in dataset.chosen}
    if before.past.parts:
        settings.pop("k", None)
    return replace(before.pin(dataset), method=replace(dataset.method, **settings))


def _of_latest(dataset: Dataset, batches: Batches, past: Past) -> tuple[Snapshot, Run]:
    latest = np.flatnonzero(batches.sizes >= FEWEST_ROWS)[-LATEST_BATCHES:][::-1]
    own = dataset.where(batches.rows_of(int(latest[batches.sizes[latest].argmax()])))
    if own.method.k is None:
        own = replace(
            own, method=replace(own.method, k=min(own.ladder(own.table.rows, own.method)[0], MOST_BINS))
        )
    snapshot, run = take_snapshot(replace(own, table=replace(own.table, selected=past.judged)))
    small = int((batches.sizes < FEWEST_ROWS).sum())
    notes = [f"Batches of under {FEWEST_ROWS} rows were not learned from: {small:,}."] * (small > 0)
    return snapshot, replace(run, n=dataset.table.rows, notes=[*run.notes, *notes])
