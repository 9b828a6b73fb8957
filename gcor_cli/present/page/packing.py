"""The bulk of the page's data, compressed. Only numbers are, so that all its text can be searched for."""

import json
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Floats
from gcor_cli.core.options import ADJUSTED_FLAGS
from gcor_cli.engine.grids import Grid

UNDEFINED = -(2**15)
SCORES = ("gcor_adj", "ci_low", "ci_high", "pred_xy_adj", "pred_yx_adj", "pearson", "remains")
SHARES = ("explained_xy", "explained_yx")
DIRECTIONS = ("neither", "rising", "falling")


def hundredths(scores: Floats) -> NDArray[np.int16]:
    """The one rounding that a score goes through. In the wider type the product is exact, as in `format`."""
    rounded = np.rint(scores.astype(np.longdouble) * 100)
    return np.where(np.isnan(scores), UNDEFINED, rounded).astype(np.int16)


def packed_pairs(pairs: pl.DataFrame, names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each field's type and bytes."""
    codes = pairs.select(
        pl.col("x", "y").cast(pl.Enum(names)).to_physical(),
        pl.col("direction").cast(pl.Enum(DIRECTIONS)).to_physical().fill_null(0),
        pl.col("via").cast(pl.Enum(names)).to_physical().cast(pl.Int16).fill_null(UNDEFINED),
        "direct",
        # Two digits, and nothing finer than 0.001.
        q_value=(pl.col("q_value").round_sig_figs(2) * (pl.col("q_value") >= 0.001) * 10_000)
        .round()
        .fill_nan(0)
        .fill_null(UNDEFINED),
        flags=pl.sum_horizontal(
            pl.col("flags").list.contains(flag) * 2**bit for bit, flag in enumerate(ADJUSTED_FLAGS)
        ),
    )
    fields: dict[str, NDArray[Any]] = {field.name: field.to_numpy().astype("<i2") for field in codes}
    fields |= {name: hundredths(pairs[name].to_numpy()).astype("<i2") for name in SCORES + SHARES}
    fields |= {name: pairs[name].to_numpy().astype("<f8") for name in ("n", "k")}
    return {name: (values.dtype.name, _packed(values.tobytes())) for name, values in fields.items()}


def packed_grids(grids: Mapping[tuple[str, str], Grid], position: Mapping[str, int]) -> tuple[list[str], str]:
    """Every label once, and the grids, which refer to the labels by number."""
    numbers: dict[str, int] = {}
    entries = []
    for (x, y), grid in grids.items():
        if grid.counts.size:
            sides = [
                [numbers.setdefault(label, len(numbers)) for label in labels]
                for labels in (grid.x_labels, grid.y_labels)
            ]
            entry = json.dumps([*sides, grid.counts.round(1).tolist()], separators=(",", ":"))
            entries.append(f'"{position[x]},{position[y]}":{entry}')
    return list(numbers), _packed(f"{{{','.join(entries)}}}".encode())


def _packed(content: bytes) -> str:
    return b64encode(zlib.compress(content, level=3)).decode()
