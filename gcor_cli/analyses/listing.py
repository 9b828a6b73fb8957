"""The table that lists some pairs: their scores, details and flags."""

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.options import FLAGS, Flag
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.correlation import pearson
from gcor_cli.engine.score.details import details
from gcor_cli.engine.score.scoring import Scores
from gcor_cli.stats.rho import rho
from gcor_cli.stats.significance import SIGNIFICANCE

# How far gCor must lie above |Pearson| and |Spearman| for a pair to be called nonlinear.
NONLINEAR_GAP = 0.2
DIRECTIONS = {1.0: "rising", -1.0: "falling", 0.0: "neither"}


def listing(
    binned: Binned, pairs: Scores, q: Floats, has_target: bool, brief: bool
) -> tuple[pl.DataFrame, Floats]:
    """A row for each pair; and the interval of the score that ranks it, as a row of lows and one of highs."""
    is_real, is_numeric = q <= SIGNIFICANCE, binned.is_numeric
    more, linear = details(binned, pairs), np.full(len(pairs), np.nan)
    may_bend = is_real & is_numeric[pairs.x] & is_numeric[pairs.y]
    may_bend &= more.gcor_present - np.nan_to_num(np.abs(more.trend)) > NONLINEAR_GAP
    # Pearson's r needs the columns' values again.
    wanted = may_bend if brief else slice(None)
    linear[wanted] = pearson(binned.numbers, pairs.x[wanted], pairs.y[wanted], binned.executor)
    flags: dict[Flag, Bools] = {
        "thin": pairs.thin,
        "chance": ~is_real,
        "missingness": np.logical_and(more.mostly_gaps, np.logical_or(is_real, more.surely_gaps)),
        "nonlinear": may_bend & ~(more.gcor_present - np.abs(linear) <= NONLINEAR_GAP),
        "coarse": pairs.coarse,
    }
    bits = np.packbits([flags[flag] for flag in FLAGS], axis=0, bitorder="little")[0]
    flag_sets = [
        [flag for bit, flag in enumerate(FLAGS) if mask >> bit & 1] for mask in range(2 ** len(FLAGS))
    ]
    # The interval inverts a smooth test. Where the sharper one finds nothing, it must hold 0.
    is_nonzero = pairs.p_value <= SIGNIFICANCE
    names = pl.Series(binned.names, dtype=pl.String)
    columns = {
        "x": names.gather(pairs.x),
        "y": names.gather(pairs.y),
        "n": pairs.n.round().astype(np.int64),
        "gcor": more.gcor,
        "gcor_adj": pairs.gcor_adj,
        "pred_xy": more.pred_xy,
        "pred_xy_adj": pairs.pred_xy_adj,
        "pred_yx": more.pred_yx,
        "pred_yx_adj": pairs.pred_yx_adj,
        **({} if brief else {"rho": rho(pairs.excess, more.kx, more.ky), "pearson": linear}),
        "ci_low": more.gcor_low * is_nonzero,
        "ci_high": more.gcor_high,
        "p_value": pairs.p_value,
        "q_value": q,
        "k": pairs.k,
        "flags": pl.Series(flag_sets, dtype=pl.List(pl.String)).gather(bits),
        "explained_xy": more.explained_xy,
        "explained_yx": more.explained_yx,
        "direction": pl.Series(more.direction).replace_strict(DIRECTIONS, default=None),
    }
    low, high = (more.pred_low, more.pred_high) if has_target else (more.gcor_low, more.gcor_high)
    return pl.DataFrame(columns, nan_to_null=True), np.stack([low * is_nonzero, high])
