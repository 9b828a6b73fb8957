"""What was learned, as the member `learned` of a baseline's file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from math import isnan
from typing import Any, get_args

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.options import Kind
from gcor_cli.gate.baseline.model import WHOLE, Baseline, Batch, Known, Record, Role
from gcor_cli.gate.baseline.state import State
from gcor_cli.gate.calendar import PERIODS, TIMES
from gcor_cli.gate.series import ROWS, Key, Series, known
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.statistics.statistic import PLAIN, OfPair, OfSeveral, OfTable


def members(baseline: Baseline) -> dict[str, Any]:
    return {
        **{name: getattr(baseline, name) for name in ("window", "salt", "by", "period")},
        "labels": dict(sorted(baseline.labels.items())) if baseline.saves_labels else None,
        "columns": (json.dumps(asdict(column)) for column in baseline.known.values()),
        "batches": (
            json.dumps(
                {
                    name: value
                    for name, value in vars(batch).items()
                    if value is not None and value is not False
                }
            )
            for batch in baseline.batches
        ),
        "watch": baseline.state
        and {
            name: map(json.dumps, own) if name in ("open", "reported") else own
            for name, own in asdict(baseline.state).items()
        },
        "records": {digest: _members(record) for digest, record in sorted(baseline.records.items())},
    }


def _members(record: Record) -> dict[str, Any]:
    anchors = {key: np.array([level]) for key, level in record.anchors.items()}
    parts = {"history": record.series, "aside": record.aside, "earlier": record.earlier, "anchors": anchors}
    return {"batches": len(record)} | {name: _lines(series) for name, series in parts.items() if series}


def _lines(series: Series) -> Iterator[str]:
    """A statistic that never changed has one number in place of a list."""
    for key in sorted(series, key=lambda key: (len(key.columns), key.columns, key)):
        scale = STATISTICS[key.statistic].scale
        is_share = scale.bounds == (0, 1) and key.statistic != "strength"
        digits = ".2g" if is_share else ".15g" if scale is PLAIN or key == ROWS else ".3g"
        texts = {
            value: repr(float(format(value, digits)) + 0.0).removesuffix(".0")
            for value in set(known(series[key]).tolist())
        }
        if is_share:
            # Near 1, it is the rest that needs the digits.
            texts |= {
                value: repr(round(1 - float(f"{1 - value:.2g}"), 9)) for value in texts if 0.9 < value < 1
            }
        spelt = ["null" if isnan(value) else texts[value] for value in series[key].tolist()]
        numbers = spelt[0] if len(set(spelt)) == 1 else f"[{','.join(spelt)}]"
        yield f"{json.dumps(key if key.member else key[:2])[:-1]}, {numbers}]"


def parse(document: Mapping[str, Any]) -> Baseline:
    columns = {record["name"]: Known(**record) for record in document["columns"]}
    for column in columns.values():
        is_typed = isinstance(column.name, str) and isinstance(column.forced, bool)
        require(
            is_typed and column.kind in (None, *get_args(Kind)) and column.role in get_args(Role),
            f"the column {column.name!r}",
        )
    batches = [Batch(**record) for record in document["batches"]]
    times = known(as_floats([[batch.time for batch in batches]])[0])
    require(
        all(isinstance(batch.digest, str) and isinstance(batch.name, str | None) for batch in batches)
        and ((TIMES[0] <= times) & (times <= TIMES[1] + 1)).all(),
        "its list of batches",
    )
    window, salt, by, period, labels = (
        document[name] for name in ("window", "salt", "by", "period", "labels")
    )
    require(
        is_count(window, 2) and isinstance(salt, str) and len(salt) <= 16 and period in (None, *PERIODS),
        "a setting",
    )
    require(all(isinstance(label, str) for label in (labels or {}).values()), "a label")
    records = {digest: _record(own, columns) for digest, own in document["records"].items()}
    require(max(map(len, records.values())) == len(records[WHOLE]) == len(batches), "its history")
    require(by in columns or (by is None and len(records) == 1), "its grouping")
    return Baseline(
        dict(sorted(columns.items())), batches, records,
        salt=salt, window=window, by=by, period=period, saves_labels=labels is not None, labels=labels or {},
        state=State.parse(document["watch"]) if document.get("watch") else None,
        forebears=frozenset(batch.digest for batch in batches),
    )  # fmt: skip


def _record(document: Mapping[str, Any], columns: Mapping[str, Known]) -> Record:
    require(is_count(batches := document["batches"]) and batches <= 10**5, "its history")
    series, aside, earlier = (
        _series(document.get(name, ()), columns, batches) for name in ("history", "aside", "earlier")
    )
    require(ROWS in series, "its history")
    anchors = _series(document.get("anchors", ()), columns, 1)
    return Record(series, aside, earlier, {key: float(level[0]) for key, level in anchors.items()})


def _series(lines: Sequence[Sequence[Any]], columns: Mapping[str, Known], batches: int) -> Series:
    series = {}
    for name, subject, *member, numbers in lines:
        key, statistic = Key(name, tuple(subject), *member), STATISTICS[name]
        values = as_floats([numbers if isinstance(numbers, list) else [numbers] * batches])[0]
        (least, most), given = statistic.scale.bounds, known(values)
        size = 0 if isinstance(statistic, OfTable) else 2 if isinstance(statistic, OfPair) else 1
        require(
            (len(subject) > 1 if isinstance(statistic, OfSeveral) else len(subject) == size)
            and all(own in columns for own in subject)
            and isinstance(key.member, str)
            and key not in series
            and len(values) == batches
            and (len(given) > 0 or key == ROWS)
            and (np.isfinite(given) & (least <= given) & (given <= most)).all(),
            f"the history of {' '.join(map(str, [name, *subject]))}",
        )
        if isinstance(statistic, OfSeveral):
            statistic.require_sound(key)
        series[key] = values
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
