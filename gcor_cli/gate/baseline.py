"""A baseline and its file. It holds names and statistics, and never a value, a label or a bin edge.

Every released version of the format must stay readable: tests/data holds a file of each.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.names import is_meant
from gcor_cli.core.options import Kind, Method, Missing, Reading, require_count
from gcor_cli.core.result import Result
from gcor_cli.engine.run import SKIP_REASONS, Run

MARK = "gcor-baseline"
VERSION = 1
DECIMALS = 4


class PairScores(NamedTuple):
    """Matrices over the used columns."""

    score: Floats
    """The adjusted gCor."""
    steady: Floats
    """The same with rare levels discounted by their share of the rows, whatever the size of the table."""
    low: Floats
    high: Floats
    """How far sampling noise could take `steady`."""
    direction: Floats
    """1 or −1 for a pair that clearly rises or falls, else 0."""

    def among(self, columns: Bools | Ints) -> "PairScores":
        return PairScores(*(matrix[np.ix_(columns, columns)] for matrix in self))


@dataclass(frozen=True)
class ColumnRecord:
    name: str
    kind: Kind | None
    status: str
    forced: bool
    """Whether the user set its kind."""
    missing: int
    commonest: int
    """The rows in its largest level."""
    bins: Sequence[int]
    """The rows in each level of an ordered column. Later tables are cut at the same shares."""

    @property
    def is_used(self) -> bool:
        return self.status == "used"


@dataclass(frozen=True, eq=False, repr=False)
class Baseline(Result):
    n: int
    ladder: Sequence[int]
    missing: Missing
    min_support: int
    columns: Sequence[ColumnRecord]
    """In order of name."""
    pairs: PairScores
    run: Run | None = None
    """Set when it was just made from a table. The file does not keep it."""

    @property
    def used(self) -> list[str]:
        return [column.name for column in self.columns if column.is_used]

    @property
    def pinned(self) -> dict[str, Any]:
        """The settings that a table must be scored with to compare."""
        k = self.ladder[0] if len(self.ladder) == 1 else "scan"
        return {"k": k, "missing": self.missing, "min_support": self.min_support}

    def pin(self, method: Method, chosen: Collection[str]) -> Method:
        for name, value in self.pinned.items():
            if name in chosen and getattr(method, name) not in (None, value):
                raise GcorError(
                    f"The baseline pins `{name}={value!r}`. Drop `{name}`, or make a new baseline with it."
                )
        return replace(method, **self.pinned)

    def selected_by(self, reading: Reading) -> "Baseline":
        """A column that the user leaves out has not vanished."""

        def is_selected(name: str) -> bool:
            return is_meant(name, reading.columns or ["*"]) and not is_meant(name, reading.exclude)

        kept = np.array([is_selected(name) for name in self.used], bool)
        columns = [column for column in self.columns if is_selected(column.name)]
        return replace(self, columns=columns, pairs=self.pairs.among(kept))

    def lines(self) -> Iterator[str]:
        """The file: a line for each column and pair, so that a diff shows what moved."""
        skipped = [{"name": c.name, "reason": c.status} for c in self.columns if c.status in SKIP_REASONS]
        head = {
            "format": MARK,
            "schema": VERSION,
            "n": self.n,
            "k": self.ladder[0],
            "scan": self.ladder[1:],
            "missing": self.missing,
            "min_support": self.min_support,
            "skipped": skipped,
        }
        yield "{\n" + "".join(f'  "{name}": {json.dumps(value)},\n' for name, value in head.items())
        yield '  "columns": [\n' + ",\n".join(f"    {json.dumps(asdict(column))}" for column in self.columns)
        yield f'\n  ],\n  "pair_fields": {json.dumps(["x", "y", *PairScores._fields])},\n  "pairs": ['
        names, comma = [json.dumps(name) for name in self.used], ""
        for x, name in enumerate(names):
            for other, (*scores, direction) in zip(
                names[x + 1 :],
                np.stack([matrix[x, x + 1 :] for matrix in self.pairs], axis=1).tolist(),
                strict=True,
            ):
                numbers = ", ".join("null" if isnan(score) else f"{score:.{DECIMALS}f}" for score in scores)
                yield f"{comma}\n    [{name}, {other}, {numbers}, {direction:.0f}]"
                comma = ","
        yield "\n  ]\n}\n"


def is_baseline(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    # No JSON Lines file has a line with only a brace.
    return start.split()[:1] == [b"{"] or f'"{MARK}"'.encode() in start


def load(path: str | os.PathLike[str]) -> Baseline:
    try:
        content = Path(path).read_bytes()
        document = json.loads(content) if MARK.encode() in content or not content else None
        if not isinstance(document, dict) or document.get("format") != MARK:
            raise GcorError("it was not made by `baseline()`.")
        if document["schema"] > VERSION:
            raise GcorError(
                f"its format is version {document['schema']}, and this gcor knows {VERSION}. Upgrade gcor."
            )
        return _parse(document)
    except GcorError as error:
        raise GcorError(f"Cannot read the baseline {path}: {error}") from error
    except OSError as error:
        raise GcorError(f"Cannot read the baseline {path}: {first_line(error)}.") from error
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise GcorError(
            f"The baseline {path} is damaged ({first_line(error)}). Restore it, or make it again."
        ) from error


def _parse(document: dict[str, Any]) -> Baseline:
    ladder = [document["k"], *document["scan"]]
    for k in ladder:
        Method(k=int(k), missing=document["missing"], min_support=int(document["min_support"]))
    require_count("n", int(document["n"]), 1)
    columns = sorted(
        (ColumnRecord(**column) for column in document["columns"]), key=lambda column: column.name
    )
    for column in columns:
        counts = (column.missing, column.commonest, *(rows - 1 for rows in column.bins))
        is_known = column.kind in (None, *get_args(Kind)) and column.status in (
            "used",
            "constant",
            *SKIP_REASONS,
        )
        if not (
            is_known and isinstance(column.name, str) and all(isinstance(n, int) and n >= 0 for n in counts)
        ):
            raise ValueError(f"the column {column.name!r} is not as written")
    used = [column.name for column in columns if column.is_used]
    by_names = {(x, y): numbers for x, y, *numbers in document["pairs"]}
    if len(used) < 2 or not len(document["pairs"]) == len(by_names) == len(used) * (len(used) - 1) // 2:
        raise ValueError("its pairs do not match its columns")
    numbers = np.array([by_names[pair] for pair in combinations(used, 2)], float).T
    if (np.abs(numbers) > 1).any() or (numbers[:-1] < 0).any() or np.isnan(numbers[2:]).any():
        raise ValueError("a score is out of range")
    pairs = np.full((len(PairScores._fields), len(used), len(used)), np.nan)
    x, y = np.triu_indices(len(used), 1)
    pairs[:, x, y] = pairs[:, y, x] = numbers
    return Baseline(
        document["n"], ladder, document["missing"], document["min_support"], columns, PairScores(*pairs)
    )
