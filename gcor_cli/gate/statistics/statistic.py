"""What every statistic has. Its docstring is its line in docs/statistics.md."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.facts.values import Values
from gcor_cli.gate.limits import SURPRISE
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.sample.ranks import Ranked, Sample
from gcor_cli.gate.sample.source import Batched
from gcor_cli.gate.series import Key, Series

UP, DOWN, BOTH = 1, -1, 0
STRICT = 0.4
FLAT = ("numeric", "temporal", "categorical")


class Scale(NamedTuple):
    """To where a statistic's noise is even, and back."""

    even: Callable[[Floats], Floats]
    natural: Callable[[Floats], Floats]
    bounds: tuple[float, float]


SHARE = Scale(
    lambda share: 2 * np.arcsin(np.sqrt(share.clip(0, 1))),
    lambda angle: np.sin(angle.clip(0, np.pi) / 2) ** 2,
    (0, 1),
)
SIZE = Scale(
    lambda size: np.log(np.maximum(size, 1e-300)), lambda log: np.exp(np.minimum(log, 700)), (0, np.inf)
)
PLAIN = Scale(np.asarray, np.asarray, (-np.inf, np.inf))


class Measured(NamedTuple):
    """For each batch."""

    values: Floats
    evidence: Floats
    """How many rows the value rests on."""


class Members(NamedTuple):
    """A small set for each batch: a row of `values` for each of the `names`."""

    names: Sequence[str]
    values: Floats
    evidence: Floats
    spelt: Mapping[str, str] = frozendict()
    """The text that each name is a hash of."""


@frozen
class Breach:
    """A value beyond its limits, in the statistic's own units."""

    key: Key
    value: float
    forecast: float
    low: float
    high: float
    past: Floats
    excess: float
    """Its distance from the forecast, in allowances."""
    anchor: float | None = None
    """Where it started from, if it has crept."""
    examples: Sequence[str] = ()
    """Values from the table."""
    twin: str | None = None
    """The column that it has become a copy of."""

    def usually(self, spell: Callable[[float], str]) -> str:
        if self.anchor is not None:
            return f"having crept from {spell(self.anchor)}"
        # A rhythm, or a bad batch in the history, can put a value that fails within the range of the past.
        if self.past.min() <= self.value <= self.past.max():
            return f"where about {spell(self.forecast)} was expected"
        return "usually " + " to ".join(
            dict.fromkeys(spell(float(end(self.past))) for end in (np.min, np.max))
        )

    @property
    def growth(self) -> float:
        """The logarithm of how many times the forecast it is."""
        return float(SIZE.even(np.array(self.value)) - SIZE.even(np.array(self.forecast)))

    def times(self, more: str = "larger", less: str = "smaller") -> str:
        factor = float(np.exp(min(abs(self.growth), 700)))
        factor = float(f"{factor:.{1 if factor > 9.5 else 2}g}")
        return f"about {factor:,g} times {more if self.growth > 0 else less}"


class Statistic:
    name: str
    title: str
    cause: str
    """What a finding calls the fault."""
    phrase: str
    """For a share: the start of its sentence."""
    reveals = ""
    """What its history tells of the values, if anything."""
    scale, direction = SHARE, UP
    least: float | None = None
    """The least change that matters, on the even scale. With None, the rule does not judge it."""
    least_new: float | None = None
    """For a share that has always been 0: the least that matters then."""
    surprise = SURPRISE
    warns_below = -np.inf
    harm = 0
    """The direction in which a change is only ever bad, so that it must not build up slowly either."""
    patience = 1.0
    """What its past errors count for in that direction. An exact count gets `STRICT`."""
    suits_moving = True
    """Whether it means anything for a column that follows the batch, as a counter does."""
    suits_trending = False
    """If not, whether it does for a price or an index that climbs from batch to batch."""
    has_rhythm = False
    is_sought = False
    """Whether it is followed only where a search has found it to hold."""
    in_check = in_diff = True

    def suits(self, are_moving: Sequence[bool]) -> bool:
        return self.suits_moving or not any(are_moving)

    def noise(self, evidence: Floats, forecast: Floats) -> Floats:
        return 1 / np.sqrt(np.maximum(evidence, 1e-9))

    def unit(self, evidence: Floats, past: Floats) -> Floats | float:
        """What `least` is a multiple of."""
        return 1

    def needs_batches(self, is_moving: bool) -> bool:
        """Whether it depends on how long a batch is, so that the parts of one table cannot teach it."""
        return False

    def most_telling(self, breaches: Sequence[Breach]) -> Breach:
        """Of a column's, the first of which is of this statistic."""
        return breaches[0]

    def sentence(self, breach: Breach) -> str:
        return f"{self.phrase.format(percent(breach.value))}, {breach.usually(percent)}"

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        """Said of the `first` column, which is the suspect."""
        raise NotImplementedError


class OfTable(Statistic):
    def measure(self, batched: Batched) -> Measured:
        raise NotImplementedError


class OfColumn(Statistic):
    kinds: Collection[str] = ("numeric",)

    def measure(self, column: Sampled) -> Measured | None:
        raise NotImplementedError

    def is_worth_following(self, column: Sampled) -> bool:
        """For one that `is_sought`."""
        return True


class OfPair(Statistic):
    is_sought = True

    def measure(self, x: Ranked, y: Ranked, sample: Sample) -> Measured | None:
        raise NotImplementedError


class OfSeveral(Statistic):
    """Of two or more columns together. None of them is more to blame than the others."""

    is_sought = True

    def found(self, batched: Batched, past: Series, moving: Sequence[str]) -> Iterator[Key]:
        """What is worth following, beside what the `past` has. The `moving` columns follow the batch."""
        raise NotImplementedError

    def measure(self, key: Key, columns: Sequence[Values], batched: Batched) -> Measured | None:
        raise NotImplementedError

    def require_sound(self, key: Key) -> None:
        """Raises a ValueError or a TypeError for a key that a damaged file holds."""


class Memory(Statistic):
    """A small set that a baseline keeps of a column, for a `Compared` to use."""

    kinds: Collection[str]

    def measure(self, column: Sampled, held: Collection[str], salt: str) -> Members | None:
        """It includes the members that the baseline has `held`."""
        raise NotImplementedError

    def remembered(self, now: Members, is_held: Bools) -> Floats:
        """The values that may be saved, and NaN for the rest."""
        raise NotImplementedError

    def accepted(self, old: Floats, held: Floats, has_misled: bool) -> Floats:
        """A member's history, once the values that were `held` aside are the new normal."""
        return np.asarray(np.fmin(old, held))


class Compared(Statistic):
    """How a batch's set differs from those before it."""

    memory: Memory

    def compare(self, before: Floats, now: Floats, rows: float) -> float:
        """`before` has a row for each member and a column for each earlier batch. There may be none."""
        raise NotImplementedError

    def culprits(self, before: Floats, now: Floats) -> Floats:
        """How much each member adds."""
        return np.zeros(len(now))


def rounded(sizes: Floats, step: float) -> Floats:
    """From logarithms, in steps, so that a baseline gives no value away."""
    return SIZE.natural(np.round(sizes / step) * step)


def step_within(width: Floats) -> Floats:
    """A power of two that is about an eighth of `width`."""
    return np.asarray(np.exp2(np.ceil(np.log2(np.maximum(width, 1e-300) / 8))))


def percent(share: float) -> str:
    if 0 < share < 0.0095:
        return f"{np.format_float_positional(100 * share, 1, fractional=False)}%"
    return f"{share:.0%}"


def amount(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}" if abs(number) < 1e6 else f"{number:.3g}"
