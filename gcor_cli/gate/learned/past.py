"""What a baseline has learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import pbkdf2_hmac
from typing import Literal

from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.names import tidy
from gcor_cli.core.options import Kind
from gcor_cli.gate.learned.series import ROWS, Key, Series, about, taken

Role = Literal["steady", "moving", "label", "forgotten"]


@dataclass(frozen=True)
class Known:
    """A column."""

    name: str
    kind: Kind | None
    """None while it has had no value."""
    forced: bool
    """Whether the user set its kind."""
    role: Role
    """A `moving` column follows the batch, as a date does. A `label` named the batches, and may be absent."""

    @property
    def is_judged(self) -> bool:
        return self.role in ("steady", "moving")


@dataclass(frozen=True)
class Grouping:
    column: str
    salt: str

    def digest(self, label: str) -> str:
        """What a baseline holds in place of a group's label."""
        return pbkdf2_hmac("sha256", label.encode(), self.salt.encode(), 10_000, 8).hex()


@frozen
class Past:
    columns: Mapping[str, Known]
    """In order of name."""
    series: Series
    digests: Sequence[str]
    """Of each batch's rows."""
    parts: int
    """How many of the first batches stand in for real ones: a table's consecutive parts, and its whole."""
    window: int
    by: Grouping | None = None
    groups: Mapping[str, Series] = frozendict()
    """By the digest of the label. Each has the batches of `series`."""

    @property
    def judged(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.is_judged]

    def could_be_identifier(self, name: str) -> bool:
        """Whether it is text with so many values that other commands may skip it."""
        distinct = self.series.get(Key("distinct", name))
        is_text = name in self.columns and self.columns[name].kind == "categorical"
        return is_text and distinct is not None and bool((2 * distinct > self.series[ROWS]).any())

    def require_grouped_by(self, column: str) -> None:
        if self.by is None or self.by.column != tidy(column):
            theirs = "without `by`" if self.by is None else f"with `by` {self.by.column!r}"
            raise GcorError(
                f"The baseline was made {theirs}, so it knows no group of {column!r}. Make a new one."
            )

    def within_window(self) -> Past:
        dropped = max(0, len(self.digests) - self.window)
        kept = slice(dropped, None)
        return replace(
            self,
            series=taken(self.series, kept),
            digests=self.digests[kept],
            parts=max(0, self.parts - dropped),
            groups={digest: taken(series, kept) for digest, series in self.groups.items()},
        )

    def forgetting(self, names: Sequence[str]) -> Past:
        """Also drops the history of any other column that is no longer judged."""
        columns = {**self.columns, **{name: Known(name, None, False, "forgotten") for name in names}}
        judged = {name for name, column in columns.items() if column.is_judged}
        return replace(
            self,
            columns=columns,
            series=about(self.series, judged),
            groups={digest: about(series, judged) for digest, series in self.groups.items()},
        )
