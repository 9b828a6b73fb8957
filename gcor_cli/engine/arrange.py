"""The order in which a grid's categories show its shape."""

import re
from collections.abc import Sequence
from math import inf

import numpy as np

from gcor_cli.core.arrays import Ints, ratio

CALENDARS = (
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
)
BELOW = re.compile(r"[<≤]|\b(?:under|below|less than|up to)\b")
BOUND_WORDS = re.compile(r"\b(?:under|below|(?:less|more|greater) than|up to|over|above|at least)\b|[\W_]")
FIRST_NUMBER = re.compile(r"((?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[-+]\d+)?)(k\b)?")
THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")
MOST_ROUNDS = 10


def natural_order(labels: Sequence[str]) -> list[int] | None:
    """For labels that have an order of their own, such as age bands or months. Any odd ones come last."""
    folded = [label.casefold().strip() for label in labels]
    for places in (_by_number(folded), *(_by_name(folded, names.split()) for names in CALENDARS)):
        if 3 * len(places) >= 2 * len(labels):
            return sorted(range(len(labels)), key=lambda level: places.get(level, (inf,)))
    return None


def meeting_orders(counts: Ints, x_free: int, y_free: int) -> tuple[Ints, Ints]:
    """Orders of the rows and of the columns that draw the counts toward the diagonal.

    Only the first `x_free` rows and `y_free` columns move. Each goes to the mean place of its counts.
    """
    xs, ys = np.arange(counts.shape[0]), np.arange(counts.shape[1])
    for _ in range(MOST_ROUNDS):
        xs[:x_free] = xs[_by_mean_place(counts[xs[:x_free]][:, ys])]
        moves = _by_mean_place(counts.T[ys[:y_free]][:, xs])
        ys[:y_free] = ys[moves]
        if (moves == np.arange(y_free)).all():
            break
    return xs, ys


def _by_mean_place(counts: Ints) -> Ints:
    means = ratio(counts @ np.arange(counts.shape[1], dtype=float), counts.sum(axis=1, dtype=float), inf)
    return np.argsort(means, kind="stable")


def _by_number(labels: Sequence[str]) -> dict[int, tuple[float, ...]]:
    """Nothing, unless the numbers follow the same word: `A320` and `B737` are only names."""
    places: dict[int, tuple[float, ...]] = {}
    prefixes = set()
    for level, label in enumerate(labels):
        # In "(10,100]" the comma parts two numbers.
        text = label if label.startswith(("(", "[")) else THOUSANDS_COMMA.sub("", label)
        if match := FIRST_NUMBER.search(text):
            places[level] = float(match[1]) * (1000 if match[2] else 1), not BELOW.match(text)
            prefixes.add(BOUND_WORDS.sub("", text[: match.start()]))
    return places if len(prefixes) == 1 else {}


def _by_name(labels: Sequence[str], names: Sequence[str]) -> dict[int, tuple[float, ...]]:
    return {
        level: (place,)
        for level, label in enumerate(labels)
        for place, name in enumerate(names)
        if len(label) >= 3 and name.startswith(label)
    }
