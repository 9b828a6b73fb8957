"""Holding a table to its rules. Whatever cannot be judged is an error, never a pass."""

from collections.abc import Sequence
from itertools import chain

from gcor_cli.core import limits, names
from gcor_cli.core.errors import GcorError
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.baseline import load
from gcor_cli.gate.case import Case, NamePair, Needs
from gcor_cli.gate.results import Verdict
from gcor_cli.gate.rules.drift import Drift
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.survey import pinned, require_rows


class Checklist:
    def __init__(self, rules: Sequence[Rule], allow: Sequence[NamePair], strict: bool) -> None:
        if not rules:
            raise GcorError("No rules to check. Give one, such as `Redundant`.")
        paths = {rule.baseline for rule in rules if isinstance(rule, Drift)}
        if len(paths) > 1:
            raise GcorError("One run can use only one baseline, since it pins the settings.")
        self.rules, self.allow, self.strict = rules, allow, strict
        self.baseline = load(paths.pop()) if paths else None

    def pin(self, dataset: Dataset) -> Dataset:
        return pinned(dataset, self.baseline)

    def judge(self, dataset: Dataset) -> Verdict:
        """`dataset` comes from `pin`."""
        case = self._prepare(dataset)
        outcomes = [rule.judge(case) for rule in self.rules]
        for outcome in outcomes:
            if not (outcome.judged or outcome.findings):
                raise GcorError(
                    f"{outcome.rule.role} has no pair to judge: "
                    "each is constant, allowed, or has too few rows that vary."
                )
        return Verdict(case.paired.run, dataset.table.sheet.sources, outcomes, self.strict)

    def _prepare(self, dataset: Dataset) -> Case:
        needs = [rule.needs(dataset) for rule in self.rules]
        needs.append(Needs(named=[("`allow`", side) for pair in self.allow for side in pair]))
        targets = [target for need in needs for target in need.targets]
        selected = dataset.selected(*targets)
        named = [
            (role, _among(selected, dataset, role, pattern)) for need in needs for role, pattern in need.named
        ]
        paired = {*targets, *chain(*(need.paired for need in needs), *(matched for _, matched in named))}
        most = limits.MAX_LISTED_COLUMNS if self.baseline else limits.MAX_MATRIX_COLUMNS
        limits.require_columns(len(paired), most, "these rules", "`Leak` alone")

        ladders = [dataset.ranking_ladder, *(need.ladder for need in needs if need.ladder)]
        binned = dataset.binned(
            [name for name in selected if name in paired or targets or dataset.method.missing == "casewise"],
            lambda rows, method: [k for ladder in ladders for k in ladder(rows, method)],
            {view for need in needs for view in need.views},
        )
        require_rows(binned.run.n, self.baseline)
        skipped = {column.name: column for column in binned.run.skipped}
        for role, matched in named:
            if all(name in skipped for name in matched):
                raise GcorError(f"{role}: {skipped[matched[0]].sentence}")
        own = binned.at(dataset.ranking_ladder(binned.run.n, dataset.method)).only(paired)
        return Case(binned, own, self.allow, self.baseline)


def _among(selected: Sequence[str], dataset: Dataset, role: str, pattern: str) -> list[str]:
    kept = set(selected)
    if found := [name for name in names.match([pattern], dataset.table.sheet.names, role) if name in kept]:
        return found
    raise GcorError(f"{role}: {pattern!r} is left out by `columns` or `exclude`.")
