"""From a rough relation to the formula that a person wrote: its left side, round numbers and slack."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.facts.formula import MOST_EXCEPTIONS, Formula
from gcor_cli.facts.sample import Sampled
from gcor_cli.facts.spell import UNITS_OF_TIME, digits

# How far a number may be moved to make it round, as a share of its size.
REACHES = (3e-2, 3e-3, 3e-4, 3e-5, 3e-6, 1e-7, 1e-9)
# A number with more digits than this is not round.
ROUND = 2
# Where rounding is allowed for, another row's value must be a miss at least so often: with round numbers,
# and with those that were free to fit.
SHARP, SHARPER = 0.85, 0.97
FEWEST_ROUNDED = 10
HIGHEST_POWER = 4


def drafted(form: str, columns: Sequence[Sampled], weights: Sequence[float], constant: float) -> Formula:
    return Formula(
        form,
        tuple(own.name for own in columns),
        tuple(map(float, weights)),
        float(constant),
        tuple(own.slack(False) for own in columns),
        tuple(own.is_temporal for own in columns),
    )


def is_round(formula: Formula) -> bool:
    weights = {*map(abs, formula.weights)} if formula.form == "sum" else set()
    # Several weights of two digits each could fit much.
    return sum(digits(own) ** 2 for own in weights) <= ROUND**2 and digits(formula.constant) <= ROUND


def as_sum(columns: Sequence[Sampled], weights: Floats, width: int) -> Formula | None:
    def demerits(left: int) -> tuple[float, ...]:
        own = [_simplest(weight, 3e-3) for weight in np.delete(-weights / weights[left], left).tolist()]
        is_a_date = columns[left].is_dated and not all(column.is_dated for column in columns)
        return is_a_date, max(map(digits, own)) > ROUND, min(own) < 0, -left

    left = min(range(len(columns)), key=demerits)
    # Of a pair, the later is the copy, unless the other way has the rounder numbers.
    sides = [1, 0] if len(columns) == 2 else [left]
    found = [_best(*_oriented("sum", columns, weights, side), width) for side in sides]
    return min(filter(None, found), key=lambda own: not is_round(own), default=None)


def as_product(columns: Sequence[Sampled], powers: Floats, width: int) -> Formula | None:
    fractional = [own for own in columns if not own.is_whole]

    def demerits(left: int) -> tuple[float, ...]:
        own = np.delete(-powers / powers[left], left)
        # Division leaves a mark: a fraction among whole numbers, or a long tail of digits.
        is_computed = fractional == [columns[left]] or columns[left].decimals > 4
        return np.abs(own - own.round()).max() > 0.1, not is_computed, own.min() < 0, -left

    draft, columns = _oriented("product", columns, powers, min(range(len(columns)), key=demerits))
    sixths = np.round(6 * np.array(draft.weights)) / 6
    # A multiple of one column is a sum.
    if sixths.tolist() == [1]:
        return None
    if (
        np.abs(sixths - draft.weights).max() > 0.05
        or not sixths.all()
        or np.abs(sixths).max() > HIGHEST_POWER
    ):
        return None
    return _best(replace(draft, weights=tuple(sixths.tolist())), columns, width)


def _oriented(
    form: str, columns: Sequence[Sampled], weights: Floats, left: int
) -> tuple[Formula, list[Sampled]]:
    ordered = [columns[left], *columns[:left], *columns[left + 1 :]]
    return drafted(
        form, ordered, np.delete(-weights / weights[left], left).tolist(), form == "product"
    ), ordered


def _simplest(number: float, reach: float) -> float:
    """The number with the fewest digits, of those within this share of it."""
    if not 1e-100 < abs(number) < 1e100:
        return 0
    for unit in UNITS_OF_TIME:
        if abs(abs(number) - unit) <= min(reach, 1e-4) * unit:
            return unit if number > 0 else -unit
    for places in range(12):
        divided = [1 / float(f"{1 / number:.{places}e}")] * (abs(number) < 1)
        for own in (float(f"{number:.{places}e}"), *divided):
            if abs(own - number) <= reach * abs(number):
                return own
    return number


def _roundings(draft: Formula, numbers: Sequence[Floats]) -> Iterator[Formula]:
    """The roundest first."""
    is_sum = draft.form == "sum"
    ladder = (tuple(_simplest(own, reach) for own in draft.weights) for reach in REACHES)
    for weights in dict.fromkeys(ladder) if is_sum else [draft.weights]:
        formula = replace(draft, weights=weights)
        with np.errstate(all="ignore"):
            rests = numbers[0] - formula.of(numbers[1:]) if is_sum else numbers[0] / formula.of(numbers[1:])
        if not all(weights) or not len(rests := np.sort(rests[np.isfinite(rests)])):
            continue
        middle = float(rests[len(rests) // 10 : len(rests) - len(rests) // 10].mean())
        if is_sum:
            constants = [0, *(float(f"{middle:.{places}e}") for places in range(10))]
        else:
            constants = [_simplest(middle, reach) for reach in REACHES]
        # No formula holds with a constant that nearly all the rows put higher, or lower.
        low, high = rests[[len(rests) // 10, -1 - len(rests) // 10]] + 1e-9 * abs(middle) * np.array([-1, 1])
        likely = [
            own for own in dict.fromkeys(constants) if low - 1e-9 * is_sum <= own <= high + 1e-9 * is_sum
        ]
        yield from (replace(formula, constant=own) for own in likely[:3])


def _best(draft: Formula, columns: Sequence[Sampled], width: int) -> Formula | None:
    return tightest(list(_roundings(draft, [own.numbers for own in columns])), columns, width)


def tightest(drafts: Sequence[Formula], columns: Sequence[Sampled], width: int) -> Formula | None:
    """The draft that holds with the least slack, if that is beyond chance among `width` columns.

    It may be exact; or rounded, with whole inputs taken as exact; or rounded in every column.
    """
    numbers = [own.numbers for own in columns]
    slacks = (
        tuple(own.slack(tier > (at > 0 and own.is_whole)) for at, own in enumerate(columns))
        for tier in range(3)
    )
    for tier, (left, *inputs) in enumerate(dict.fromkeys(slacks)):
        # Two roundings of one number are never a whole step apart.
        slack = (left, *((float(f"{0.998 * fixed:.3g}"), relative) for fixed, relative in inputs))
        best, fewest = None, np.inf
        for draft in drafts:
            is_judged, is_wrong = (formula := replace(draft, slack=slack)).judge(numbers)
            wrong = int(is_wrong.sum())
            # More digits must mend most of the misses.
            if wrong <= MOST_EXCEPTIONS * np.count_nonzero(is_judged) and wrong < fewest / 2:
                best, fewest = formula, wrong
            if not fewest:
                break
        if best:
            # Half a unit of a whole input is much slack, within which a curve can pass for a line.
            is_loose = any(
                own.is_whole and fixed for own, (fixed, _) in zip(columns[1:], inputs, strict=True)
            )
            is_bent = (best.form == "sum" and digits(best.constant) > ROUND) or fewest > len(numbers[0]) / 100
            return (
                best
                if not (is_loose and is_bent) and _is_beyond_chance(best, numbers, width, tier > 0)
                else None
            )
    return None


def _is_beyond_chance(formula: Formula, numbers: Sequence[Floats], width: int, is_rounded: bool) -> bool:
    """Giving any one column the values of other rows must break it, far more than it is broken now."""
    is_judged, is_wrong = formula.judge(numbers)
    numbers, wrong = [own[is_judged] for own in numbers], np.count_nonzero(is_wrong)
    # Free numbers can fit as many distinct rows.
    free = [
        own for own in (*(formula.weights if formula.form == "sum" else ()), formula.constant) if digits(own)
    ]
    distinct = len(np.unique(sum(own * np.sqrt(at + np.pi) for at, own in enumerate(numbers))))
    if distinct < 2 + sum(1 + min(digits(own), 3) for own in free):
        return False
    rolled = [np.roll(own, 1) for own in numbers]
    broken = [
        np.count_nonzero(formula.judge([*numbers[:at], own, *numbers[at + 1 :]])[1])
        for at, own in enumerate(rolled)
    ]
    return bool(
        broken[0] >= 10 * wrong + 5 + len(free) + log(width) * min(len(numbers) - 1, 3)
        and min(broken) >= 2 * wrong + 3
        and (not is_rounded or _is_sharp(formula, numbers))
    )


def _is_sharp(formula: Formula, numbers: Sequence[Floats]) -> bool:
    """Whether the slack is slight beside the left side's spread. If not, a mere trend would fit within it."""
    left, *inputs = numbers
    wider = replace(formula, slack=tuple((2 * fixed, 2 * relative) for fixed, relative in formula.slack))
    others = np.roll(left, 1)
    misses = int(wider.judge([others, *inputs])[1].sum()) / max(int((others != left).sum()), 1)
    return len(np.unique(left)) >= FEWEST_ROUNDED and misses >= (SHARP if is_round(formula) else SHARPER)
