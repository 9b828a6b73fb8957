"""What `watch` remembers between runs. Like the rest of a baseline, it holds no cell's value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Union, get_args, get_origin, get_type_hints

from gcor_cli.gate.series import Key


@dataclass(frozen=True)
class Issue:
    """A finding, for as long as it lasts."""

    rule: Sequence[str]
    """The subject of its rule."""
    rule_name: str | None
    cause: str | None
    x: str | None
    y: str | None
    group: str | None
    """The digest of its label."""
    message: str
    severity: str
    since: str
    until: str
    """The first and the last batch that had it."""
    rows: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    columns: Sequence[str] = ()
    """Those whose statistics are held aside."""
    keys: Sequence[Key] = ()
    """The statistics that failed."""
    kind: str | None = None
    """What the column has become."""
    scope: str | None = None
    """The SQL that picks its latest period."""
    state: str = "new"
    """Or `ongoing`, `resolved`, or for a stated rule `accepted`."""

    def is_like(self, other: Issue) -> bool:
        """The blame may move between two columns, and the first symptom change, while one fault lasts."""
        if (self.rule, self.rule_name, self.group) != (other.rule, other.rule_name, other.group):
            return False
        return bool({*self.keys} & {*other.keys}) or (self.cause, self.x, self.y) == (
            other.cause,
            other.x,
            other.y,
        )


@dataclass(frozen=True)
class Letter:
    """A message that has not reached everyone yet."""

    text: str
    reached: Sequence[str] = ()
    """Digests of their URLs."""


@dataclass(frozen=True)
class State:
    open: Sequence[Issue] = ()
    reported: Sequence[Issue] = ()
    """By the last run, for a retry to repeat."""
    ran_at: str | None = None
    digest: str | None = None
    """Of the delivery that the last run read."""
    nights: int = 0
    through: float | None = None
    """The last period that was judged, or when the last new file was seen."""
    files: Sequence[str] | None = None
    """Digests of the names and sizes of the files that were judged, and are still there."""
    delay: float = 0
    """By how many days the deliveries are accepted to lag."""
    may_repeat: bool = False
    outbox: Sequence[Letter] = ()

    @classmethod
    def parse(cls, document: dict[str, Any]) -> State:
        members: dict[str, Any] = dict(
            document, outbox=[_checked(Letter(**own)) for own in document["outbox"]]
        )
        for name in ("open", "reported"):
            issues = (_checked(Issue(**own)) for own in document[name])
            members[name] = [
                replace(
                    own,
                    rule=tuple(own.rule),
                    keys=[Key(name, tuple(columns), member) for name, columns, member in own.keys],
                )
                for own in issues
            ]
        state = _checked(cls(**members))
        if state.ran_at is not None:
            datetime.fromisoformat(state.ran_at)
        return state


def _checked[Record: (Issue, Letter, State)](record: Record) -> Record:
    """JSON has lists for sequences, and writes a whole float as an integer."""
    for name, kind in get_type_hints(type(record)).items():
        value, kinds = getattr(record, name), get_args(kind) if get_origin(kind) is Union else (kind,)
        allowed = [list | tuple if get_origin(own) else int | float if own is float else own for own in kinds]
        if not any(isinstance(value, own) for own in allowed):
            raise ValueError(f"its {name} is not as it was written")
    return record
