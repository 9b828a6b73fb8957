"""What was learned, as the member `learned` of a baseline's file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.options import Kind
from gcor_cli.gate.learned.past import Grouping, Known, Past, Role
from gcor_cli.gate.learned.series import ROWS, Key, OfColumn, OfPair, OfTable, Series, known

COLUMNS_NAMED = {
    name: count for count, names in enumerate((OfTable, OfColumn, OfPair)) for name in get_args(names)
}
# Any other statistic is a share.
RANGES = {
    **dict.fromkeys(("rows", "distinct"), (0, 2**63)),
    **dict.fromkeys(("small", "large"), (-400, 400)),
    **dict.fromkeys(("trend", "above"), (-1, 1)),
}


def members(past: Past) -> dict[str, Any]:
    return {
        "window": past.window,
        "parts": past.parts,
        "batches": past.digests,
        "columns": (json.dumps(asdict(column)) for column in past.columns.values()),
        "history": _lines(past.series),
        "by": past.by and asdict(past.by),
        "groups": {digest: _lines(series) for digest, series in past.groups.items()},
    }


def _lines(series: Series) -> Iterator[str]:
    """A statistic that never changed has one number in place of a list."""
    for key, values in series.items():
        spelt = [_spelt(value, key.statistic) for value in values.tolist()]
        numbers = spelt[0] if len(set(spelt)) == 1 else f"[{','.join(spelt)}]"
        yield f"{json.dumps([name for name in key if name is not None])[:-1]}, {numbers}]"


def _spelt(value: float, statistic: str) -> str:
    if np.isnan(value):
        return "null"
    rounded = round(value, 3) if statistic in (*RANGES, "strength") else float(f"{value:.2g}")
    return repr(rounded + 0.0).removesuffix(".0")


def parse(document: Mapping[str, Any]) -> Past:
    digests, parts, window = document["batches"], document["parts"], document["window"]
    require(
        isinstance(digests, list) and {type(digest) for digest in digests} == {str}, "its list of batches"
    )
    require(is_count(parts) and is_count(window) and parts <= len(digests) <= window, "its window")
    columns = {record["name"]: Known(**record) for record in document["columns"]}
    for column in columns.values():
        is_typed = isinstance(column.name, str) and isinstance(column.forced, bool)
        require(
            is_typed and column.kind in (None, *get_args(Kind)) and column.role in get_args(Role),
            f"the column {column.name!r}",
        )
    by = None if document["by"] is None else Grouping(**document["by"])
    require(
        not document["groups"] if by is None else by.column in columns and isinstance(by.salt, str),
        "its grouping",
    )
    past = Past(
        columns=dict(sorted(columns.items())),
        series=_series(document["history"], columns, len(digests)),
        digests=digests,
        parts=parts,
        window=window,
        by=by,
        groups={
            digest: _series(lines, columns, len(digests)) for digest, lines in document["groups"].items()
        },
    )
    require(all(Key("missing", name) in past.series for name in past.judged), "its history")
    return past


def _series(lines: Sequence[Sequence[Any]], columns: Mapping[str, Known], batches: int) -> Series:
    series = {}
    for statistic, *names, numbers in lines:
        key, (least, most) = Key(statistic, *names), RANGES.get(statistic, (0, 1))
        values = as_floats([numbers if isinstance(numbers, list) else [numbers] * batches])[0]
        require(
            COLUMNS_NAMED.get(statistic) == len(names)
            and all(name in columns and columns[name].is_judged for name in names)
            and key not in series
            and len(values) == batches
            and (len(known(values)) > 0 or key == ROWS)
            and ((least <= known(values)) & (known(values) <= most)).all(),
            f"the history of {' '.join(map(str, [statistic, *names]))}",
        )
        series[key] = values
    require(ROWS in series, "its history")
    return series


def as_floats(rows: Sequence[Sequence[object]]) -> Floats:
    """numpy alone would also take text, and true."""
    require({type(value) for row in rows for value in row} <= {int, float, type(None)}, "a number")
    return np.array(rows, float)


def is_count(value: object, least: int = 0) -> bool:
    return type(value) is int and least <= value < 2**63


def require(is_sound: object, what: str) -> None:
    if not is_sound:
        raise ValueError(f"{what} is not as it was written")
