"""A formula as a person would write it."""

from collections.abc import Sequence
from fractions import Fraction
from math import isclose, log

from gcor_cli.facts.formula import LOGS, PARTS, Formula

UNITS_OF_TIME = {
    1 / 365.25: "years",
    1 / 7: "weeks",
    1: "days",
    24: "hours",
    1440: "minutes",
    86_400: "seconds",
}
BASES = {1: "log", 1 / log(10): "log10", 1 / log(2): "log2"}
POWERS = {1: "{}", 2: "{}²", 3: "{}³", 0.5: "√{}"}


def spelt(formula: Formula, with_values: bool = True) -> str:
    left, *inputs = formula.columns
    if formula.form in PARTS:
        return f"{left} = the {formula.form} of {inputs[0]}"
    if formula.form in LOGS:
        [weight] = formula.weights
        name = BASES.get(abs(weight), f"{_number(abs(weight))} × log")
        return f"{left} = {'−' * (weight < 0)}{name}({'1 + ' * (formula.form == 'log1p')}{inputs[0]})"
    numbers = {abs(formula.constant), *(map(abs, formula.weights) if formula.form == "sum" else ())}
    if not with_values and not numbers <= {0, 1}:
        return f"{left} follows from {', '.join(inputs)}"
    return f"{left} = {_sum(formula) if formula.form == 'sum' else _product(formula)}"


def digits(number: float) -> int:
    """How many a person must read: of it, or of what it divides by. 0 and 1 need none."""
    if abs(number) in (0, 1):
        return 0
    return 1 if abs(number) in UNITS_OF_TIME else min(_digits(number), _digits(1 / number))


def _digits(number: float) -> int:
    return len(f"{abs(number):.12e}".partition("e")[0].replace(".", "").rstrip("0"))


def _number(number: float) -> str:
    return f"{number:.12g}"


def _is_a_divisor(factor: float) -> bool:
    return (
        factor < 1 and _digits(1 / factor) <= _digits(factor) and isclose(1 / factor, round(1 / factor))
    ) or (_digits(1 / factor) < _digits(factor) - 2)


def _scaled(factor: float, text: str) -> str:
    if factor == 1:
        return text
    return f"{text} / {_number(1 / factor)}" if _is_a_divisor(factor) else f"{_number(factor)} × {text}"


def _joined(terms: Sequence[tuple[float, str]]) -> str:
    """Those that are added come first."""
    text = "".join(
        f" {'−' if sign < 0 else '+'} {term}" for sign, term in sorted(terms, key=lambda term: term[0] < 0)
    )
    return text[3:] if text.startswith(" +") else f"−{text[3:]}"


def _sum(formula: Formula) -> str:
    terms, constant = list(zip(formula.weights, formula.columns[1:], strict=True)), formula.constant
    sizes, unit = {abs(weight) for weight in formula.weights}, ""
    is_left_a_time, *are_times = formula.is_temporal
    if all(are_times) and not is_left_a_time and len(sizes) == 1 and min(sizes) in UNITS_OF_TIME:
        terms, unit = [(1, _joined(terms))], f", in {UNITS_OF_TIME[min(sizes)]}"
    elif len(sizes) == 1 and len(terms) > 1 and sizes != {1}:
        terms = [(1, _scaled(min(sizes), f"({_joined(terms)})"))]
    else:
        terms = [(weight, _scaled(abs(weight), name)) for weight, name in terms]
    if any(formula.is_temporal) and not unit and (constant or not all(formula.is_temporal)):
        dates = is_left_a_time - sum(
            own for own, is_time in zip(formula.weights, are_times, strict=True) if is_time
        )
        unit = ", in days" + " since 1970" * bool(dates and constant)
    return _joined([*terms, *[(constant, _number(abs(constant)))] * bool(constant)]) + unit


def _product(formula: Formula) -> str:
    above, below = (
        [
            POWERS.get(abs(power), f"{{}}^({Fraction(abs(power)).limit_denominator(6)})").format(name)
            for name, power in zip(formula.columns[1:], formula.weights, strict=True)
            if power * side > 0
        ]
        for side in (1, -1)
    )
    size = abs(formula.constant)
    if size != 1 and above and _is_a_divisor(size):
        below.append(_number(1 / size))
    elif size != 1 or not above:
        above.insert(0, _number(size))
    divisor = f" / ({' × '.join(below)})" if below[1:] else "".join(f" / {own}" for own in below)
    return "−" * (formula.constant < 0) + " × ".join(above) + divisor
