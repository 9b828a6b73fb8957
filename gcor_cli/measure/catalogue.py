"""Every `--measure`, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gcor_cli.arrays import Floats
from gcor_cli.measure.scores import Estimate, Scores
from gcor_cli.settings import Measure

Formula = Callable[[Scores, Estimate], Floats]


@dataclass(frozen=True)
class Definition:
    title: str
    forward: Formula
    backward: Formula | None = None
    """From y to x, if the measure has a direction."""
    diagonal: float = 1


MEASURES: dict[Measure, Definition] = {
    "gcor": Definition("gCor", lambda _, estimate: estimate.gcor()),
    "pred": Definition(
        "Pred", lambda _, estimate: estimate.pred_xy(), lambda _, estimate: estimate.pred_yx()
    ),
    "distance": Definition("Distance", lambda _, estimate: np.sqrt(1 - estimate.gcor() ** 2), diagonal=0),
}
