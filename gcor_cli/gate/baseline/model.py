"""What has been learned of a table's batches. It holds names and summaries, and no cell's value."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import pbkdf2_hmac
from typing import Literal

import numpy as np

from gcor_cli.core import names
from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Kind, as_texts
from gcor_cli.core.result import Result
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.gate.baseline.state import State
from gcor_cli.gate.scores.snapshot import NO_SCORES, Snapshot
from gcor_cli.gate.series import ROWS, Key, Series, joined

type FileName = str | os.PathLike[str]
Role = Literal["steady", "moving", "trending", "label", "forgotten", "pending"]

# What stands for the whole table among the digests of its groups.
WHOLE = ""
WINDOW, WIDEST_WINDOW = 60, 1000
# Fewer real batches than this do not show how a table varies.
FEW_BATCHES = 4
# With fewer than this, it is still learning.
SETTLED = 8


@dataclass(frozen=True)
class Known:
    """A column."""

    name: str
    kind: Kind | None
    """None while it has had no value."""
    forced: bool
    """Whether the user set its kind."""
    role: Role
    """A `moving` column follows the batch, as a date or a counter does. So does a `trending` one, whose size
    still means something. A `label` named the batches, and may be absent. A `pending` one is new, and waits
    to be accepted."""

    @property
    def is_judged(self) -> bool:
        return self.role in ("steady", "moving", "trending")


@dataclass(frozen=True)
class Batch:
    digest: str
    """Of its rows."""
    time: float | None = None
    is_part: bool = False
    """Whether it only stands in for a batch: a part of one table, or that table's whole."""
    is_unfinished: bool = False
    name: str | None = None
    """What `watch` called it."""
    has_failed: bool = False


@frozen
class Record:
    """The histories of the whole table, or of one group. A group's may have only the latest batches."""

    series: Series = frozendict({ROWS: np.empty(0)})
    aside: Series = frozendict()
    """The values that failed, and so were not learned."""
    earlier: Series = frozendict()
    """The values from before a change was accepted."""
    anchors: Mapping[Key, float] = frozendict()

    def __len__(self) -> int:
        return len(self.series[ROWS])

    def changed(self, change: Callable[[Series], Series]) -> Record:
        series = change(self.series)
        anchors = {key: level for key, level in self.anchors.items() if key in series}
        return Record(series, change(self.aside), change(self.earlier), anchors)

    def taken(self, is_kept: Bools) -> Record:
        """`is_kept` is for the baseline's batches."""
        own = is_kept[len(is_kept) - len(self) :]
        return self.changed(lambda series: {key: values[own] for key, values in series.items()})

    def without(self, columns: Collection[str]) -> Record:
        return self.changed(
            lambda series: {
                key: own for key, own in series.items() if not any(name in columns for name in key.columns)
            }
        )

    def extended(self, new: Series, is_held: Callable[[Key], bool] = lambda _: False) -> Record:
        lengths = len(self), len(new[ROWS])
        learned, held_now = (
            {key: own for key, own in new.items() if is_held(key) == side} for side in (False, True)
        )
        series, aside = joined(self.series, learned, lengths), joined(self.aside, held_now, lengths)
        return Record(series, aside, joined(self.earlier, {}, lengths), self.anchors)


@dataclass(frozen=True, eq=False, repr=False)
class Baseline(Result):
    known: Mapping[str, Known] = frozendict()
    """In order of name."""
    batches: Sequence[Batch] = ()
    records: Mapping[str, Record] = frozendict({WHOLE: Record()})
    """By the digest of the group's label."""
    scores: Snapshot = NO_SCORES
    max_drift: float | None = None
    """A limit on the scores that holds even if the user sets none."""
    salt: str = ""
    window: int = WINDOW
    by: str | None = None
    period: str | None = None
    saves_labels: bool = False
    labels: Mapping[str, str] = frozendict()
    """If the user asked for them: the common labels, by their digests."""
    state: State | None = None
    forebears: frozenset[str] = frozenset()
    """The digests of the batches that it held when it was read. The file does not keep them."""
    run: Run | None = None
    """Set when it was just made from a table. The file does not keep it."""

    @property
    def judged(self) -> list[str]:
        return [name for name, column in self.known.items() if column.is_judged]

    @property
    def times(self) -> Floats:
        return np.array([None if batch.is_part else batch.time for batch in self.batches], float)

    @property
    def real_batches(self) -> int:
        return sum(not batch.is_part for batch in self.batches)

    def recent_times(self, period: str) -> Floats:
        """The periods that had rows, within the window."""
        return self.times[-self.window :] if (self.period or "day") == period else np.empty(0)

    def is_new(self, name: str) -> bool:
        return name not in self.known or self.known[name].role == "pending"

    def group_digest(self, label: str) -> str:
        # A boolean's group may have been learned under the spelling that its file had.
        spellings = [label, label.title(), label.upper()] if label in ("true", "false") else [label]
        digests = [_slow_digest(own, self.salt) for own in spellings]
        return next((digest for digest in digests if digest in self.records), digests[0])

    def pin(self, dataset: Dataset) -> Dataset:
        """With the kinds that the user set."""
        dataset.method.refuse("a baseline", "count", "weight", "given")
        forced = {name: own.kind for name, own in self.known.items() if own.forced and own.kind}
        if forced.keys() <= dataset.table.forced.keys():
            return dataset
        return replace(dataset, table=replace(dataset.table, forced={**forced, **dataset.table.forced}))

    def require_grouped_by(self, column: str | None) -> None:
        if column is not None and self.by != names.tidy(column):
            theirs = "without `by`" if self.by is None else f"with `by` {self.by!r}"
            raise GcorError(
                f"The baseline was made {theirs}, so it knows no group of {column!r}. Make a new one."
            )

    def forgetting(self, patterns: Sequence[str]) -> Baseline:
        """Without the history of these columns. They are not judged until a batch is appended."""
        forgotten = set(names.match(as_texts("forget", patterns), list(self.known), "`forget`"))
        return replace(
            self,
            known={**self.known, **{name: Known(name, None, False, "forgotten") for name in forgotten}},
            records={digest: record.without(forgotten) for digest, record in self.records.items()},
            scores=self.scores.only(lambda name: name not in forgotten),
            state=self.state
            and replace(
                self.state,
                open=[own for own in self.state.open if own.x not in forgotten],
                reported=[own for own in self.state.reported if own.x not in forgotten],
            ),
        )

    def without(self, columns: Sequence[str]) -> Baseline:
        """As if it had never had them. Only the column of its groups stays known."""
        rest = {name: own for name, own in self.known.items() if name not in columns}
        forgotten = self.forgetting(columns) if columns else self
        return replace(
            forgotten,
            known={name: own for name, own in forgotten.known.items() if name in rest or name == self.by},
        )

    def keeping(self, is_kept: Bools) -> Baseline:
        return replace(
            self,
            batches=[batch for batch, own in zip(self.batches, is_kept, strict=True) if own],
            records={digest: record.taken(is_kept) for digest, record in self.records.items()},
        )


@lru_cache(maxsize=1024)
def _slow_digest(label: str, salt: str) -> str:
    return pbkdf2_hmac("sha256", label.encode(), salt.encode(), 10_000, 8).hex()
