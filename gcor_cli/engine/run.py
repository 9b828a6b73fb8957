"""What a result was computed from."""

from collections.abc import Sequence
from dataclasses import dataclass

from gcor_cli.core.options import Method, Reading

SKIP_REASONS = {
    "identifier": "nearly every value is different; `categorical` keeps it",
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
    n: int
    ladder: Sequence[int]
    """The values of k that were tried: one, unless k was scanned."""
    reading: Reading
    method: Method
    skipped: Sequence[Skipped]
    constant: Sequence[str]
    notes: Sequence[str]
    """What the reader left out or had doubts about."""
    group_ks: Sequence[int] = ()
    """If the rows were cut into groups, the values of k that those used."""

    @property
    def k(self) -> int:
        return self.ladder[0]

    def of_its_rows(self) -> dict[str, object]:
        """The members of its JSON that differ between groups of rows."""
        return {
            "n": self.n,
            "k": self.k,
            "scan": self.ladder if self.method.k == "scan" else None,
            "skipped": list(map(vars, self.skipped)),
            "constant": self.constant,
        }
