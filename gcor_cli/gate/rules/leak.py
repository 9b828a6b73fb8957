"""No column may give the target away, through its values or its gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import isnan

import polars as pl

from gcor_cli.core import names
from gcor_cli.core.options import MAX_PRED
from gcor_cli.engine.dataset import Binned, Dataset
from gcor_cli.engine.levels import ladder_for_rare_targets
from gcor_cli.engine.scoring import score
from gcor_cli.gate.case import Case, Needs
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.survey import require_rows
from gcor_cli.read import Column


@dataclass(frozen=True)
class Leak(Rule):
    """No column may predict `target` better than `limit`."""

    kind = "leak"
    target: str
    limit: float = field(default=MAX_PRED, kw_only=True)

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, self.target

    def needs(self, dataset: Dataset) -> Needs:
        return Needs(
            targets=[dataset.find(self.target, self.role)], ladder=ladder_for_rare_targets, variants=_gaps
        )

    def judge(self, case: Case) -> Outcome:
        target = names.tidy(self.target)
        binned, exempt = (
            self._with_missing_as_a_level(case.binned, target),
            {target, *case.exempt_with(target)},
        )
        binned = replace(binned, columns=[*binned.columns, *binned.variants])
        best: dict[str, tuple[float, int]] = {}
        for scores in score(binned, binned.position(target, self.role)):
            for x, value, k in zip(scores.x, scores.pred_xy_adj.tolist(), scores.k.tolist(), strict=True):
                if (name := binned.columns[x].name) not in exempt and not isnan(value):
                    best[name] = max(best.get(name, (value, k)), (value, k))
        findings = []
        for name, (value, k) in sorted(best.items(), key=lambda entry: -round(entry[1][0], 12)):
            if value > self.limit:
                message = f"{name!r} predicts {target!r} at {value:.3f}, over the limit of {self.limit:g}"
                findings.append(
                    Finding(self, name, target, value, binned.run.n, message, {"k": k, "missing": "keep"})
                )
        return Outcome(self, len(best), findings)

    def _with_missing_as_a_level(self, binned: Binned, target: str) -> Binned:
        """Over the rows that have the target. The run's own bins serve, unless its rows are others."""
        dataset, method = binned.dataset, replace(binned.run.method, missing="keep")
        if (
            dataset.method.missing != "casewise"
            and not binned.levels()[binned.position(target, self.role)].has_missing
        ):
            return replace(binned, run=replace(binned.run, method=method)).at(
                ladder_for_rare_targets(binned.run.n, method)
            )
        [has_target] = dataset.table.map(Column.presence, [target])
        dataset = replace(dataset.where(has_target), method=method, bins={}, never_identifiers=())
        require_rows(dataset.table.rows)
        return dataset.binned(dataset.selected(target), ladder_for_rare_targets, _gaps)


def _gaps(column: Column) -> Iterator[Column]:
    """Among many rare levels, or in a skipped column, the missing level needs a score of its own."""
    if column.kind in ("categorical", "nested") and any(piece.has_nulls() for piece in column.pieces):
        yield replace(
            column, kind="categorical", dtype=pl.Boolean(), pieces=column.pieces.map(pl.Series.is_null)
        )
