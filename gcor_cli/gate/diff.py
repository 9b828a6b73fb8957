"""Listing the changes between two tables or baselines: the old one's profile, as a yardstick for the new."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gcor_cli.core import limits
from gcor_cli.core.names import is_selected
from gcor_cli.core.options import Reading, grouped, require_share
from gcor_cli.core.progress import Progress
from gcor_cli.core.scratch import Scratch, scratch_space
from gcor_cli.engine.dataset import Dataset, open_dataset
from gcor_cli.engine.run import Run
from gcor_cli.execute.budget import Budget
from gcor_cli.gate.baseline.file import is_baseline, load
from gcor_cli.gate.baseline.model import WHOLE, Baseline, Batch
from gcor_cli.gate.batches import as_one
from gcor_cli.gate.blame import Cause, behind_pairs
from gcor_cli.gate.delivery import Delivery, deliver, open_source
from gcor_cli.gate.judge import judge
from gcor_cli.gate.learn import learned
from gcor_cli.gate.profile import Profile
from gcor_cli.gate.results import Change, Diff, changes_of
from gcor_cli.gate.scores.moves import moves
from gcor_cli.gate.scores.snapshot import Snapshot, require_room
from gcor_cli.gate.scores.survey import survey_like, take_snapshot
from gcor_cli.gate.series import ROWS, Key
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.statistics.statistic import Compared
from gcor_cli.read import Data
from gcor_cli.read.sheet import explained
from gcor_cli.read.sources.files import plain_file

type Version = Data | Dataset | Baseline


def compare(
    first: Version, second: Version, limit: float, progress: Progress, options: Mapping[str, Any]
) -> Diff:
    def opened(side: Data | Dataset, stack: ExitStack) -> Dataset:
        return (
            side
            if isinstance(side, Dataset)
            else stack.enter_context(open_dataset(side, options, progress, keep=True))
        )

    require_share("max_drift", limit)
    reading, method, resources = grouped(options)
    budget, run = Budget.of(resources), None
    with scratch_space() as scratch:
        old, new = _loaded(first, scratch, budget), _loaded(second, scratch, budget)
        # One table at a time, so that each has the whole budget.
        if not isinstance(old, Baseline):
            with ExitStack() as stack:
                old = _profiled(opened(old, stack), new.scores if isinstance(new, Baseline) else None)
        old = replace(old, records={WHOLE: old.records[WHOLE]}, by=None)
        if isinstance(new, Baseline):
            scores, delivery = new.scores, _latest(new, old, reading)
        else:
            with ExitStack() as stack:
                dataset = old.pin(opened(new, stack))
                survey = survey_like(dataset, old.scores) if old.scores.n else None
                scores, run = (
                    (survey.snapshot, survey.binned.run) if survey else (old.scores, dataset.binned([]).run)
                )
                source = open_source(dataset, old, with_new=False)
                delivery = deliver(source, as_one(dataset.table), old, with_mappings=not old.salt.strip("0"))
    before, after = (side.selected_by(reading) for side in (old.scores, scores))
    moved, sags, compared = moves(before, after, limit) if before.n and after.n else ([], {}, 0)
    pairs = list(behind_pairs([breach for breach in moved if breach.key.statistic == "moved"], sags))
    [[ruling]] = judge(
        old,
        delivery,
        lambda x, y: False,
        lambda _: ([own for own in moved if own.key.statistic != "moved"], {}, 0),
        is_diff=True,
    )
    order = {"vanished": 0, "added": 1}
    return Diff(
        run=run or Run(scores.n, scores.ladder, reading, old.scores.pin(method, options), [], [], []),
        old_n=old.scores.n,
        limit=limit,
        compared=compared,
        changes=[
            *map(_change, sorted(ruling.causes, key=lambda cause: order.get(cause.name, 2))),
            *sorted(
                (change for cause in pairs for change in changes_of(cause)), key=lambda change: -change.size
            ),
        ],
        suspects={cause.x or "": len(cause.breaches) for cause in pairs if len(cause.breaches) > 1},
    )


def _change(cause: Cause) -> Change:
    if not cause.is_measured:
        return Change(cause.name, cause.x, cause.message, cause.y)
    first = cause.breaches[0]
    return Change(
        cause.name,
        cause.x,
        cause.message.replace(", usually ", ", and was "),
        cause.y,
        first.forecast,
        first.value,
        first.examples,
    )


def _profiled(dataset: Dataset, like: Snapshot | None) -> Baseline:
    """A baseline of one batch, which is never saved."""
    limits.require_columns(len(dataset.selected()), limits.MAX_LISTED_COLUMNS, "a comparison", "`exclude`")
    require_room(dataset.table.executor.budget, len(dataset.selected()), is_comparison=True)
    scores = survey_like(dataset, like).snapshot if like and like.n else take_snapshot(dataset)[0]
    empty = Baseline(salt="0", saves_labels=True)
    source = open_source(dataset, empty, with_new=True)
    delivery = deliver(source, as_one(dataset.table), empty, is_searching=True, with_mappings=True)
    return replace(learned(empty, delivery), scores=scores)


def _latest(new: Baseline, old: Baseline, reading: Reading) -> Delivery:
    """A baseline's last batch, as far as its numbers compare with another baseline's."""
    saved = new.records[WHOLE].series
    series = {
        key: values[-1:]
        for key, values in saved.items()
        if not key.member
        and not isinstance(STATISTICS[key.statistic], Compared)
        and key.statistic != "centre"
        and all(is_selected(name, reading) for name in key.columns)
    }
    columns = {name: new.known[name] for name in new.judged if is_selected(name, reading)}
    series = {Key("missing", (name,)): np.zeros(1) for name in columns} | series
    gone = [name for name in old.judged if name not in new.known and is_selected(name, reading)]
    evidence = dict.fromkeys(series, np.fmax(saved[ROWS][-1:], 1))
    return Delivery(
        [Batch("")], Profile(series, evidence), list, columns, gone, [*filter(old.is_new, columns)], ""
    )


def _loaded(side: Version, scratch: Scratch, budget: Budget) -> Version:
    """The baseline, if `side` names one. A pipe, as from `git show`, is copied first."""
    if (
        isinstance(side, str | os.PathLike)
        and not Path(side).is_dir()
        and (side == "-" or Path(side).exists())
    ):
        with explained(os.fspath(side)):
            path = Path(side) if Path(side).is_file() else plain_file(os.fspath(side), scratch)
            side = load(path, budget) if is_baseline(path) else path
    if isinstance(side, Baseline):
        require_room(budget, len(side.scores.used), is_comparison=True)
    return side
