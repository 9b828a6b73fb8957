"""What rules ask of a table, and what they are then given to judge."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from gcor_cli.core import limits, names
from gcor_cli.core.arrays import Bools
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.ladders import Ladder, joined
from gcor_cli.engine.levels.views import View
from gcor_cli.gate.pairings import Pairings
from gcor_cli.gate.scores.survey import require_rows

NamePair = tuple[str, str]


@frozen
class Needs:
    """Known before anything is read, so that one reading serves every rule."""

    paired: Sequence[str] = ()
    """Columns to score against each other."""
    named: Sequence[NamePair] = ()
    """More of them: who named each name or glob, which must mean a usable column."""
    targets: Sequence[str] = ()
    """Columns to score all the others against."""
    ladder: Ladder | None = None
    views: Collection[View] = ()
    is_scored: bool = True
    """Whether the rule rests on scores, which need enough rows."""


@frozen
class Exemptions:
    """The pairs that the user allows."""

    given: Sequence[NamePair]
    meant: Sequence[tuple[frozenset[str], frozenset[str]]]

    @classmethod
    def of(cls, allow: Sequence[NamePair], known: Sequence[str]) -> Exemptions:
        sides = ([frozenset(names.match([side], known, "`allow`")) for side in pair] for pair in allow)
        return cls(allow, [(x, y) for x, y in sides])

    def covers(self, x: str | None, y: str | None) -> bool:
        """A pair, or with no `y` a column: one that is allowed with `*`."""
        if y is not None:
            return x in self.partners(y)
        return any(
            (x in first and given[1] == "*") or (x in second and given[0] == "*")
            for given, (first, second) in zip(self.given, self.meant, strict=True)
        )

    def partners(self, name: str) -> set[str]:
        either_way = (pair for x, y in self.meant for pair in ((x, y), (y, x)))
        return {other for x, y in either_way if name in y for other in x}

    def unexempt(self, columns: Sequence[str]) -> Bools:
        counts = np.ones((len(columns), len(columns)), bool)
        for x, y in self.meant:
            counts &= ~_between(x, y, columns)
        return counts


@frozen
class Case:
    dataset: Dataset
    binned: Binned
    """Every column that a rule needs, at every k that one needs."""
    paired: Binned
    """Those to score against each other, on the run's own ladder."""
    exemptions: Exemptions

    @cached_property
    def pairings(self) -> Pairings:
        return Pairings.of(self.paired)

    def between(self, x: str, y: str, columns: Sequence[str]) -> Bools:
        """The pairs of `columns` that two names or globs mean."""
        first, second = (names.match([pattern], self.dataset.table.sheet.names, "") for pattern in (x, y))
        return _between(first, second, columns)


def prepare(dataset: Dataset, needs: Sequence[Needs], exemptions: Exemptions, has_baseline: bool) -> Case:
    is_scored = any(need.is_scored for need in needs)
    # Learned limits also judge identifiers, and columns that have vanished, so those can be allowed too.
    if is_scored and not has_baseline:
        needs = [*needs, Needs(named=[("`allow`", side) for pair in exemptions.given for side in pair])]
    targets = [target for need in needs for target in need.targets]
    selected = dataset.selected(*targets)
    named = [
        (role, _among(selected, dataset, role, pattern)) for need in needs for role, pattern in need.named
    ]
    paired = {*targets, *chain(*(need.paired for need in needs), *(matched for _, matched in named))}
    limits.require_columns(len(paired), limits.MAX_MATRIX_COLUMNS, "these rules", "`Leak` alone")

    ladders = [dataset.ranking_ladder, *(need.ladder for need in needs if need.ladder)]
    needs_all = bool(targets) or (is_scored and dataset.method.missing == "casewise")
    binned = dataset.binned(
        [name for name in selected if name in paired or needs_all],
        joined(*ladders),
        {view for need in needs for view in need.views},
    )
    if is_scored:
        require_rows(binned.run.n)
    skipped = {column.name: column for column in binned.run.skipped}
    for role, matched in named:
        if all(name in skipped for name in matched):
            raise GcorError(f"{role}: {skipped[matched[0]].sentence}")
    return Case(dataset, binned, binned.on(dataset.ranking_ladder).only(paired), exemptions)


def _among(selected: Sequence[str], dataset: Dataset, role: str, pattern: str) -> list[str]:
    kept = set(selected)
    matched, method = names.match([pattern], dataset.table.sheet.names, role), dataset.method
    if found := [name for name in matched if name in kept]:
        return found
    aside: dict[str, Sequence[str | None]] = {
        "given": dataset.given,
        "count": [method.count],
        "weight": [method.weight],
    }
    for option, own in aside.items():
        if {names.tidy(name) for name in own if name}.intersection(matched):
            raise GcorError(f"{role}: {pattern!r} is named by `{option}`, so it cannot also be scored.")
    raise GcorError(f"{role}: {pattern!r} is left out by `columns` or `exclude`.")


def _between(x: Collection[str], y: Collection[str], columns: Sequence[str]) -> Bools:
    pairs: Bools = np.outer(*(np.array([name in side for name in columns], bool) for side in (x, y)))
    np.fill_diagonal(pairs, False)
    return pairs | pairs.T
