"""Listing the changes between two tables or baselines."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcor_cli.core.options import grouped, require_share
from gcor_cli.core.progress import Progress
from gcor_cli.core.scratch import Scratch, scratch_space
from gcor_cli.engine.dataset import Dataset, open_dataset
from gcor_cli.engine.run import Run
from gcor_cli.gate.baseline import Baseline, is_baseline, load
from gcor_cli.gate.changes import column_changes, comparable_pairs, pair_changes, require_comparable
from gcor_cli.gate.results import Diff
from gcor_cli.gate.survey import make_baseline
from gcor_cli.read import Data
from gcor_cli.read.sheet import explained
from gcor_cli.read.sources.files import plain_file

Version = Data | Dataset | Baseline


def compare(old: Version, new: Version, limit: float, progress: Progress, options: Mapping[str, Any]) -> Diff:
    def as_baseline(side: Version, like: Version | None) -> Baseline:
        if isinstance(side, Baseline):
            return side
        if isinstance(side, Dataset):
            return make_baseline(side, like if isinstance(like, Baseline) else None)
        with open_dataset(side, options, progress) as dataset:
            return as_baseline(dataset, like)

    require_share("max_drift", limit)
    reading, method, _ = grouped(options)
    with scratch_space() as scratch:
        old, new = _loaded(old, scratch), _loaded(new, scratch)
        old = as_baseline(old, new)
        new = as_baseline(new, old)
    require_comparable(old, new)
    method, old, new = old.pin(method, options), old.selected_by(reading), new.selected_by(reading)
    groups = pair_changes(old, new, limit)
    pairs = sorted((change for group in groups for change in group), key=lambda change: -change.size)
    return Diff(
        run=new.run or Run(new.n, new.ladder, reading, method, [], [], []),
        old_n=old.n,
        limit=limit,
        compared=comparable_pairs(old, new),
        changes=[*column_changes(old, new), *pairs],
        suspects={group[0].x: len(group) for group in groups if len(group) > 1},
    )


def _loaded(side: Version, scratch: Scratch) -> Version:
    """The baseline, if `side` names one. A pipe, as from `git show`, is copied first."""
    if (
        not isinstance(side, str | os.PathLike)
        or Path(side).is_dir()
        or not (side == "-" or Path(side).exists())
    ):
        return side
    with explained(os.fspath(side)):
        path = Path(side) if Path(side).is_file() else plain_file(os.fspath(side), scratch)
        return load(path) if is_baseline(path) else path
