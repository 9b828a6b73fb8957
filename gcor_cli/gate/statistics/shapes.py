"""How text and dates are spelt."""

from collections.abc import Collection

import numpy as np

from gcor_cli.gate.sample.column import Sampled, Words
from gcor_cli.gate.statistics.labels import Labels, New
from gcor_cli.gate.statistics.statistic import Members
from gcor_cli.read import as_categorical

LONGEST_SHAPE = 30


class Shapes(Labels):
    """The same for shapes, where each run of letters or digits is one sign: `4/2 23:25` is `9/9 9:9`"""

    name = title = "shape"
    kinds = ("categorical", "temporal")

    def measure(self, column: Sampled, held: Collection[str], salt: str) -> Members | None:
        if (words := column.written) is None:
            return None
        text = words.text.str.head(LONGEST_SHAPE)
        # A month's name is no new spelling.
        letters = ("a", "a") if column.kind == "temporal" else ("A", "a")
        shapes = text.str.replace_all(r"\p{Lu}+", letters[0]).str.replace_all(r"[\p{L}\p{M}--A]+", letters[1])
        # A code of digits alone keeps its length, which changes when it loses its leading zeros.
        shapes = text.str.replace_all("[0-9]", "9").zip_with(
            text.str.contains("^[0-9]+$"), shapes.str.replace_all(r"\d+", "9")
        )
        distinct, place = as_categorical(shapes)
        cells, cell = np.unique(words.batch * len(distinct) + place[words.word], return_inverse=True)
        batch, shape = np.divmod(cells, max(len(distinct), 1))
        counts = np.bincount(cell, words.rows).astype(np.intp)
        return self.tally(Words(distinct, batch, shape, counts, words.filled), held, salt)


class Spelling(New):
    """The share of a column's values that have none of its remembered shapes"""

    name = cause = "spelling"
    title, phrase = "share spelt in a new way", "{} of its values are spelt in a new way"
    memory, suits_moving = Shapes(), True
