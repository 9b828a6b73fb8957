"""Listing the changes between two tables or baselines."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcor_cli.core import limits
from gcor_cli.core.options import grouped, require_share
from gcor_cli.core.progress import Progress
from gcor_cli.core.scratch import Scratch, scratch_space
from gcor_cli.engine.dataset import Dataset, open_dataset
from gcor_cli.engine.run import Run
from gcor_cli.execute.budget import Budget
from gcor_cli.gate.baseline import Baseline, load
from gcor_cli.gate.baseline_file import is_baseline
from gcor_cli.gate.changes import column_changes, comparable_pairs, pair_changes, require_comparable
from gcor_cli.gate.results import Diff
from gcor_cli.gate.snapshot import Snapshot, require_room
from gcor_cli.gate.survey import survey_like, take_snapshot
from gcor_cli.read import Data
from gcor_cli.read.sheet import explained
from gcor_cli.read.sources.files import plain_file

Version = Data | Dataset | Baseline


def compare(
    first: Version, second: Version, limit: float, progress: Progress, options: Mapping[str, Any]
) -> Diff:
    def as_snapshot(side: Version, like: Version | Snapshot) -> tuple[Snapshot, Run | None]:
        if isinstance(side, Baseline):
            require_room(budget, len(side.snapshot.used), is_comparison=True)
            return side.snapshot, None
        if not isinstance(side, Dataset):
            with open_dataset(side, options, progress) as dataset:
                return as_snapshot(dataset, like)
        if isinstance(like, Baseline | Snapshot):
            survey = survey_like(side, like.snapshot if isinstance(like, Baseline) else like)
            return survey.snapshot, survey.binned.run
        limits.require_columns(len(side.selected()), limits.MAX_LISTED_COLUMNS, "a comparison", "`exclude`")
        require_room(budget, len(side.selected()), is_comparison=True)
        return take_snapshot(side, needs_pairs=True)

    require_share("max_drift", limit)
    reading, method, resources = grouped(options)
    budget = Budget.of(resources)
    with scratch_space() as scratch:
        first, second = _loaded(first, scratch, budget), _loaded(second, scratch, budget)
        old, _ = as_snapshot(first, second)
        new, run = as_snapshot(second, old)
    require_comparable(old, new)
    method, old, new = old.pin(method, options), old.selected_by(reading), new.selected_by(reading)
    groups = pair_changes(old, new, limit)
    pairs = sorted((change for group in groups for change in group), key=lambda change: -change.size)
    return Diff(
        run=run or Run(new.n, new.ladder, reading, method, [], [], []),
        old_n=old.n,
        limit=limit,
        compared=comparable_pairs(old, new),
        changes=[*column_changes(old, new), *pairs],
        suspects={group[0].x: len(group) for group in groups if len(group) > 1},
    )


def _loaded(side: Version, scratch: Scratch, budget: Budget) -> Version:
    """The baseline, if `side` names one. A pipe, as from `git show`, is copied first."""
    if (
        not isinstance(side, str | os.PathLike)
        or Path(side).is_dir()
        or not (side == "-" or Path(side).exists())
    ):
        return side
    with explained(os.fspath(side)):
        path = Path(side) if Path(side).is_file() else plain_file(os.fspath(side), scratch)
        return load(path, budget) if is_baseline(path) else path
