"""Each released format, turned into the next as it is read. tests/data holds a file of each."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gcor_cli.core.options import MAX_DRIFT

type Document = dict[str, Any]


def _from_1(document: Document) -> Document:
    """It holds only scores, by an earlier estimator, and is always checked with a limit on them."""
    if not document["pairs"] or any(
        score is None and high - low < 1 for _, _, score, _, low, high, _ in document["pairs"]
    ):
        raise ValueError("a score is not as it was written")
    kinds = {"identifier": "categorical", "nested": "nested"}
    columns = [
        {
            "name": column["name"],
            "kind": column["kind"] or kinds.get(column["status"]),
            "forced": column["forced"],
            "role": "moving" if column["kind"] == "temporal" else "steady",
        }
        for column in document["columns"]
    ]
    learned = {
        "window": 60,
        "parts": 1,
        "batches": [""],
        "columns": columns,
        "history": [["rows", document["n"]]],
    }
    return document | {
        "weaker": None,
        "fixed_floor": True,
        "max_drift": MAX_DRIFT,
        "learned": learned | {"by": None, "groups": {}},
    }


def _from_2(document: Document) -> Document:
    old = document["learned"]
    digests, parts, by = old["batches"], old["parts"], old["by"] or {"column": None, "salt": ""}
    judged = {column["name"] for column in old["columns"] if column["role"] in ("steady", "moving")}
    if "fixed_floor" not in document and not judged <= {
        name for statistic, name, *_ in old["history"] if statistic == "missing"
    }:
        raise ValueError("its history is not as it was written")
    learned = {
        "window": old["window"],
        "salt": by["salt"] or digests[-1],
        "by": by["column"],
        "period": None,
        "labels": None,
        "columns": old["columns"],
        "batches": [{"digest": digest, "is_part": at < parts} for at, digest in enumerate(digests)],
        "records": {
            digest: {"batches": len(digests), "history": list(_history(lines, len(digests)))}
            for digest, lines in {"": old["history"], **old["groups"]}.items()
        },
    }
    return {"fixed_floor": False, "max_drift": None} | document | {"learned": learned}


def _history(lines: Sequence[Sequence[Any]], batches: int) -> Iterator[list[Any]]:
    """Sizes were powers of ten, and a copy was a statistic of a pair."""
    copies = {columns[0]: np.zeros(batches) for statistic, *columns, _ in lines if statistic == "distinct"}
    for statistic, *columns, numbers in lines:
        listed = numbers if isinstance(numbers, list) else [numbers] * batches
        if len(listed) != batches:
            raise ValueError("its history is not as it was written")
        if statistic == "copy":
            family = {*columns, *(line[2] for line in lines if line[:2] == ["copy", columns[0]])}
            for name in family & copies.keys():
                copies[name] += [value or 0 for value in listed]
        else:
            is_power = statistic in ("small", "large")
            yield [
                statistic,
                columns,
                [10.0**value if is_power and value is not None else value for value in listed],
            ]
    yield from (["copies", [name], counts.tolist()] for name, counts in copies.items())


STEPS: Sequence[Callable[[Document], Document]] = (_from_1, _from_2)
VERSION = len(STEPS) + 1


def migrated(document: Document) -> Document:
    for step in STEPS[document["schema"] - 1 :]:
        document = step(document)
    return document
