"""Finding formulas. A product, a ratio or a power is a sum of logarithms."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import isclose

import numpy as np

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.facts.formula import LOGS, MOST_EXCEPTIONS, PARTS, Formula, part_of
from gcor_cli.facts.linear import relations
from gcor_cli.facts.rounding import HIGHEST_POWER, as_product, as_sum, drafted, tightest
from gcor_cli.facts.sample import Sampled
from gcor_cli.facts.spell import BASES

# A guess at a logarithm or a switch is tried on so many rows first, and must fit most of them.
PROBES, MOST_PROBES = 12, 0.7
GUESSES = 3
FEWEST_MENDED = 3


def find_formulas(sample: Sequence[Sampled], target: str | None = None) -> list[Formula]:
    """The simplest first. With a `target`, only the sums and products that have it."""
    columns = [own for own in sample if own.has_numbers and _varies(own.numbers)]
    if len(columns) < 2 or (target and target not in (own.name for own in columns)):
        return []
    values = np.array([own.numbers for own in columns])
    fixed, relative = np.array([own.slack(True) for own in columns]).T[:, :, None]
    slack = fixed + relative * np.abs(values)
    with np.errstate(all="ignore"):
        is_sized = (values != 0) & ~np.array([[own.is_dated] for own in columns])
        sizes = np.where(is_sized, np.abs(values), np.nan)
        found = list(_switched(columns, values))
        found += [] if target else [*_logarithms(columns, values, slack), *_parts(columns, values)]
    is_target = np.array([own.name == target for own in columns])
    for view, own_slack, settle in ((values, slack, as_sum), (np.log(sizes), slack / sizes, as_product)):
        # A column that is computed has the gaps of all its inputs.
        order = np.lexsort((np.isnan(view).sum(axis=1), is_target))
        for _ in range(2):
            misfits: list[int] = []
            for places, weights in relations(view[order], own_slack[order], len(order) - 1 if target else 0):
                rising = np.argsort(order[places])
                found.append(
                    settle([columns[at] for at in order[places][rising]], weights[rising], len(columns))
                )
                # A column's own logarithm can stand in for it in a rough product, with an absurd power.
                is_absurd = np.abs(weights[:-1]) > HIGHEST_POWER * np.abs(weights[-1])
                misfits += places[:-1][is_absurd].tolist() * (settle is as_product and not found[-1])
            if not misfits:
                break
            order = np.delete(order, misfits)
    wanted = [own for own in dict.fromkeys(found) if own and (target is None or target in own.solvable)]
    wanted = [_completed(own, columns, values) for own in wanted]
    wanted = [own for own in wanted if not any(_lacks_terms(own, other) for other in wanted)]
    return sorted(wanted, key=lambda own: (len(own.columns), own.form != "sum"))


def _terms(formula: Formula) -> dict[str, float]:
    return dict(zip(formula.columns, (-1, *formula.weights), strict=True))


def _lacks_terms(short: Formula, full: Formula) -> bool:
    """A sum that leaves out a small term may pass for a rounded one."""
    if short.form != "sum" or full.form != "sum" or not {*short.columns} < {*full.columns}:
        return False
    scales = [_terms(full)[name] / weight for name, weight in _terms(short).items()]
    return all(isclose(own, scales[0], rel_tol=0.1) for own in scales)


def _completed(formula: Formula, columns: Sequence[Sampled], values: Floats) -> Formula:
    """A sum's exceptions may be just the rows in which one more term is not zero."""
    place = {own.name: at for at, own in enumerate(columns)}
    own = [place[name] for name in formula.columns]
    is_wrong = formula.judge(list(values[own]))[1]
    if formula.form != "sum" or is_wrong.sum() < FEWEST_MENDED:
        return formula
    rest = (values[own[0]] - formula.of(list(values[own[1:]])))[is_wrong]
    mended = np.array([np.isclose(values[:, is_wrong], sign * rest, 0.02).sum(axis=1) for sign in (1, -1)])
    mended[:, own] = 0
    side, term = np.unravel_index(mended.argmax(), mended.shape)
    if 2 * mended.max() < len(rest):
        return formula
    order = np.argsort(places := np.array([*own, term]))
    weights = np.array([-1, *formula.weights, -1 if side else 1], float)
    fuller = as_sum([columns[at] for at in places[order].tolist()], weights[order], len(columns))
    if not fuller or fuller.judge([values[place[name]] for name in fuller.columns])[1].sum() >= len(rest):
        return formula
    return _completed(fuller, columns, values)


def _varies(numbers: Floats) -> bool:
    return bool(np.fmax.reduce(numbers) > np.fmin.reduce(numbers))


def _probes(values: Floats) -> Iterator[tuple[int, Ints]]:
    """For each column, some rows in which it is neither missing nor zero."""
    for at, own in enumerate(np.abs(values) > 0):
        yield at, np.flatnonzero(own)[:PROBES]


def _logarithms(columns: Sequence[Sampled], values: Floats, slack: Floats) -> Iterator[Formula | None]:
    forms, weights = list(LOGS), np.array([sign * base for base in BASES for sign in (1, -1)])
    for left, rows in _probes(values):
        # Whole numbers are seldom logarithms, and their slack lets anything fit.
        if columns[left].is_whole:
            continue
        logs = np.array([LOGS[form](values[:, rows]) for form in forms])
        errors = np.abs(weights[:, None, None, None] * logs - values[left, rows])
        allowed = slack[left, rows] + slack[:, rows] / np.abs(values[:, rows]) + 1e-6
        is_near = (errors <= allowed) & np.isfinite(allowed)
        guesses: list[list[int]] = np.argwhere(is_near.sum(axis=3) > MOST_PROBES * len(rows)).tolist()
        closest = sorted(guesses, key=lambda at: np.sort(errors[tuple(at)])[len(rows) // 2])
        fitting = []
        for weight, form, x in [own for own in closest if own[2] != left][:GUESSES]:
            pair = [columns[left], columns[x]]
            if formula := tightest([drafted(forms[form], pair, [weights[weight]], 0)], pair, len(columns)):
                fitting.append((formula.judge([own.numbers for own in pair])[1].sum(), formula))
        if fitting:
            yield min(fitting, key=lambda own: own[0])[1]


def _switched(columns: Sequence[Sampled], values: Floats) -> Iterator[Formula | None]:
    """Products with a column of 0, 1 and −1, which has no logarithm to speak of."""
    switches = np.flatnonzero(~((values != 0) & (np.abs(np.abs(values) - 1) > 0)).any(axis=1))
    for left, rows in _probes(values) if len(switches) else ():
        if not (values[left] <= 0).any():
            continue
        own, least = np.abs(values[:, rows]), MOST_PROBES * len(rows)
        is_equal = (np.abs(own - own[left]) <= 1e-6 * own[left]).sum(axis=1) > least
        is_equal[left] = False
        on = switches[((own[switches] == 1).sum(axis=1) > least) & (switches != left)]
        guesses = []
        for x in np.flatnonzero(is_equal)[: 10 * GUESSES].tolist() if len(on) else ():
            wrong = (np.abs(values[on] * values[x] - values[left]) > 1e-6 * np.abs(values[left])).sum(axis=1)
            if wrong.min() <= MOST_EXCEPTIONS * values.shape[1] and on[wrong.argmin()] != x:
                guesses.append((int(wrong.min()), sorted([int(on[wrong.argmin()]), x])))
        if guesses:
            trio = [columns[at] for at in (left, *min(guesses)[1])]
            yield tightest([drafted("product", trio, [1, 1], 1)], trio, len(columns))


def _parts(columns: Sequence[Sampled], values: Floats) -> Iterator[Formula | None]:
    for date, part in product([own for own in columns if own.is_dated], PARTS):
        rows = np.flatnonzero(~np.isnan(date.numbers))[: 10 * PROBES]
        if not len(rows) or not _varies(parts := part_of(part, date.numbers[rows])):
            continue
        errors = np.abs(values[:, rows] - parts)
        for left in np.flatnonzero((errors == 0).sum(axis=1) > 4 * (errors > 0).sum(axis=1)).tolist():
            pair = [columns[left], date]
            formula = drafted(part, pair, [1], 0)
            # A part is never rounded.
            yield formula if tightest([formula], pair, len(columns)) == formula else None
