"""docs/method.md, written as naively as possible in exact fractions. It shares no code with the product."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import nan, sqrt


def levels(values, k):
    present = sorted(value for value in values if value is not None)
    if len(set(present)) <= k or isinstance(present[0], str):
        return list(values)
    marks = [present[(len(present) - 1) * i // k] for i in range(k + 1)]

    def level(value):
        return ("tie", value) if marks.count(value) > 1 else sum(mark < value for mark in marks[1:-1])

    return [None if value is None else level(value) for value in values]


def scaled(psi, k):
    return 1.0 if k == 1 else min(1.0, sqrt((1 - 1 / psi) / (1 - 1 / k)))


def phi(xs, ys, floor):
    n, cells, rows, columns = len(xs), Counter(zip(xs, ys, strict=True)), Counter(xs), Counter(ys)
    return sum(
        (cells[x, y] - Fraction(r * c, n)) ** 2 / (max(r, floor) * max(c, floor))
        for x, r in rows.items()
        for y, c in columns.items()
    )


def direction(xs, ys, min_support):
    """τ and L for x → y, or None where they are undefined."""
    n, cells, rows, columns = len(xs), Counter(zip(xs, ys, strict=True)), Counter(xs), Counter(ys)
    if len(rows) == n or any(n - max(side.values()) < min(5, Fraction(n, 20)) for side in (rows, columns)):
        return None
    present = [c for y, c in columns.items() if y is not None]
    floor = Fraction(sum(c * c for c in present), 4 * sum(present))
    w = {y: Fraction(c) / max(c, floor, Fraction(n, 5) * (y is None)) ** 2 for y, c in columns.items()}
    found = sum(
        w[y] * (sum(Fraction(cells[x, y] ** 2, r) for x, r in rows.items()) - Fraction(c * c, n))
        for y, c in columns.items()
    )
    most, chance = (
        sum(w[y] * c * (1 - Fraction(c, n)) for y, c in columns.items()),
        Fraction(len(rows) - 1, n - 1),
    )
    support = min(Fraction(min_support), Fraction(n, 20))
    gx, gy = (sum(m * min(Fraction(1), m / support) for m in side.values()) / n for side in (rows, columns))
    return max(0, (found / most - chance) / (1 - chance)), max(1, most * gx * gy)


def paired(x, y, k, missing):
    rows = [
        row for row in zip(levels(x, k), levels(y, k), strict=True) if missing == "keep" or None not in row
    ]
    return [row[0] for row in rows], [row[1] for row in rows]


def scores(x, y, k, estimator, missing="keep", min_support=20):
    """gCor and Pred(x → y)."""
    xs, ys = paired(x, y, k, missing)
    n, kx, ky = len(xs), len(set(xs)), len(set(ys))
    if n == 0:
        return nan, nan
    if estimator != "adjusted":
        psi = max(1, 1 + phi(xs, ys, 0) - Fraction((kx - 1) * (ky - 1), n) * (estimator == "corrected"))
        return scaled(psi, sqrt(kx * ky)), scaled(psi, ky)
    if not ((there := direction(xs, ys, min_support)) and (back := direction(ys, xs, min_support))):
        return nan, nan
    psi = 1 + sqrt(there[0] * there[1] * back[0] * back[1])
    return scaled(psi, sqrt((1 + there[1]) * (1 + back[1]))), scaled(1 + there[0] * there[1], 1 + there[1])


def explained(x, y, k, missing="keep"):
    """The pooled R² of y's indicators given x's level, less chance."""
    xs, ys = paired(x, y, k, missing)
    if not (xs and direction(xs, ys, 20) and direction(ys, xs, 20)):
        return nan
    n, counts = len(xs), Counter(level for level in ys if level is not None)
    if any(isinstance(value, str) for value in y):
        indicators = [(1, [level == own for level in ys]) for own in set(ys)]
    else:
        order = sorted(counts, key=dict(zip(levels(y, k), y, strict=True)).get)
        around = [counts[low] + counts[high] for low, high in pairwise(order)]
        indicators = [(Fraction(1, 6), [level is None for level in ys])]
        for cut, rows in enumerate(around, start=1):
            mean = Fraction(sum(counts[level] for level in order[:cut]), counts.total())
            indicators.append(
                (
                    Fraction(rows, sum(around)),
                    [mean if level is None else level in order[:cut] for level in ys],
                )
            )
    between = total = 0
    for weight, values in indicators:
        mean = Fraction(sum(values)) / n
        total += weight * sum((value - mean) ** 2 for value in values)
        for level, rows in Counter(xs).items():
            own = Fraction(sum(value for value, at in zip(values, xs, strict=True) if at == level)) / rows
            between += weight * rows * (own - mean) ** 2
    chance = Fraction(len(set(xs)) - 1, n - 1)
    return float(max(0, (between / total - chance) / (1 - chance)))
