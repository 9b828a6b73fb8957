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
class Design:
    """How the rows were drawn. It is false if they are independent."""

    time: Sequence[str] = ()
    unit: Sequence[str] = ()
    has_copies: bool = False
    tests_changes: bool = True
    """Whether two series that drift are also tested by their changes."""

    def __bool__(self) -> bool:
        return bool(self.time or self.unit or self.has_copies)

    @property
    def sentence(self) -> str:
        parts = {
            f"time ({' + '.join(self.time)})": self.time,
            f"units ({' + '.join(self.unit)})": self.unit,
            "copies of rows": self.has_copies,
        }
        found = " and ".join(part for part, has in parts.items() if has)
        return f"Tests allow for {found}. `time` and `unit` change that."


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
    design: Design = Design()
    """What its tests allow for."""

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
