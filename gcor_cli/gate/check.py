"""Holding a table to its rules. Whatever cannot be judged is an error, never a pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gcor_cli import limits, names
from gcor_cli.arrays import Bools
from gcor_cli.discretize import ladder_for_rare_targets
from gcor_cli.encode import Encoded, encode
from gcor_cli.errors import GcorError
from gcor_cli.gate import drift
from gcor_cli.gate.baseline import Baseline, load
from gcor_cli.gate.compare import selected_part
from gcor_cli.gate.leak import find_leaks
from gcor_cli.gate.survey import (
    FEWEST_ROWS,
    Survey,
    pinned_settings,
    pinned_table,
    plan_for,
    require_rows,
    survey,
)
from gcor_cli.progress import Progress
from gcor_cli.read import Data, Table, open_table
from gcor_cli.results import Finding, Outcome, Verdict
from gcor_cli.rules import Drift, Expected, Independent, Leak, PairRule, Redundant, Rule
from gcor_cli.settings import Options

NamePair = tuple[str, str]


def check(
    data: Data,
    rules: Sequence[Rule],
    allow: Sequence[NamePair],
    strict: bool,
    options: Options,
    progress: Progress,
) -> Verdict:
    baseline = baseline_of(rules)
    with open_table(data, pinned_settings(options, baseline)) as table:
        return check_table(pinned_table(table, baseline), rules, allow, strict, baseline, progress)


def baseline_of(rules: Sequence[Rule]) -> Baseline | None:
    if not rules:
        raise GcorError("No rules to check. Give one, such as --max-gcor 0.95, or put them in gcor.toml.")
    paths = {rule.baseline for rule in rules if isinstance(rule, Drift)}
    if len(paths) > 1:
        raise GcorError("One run can use only one baseline, since it pins the settings.")
    return load(paths.pop()) if paths else None


def check_table(
    table: Table,
    rules: Sequence[Rule],
    allow: Sequence[NamePair],
    strict: bool,
    baseline: Baseline | None,
    progress: Progress,
) -> Verdict:
    settings, plan = table.settings, plan_for(table.settings, baseline)
    targets = [
        names.find(rule.target, table.sheet.names, rule.role) for rule in rules if isinstance(rule, Leak)
    ]
    table = replace(table, selected=list(dict.fromkeys([*table.selected, *targets])))
    named = [
        *((rule.role, side) for rule in rules if isinstance(rule, PairRule) for side in (rule.x, rule.y)),
        *(("--allow", side) for pair in allow for side in pair),
    ]
    mentioned = {name for role, pattern in named for name in _selected(table, pattern, role)}
    needs_every_pair = any(isinstance(rule, Redundant | Drift) for rule in rules)
    paired = [name for name in table.selected if needs_every_pair or name in mentioned]
    replace(table, selected=paired).require_at_most(
        limits.MAX_LISTED_COLUMNS if baseline else limits.MAX_MATRIX_COLUMNS, "these rules", "--target alone"
    )

    # One reading serves every rule: the finer ladder for leaks is binned along with the run's own.
    def ladder(rows: int) -> list[int]:
        return list(
            dict.fromkeys(plan.ladder(rows) + (ladder_for_rare_targets(rows, settings) if targets else []))
        )

    wanted = table.selected if targets or settings.missing == "casewise" else paired
    encoded = encode(table, wanted, progress, replace(plan, ladder=ladder, keep_gaps=bool(targets)))
    require_rows(encoded.run.n, baseline)
    for role, pattern in named:
        _require_usable(encoded, _selected(table, pattern, role), role)
    own = encoded.at(plan.ladder(encoded.run.n))
    surveyed = survey(own.only(paired), progress, with_noise=baseline is not None, baseline=baseline)
    judge = Judge(table, encoded, surveyed, allow, baseline, progress)
    return Verdict(own.run, table.sheet.sources, [judge.outcome(rule) for rule in rules], strict)


def _selected(table: Table, pattern: str, role: str) -> list[str]:
    selected = set(table.selected)
    if found := [name for name in names.match([pattern], table.sheet.names, role) if name in selected]:
        return found
    raise GcorError(f"{role}: {pattern!r} is left out by --columns or --exclude.")


def _require_usable(encoded: Encoded, matched: Sequence[str], role: str) -> None:
    skipped = {column.name: column for column in encoded.run.skipped}
    if all(name in skipped for name in matched):
        raise GcorError(f"{role}: {skipped[matched[0]].sentence}")


@dataclass(frozen=True, eq=False)
class Judge:
    table: Table
    encoded: Encoded
    surveyed: Survey
    allow: Sequence[NamePair]
    baseline: Baseline | None
    progress: Progress

    def outcome(self, rule: Rule) -> Outcome:
        findings, judged = getattr(self, f"_{rule.kind}")(rule)
        if not (judged or findings):
            raise GcorError(
                f"{rule.role} has no pair to judge: each is constant, allowed, or has too few rows that vary."
            )
        return Outcome(rule, judged, findings)

    def _redundant(self, rule: Redundant) -> tuple[list[Finding], int]:
        columns = self.surveyed.encoded.names
        return self._exceeding(rule, self._counts(columns) & self._varies() & self._is_judged())

    def _independent(self, rule: Independent) -> tuple[list[Finding], int]:
        columns = self.surveyed.encoded.names
        named = self._between(rule.x, rule.y, columns) & self._counts(columns)
        if len(unjudged := np.argwhere(named & self._varies() & ~self._is_judged())):
            raise self._too_few(rule, *(columns[position] for position in unjudged[0]))
        # A constant is independent of everything, so its pairs count as judged.
        return self._exceeding(rule, named)

    def _expected(self, rule: Expected) -> tuple[list[Finding], int]:
        encoded = self.surveyed.encoded
        x, y = (
            encoded.position(names.find(name, self.table.selected, rule.role), rule.role)
            for name in (rule.x, rule.y)
        )
        if x == y:
            raise GcorError(f"{rule.role} needs two different columns.")
        if not self._is_judged()[x, y]:
            raise self._too_few(rule, rule.x, rule.y)
        is_met = self.surveyed.fields["score"][x, y] >= rule.limit
        return [] if is_met else [self._finding(rule, x, y, "under")], 1

    def _leak(self, rule: Leak) -> tuple[list[Finding], int]:
        target = names.tidy(rule.target)
        either_way = (pair for x, y in self.allow for pair in ((x, y), (y, x)))
        allowed = {name for x, y in either_way if target in self._meant(y) for name in self._meant(x)}
        return find_leaks(rule, target, allowed, self.table, self.encoded, self.progress)

    def _drift(self, rule: Drift) -> tuple[list[Finding], int]:
        assert self.baseline
        run = self.surveyed.encoded.run
        old, new = selected_part(self.baseline, run.settings), self.surveyed.as_baseline()
        findings = [
            Finding(rule, change.x, None, None, run.n, change.message)
            for change in drift.column_changes(old, new)
            if change.kind != "added"
        ]
        for group in drift.pair_changes(old, new, rule.limit, self._counts):
            worst = group[0]
            lead = (
                f"{worst.x!r} changed against {len(group):,} columns; most of all, " if len(group) > 1 else ""
            )
            assert worst.y is not None
            x, y = map(self.surveyed.encoded.names.index, (worst.x, worst.y))
            n, k = (int(self.surveyed.fields[name][x, y]) for name in ("n", "k"))
            findings.append(Finding(rule, worst.x, worst.y, worst.size, n, lead + worst.message, k, group))
        return findings, drift.comparable_pairs(old, new, self._counts)

    def _exceeding(self, rule: Rule, chosen: Bools) -> tuple[list[Finding], int]:
        chosen, score = np.triu(chosen, 1), self.surveyed.fields["score"]
        xs, ys = np.nonzero(chosen & (score > rule.limit))
        order = np.argsort(-score[xs, ys].round(12), kind="stable")
        return [self._finding(rule, xs[pair], ys[pair], "over") for pair in order], int(chosen.sum())

    def _finding(self, rule: Rule, x: int, y: int, side: str) -> Finding:
        value, n, k = (self.surveyed.fields[name][x, y].item() for name in ("score", "n", "k"))
        first, second = (self.surveyed.encoded.columns[position].name for position in (x, y))
        message = f"{first!r} and {second!r} score {value:.3f}, {side} the limit of {rule.limit:g}"
        return Finding(rule, first, second, value, n, message, int(k))

    def _meant(self, pattern: str) -> list[str]:
        return names.match([pattern], self.table.sheet.names, "")

    def _between(self, x: str, y: str, columns: Sequence[str]) -> Bools:
        pairs = np.outer(np.isin(columns, self._meant(x)), np.isin(columns, self._meant(y)))
        np.fill_diagonal(pairs, False)
        return pairs | pairs.T

    def _counts(self, columns: Sequence[str]) -> Bools:
        """The pairs that no exemption covers."""
        counts = np.ones((len(columns), len(columns)), bool)
        for x, y in self.allow:
            counts &= ~self._between(x, y, columns)
        return counts

    def _varies(self) -> Bools:
        varies = ~np.isin(self.surveyed.encoded.names, self.encoded.run.constant)
        return np.outer(varies, varies)

    def _is_judged(self) -> Bools:
        fields = self.surveyed.fields
        return (fields["n"] >= FEWEST_ROWS) & ~np.isnan(fields["score"])

    def _too_few(self, rule: Rule, x: str, y: str) -> GcorError:
        return GcorError(f"{rule.role}: {x!r} and {y!r} share too few rows that vary to judge.")
