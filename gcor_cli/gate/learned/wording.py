"""Saying what went wrong with a batch, and what is usual."""

from collections.abc import Callable

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.gate.learned.series import Key, known


@frozen
class Breach:
    key: Key
    past: Floats
    value: float
    low: float
    high: float

    @property
    def excess(self) -> float:
        return max(self.low - self.value, self.value - self.high)

    def usually(self, spell: Callable[[float], str]) -> str:
        ends = dict.fromkeys(spell(float(end(known(self.past)))) for end in (np.min, np.max))
        return f"usually {' to '.join(ends)}"


@frozen
class Cause:
    name: str
    x: str | None
    y: str | None
    message: str
    breach: Breach | None = None
    is_warning: bool = False


TITLES = {
    "rows": "rows",
    "duplicates": "share of rows that repeat another",
    "missing": "share missing",
    "unreadable": "share unreadable",
    "commonest": "share of the commonest value",
    "small": "power of ten of the small values",
    "large": "power of ten of the large values",
    "repeats": "share of values that repeat another",
    "strength": "strength of the relation",
    "trend": "direction of the relation",
    "above": "which column is the greater",
    "exceptions": "share of rows that break the lookup",
    "copy": "whether they are copies",
}
OF_SHARES = {
    "duplicates": ("duplicates", "{} of the rows are duplicates"),
    "missing": ("missing", "{} missing"),
    "unreadable": ("unreadable", "{} unreadable"),
    "commonest": ("default", "one value fills {} of the rows"),
    "repeats": ("key", "no longer a key, with {} repeats"),
}


def of_column(breach: Breach) -> Cause:
    """Or of the whole batch."""
    statistic, x, _ = breach.key
    if statistic == "rows":
        name, text = "rows", f"{breach.value:,.0f} rows, {breach.usually('{:,.0f}'.format)}"
    elif statistic in OF_SHARES:
        name, template = OF_SHARES[statistic]
        text = f"{template.format(percent(breach.value))}, {breach.usually(percent)}"
    else:
        powers = breach.value - float(np.median(known(breach.past)))
        factor = float(f"{10 ** min(abs(powers), 300):.1g}")
        way = "larger" if powers > 0 else "smaller"
        name, text = "scale", f"its {statistic} values are about {factor:,g} times {way} than usual"
    return Cause(name, x, None, text if x is None else f"{x!r}: {text}", breach)


def of_pair(breach: Breach, suspect: str | None = None, others: int = 0) -> Cause:
    statistic, x, y = breach.key
    first, other = (x, y) if suspect == x else (y, x)
    if statistic == "copy":
        name, text = "copy", f"now a copy of {other!r}"
    elif statistic == "exceptions":
        lookup = f"the lookup from {x!r} to {y!r}"
        name, text = (
            "lookup",
            f"{lookup} is broken in {percent(breach.value)} of rows, {breach.usually(percent)}",
        )
    elif statistic == "trend":
        now, before = ("rises", "fall") if breach.value > 0 else ("falls", "rise")
        name, text = "turned", f"now {now} with {other!r}, and used to {before}"
    elif statistic == "above":
        now, before = ("above", "below") if (breach.value > 0) == (first == y) else ("below", "above")
        name, text = "swapped", f"now {now} {other!r}, and used to be {before} it; they may be swapped"
    else:
        usual = breach.usually("{:.2f}".format)
        name, text = "weakened", f"its relation with {other!r} has weakened to {breach.value:.2f}, {usual}"
    rest = f"; {others:,} more of its relations broke too" if others else ""
    return Cause(name, first, other, f"{first!r}: {text}{rest}", breach)


def percent(share: float) -> str:
    if 0 < share < 0.0095:
        return f"{np.format_float_positional(100 * share, 1, fractional=False)}%"
    return f"{share:.0%}"
