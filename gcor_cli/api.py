"""The Python API (docs/python.md). Each function reads a table, or is a method of one that is open."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from typing import Any, Self, Unpack, cast

from gcor_cli.core.errors import GcorError, NoRowsError, redacted_url
from gcor_cli.core.options import (
    MAX_DRIFT,
    REDUNDANT,
    TOP_PAIRS,
    Flag,
    Measure,
    Options,
    Order,
    grouped,
    require_choice,
    require_count,
    require_share,
)
from gcor_cli.core.progress import Progress, no_progress
from gcor_cli.engine.dataset import Dataset, open_dataset
from gcor_cli.read import Data
from gcor_cli.read.sources import as_paths
from gcor_cli.stats.measures import estimator_for
lazy from gcor_cli.analyses.by_group import Answer, ByGroup, by_group
lazy from gcor_cli.analyses.columns import Columns, list_columns
lazy from gcor_cli.analyses.explain import Explanation, explain_pair
lazy from gcor_cli.analyses.grouping import Grouping
lazy from gcor_cli.analyses.groups import Groups, find_groups
lazy from gcor_cli.analyses.matrix import Matrix, make_matrix
lazy from gcor_cli.analyses.pairs import Pairs, Query, list_pairs
lazy from gcor_cli.analyses.report import Report, Wishes, make_report
lazy from gcor_cli.analyses.select import Selection, select_predictors
lazy from gcor_cli.analyses.structure import Structure, find_structure
lazy from gcor_cli.gate.baseline.model import Baseline, FileName
lazy from gcor_cli.gate.case import NamePair
lazy from gcor_cli.gate.check import Checklist
lazy from gcor_cli.gate.diff import compare
lazy from gcor_cli.gate.learn import make_baseline
lazy from gcor_cli.gate.results import Diff, Verdict
lazy from gcor_cli.gate.rules.rule import Rule

type Source = Data | OpenTable
type By = str | Sequence[str] | None
"""The columns whose values cut the rows into groups. "date:month" and "age:5" give periods and bins."""


def matrix(
    data: Source,
    *,
    measure: Measure = "gcor",
    order: Order = "table",
    top: int = 0,
    by: By = None,
    brief: bool = False,
    most_columns: int | None = None,
    fold: bool = False,
    **options: Unpack[Options],
) -> Matrix | ByGroup[Matrix]:
    """The matrix of one `measure` over the usable columns, and the `top` strongest pairs.

    `order="cluster"` puts related columns together. `brief` is as for `pairs`. Past `most_columns`, only the
    `top` pairs are found. With `fold` and `top`, its `folded` has the families of copies and derived
    columns, and the strongest pairs between them.
    """
    require_choice("measure", measure, Measure)
    require_choice("order", order, Order)
    require_count("top", top, 0)
    require_count("most_columns", most_columns, 0)
    estimator_for(measure, grouped(_settings(data, options)[0])[1])
    ask = partial(
        make_matrix, measure=measure, order=order, top=top, brief=brief, most=most_columns, fold=fold
    )
    keep = fold or measure in ("pearson", "spearman")
    return _ask(data, options, ask, by, Query(top) if top else None, keep=keep)


def pairs(
    data: Source,
    *,
    top: int | None = None,
    min_score: float | None = None,
    max_q: float | None = None,
    flags: Sequence[Flag] = (),
    target: str | None = None,
    direct: bool = False,
    via: bool = False,
    lags: int = 0,
    by: By = None,
    contrasts: bool = True,
    brief: bool = False,
    **options: Unpack[Options],
) -> Pairs | ByGroup[Pairs]:
    """Each pair once, by falling adjusted gCor; or each column against `target`, by adjusted Pred.

    A listed pair scores at least `min_score`, has a false discovery rate of at most `max_q`, carries all
    the `flags`, and is among the `top` strongest that do. `direct` leaves out the pairs that chance or
    one other column accounts for, and `via` names that column. With `lags`, each pair is scored at its best
    lag of up to so many steps in time. With `by`, `contrasts` also compares the groups. `brief` saves time
    and memory by leaving out `pearson` and `rho`.
    """
    query = Query(top, min_score, max_q, flags, target, direct, via, brief, lags)
    # A short list needs Pearson's r of only a few columns, which are cheaper to read again than to hold all.
    keep = not (brief or top in range(1, TOP_PAIRS + 1))
    return _ask(
        data, options, partial(list_pairs, query=query), by, query if contrasts else None, [target], keep
    )


def select(
    data: Source, target: str, *, top: int | None = None, by: By = None, **options: Unpack[Options]
) -> Selection | ByGroup[Selection]:
    """Up to `top` predictors of `target`, each chosen for what it adds to those before it."""
    require_count("top", top, 1)
    return _ask(
        data, options, partial(select_predictors, target=target, top=top), by, scored=[target], keep=True
    )


def columns(data: Source, *, by: By = None, **options: Unpack[Options]) -> Columns | ByGroup[Columns]:
    """How each column was read and binned, or why it is skipped."""
    return _ask(data, options, list_columns, by)


def explain(
    data: Source, x: str, y: str, *, lags: int | None = None, by: By = None, **options: Unpack[Options]
) -> Explanation | ByGroup[Explanation]:
    """One pair: its grid, every measure, and the cells that drive it. Directions run from x to y.

    For rows in time, it is also scored at each lag of up to `lags` steps.
    """
    require_count("lags", lags, 0)
    return _ask(data, options, partial(explain_pair, x=x, y=y, lags=lags), by, scored=[x, y], keep=True)


def groups(
    data: Source,
    *,
    min_score: float = REDUNDANT,
    keep: Sequence[str] = (),
    target: str | None = None,
    by: By = None,
    **options: Unpack[Options],
) -> Groups | ByGroup[Groups]:
    """Groups in which every pair's adjusted gCor is at least `min_score`, and what to drop from each.

    The names or globs in `keep` are never dropped, nor is `target` or a column that adds to it.
    """
    require_share("min_score", min_score)
    ask = partial(find_groups, least=min_score, keep=keep, target=target)
    return _ask(data, options, ask, by, scored=[target], keep=True)


def structure(data: Source, *, bad_rows: bool = False, **options: Unpack[Options]) -> Structure:
    """The formulas, copies, keys and lookups that hold in all the rows, or nearly all.

    With `bad_rows`, the result holds the rows that break them.
    """
    with _opened(data, options, keep=True) as dataset:
        return find_structure(dataset, bad_rows)


def check(
    data: Source,
    rules: Sequence[Rule],
    *,
    allow: Sequence[NamePair] = (),
    strict: bool = False,
    batch: str | None = None,
    by: str | None = None,
    bad_rows: bool = False,
    **options: Unpack[Options],
) -> Verdict:
    """Holds the table to `rules` from `gcor_cli.rules`, and raises where it cannot judge.

    The pairs of names or globs in `allow` are exempt. With `strict`, a warning fails too. `batch`, as for
    `baseline`, gives each batch a verdict of its own, and `by` also judges each value of that column.
    With `bad_rows`, the verdict holds the rows that break the exact rules.
    """
    checklist = Checklist(rules, allow, strict)
    keep = bool(batch or by) or any(rule.reads_values for rule in rules)
    with ExitStack() as stack:
        try:
            dataset = stack.enter_context(_opened(data, options, keep))
        except NoRowsError as error:
            sources = [redacted_url(os.fspath(path)) for path in as_paths(cast(Data, data)) or ()]
            return checklist.on_no_rows(error, sources, _settings(data, options)[0])
        return checklist.judge(checklist.pin(dataset), batch, by, bad_rows)


def report(
    data: Source,
    *,
    target: str | None = None,
    rules: Sequence[Rule] = (),
    allow: Sequence[NamePair] = (),
    strict: bool = False,
    values: bool = True,
    by: By = None,
    select: bool = False,
    **options: Unpack[Options],
) -> Report:
    """All that the HTML page shows, with the predictors of `target` and the findings of `check`.

    `by` adds the results for each group of rows, and `select` the steps of `select` for `target`.
    Without `values`, it holds no label or bin edge from the data.
    """
    wishes = Wishes(target, by, select, values)
    with _opened(data, options, keep=True) as dataset:
        return make_report(dataset, wishes, Checklist(rules, allow, strict) if rules else None)


def baseline(
    data: Source,
    *,
    batch: str | None = None,
    by: str | None = None,
    append: FileName | Baseline | None = None,
    forget: Sequence[str] = (),
    window: int | None = None,
    save_labels: bool = False,
    **options: Unpack[Options],
) -> Baseline:
    """What later tables are compared with. Its `save` writes the file.

    `batch` is "file", a column, or a column and a period, as in "date:week". With `by`, each value of
    that column is also learned on its own. The batches are added to those of `append`, less its history
    of the columns in `forget`, and the latest `window` of them are kept. With `save_labels` it holds
    the common labels themselves, so that a finding can name one that has gone.
    """
    with _opened(data, options, keep=True) as dataset:
        return make_baseline(dataset, batch, by, append, forget, window, save_labels)


def diff(
    old: Data | Baseline, new: Source | Baseline, *, max_drift: float = MAX_DRIFT, **options: Unpack[Options]
) -> Diff:
    """What changed from `old` to `new`, each a table or a baseline, by more than `max_drift` and noise."""
    settings, progress = _settings(new, options)
    return compare(old, new._dataset() if isinstance(new, OpenTable) else new, max_drift, progress, settings)


class OpenTable:
    """A table that is read once and asked many questions. `open` makes one."""

    matrix, pairs, select, columns, explain = matrix, pairs, select, columns, explain
    groups, structure, check, report, baseline = groups, structure, check, report, baseline

    def __init__(self, data: Data, options: Options) -> None:
        self._options, self._stack = options, ExitStack()
        self._held: Dataset | None = self._stack.enter_context(_opened(data, options, keep=True))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the columns, and removes any temporary files."""
        self._held = None
        self._stack.close()

    def diff(self, old: Data | Baseline, *, max_drift: float = MAX_DRIFT) -> Diff:
        """What changed since `old`, a table or a baseline."""
        return diff(old, self, max_drift=max_drift)

    def _dataset(self) -> Dataset:
        if self._held is None:
            raise GcorError("The table is closed.")
        return self._held


def open(data: Data, **options: Unpack[Options]) -> OpenTable:
    """Reads paths, or a polars, pandas or Arrow table. Use the result in a `with` block, or `close` it.

    `options` are those that every command takes, such as `k`, `columns` and `memory`. `progress` is called
    with a stage's name, the steps done and the steps in all.
    """
    return OpenTable(data, options)


def _settings(data: object, options: Options) -> tuple[dict[str, Any], Progress]:
    if isinstance(data, OpenTable) and options:
        raise TypeError(f"Unexpected keyword argument {min(options)!r}. An open table has those of open().")
    settings: dict[str, Any] = dict(data._options if isinstance(data, OpenTable) else options)
    return settings, settings.pop("progress", no_progress)


def _opened(data: Source, options: Options, keep: bool) -> AbstractContextManager[Dataset]:
    """`keep` is for questions that go back to the columns' values after binning them."""
    settings, progress = _settings(data, options)
    return (
        nullcontext(data._dataset())
        if isinstance(data, OpenTable)
        else open_dataset(data, settings, progress, keep)
    )


def _ask[Each: Answer](
    data: Source,
    options: Options,
    ask: Callable[[Dataset], Each],
    by: By,
    contrasted: Query | None = None,
    scored: Sequence[str | None] = (),
    keep: bool = False,
) -> Each | ByGroup[Each]:
    with _opened(data, options, keep or by is not None) as dataset:
        return ask(dataset) if by is None else by_group(Grouping.of(dataset, by), ask, contrasted, scored)
