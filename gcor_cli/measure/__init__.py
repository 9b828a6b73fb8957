"""Cell counts in, scores out. Pure, and vectorised over the pairs of a tile (docs/method.md)."""

from gcor_cli.measure.catalogue import MEASURES, RAW_MEASURES, level_trend
from gcor_cli.measure.interval import interval
from gcor_cli.measure.margins import Floor
from gcor_cli.measure.raw import Numbers, can_rank, pearson, straight_line
from gcor_cli.measure.rho import rho
from gcor_cli.measure.scores import Estimate, Scores, score_tile
from gcor_cli.measure.significance import null_moments, p_values, q_values

__all__ = [
    "MEASURES",
    "RAW_MEASURES",
    "Estimate",
    "Floor",
    "Numbers",
    "Scores",
    "can_rank",
    "interval",
    "level_trend",
    "null_moments",
    "p_values",
    "pearson",
    "q_values",
    "rho",
    "score_tile",
    "straight_line",
]
