"""What the API returns, and all that a renderer is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from gcor_cli.arrays import Bools, Floats, Ints, ratio
from gcor_cli.settings import Estimator, Measure, Settings

if TYPE_CHECKING:
    from gcor_cli.rules import Rule

UNBOUNDED = ("psi", "chi2", "mutual-information")
SKIP_REASONS = {
    "identifier": "nearly every value is different; --categorical keeps it",
    "empty": "it has no value",
    "nested": "it holds lists or records",
}


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str
    """One of `identifier`, `empty` and `nested`."""

    @property
    def sentence(self) -> str:
        return f"{self.name!r} is skipped as {self.reason} ({SKIP_REASONS[self.reason]})."


@dataclass(frozen=True)
class Run:
    """What a result was computed from."""

    n: int
    ladder: Sequence[int]
    """The values of k that were tried: one, unless k was scanned."""
    settings: Settings
    skipped: Sequence[Skipped]
    constant: Sequence[str]
    notes: Sequence[str]
    """What the reader left out or had doubts about."""

    @property
    def k(self) -> int:
        return self.ladder[0]


@dataclass(frozen=True, eq=False)
class Columns:
    run: Run
    table: pl.DataFrame
    """A row for each column."""


@dataclass(frozen=True, eq=False)
class Pairs:
    run: Run
    table: pl.DataFrame
    """A row for each pair, strongest first."""
    total: int
    """How many pairs met the filters, before `top` cut the list."""
    target: str | None
    bounds: Floats
    """The 95% interval of the score that ranks each pair, as a row of lows and a row of highs."""


@dataclass(frozen=True, eq=False)
class Matrix:
    run: Run
    measure: Measure
    estimator: Estimator
    """The one that gave the values, which may depend on the measure."""
    title: str
    is_directed: bool
    columns: Sequence[str]
    values: Floats
    """The row predicts the column in a directed measure. NaN is undefined."""
    is_thin: Bools
    is_chance: Bools
    top_pairs: Pairs | None
    """None unless `top` was given, and without it no value is marked as chance."""

    def __getitem__(self, pair: tuple[str, str]) -> float:
        row, column = map(self.columns.index, pair)
        return float(self.values[row, column])

    @property
    def thin(self) -> list[tuple[str, str]]:
        return [(self.columns[x], self.columns[y]) for x, y in np.argwhere(np.triu(self.is_thin))]

    def strengths(self) -> Floats:
        """The values from 0 for unrelated to 1 for strongest, for shading."""
        if self.measure not in UNBOUNDED:
            return 1 - self.values if self.measure == "distance" else np.abs(self.values)
        values = self.values - (self.measure == "psi")
        np.fill_diagonal(values, 0)
        return values / (np.nanmax(values) or 1)

    def to_polars(self) -> pl.DataFrame:
        """A column for each of `columns`, and the rows in the same order."""
        return pl.DataFrame(dict(zip(self.columns, self.values.T, strict=True)), nan_to_null=True)


@dataclass(frozen=True, eq=False)
class Grid:
    x_labels: Sequence[str]
    y_labels: Sequence[str]
    counts: Ints
    """A row for each level of x."""

    @property
    def expected(self) -> Floats:
        """The counts under independence."""
        products = np.outer(self.counts.sum(axis=1, dtype=float), self.counts.sum(axis=0))
        return ratio(products, np.array(self.counts.sum(), float), 0)

    @property
    def lift(self) -> Floats:
        return ratio(self.counts.astype(float), self.expected, np.nan)


@dataclass(frozen=True, eq=False)
class Explanation:
    run: Run
    pair: Mapping[str, Any]
    """The pair's row, as `pairs` would list it."""
    measures: Mapping[Measure, float | None]
    """Directed ones run from x to y."""
    chance: Mapping[str, float | None]
    """The published scores that unrelated columns with these levels would get."""
    without_missing: Mapping[str, float | None]
    r_squared: float | None
    mse: float | None
    """Of the least-squares line of y on x."""
    grid: Grid
    overview: Grid
    """The grid with levels merged until it fits a screen."""
    cells: pl.DataFrame
    """The cells that add most to ψ."""
    across_k: pl.DataFrame


@dataclass(frozen=True)
class Change:
    kind: Literal["vanished", "added", "kind", "constant", "moved", "direction"]
    x: str
    message: str
    y: str | None = None
    before: float | None = None
    after: float | None = None

    @property
    def size(self) -> float:
        """How far the score moved. A pair that turned round moved through 0."""
        before, after = self.before or 0, self.after or 0
        return before + after if self.kind == "direction" else abs(after - before)


@dataclass(frozen=True, eq=False)
class Diff:
    run: Run
    """Of the new side."""
    old_n: int
    limit: float
    compared: int
    changes: Sequence[Change]
    """Those of whole columns, and then those of pairs, largest first."""
    suspects: Mapping[str, int]
    """The columns that account for several of the changed pairs, and for how many."""


@dataclass(frozen=True)
class Finding:
    rule: "Rule"
    x: str
    y: str | None
    value: float | None
    n: int
    message: str
    k: int | None = None
    changes: Sequence[Change] = ()
    """For drift: every changed pair that x accounts for."""


@dataclass(frozen=True)
class Outcome:
    rule: "Rule"
    judged: int
    """How many pairs the rule was held against."""
    findings: Sequence[Finding]


@dataclass(frozen=True, eq=False)
class Verdict:
    run: Run
    sources: Sequence[str]
    outcomes: Sequence[Outcome]
    strict: bool

    @property
    def findings(self) -> list[Finding]:
        """Those that fail the check come first."""
        found = (finding for outcome in self.outcomes for finding in outcome.findings)
        return sorted(found, key=lambda finding: not self.fails_on(finding))

    @property
    def passed(self) -> bool:
        return not any(map(self.fails_on, self.findings))

    def fails_on(self, finding: Finding) -> bool:
        return self.strict or finding.rule.severity == "error"


@dataclass(frozen=True)
class Tree:
    names: Sequence[str]
    order: Sequence[int]
    """The leaves from first to last, as positions in `names`."""
    merges: Sequence[tuple[int, int, float]]
    """Two nodes, and the gCor at which they join. Merge i makes node `len(names) + i`."""


@dataclass(frozen=True)
class Group:
    keep: Sequence[str]
    drop: Sequence[str]
    weakest: float
    """The least adjusted gCor between any two of its columns."""


@dataclass(frozen=True, eq=False)
class Groups:
    run: Run
    least: float
    groups: Sequence[Group]
    tree: Tree

    @property
    def drop(self) -> list[str]:
        return [name for group in self.groups for name in group.drop]

    def to_polars(self) -> pl.DataFrame:
        rows = [
            (number, name, action, group.weakest)
            for number, group in enumerate(self.groups, start=1)
            for action, names in (("keep", group.keep), ("drop", group.drop))
            for name in names
        ]
        return pl.DataFrame(
            rows, {"group": int, "column": str, "action": str, "weakest_gcor": float}, orient="row"
        )


@dataclass(frozen=True, eq=False)
class Report:
    """Columns are referred to by their position in `columns`."""

    run: Run
    title: str
    with_values: bool
    columns: Sequence[str]
    kinds: Sequence[str]
    labels: Sequence[Sequence[str]]
    gcor: Floats
    adjusted: Floats
    pred: Floats
    is_chance: Bools
    pairs: pl.DataFrame
    flag_counts: Mapping[str, int]
    grids: Mapping[tuple[int, int], Ints]
    tree: Tree
    points: Floats
    groups: Groups
    predictors: Pairs | None
    verdict: Verdict | None
