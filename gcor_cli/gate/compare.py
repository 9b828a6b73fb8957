"""`baseline` and `diff`: turning a table or a file into a baseline, and listing the changes between two."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from gcor_cli import limits, names
from gcor_cli.encode import encode, encode_for_pairs
from gcor_cli.errors import GcorError
from gcor_cli.gate import drift
from gcor_cli.gate.baseline import Baseline, is_baseline, load
from gcor_cli.gate.survey import pinned_settings, pinned_table, plan_for, require_rows, survey
from gcor_cli.progress import Progress
from gcor_cli.read import Data, open_table
from gcor_cli.read.sheet import explained
from gcor_cli.read.sources import plain_file
from gcor_cli.results import Diff, Run
from gcor_cli.scratch import Scratch, scratch_space
from gcor_cli.settings import Options, Settings


def make_baseline(data: Data, options: Options, progress: Progress, like: Baseline | None = None) -> Baseline:
    settings = pinned_settings(options, like)
    with open_table(data, settings) as table:
        table.require_at_most(limits.MAX_LISTED_COLUMNS, "a baseline", "--exclude")
        table, plan = pinned_table(table, like), plan_for(settings, like)
        encoded = (encode if like else encode_for_pairs)(table, table.selected, progress, plan)
        require_rows(encoded.run.n, like)
        baseline = survey(encoded, progress, with_noise=True, baseline=like).as_baseline()
    if like is None and len(baseline.used) < 2:
        raise GcorError(
            f"A baseline needs two columns that vary, and {table.sheet.label} has {len(baseline.used)}."
        )
    return replace(baseline, run=encoded.run)


def selected_part(baseline: Baseline, settings: Settings) -> Baseline:
    """A column that the user leaves out has not vanished."""

    def is_selected(name: str) -> bool:
        is_wanted = not settings.columns or names.is_meant(name, settings.columns)
        return is_wanted and not names.is_meant(name, settings.exclude)

    kept = np.array([is_selected(name) for name in baseline.used], bool)
    columns = [column for column in baseline.columns if is_selected(column.name)]
    return replace(baseline, columns=columns, pairs=baseline.pairs.among(kept))


def compare(
    old: Data | Baseline, new: Data | Baseline, limit: float, options: Options, progress: Progress
) -> Diff:
    with scratch_space() as scratch:
        old, new = _loaded(old, scratch), _loaded(new, scratch)
        if not isinstance(old, Baseline):
            old = make_baseline(old, options, progress, new if isinstance(new, Baseline) else None)
        if not isinstance(new, Baseline):
            new = make_baseline(new, options, progress, old)
    drift.require_comparable(old, new)
    settings = pinned_settings(options, old)
    old, new = selected_part(old, settings), selected_part(new, settings)
    groups = drift.pair_changes(old, new, limit)
    pairs = sorted((change for group in groups for change in group), key=lambda change: -change.size)
    return Diff(
        run=new.run or Run(new.n, new.ladder, settings, [], [], []),
        old_n=old.n,
        limit=limit,
        compared=drift.comparable_pairs(old, new),
        changes=[*drift.column_changes(old, new), *pairs],
        suspects={group[0].x: len(group) for group in groups if len(group) > 1},
    )


def _loaded(side: Data | Baseline, scratch: Scratch) -> Data | Baseline:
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
