"""The Python API. Each command is one of these calls (docs/python.md)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from gcor_cli import limits, names
from gcor_cli.encode import Plan, encode, encode_for_pairs
from gcor_cli.errors import GcorError
from gcor_cli.measure import RAW_MEASURES
from gcor_cli.progress import Progress, no_progress
from gcor_cli.rank import Query, rank_pairs
from gcor_cli.read import Data, open_table
from gcor_cli.results import Columns, Diff, Explanation, Groups, Matrix, Pairs, Report, Verdict
from gcor_cli.settings import (
    MAX_DRIFT,
    REDUNDANT,
    Flag,
    Measure,
    Options,
    Order,
    Settings,
    require_choice,
    require_count,
    require_share,
)
from gcor_cli.tabulate import estimator_for, tabulate

if TYPE_CHECKING:
    from gcor_cli.gate.baseline import Baseline
    from gcor_cli.rules import Rule


def matrix(
    data: Data,
    *,
    measure: Measure = "gcor",
    order: Order = "table",
    top: int = 0,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Matrix:
    """The matrix of one measure over all the usable columns, and the `top` strongest pairs."""
    require_choice("--measure", measure, Measure)
    require_choice("--order", order, Order)
    require_count("--top", top, 0)
    settings = Settings(**options)
    estimator_for(measure, settings)
    with open_table(data, settings) as table:
        table.require_at_most(limits.MAX_MATRIX_COLUMNS, "a matrix", "gcor pairs with --target or --top")
        encoded = encode_for_pairs(
            table, table.selected, progress, Plan.usual(settings, top > 0 or measure in RAW_MEASURES)
        )
        return tabulate(encoded, measure, top, order, progress)


def pairs(
    data: Data,
    *,
    top: int | None = None,
    min_score: float | None = None,
    max_q: float | None = None,
    flags: Sequence[Flag] = (),
    target: str | None = None,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Pairs:
    """Each pair once, by falling adjusted gCor; or each column against `target`, by adjusted Pred."""
    require_count("--top", top, 1)
    require_share("--min", min_score)
    require_share("--max-q", max_q)
    for flag in flags:
        require_choice("--flag", flag, Flag)
    with open_table(data, Settings(**options)) as table:
        wanted = table.selected
        if target is not None:
            target = names.find(target, table.sheet.names, "--target")
            wanted = list(dict.fromkeys([*wanted, target]))
        else:
            table.require_at_most(limits.MAX_PAIRED_COLUMNS, "scoring every pair", "--target")
            if (top, min_score, max_q) == (None, None, None) and not flags:
                table.require_at_most(
                    limits.MAX_LISTED_COLUMNS, "listing every pair", "--top, --min or --target"
                )
        encoded = encode_for_pairs(table, wanted, progress, Plan.usual(table.settings, keep_numbers=True))
        return rank_pairs(encoded, Query(top, min_score, max_q, flags, target), progress)


def columns(data: Data, *, progress: Progress = no_progress, **options: Unpack[Options]) -> Columns:
    """How each column was read and binned, or why it is skipped."""
    from gcor_cli.describe import describe

    with open_table(data, Settings(**options)) as table:
        return describe(table, progress)


def explain(
    data: Data, x: str, y: str, *, progress: Progress = no_progress, **options: Unpack[Options]
) -> Explanation:
    """One pair: its grid, every measure, and the cells that drive it."""
    from gcor_cli import explanation

    settings = Settings(**options)
    with open_table(data, settings) as table:
        wanted = [names.find(name, table.sheet.names, "explain") for name in (x, y)]
        if wanted[0] == wanted[1]:
            raise GcorError("explain needs two different columns.")
        ladder_for = partial(explanation.ks_to_compare, settings=settings)
        encoded = encode(table, wanted, progress, Plan(ladder_for, keep_numbers=True))
        for name in wanted:
            encoded.position(name, "explain")
        return explanation.explain(encoded)


def groups(
    data: Data,
    *,
    min_score: float = REDUNDANT,
    keep: Sequence[str] = (),
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Groups:
    """Groups in which every pair's adjusted gCor is at least `min_score`, and what to keep from each."""
    from gcor_cli.overview import find_groups

    require_share("--min", min_score)
    with open_table(data, Settings(**options)) as table:
        table.require_at_most(limits.MAX_MATRIX_COLUMNS, "clustering", "--exclude")
        protected = names.match([keep] if isinstance(keep, str) else keep, table.sheet.names, "--keep")
        encoded = encode_for_pairs(table, table.selected, progress, Plan.usual(table.settings))
        return find_groups(encoded, min_score, protected, progress)


def report(
    data: Data,
    *,
    target: str | None = None,
    rules: Sequence[Rule] = (),
    allow: Sequence[tuple[str, str]] = (),
    strict: bool = False,
    values: bool = True,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Report:
    """All that the HTML page shows. Without `values`, it holds no label or bin edge from the data."""
    from gcor_cli.gate.check import baseline_of, check_table
    from gcor_cli.gate.survey import pinned_settings, pinned_table
    from gcor_cli.overview import make_report

    pins = baseline_of(rules) if rules else None
    with open_table(data, pinned_settings(options, pins)) as table:
        table = pinned_table(table, pins)
        table.require_at_most(limits.MAX_REPORT_COLUMNS, "a report", "gcor pairs")
        verdict = check_table(table, rules, allow, strict, pins, progress) if rules else None
        target = target and names.find(target, table.sheet.names, "--target")
        wanted = list(dict.fromkeys([*table.selected, *filter(None, [target])]))
        encoded = encode_for_pairs(table, wanted, progress, Plan.usual(table.settings, keep_numbers=True))
        return make_report(encoded, Path(table.sheet.label).name, target, verdict, values, progress)


def check(
    data: Data,
    rules: Sequence[Rule],
    *,
    allow: Sequence[tuple[str, str]] = (),
    strict: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Verdict:
    """Holds the table to rules from `gcor_cli.rules`. Raises where it cannot judge."""
    from gcor_cli.gate.check import check

    return check(data, rules, allow, strict, options, progress)


def baseline(data: Data, *, progress: Progress = no_progress, **options: Unpack[Options]) -> Baseline:
    """What later tables are compared with. Its `save` writes the file."""
    from gcor_cli.gate.compare import make_baseline

    return make_baseline(data, options, progress)


def diff(
    old: Data | Baseline,
    new: Data | Baseline,
    *,
    max_drift: float = MAX_DRIFT,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Diff:
    """What changed by more than `max_drift` and sampling noise. A path may name a table or a baseline."""
    from gcor_cli.gate.compare import compare

    require_share("--max-drift", max_drift)
    return compare(old, new, max_drift, options, progress)
