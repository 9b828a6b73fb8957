"""A baseline's file. It has a line for each column, pair and statistic, so that a diff shows what moved."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from math import isnan
from pathlib import Path
from typing import Any, get_args

import numpy as np

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.options import Kind, Method, require_share
from gcor_cli.engine.run import SKIP_REASONS
from gcor_cli.execute.budget import Budget
from gcor_cli.gate.baseline import history
from gcor_cli.gate.baseline.history import as_floats, is_count, require
from gcor_cli.gate.baseline.migrations import VERSION, migrated
from gcor_cli.gate.baseline.model import Baseline, FileName
from gcor_cli.gate.scores.snapshot import ColumnRecord, PairScores, Snapshot

MARK = "gcor-baseline"
DECIMALS = 4
# Parsed JSON takes this many times the size of its text.
PARSED_BYTES = 14


def lines(baseline: Baseline) -> Iterator[str]:
    snapshot = baseline.scores
    skipped = [{"name": c.name, "reason": c.status} for c in snapshot.columns if c.status in SKIP_REASONS]
    members = {
        "format": MARK,
        "schema": VERSION,
        "n": snapshot.n,
        "k": snapshot.ladder[0],
        "scan": snapshot.ladder[1:],
        "missing": snapshot.missing,
        "min_support": snapshot.min_support,
        "skipped": skipped,
        "columns": (json.dumps(asdict(column)) for column in snapshot.columns),
        "pair_fields": ["x", "y", *PairScores._fields],
        "pairs": _pair_lines(snapshot),
        "weaker": None if snapshot.weaker is None else round(snapshot.weaker, DECIMALS),
        "fixed_floor": snapshot.has_fixed_floor,
        "max_drift": baseline.max_drift,
        "learned": history.members(baseline),
    }
    yield from _object(members, "")
    yield "\n"


def _pair_lines(snapshot: Snapshot) -> Iterator[str]:
    names = [json.dumps(name) for name in snapshot.used]
    for (x, y), (*scores, direction) in zip(snapshot.places.tolist(), snapshot.numbers.tolist(), strict=True):
        numbers = ", ".join("null" if isnan(score) else f"{score:.{DECIMALS}f}" for score in scores)
        yield f"[{names[x]}, {names[y]}, {numbers}, {direction:.0f}]"


def _object(members: Mapping[str, Any], indent: str) -> Iterator[str]:
    """An iterator of texts is an array with an item on each line."""
    inner = f"{indent}  "
    yield "{"
    for index, (name, value) in enumerate(members.items()):
        yield f"{',' * (index > 0)}\n{inner}{json.dumps(name)}: "
        if isinstance(value, Iterator):
            yield "[" + ",".join(f"\n{inner}  {item}" for item in value) + f"\n{inner}]"
        elif isinstance(value, dict) and value:
            yield from _object(value, inner)
        else:
            yield json.dumps(value)
    yield f"\n{indent}}}"


def is_baseline(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    # No JSON Lines file has a line with only a brace.
    return start.split()[:1] == [b"{"] or f'"{MARK}"'.encode() in start


def load(path: FileName, budget: Budget | None = None) -> Baseline:
    try:
        if budget:
            budget.require(PARSED_BYTES * Path(path).stat().st_size, "it", "make a new one, which is smaller")
        content = Path(path).read_bytes()
        document = json.loads(content) if MARK.encode() in content or not content else None
        if not isinstance(document, dict) or document.get("format") != MARK:
            raise GcorError("it was not made by `baseline()`.")
        require(is_count(document["schema"], 1), "its version")
        if document["schema"] > VERSION:
            raise GcorError(
                f"its format is version {document['schema']}, and this gcor knows {VERSION}. Upgrade gcor."
            )
        document = migrated(document)
        require_share("max_drift", document["max_drift"])
        return replace(
            history.parse(document["learned"]), scores=_snapshot(document), max_drift=document["max_drift"]
        )
    except GcorError as error:
        raise GcorError(f"Cannot read the baseline {path}: {error}") from error
    except OSError as error:
        raise GcorError(f"Cannot read the baseline {path}: {first_line(error)}.") from error
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise GcorError(f"The baseline {path} is damaged ({cause}). Restore it, or make it again.") from error


def _snapshot(document: dict[str, Any]) -> Snapshot:
    n, ladder = document["n"], [document["k"], *document["scan"]]
    require(is_count(n) and all(map(is_count, [*ladder, document["min_support"]])), "a setting")
    for k in ladder:
        Method(k=k, missing=document["missing"])
    columns = sorted(_columns(document["columns"], n), key=lambda column: column.name)
    require(len({column.name for column in columns}) == len(columns), "its list of columns")
    place = {name: at for at, name in enumerate(column.name for column in columns if column.is_used)}
    pairs, weaker = document["pairs"], document["weaker"]
    places = np.array([(place[x], place[y]) for x, y, *_ in pairs], np.intp).reshape(-1, 2)
    is_whole = len(pairs) == len(place) * (len(place) - 1) // 2
    require(
        (places[:, 0] < places[:, 1]).all()
        and len(np.unique(places[:, 0] * len(place) + places[:, 1])) == len(pairs)
        and (is_whole if weaker is None else 0 <= weaker <= 1),
        "its list of pairs",
    )
    numbers = as_floats([pair[2:] for pair in pairs]).reshape(len(pairs), len(PairScores._fields))
    _, steady, low, high, direction = numbers.T
    # A pair without scores was not judged, and then noise could take it anywhere.
    is_sound = np.where(np.isnan(steady), (low == 0) & (high == 1), low <= high) & np.isin(
        direction, (-1, 0, 1)
    )
    require(is_sound.all() and not ((numbers[:, :-1] < 0) | (numbers[:, :-1] > 1)).any(), "a score")
    return Snapshot(
        document["fixed_floor"] is True,
        n,
        ladder,
        document["missing"],
        document["min_support"],
        columns,
        places,
        numbers,
        weaker,
    )


def _columns(records: Iterable[dict[str, Any]], n: int) -> Iterator[ColumnRecord]:
    for record in records:
        column = ColumnRecord(**record)
        counts = (column.missing, column.commonest, *(rows - 1 for rows in column.bins))
        require(
            isinstance(column.name, str)
            and isinstance(column.forced, bool)
            and column.kind in (None, *get_args(Kind))
            and column.status in ("used", "constant", *SKIP_REASONS)
            and all(is_count(count) and count <= n for count in counts),
            f"the column {column.name!r}",
        )
        yield column
