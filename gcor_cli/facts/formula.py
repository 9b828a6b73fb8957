"""One column as a function of others, and the rows in which that fails."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.facts.values import MICROSECONDS_A_DAY

# A formula may fail in this share of the rows, and still be one.
MOST_EXCEPTIONS = 0.05
# Days from 1970, within which every date has its parts.
CALENDAR = 700_000

PARTS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "year": lambda times: times.dt.year(),
    "quarter": lambda times: times.dt.quarter(),
    "month": lambda times: times.dt.month(),
    "week": lambda times: times.dt.week(),
    "day of the year": lambda times: times.dt.ordinal_day(),
    "day": lambda times: times.dt.day(),
    "weekday": lambda times: times.dt.weekday(),
    "hour": lambda times: times.dt.hour(),
    "minute": lambda times: times.dt.minute(),
}
LOGS: dict[str, Callable[[Floats], Floats]] = {"log": np.log, "log1p": np.log1p}

type Slack = tuple[float, float]
"""How far a value may lie from the true one: so much, and so much more for each unit of its size."""


@dataclass(frozen=True)
class Formula:
    """Times are in days."""

    form: str
    """`sum`, `product`, or one of `LOGS` or `PARTS`."""
    columns: tuple[str, ...]
    """The left side, and then the inputs."""
    weights: tuple[float, ...]
    """For each input. A product's are powers."""
    constant: float
    """A product is multiplied by it, and a sum has it added."""
    slack: tuple[Slack, ...]
    is_temporal: tuple[bool, ...]

    @property
    def solvable(self) -> Sequence[str]:
        return self.columns[:1] if self.form in PARTS else self.columns

    def of(self, inputs: Sequence[Floats]) -> Floats:
        """Not finite where it is undefined."""
        if self.form in PARTS:
            return part_of(self.form, inputs[0])
        if self.form in LOGS:
            return self.weights[0] * LOGS[self.form](inputs[0])
        result = np.full(len(inputs[0]), self.constant, float)
        for values, weight in zip(inputs, self.weights, strict=True):
            if self.form == "sum":
                result += weight * values
            else:
                result *= values**weight
        return result

    @np.errstate(all="ignore")
    def judge(self, columns: Sequence[Floats]) -> tuple[Bools, Bools]:
        """The rows that can be judged, and those of them in which it fails."""
        left, *inputs = columns
        result = self.of(inputs)
        allowed, *slacks = (
            fixed + relative * np.abs(values)
            for values, (fixed, relative) in zip(columns, self.slack, strict=True)
        )
        for at, slack in enumerate(slacks if self.form not in PARTS else ()):
            if self.form == "sum":
                allowed += abs(self.weights[at]) * slack
            else:
                low, high = (
                    self.of([*inputs[:at], inputs[at] + step, *inputs[at + 1 :]]) for step in (-slack, slack)
                )
                below: Floats = np.abs(low - result)
                above: Floats = np.abs(high - result)
                allowed += np.fmax(np.fmax(below, above), 0)
        error = np.abs(left - result)
        is_judged = np.isfinite(error)
        return is_judged, is_judged & (error > allowed)

    def saved(self) -> str:
        """All but its columns."""
        members = [self.form, self.weights, self.constant, self.slack, [*map(int, self.is_temporal)]]
        return json.dumps(members, separators=(",", ":")).replace('"', "'")

    @classmethod
    def loaded(cls, columns: Sequence[str], text: str) -> Formula:
        """Raises a ValueError or a TypeError if `saved` did not write the text."""
        form, weights, constant, slack, is_temporal = json.loads(text.replace("'", '"'))
        formula = cls(
            form,
            tuple(columns),
            tuple(map(float, weights)),
            float(constant),
            tuple((float(fixed), float(relative)) for fixed, relative in slack),
            tuple(map(bool, is_temporal)),
        )
        is_known = form in ("sum", "product") or (form in {*LOGS, *PARTS} and len(columns) == 2)
        is_finite = np.isfinite([*formula.weights, formula.constant, *np.ravel(formula.slack)]).all()
        if not (
            is_known and is_finite and 1 < len(columns) == len(weights) + 1 == len(slack) == len(is_temporal)
        ):
            raise ValueError("a formula is not as it was written")
        return formula


def as_times(days: Floats) -> pl.Series:
    # To the millisecond, since a float of days may fall just short of a whole hour.
    milliseconds = np.round(np.where(np.abs(days) < CALENDAR, days, np.nan) * (MICROSECONDS_A_DAY / 1e3))
    return pl.Series(milliseconds, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))


def part_of(part: str, days: Floats) -> Floats:
    return PARTS[part](as_times(days)).cast(pl.Float64).to_numpy()
