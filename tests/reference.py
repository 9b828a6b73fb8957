"""docs/method.md, written as naively as possible in exact fractions. It shares no code with the product."""

from collections import Counter
from fractions import Fraction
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


def estimate(xs, ys, estimator, min_support):
    """ψ, kx and ky, or None where they are undefined."""
    n, kx, ky = len(xs), len(set(xs)), len(set(ys))
    if n == 0:
        return None
    psi = 1 + phi(xs, ys, 0)
    if estimator == "plugin":
        return psi, kx, ky
    if estimator == "corrected":
        return max(1, psi - Fraction((kx - 1) * (ky - 1), n)), kx, ky
    floor = min(min_support, Fraction(n, 20))
    ax, ay = (
        sum(Fraction(r * (n - r), n) / max(r, floor) for r in Counter(side).values()) for side in (xs, ys)
    )
    sx, sy = phi(xs, xs, floor), phi(ys, ys, floor)
    chance, most = ax * ay / max(n - 1, 1), min(sx, sy)
    if most <= chance:
        return None
    return 1 + most * min(1, max(0, (phi(xs, ys, floor) - chance) / (most - chance))), 1 + sx, 1 + sy


def scores(x, y, k, estimator, missing="keep", min_support=20):
    """gCor and Pred(x → y)."""
    rows = [
        row for row in zip(levels(x, k), levels(y, k), strict=True) if missing == "keep" or None not in row
    ]
    found = estimate([row[0] for row in rows], [row[1] for row in rows], estimator, min_support)
    if found is None:
        return nan, nan
    psi, kx, ky = found
    return scaled(psi, sqrt(kx * ky)), scaled(psi, ky)
