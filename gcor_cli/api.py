"""The Python API (docs/python.md). Each function opens a table, and calls its method of the same name."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from gcor_cli.core.errors import GcorError, NoRowsError, redacted_url
from gcor_cli.core.options import (
    DEFAULTS,
    MAX_DRIFT,
    REDUNDANT,
    TOP_PAIRS,
    Flag,
    Measure,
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
lazy from gcor_cli.analyses.by_group import ByGroup, HasRun, by_group
lazy from gcor_cli.analyses.columns import Columns, list_columns
lazy from gcor_cli.analyses.explain import Explanation, explain_pair
lazy from gcor_cli.analyses.groups import Groups, find_groups
lazy from gcor_cli.analyses.matrix import Matrix, make_matrix
lazy from gcor_cli.analyses.pairs import Pairs, Query, list_pairs
lazy from gcor_cli.analyses.report import Report, Wishes, make_report
lazy from gcor_cli.analyses.select import Selection, select_predictors
lazy from gcor_cli.gate.baseline.model import Baseline, FileName
lazy from gcor_cli.gate.case import NamePair
lazy from gcor_cli.gate.check import Checklist
lazy from gcor_cli.gate.diff import compare
lazy from gcor_cli.gate.learn import make_baseline
lazy from gcor_cli.gate.results import Diff, Verdict
lazy from gcor_cli.gate.rules.rule import Rule


class OpenTable:
    """A table that is read once and asked many questions. `open` makes one.

    With `by`, a question is put to each group of rows that shares a value of that column.
    """

    def __init__(self, data: Data, options: Mapping[str, Any], progress: Progress, keep: bool) -> None:
        self._options, self._progress = options, progress
        self._opening, self._stack = open_dataset(data, options, progress, keep), ExitStack()
        self._opened: Dataset | None = None
        self._is_closed = False
        self._sources = [
            redacted_url(os.fspath(path))
            for path in as_paths(data) or ()
            if isinstance(path, str | os.PathLike)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the columns, and removes any temporary files."""
        self._is_closed, self._opened = True, None
        self._stack.close()

    def matrix(
        self,
        *,
        measure: Measure = "gcor",
        order: Order = "table",
        top: int = 0,
        by: str | None = None,
        brief: bool = False,
    ) -> Matrix | ByGroup[Matrix]:
        """The matrix of one `measure` over the usable columns, and the `top` strongest pairs.

        `order="cluster"` puts related columns together. `brief` is as for `pairs`.
        """
        require_choice("measure", measure, Measure)
        require_choice("order", order, Order)
        require_count("top", top, 0)
        estimator_for(measure, grouped(self._options)[1])
        ask = partial(make_matrix, measure=measure, order=order, top=top, brief=brief)
        if not top:
            return self._ask(ask, by)
        return self._ask(ask, by, Query(top))

    def pairs(
        self,
        *,
        top: int | None = None,
        min_score: float | None = None,
        max_q: float | None = None,
        flags: Sequence[Flag] = (),
        target: str | None = None,
        direct: bool = False,
        via: bool = False,
        by: str | None = None,
        contrasts: bool = True,
        brief: bool = False,
    ) -> Pairs | ByGroup[Pairs]:
        """Each pair once, by falling adjusted gCor; or each column against `target`, by adjusted Pred.

        A listed pair scores at least `min_score`, has a false discovery rate of at most `max_q`, carries all
        the `flags`, and is among the `top` strongest that do. `direct` leaves out the pairs that chance or
        one other column accounts for, and `via` names that column. With `by`, `contrasts` also
        compares the groups. `brief` saves time and memory by leaving out `pearson` and `rho`.
        """
        query = Query(top, min_score, max_q, flags, target, direct, via, brief)
        return self._ask(partial(list_pairs, query=query), by, query if contrasts else None, [target])

    def select(
        self, target: str, *, top: int | None = None, by: str | None = None
    ) -> Selection | ByGroup[Selection]:
        """Up to `top` predictors of `target`, each chosen for what it adds to those before it."""
        require_count("top", top, 1)
        return self._ask(partial(select_predictors, target=target, top=top), by, scored=[target])

    def columns(self, *, by: str | None = None) -> Columns | ByGroup[Columns]:
        """How each column was read and binned, or why it is skipped."""
        return self._ask(list_columns, by)

    def explain(self, x: str, y: str, *, by: str | None = None) -> Explanation | ByGroup[Explanation]:
        """One pair: its grid, every measure, and the cells that drive it. Directions run from x to y."""
        return self._ask(partial(explain_pair, x=x, y=y), by, scored=[x, y])

    def groups(
        self,
        *,
        min_score: float = REDUNDANT,
        keep: Sequence[str] = (),
        target: str | None = None,
        by: str | None = None,
    ) -> Groups | ByGroup[Groups]:
        """Groups in which every pair's adjusted gCor is at least `min_score`, and what to drop from each.

        The names or globs in `keep` are never dropped, nor is `target` or a column that adds to it.
        """
        require_share("min_score", min_score)
        return self._ask(partial(find_groups, least=min_score, keep=keep, target=target), by, scored=[target])

    def check(
        self,
        rules: Sequence[Rule],
        *,
        allow: Sequence[NamePair] = (),
        strict: bool = False,
        batch: str | None = None,
        by: str | None = None,
        bad_rows: bool = False,
    ) -> Verdict:
        """Holds the table to `rules` from `gcor_cli.rules`, and raises where it cannot judge.

        The pairs of names or globs in `allow` are exempt. With `strict`, a warning fails too. `batch`, as
        for `baseline`, gives each batch a verdict of its own, and `by` also judges each value of that
        column.
        With `bad_rows`, the verdict holds the rows that break the exact rules.
        """
        checklist = Checklist(rules, allow, strict)
        try:
            dataset = self._dataset()
        except NoRowsError as error:
            return checklist.on_no_rows(error, self._sources, self._options)
        return checklist.judge(checklist.pin(dataset), batch, by, bad_rows)

    def report(
        self,
        *,
        target: str | None = None,
        rules: Sequence[Rule] = (),
        allow: Sequence[NamePair] = (),
        strict: bool = False,
        values: bool = True,
        by: str | None = None,
        select: bool = False,
    ) -> Report:
        """All that the HTML page shows, with the predictors of `target` and the findings of `check`.

        `by` adds the results for each value of that column, and `select` the steps of `select` for `target`.
        Without `values`, it holds no label or bin edge from the data.
        """
        wishes = Wishes(target, by, select, values)
        return make_report(self._dataset(), wishes, Checklist(rules, allow, strict) if rules else None)

    def baseline(
        self,
        *,
        batch: str | None = None,
        by: str | None = None,
        append: FileName | Baseline | None = None,
        forget: Sequence[str] = (),
        window: int | None = None,
        save_labels: bool = False,
    ) -> Baseline:
        """What later tables are compared with. Its `save` writes the file.

        `batch` is "file", a column, or a column and a period, as in "date:week". With `by`, each value of
        that column is also learned on its own. The batches are added to those of `append`, less its history
        of the columns in `forget`, and the latest `window` of them are kept. With `save_labels` it holds
        the common labels themselves, so that a finding can name one that has gone.
        """
        return make_baseline(self._dataset(), batch, by, append, forget, window, save_labels)

    def diff(self, old: Data | Baseline, *, max_drift: float = MAX_DRIFT) -> Diff:
        """What changed since `old`, a table or a baseline, by more than `max_drift` and sampling noise."""
        return compare(old, self._dataset(), max_drift, self._progress, self._options)

    def _ask[Answer: HasRun](
        self,
        ask: Callable[[Dataset], Answer],
        by: str | None,
        contrasted: Query | None = None,
        scored: Sequence[str | None] = (),
    ) -> Answer | ByGroup[Answer]:
        if by is None:
            return ask(self._dataset())
        return by_group(self._dataset(), by, ask, contrasted, scored)

    def _dataset(self) -> Dataset:
        # Opened late, so that a bad argument is refused before a large file is parsed.
        if self._is_closed:
            raise GcorError("The table is closed.")
        self._opened = self._opened or self._stack.enter_context(self._opening)
        return self._opened


def open(data: Data, *, progress: Progress = no_progress, **options: Any) -> OpenTable:
    """Reads paths, or a polars, pandas or Arrow table. Use the result in a `with` block, or `close` it.

    `options` are those that every command takes, such as `k`, `columns` and `memory`. `progress` is called
    with a stage's name, the steps done and the steps in all.
    """
    table = OpenTable(data, options, progress, keep=True)
    table._dataset()
    return table


def matrix(data: Data, **arguments: Any) -> Matrix | ByGroup[Matrix]:
    """`OpenTable.matrix`, with the options of `open`."""
    return _once(OpenTable.matrix, data, arguments, keep=arguments.get("measure") in ("pearson", "spearman"))


def pairs(data: Data, **arguments: Any) -> Pairs | ByGroup[Pairs]:
    """`OpenTable.pairs`, with the options of `open`."""
    # A short list needs Pearson's r of only a few columns, which are cheaper to read again than to hold all.
    is_short = arguments.get("brief") or arguments.get("top") in range(1, TOP_PAIRS + 1)
    return _once(OpenTable.pairs, data, arguments, keep=not is_short)


def select(data: Data, target: str, **arguments: Any) -> Selection | ByGroup[Selection]:
    """`OpenTable.select`, with the options of `open`."""
    return _once(OpenTable.select, data, {"target": target, **arguments})


def columns(data: Data, **arguments: Any) -> Columns | ByGroup[Columns]:
    """`OpenTable.columns`, with the options of `open`."""
    return _once(OpenTable.columns, data, arguments)


def explain(data: Data, x: str, y: str, **arguments: Any) -> Explanation | ByGroup[Explanation]:
    """`OpenTable.explain`, with the options of `open`."""
    return _once(OpenTable.explain, data, {"x": x, "y": y, **arguments}, keep=True)


def groups(data: Data, **arguments: Any) -> Groups | ByGroup[Groups]:
    """`OpenTable.groups`, with the options of `open`."""
    return _once(OpenTable.groups, data, arguments, keep="target" in arguments)


def check(data: Data, rules: Sequence[Rule], **arguments: Any) -> Verdict:
    """`OpenTable.check`, with the options of `open`."""
    keep = isinstance(rules, Sequence) and any(getattr(rule, "reads_values", False) for rule in rules)
    return _once(OpenTable.check, data, {"rules": rules, **arguments}, keep or bool(arguments.get("batch")))


def report(data: Data, **arguments: Any) -> Report:
    """`OpenTable.report`, with the options of `open`."""
    return _once(OpenTable.report, data, arguments, keep=True)


def baseline(data: Data, **arguments: Any) -> Baseline:
    """`OpenTable.baseline`, with the options of `open`."""
    return _once(OpenTable.baseline, data, arguments, keep=True)


def diff(old: Data | Baseline, new: Data | Baseline, **arguments: Any) -> Diff:
    """`OpenTable.diff`, with the options of `open`. Here either side may be a baseline."""
    return compare(
        old, new, arguments.pop("max_drift", MAX_DRIFT), arguments.pop("progress", no_progress), arguments
    )


def _once[Result](
    ask: Callable[..., Result], data: Data, arguments: dict[str, Any], keep: bool = False
) -> Result:
    """`keep` is for questions that go back to the columns' values after binning them."""
    options = {name: arguments.pop(name) for name in DEFAULTS if name in arguments}
    with OpenTable(
        data, options, arguments.pop("progress", no_progress), keep or bool(arguments.get("by"))
    ) as table:
        return ask(table, **arguments)
