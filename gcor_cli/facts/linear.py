"""Which columns are a weighted sum of a few before them, but for rounding and some wrong rows.

Since a column is explained only by earlier ones, no relation that is found follows from the others.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints

MOST_INPUTS = 32
FEWEST_ROWS, ENOUGH_ROWS = 8, 400
# A column is looked at closely if those before it leave no more than this share of its variance.
UNEXPLAINED = 0.1
# Columns with unlike gaps are screened apart, for as long as rows × columns² adds up to less than this.
SCREENING = 4 * 10**9
RIDGE = 1e-10
# A row is wrong if its residual is so many times that which four rows in five stay under.
WILD = 5


class Relation(NamedTuple):
    columns: Ints
    weights: Floats
    """The weighted sum of the columns is a constant."""


def relations(values: Floats, slack: Floats, first_target: int = 0) -> Iterator[Relation]:
    """`values` has a row for each column, with NaN in its gaps. `slack` is how far each value may be off."""
    is_present = ~np.isnan(values)
    is_open = (np.arange(len(values)) >= max(first_target, 1)) & (is_present.sum(axis=1) >= FEWEST_ROWS)
    work = 0
    while is_open.any():
        anchor = int(is_open.argmax())
        if work < SCREENING:
            columns, rows = _block(is_present, anchor)
        else:
            columns, rows = np.arange(len(values)), np.arange(values.shape[1])
        rows = rows[: max(ENOUGH_ROWS, 2 * len(columns))]
        work += len(rows) * len(columns) ** 2
        block = values[np.ix_(columns, rows)]
        varies = np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1)
        columns = columns[varies]
        for at, inputs in _screened(block[varies], is_open[columns]):
            chosen = columns[[*inputs, at]]
            if found := _fitted(values[chosen], slack[chosen]):
                yield Relation(chosen[found.columns], found.weights)
        is_open[columns] = is_open[anchor] = False


def _block(is_present: Bools, anchor: int) -> tuple[Ints, Ints]:
    """As many columns as leave half of the anchor's rows complete, and those rows."""
    rows = np.flatnonzero(is_present[anchor])
    own = is_present[:, rows]
    complete = np.logical_and.accumulate(own[np.argsort(-own.sum(axis=1), kind="stable")])
    kept = complete[np.count_nonzero(complete.sum(axis=1) >= max(len(rows) / 2, FEWEST_ROWS)) - 1]
    return np.flatnonzero(own[:, kept].all(axis=1)), rows[kept]


def _standard(values: Floats) -> tuple[Floats, Floats]:
    """With a first row of ones, and the scales. Far rows are drawn in, which keeps a relation exact."""
    is_gap = np.isnan(values)
    middles = np.take_along_axis(np.sort(values), (~is_gap).sum(axis=1, keepdims=True) // 2, 1)
    centred = np.where(is_gap, 0, values - middles)
    scales = np.maximum(np.abs(centred).mean(axis=1), 1e-150)
    standard = np.vstack([np.ones(values.shape[1]), centred / scales[:, None]])
    return _drawn_in(standard, (standard**2).sum(axis=0)), scales


def _drawn_in(standard: Floats, distances: Floats) -> Floats:
    return np.asarray(standard / np.sqrt(np.maximum(distances / _quantile(distances, 0.5), 1)))


def _quantile(values: Floats, share: float) -> float:
    return float(np.partition(values, place := int(share * len(values)))[place])


def _regressions(standard: Floats) -> tuple[Floats, Floats]:
    """Of each column on those before it, as rows of the inverse Cholesky factor; and the weighted values.

    Rows that break a near relation lie far out in its metric, so drawing them in lets the relation show.
    """
    for is_last in (False, False, True):
        unit = standard / np.maximum(np.linalg.norm(standard, axis=1, keepdims=True), 1e-150)
        inverse = np.linalg.inv(np.linalg.cholesky(unit @ unit.T + RIDGE * np.eye(len(unit))))
        standard = standard if is_last else _drawn_in(standard, ((inverse @ unit) ** 2).sum(axis=0) ** 2)
    return inverse, standard


def _screened(block: Floats, is_target: Bools) -> Iterator[tuple[int, Ints]]:
    """Each target that the columns before it nearly explain, and those of them that weigh most."""
    if not is_target.any():
        return
    inverse, _ = _regressions(_standard(block)[0])
    most = min(MOST_INPUTS, block.shape[1] // 3)
    for at in np.flatnonzero(is_target & (inverse.diagonal()[1:] ** -2 < UNEXPLAINED)).tolist():
        if at:
            yield at, np.sort(np.argsort(-np.abs(inverse[at + 1, 1 : at + 1]), kind="stable")[:most])


def _fitted(values: Floats, slack: Floats) -> Relation | None:
    """Of the last column on the fewest others, if rounding accounts for what is left."""
    rows = np.flatnonzero(~np.isnan(values).any(axis=0))[: 2 * ENOUGH_ROWS]
    if len(rows) < max(FEWEST_ROWS, 2 * len(values)):
        return None
    standard, scales = _standard(values[:, rows])
    kept, count = _regressions(standard)[1], 0
    for _ in range(6):
        products = kept @ kept.T
        ridge = np.diag(1e-13 * products.diagonal()[:-1] + 1e-20)
        weights = np.append(np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1]), -1)
        errors = np.abs(weights @ standard)
        is_kept = errors <= WILD * _quantile(errors, 0.8) + 1e-9
        if count == (count := int(is_kept.sum())):
            break
        kept = standard[:, is_kept]
    allowed = (np.abs(weights[1:]) / scales) @ slack[:, rows] * standard[0] + 1e-7
    if (errors > allowed).mean() > 0.2 or not (found := _fewest(kept)):
        return None
    return Relation(found.columns, found.weights / scales[found.columns])


def _fewest(standard: Floats) -> Relation | None:
    """Adds inputs until the fit is about as good as with all, and then drops those that it can do without."""
    triangle = np.linalg.qr(standard.T, mode="r")[1:, 1:]
    rest, sizes = triangle.copy(), (triangle**2).sum(axis=0)
    # The full fit flatters itself, and what is dropped may have soaked up a little of the rounding.
    enough = max(3 * triangle[-1, -1] ** 2 / (1 - len(standard) / (standard.shape[1] + 1)), 1e-22 * sizes[-1])
    chosen: list[int] = []
    while (rest[:, -1] ** 2).sum() > enough:
        left = (rest[:, :-1] ** 2).sum(axis=0)
        is_new = left > 1e-18 * sizes[:-1] + 1e-20
        if not is_new.any():
            break
        gains = is_new * (rest[:, -1] @ rest[:, :-1]) ** 2 / np.where(is_new, left, 1)
        # Of copies, the first.
        chosen.append(best := int(np.argmax(is_new & (gains >= (1 - 1e-9) * gains.max()))))
        rest -= np.outer(rest[:, best], rest[:, best] @ rest / left[best])
    while chosen:
        own = np.linalg.qr(triangle[:, [*chosen, -1]], mode="r")
        inverse = np.linalg.inv(own[:-1, :-1])
        weights = inverse @ own[:-1, -1]
        losses = weights**2 / (inverse**2).sum(axis=1)
        if losses.min() + own[-1, -1] ** 2 > max(enough, 2 * own[-1, -1] ** 2):
            order = np.argsort(chosen)
            return Relation(np.append(np.array(chosen)[order], len(sizes) - 1), np.append(weights[order], -1))
        del chosen[int(losses.argmin())]
    return None
