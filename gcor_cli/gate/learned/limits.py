"""How far each statistic may go, given its history.

Faults break things, while seasons only move them. So most limits lie on one side only, beyond the worst value
seen by a margin. The margin is the greatest of a fixed step, the history's own spread, and sampling noise.
"""

from dataclasses import field
from functools import cached_property

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.gate.learned.series import ROWS, Key, Series, known

Limits = tuple[Floats | float, Floats | float]
"""The least and the greatest value that pass, for each batch that is judged."""

OPEN: Limits = (-np.inf, np.inf)
# With fewer real batches than this, the fixed steps are longer.
FEW_BATCHES, LENIENCE = 4, 1.3
RECENT_BATCHES = 14
STRONG, MODERATE = 0.5, 0.25


@frozen
class Yardstick:
    series: Series
    parts: int
    rows: Floats
    """Of each batch that is judged."""
    caution: float = 1.0
    """Lengthens every margin, where many groups each have a chance of a false alarm."""
    slack: Series = field(default_factory=dict)
    """What to add to a share's limit in each batch."""

    @cached_property
    def usual_rows(self) -> float:
        rows = known(self.series[ROWS])
        return float(np.median(rows[rows > 0])) if rows.any() else float(np.median(self.rows))

    @cached_property
    def shrinkage(self) -> Floats:
        """How many times smaller than usual each batch is, and at least 1."""
        return np.maximum(self.usual_rows / np.maximum(self.rows, 1), 1)

    @cached_property
    def lenience(self) -> float:
        return self.caution * (LENIENCE if len(self.series[ROWS]) - self.parts < FEW_BATCHES else 1)

    def limits(self, key: Key, evidence: Floats, is_moving: bool) -> Limits:
        past = known(self.series.get(key, np.empty(0)))
        if not len(past):
            return OPEN
        evidence = np.maximum(evidence, 1)
        # What a few appended batches brought may be an accident.
        is_settled = len(past) >= min(FEW_BATCHES, len(self.series[ROWS]))
        # So short a history is itself as noisy as the batch.
        if key.statistic == "strength" and len(past) < FEW_BATCHES:
            evidence = evidence / (1 + 2 / len(past))
        match key.statistic:
            case "rows":
                return self._fewest_rows(), np.inf
            case "missing":
                step = max(0.1, np.median(past) + 0.25 - past.max()) if past.any() else 0.1
                return -np.inf, self._share(past, evidence, step) + self.slack.get(key, 0)
            case "unreadable":
                return -np.inf, self._share(past, evidence, 0.02)
            case "duplicates":
                # Rows that are equal by chance grow with the batch.
                growth = np.maximum(evidence / self.usual_rows / (1 - np.median(past) + 1e-6), 1)
                limit = self._share(past, evidence, min(0.05 + 2 * past.max(), 0.2))
                return -np.inf, limit + past.max() * (growth - 1)
            case "commonest":
                # A column that follows the batch takes fewer values in a shorter one.
                step = min(0.06 + 0.55 * past.max(), 0.3)
                room = past.max() * (2 * self.shrinkage - 1) if is_moving else 0
                limit = self._share(past, evidence, step / self.lenience * self.caution)
                return -np.inf, np.maximum(limit, 0.2) + room
            case "small" | "large" if not is_moving:
                margin = self._margin(past, 0.9 if key.statistic == "large" else 1.1)
                return past.min() - margin, past.max() + margin
            case "repeats" if past.max() <= 0.01 and is_settled:
                return -np.inf, self._rare(key, past, evidence, 2)
            case "exceptions" if past.max() <= 0.02 and is_settled:
                return -np.inf, self._rare(key, past, evidence, 1)
            case "strength" if np.median(past) >= STRONG and is_settled:
                return self._least_strength(past, evidence, 0.3 if is_moving else 0.12), np.inf
            case "strength" if past.min() >= MODERATE and is_settled and not is_moving:
                return past.min() - self._margin(past, past.min() / 2, 4 / np.sqrt(evidence)), np.inf
            case "trend" | "above" if not is_moving and is_settled:
                return (0, np.inf) if past.min() > 0 else (-np.inf, 0) if past.max() < 0 else OPEN
        return OPEN

    def _margin(self, past: Floats, step: float, noise: Floats | float = 0) -> Floats:
        """A smaller batch also covers less time, so that it averages less out."""
        spread = 1.25 * np.abs(past - np.median(past)).mean() * (1.5 + 8 / len(past))
        margin: Floats = np.maximum(
            step * self.lenience, self.caution * np.hypot(spread * self.shrinkage**0.35, noise)
        )
        return margin

    def _share(self, past: Floats, evidence: Floats, step: float) -> Floats:
        likely = np.clip(past.max(), 2 / evidence, 0.5)
        limit: Floats = past.max() + self._margin(past, step, 4 * np.sqrt(likely * (1 - likely) / evidence))
        return limit

    def _rare(self, key: Key, past: Floats, evidence: Floats, power: int) -> Floats:
        """For what never or hardly ever happened. Repeats by chance grow as the square of the rows."""
        rows = np.nan_to_num(self.series[ROWS], nan=self.usual_rows)[~np.isnan(self.series[key])]
        exposure = self.rows**power / (rows**power).sum()
        growth = np.maximum(self.rows / self.usual_rows, 1)
        unseen = self.caution * (0.5 + 3 * exposure) / evidence
        counted = past.mean() + 4 * np.sqrt(past.mean() / evidence) + past.any() / evidence
        limit: Floats = unseen + self.lenience * growth * np.maximum(1.5 * past.max(), counted)
        return limit

    def _least_strength(self, past: Floats, evidence: Floats, step: float) -> Floats:
        """On the scale of the root of what is unexplained, noise is much the same at any strength."""
        roots = np.sqrt(1 - past)
        # Even a relation that swings widely keeps three quarters of its strength.
        collapsed = min(0.76 * np.median(past), 0.9 * past.min())
        longest = self.lenience * self.shrinkage**0.35 * (np.sqrt(1 - collapsed) - roots.max())
        margin = np.minimum(self._margin(2 * roots, step), np.maximum(longest, step - 0.12))
        limit: Floats = 1 - (roots.max() + np.maximum(margin, 2 * self.caution / np.sqrt(evidence))) ** 2
        return limit

    def _fewest_rows(self) -> float:
        rows = known(self.series[ROWS][self.parts :])
        if len(rows) < 2:
            return -np.inf
        # A table that has grown is held to its recent size.
        if len(rows) >= 2 * RECENT_BATCHES and rows[-RECENT_BATCHES:].min() > rows[:RECENT_BATCHES].max():
            rows = rows[-RECENT_BATCHES:]
        least = float(rows.min())
        share = np.clip(0.5 * np.median(rows) / max(least, 1), 0.6, 0.75) ** (
            self.lenience * (1 + 1 / len(rows))
        )
        return min(float(least * share), least - 3 * self.caution * least**0.5)
