"""No column may give the target away: by its values, its gaps, its order, as codes, or for one class.

Nor may a few columns together, by a formula or a lookup.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gcor_cli.core import names
from gcor_cli.core.arrays import Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import MAX_PRED
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.ladders import joined, ladder_for_rare_targets
from gcor_cli.engine.levels.views import View
from gcor_cli.engine.run import Skipped
from gcor_cli.engine.score.passes import Rung, map_pairs, map_tiles
from gcor_cli.engine.score.records import PerPair
from gcor_cli.engine.score.scoring import Scorer, Scores, score
from gcor_cli.facts.find import giving_away
from gcor_cli.gate.case import Case, Needs
from gcor_cli.gate.clues import Clues, clues
from gcor_cli.gate.pairings import against_limit
from gcor_cli.gate.results import Finding, Outcome, all_of
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.scores.survey import require_rows
from gcor_cli.gate.statistics.statistic import percent
from gcor_cli.stats.explained import explained_xy
from gcor_cli.stats.measures import MEASURES

VIEWS: dict[View, str] = {
    "values": "by its values",
    "gaps": "by its gaps",
    "order": "by its sorted order",
    "codes": "by its values read as codes",
}
# A column with few rows in each level can determine a target by chance.
SIGNIFICANCE = 0.001
# A score is a mere pocket if the share of the target that it explains is under this much of its square.
POCKET = 0.4
# The least share of a class that a column must mark out to be worth a warning.
MARKED_SHARE = 0.25
# A target of numbers has classes if it has at most this many values.
MOST_CLASSES = 20


@dataclass(frozen=True)
class Leak(Rule):
    """No column may predict `target`, or one of its classes, better than `limit`. Nor may a few together."""

    kind = "leak"
    reads_values = True
    target: str
    limit: float = field(default=MAX_PRED, kw_only=True)

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, self.target

    def needs(self, dataset: Dataset) -> Needs:
        return Needs(
            targets=[dataset.find(self.target, self.role)], ladder=ladder_for_rare_targets, views=VIEWS
        )

    def judge(self, case: Case) -> Outcome:
        name = names.tidy(self.target)
        binned, exempt = self._with_missing_as_a_level(case, name), {name, *case.exemptions.partners(name)}
        target = binned.columns[binned.position(name, self.role)]
        suspects = [column for column in (*binned.columns, *binned.variants) if column.name not in exempt]
        binned = replace(binned, columns=[*suspects, target])
        usual, fine = binned.on(case.dataset.ranking_ladder), _searched(binned)
        found = [*self._of_the_whole(usual, fine), *self._of_one_class(fine)]
        if rows := _other_rows(case, binned):
            found = [replace(own, message=f"{own.message}, {rows}") for own in found]
        # For each column, the gravest. Among equals that is the first, which names the plainest way to leak.
        worst = {finding.x: finding for finding in sorted(found, key=self._gravity)[::-1]}
        found.sort(key=lambda own: (self._gravity(own), -round(own.value or 0, 12)))
        findings = [own for own in found if own is worst[own.x] and self._gravity(own) < 2]
        alone = {own.x for own in findings if not own.is_warning}
        others = [own for own in case.dataset.selected() if own not in {*exempt, *alone}]
        findings = sorted([*findings, *self._of_several(case.dataset, others, name)], key=self._gravity)
        return Outcome(self, len(worst), findings, found[0] if found and not findings else None)

    def _of_several(self, dataset: Dataset, suspects: Sequence[str], target: str) -> Iterator[Finding]:
        """Its value is the share of the rows in which they give the target."""
        for fact in giving_away(dataset.having(target).table, suspects, target):
            *first, last = inputs = [name for name in fact.columns if name != target]
            message = (
                f"{', '.join(map(repr, first))} and {last!r} together give {target!r} away "
                f"in {percent(fact.share)} of rows: {fact.text}"
            )
            if fact.share > self.limit:
                yield Finding(self, ",".join(inputs), None, fact.share, fact.rows, message, cause="together")

    def _gravity(self, finding: Finding) -> int:
        return 1 if finding.is_warning else 0 if (finding.value or 0) > self.limit else 2

    def _of_the_whole(self, usual: Binned, binned: Binned) -> Iterator[Finding]:
        """A column has the score that every command gives it, unless only finer bins show that it leaks."""
        if (target := len(binned.columns) - 1) == 0:
            return
        search = replace(Scorer.of(binned, tested=True), predicts_y=True)
        own, finest = (
            scores[np.argsort(scores.x)]
            for tiles in (score(usual, target, tested=True), map_tiles(binned, search, target))
            for scores in [Scores.joined(list(tiles))]
        )
        is_values = np.array([column.view == "values" for column in binned.columns[:-1]])
        is_finer = is_values & (finest.pred_xy_adj > self.limit) & ~(own.pred_xy_adj > self.limit)
        is_own = is_values & ~is_finer
        scores = Scores.joined([own[is_own], finest[~is_own]])
        scores = scores[np.argsort(scores.x)]
        scores = scores[~np.isnan(scores.pred_xy_adj)]
        is_over = scores.pred_xy_adj > self.limit
        is_pocket = np.zeros(len(scores), bool)
        if is_over.any():
            over = scores[is_over]
            is_pocket[is_over] = (
                map_pairs(binned, _reach, over.x, over.y, over.k).share < POCKET * over.pred_xy_adj**2
            )
        for x, value, k, p, pocket in zip(
            scores.x, scores.pred_xy_adj.tolist(), scores.k, scores.p_value, is_pocket, strict=True
        ):
            finding = self._finding(
                binned, x, k, value, f"predicts {self.target!r} at {against_limit(value, self.limit)}"
            )
            if is_finer[x]:
                usually = f"in finer bins than the usual, which give {np.nan_to_num(own.pred_xy_adj[x]):.3f}"
                finding = replace(finding, message=f"{finding.message} {usually}")
            if value > self.limit and (pocket or p > SIGNIFICANCE):
                doubt = (
                    "only in a pocket of the rows"
                    if p <= SIGNIFICANCE
                    else "chance could do that with so few rows"
                )
                finding = replace(finding, message=f"{finding.message}, but {doubt}", is_warning=True)
            yield finding

    def _of_one_class(self, binned: Binned) -> Iterator[Finding]:
        *suspects, target = binned.columns
        classes = target.levels[binned.run.ladder[-1]]
        # Within strata, a class has too few rows to be judged alone.
        if (
            binned.strata
            or not classes.has_each_value
            or (classes.is_ordered and classes.size > MOST_CLASSES)
        ):
            return
        binned = replace(
            binned, columns=[*suspects, replace(target, levels=dict.fromkeys(target.levels, classes))]
        )
        if tiles := list(map_tiles(binned, clues, len(suspects))):
            found = Clues.joined(tiles)
            found = found[np.argsort(found.x)]
            for x, k, value, marked in zip(
                found.x, found.k, found.one_class.tolist(), found.marked.tolist(), strict=True
            ):
                if classes.size > 2 and value > 0:
                    yield self._finding(
                        binned,
                        x,
                        k,
                        value,
                        f"predicts one class of {self.target!r} at {against_limit(value, self.limit)}",
                    )
                if marked >= MARKED_SHARE:
                    what = f"marks out {marked:.0%} of one class of {self.target!r}, and no other rows"
                    yield replace(self._finding(binned, x, k, value, what), is_warning=True)

    def _finding(self, binned: Binned, x: int, k: int, value: float, what: str) -> Finding:
        column, target, reading = binned.columns[x], binned.columns[-1].name, binned.run.reading
        options: dict[str, Any] = {"k": int(k), "missing": "keep", "where": reading.where}
        if column.view == "codes":
            options["categorical"] = [column.name]
        # `explain` cannot show a nested column, so such a finding is about that column alone.
        is_nested = Skipped(column.name, "nested") in binned.run.skipped
        return Finding(
            self,
            column.name,
            None if is_nested else target,
            value,
            binned.run.n,
            f"{column.name!r} {what}, {VIEWS[column.view]}",
            options,
        )

    def _with_missing_as_a_level(self, case: Case, target: str) -> Binned:
        """Over the rows that have the target. The run's own bins serve, unless its rows are others."""
        binned, dataset, method = case.binned, case.dataset, replace(case.binned.run.method, missing="keep")
        is_casewise = dataset.method.missing == "casewise"
        if not (is_casewise or binned.levels()[binned.position(target, self.role)].has_missing):
            return replace(binned, run=replace(binned.run, method=method))
        ladder = joined(dataset.ranking_ladder, ladder_for_rare_targets)
        dataset = replace(dataset.having(target), method=method, bins={}, never_identifiers=())
        require_rows(dataset.n)
        binned, reading = dataset.binned(dataset.selected(target), ladder, VIEWS), binned.run.reading
        where = all_of(reading.where, names.quoted(target, '"') + " IS NOT NULL")
        return replace(binned, run=replace(binned.run, reading=replace(reading, where=where)))


def _searched(binned: Binned) -> Binned:
    """On the finest ladder, even if k was chosen."""
    run = replace(binned.run, method=replace(binned.run.method, k=None))
    return replace(binned, run=run).on(ladder_for_rare_targets)


def _other_rows(case: Case, binned: Binned) -> str | None:
    """Words for the rows that were scored, if the run's other scores rest on others."""
    if binned.run.n < case.binned.run.n:
        return "on the rows that have the target"
    drops_rows = case.dataset.method.missing != "keep" and any(own.has_missing for own in binned.levels())
    return "with missing values kept" if drops_rows else None


@frozen
class _Reach(PerPair):
    share: Floats


def _reach(rung: Rung) -> _Reach:
    """The explained share, or that of y's entropy, which also sees a y that is known up to its sign."""
    pairs, tabs = rung
    return _Reach(
        **vars(pairs), share=np.fmax(explained_xy(tabs), MEASURES["uncertainty"].forward(tabs, tabs.plugin))
    )
