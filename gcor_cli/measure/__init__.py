"""Cell counts in, scores out. Pure, vectorised over the pairs of a tile (docs/method.md)."""

from gcor_cli.measure.catalogue import MEASURES
from gcor_cli.measure.scores import Scores, score_tile

__all__ = ["MEASURES", "Scores", "score_tile"]
