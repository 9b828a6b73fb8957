"""The table that lists some pairs: their scores, details and flags."""

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.options import FLAGS, Flag
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.partial import correlations
from gcor_cli.engine.score.details import Details, details
from gcor_cli.engine.score.scoring import Scores
from gcor_cli.stats.rho import rho
from gcor_cli.stats.significance import SIGNIFICANCE

# How far gCor must lie above |Pearson| and |Spearman| for a pair to be called nonlinear. So must the root of
# the explained share: rows that are simply equal, among others that are not, lift gCor but not that.
NONLINEAR_GAP = 0.2
DIRECTIONS = {1.0: "rising", -1.0: "falling", 0.0: "neither"}


def doubt(is_chance: Bools, is_few: Bools) -> Ints:
    """A list has the sound pairs first, then those that rest on few rows, and then those down to chance."""
    return np.where(is_chance, 2, is_few)


def is_thin(pairs: Scores) -> Bools:
    """Where one column determines the other, small levels are just the fine end of a hierarchy."""
    return pairs.thin & ~(np.fmax(pairs.pred_xy_adj, pairs.pred_yx_adj) >= 1)


def listing(binned: Binned, pairs: Scores, q: Floats, brief: bool) -> tuple[pl.DataFrame, Details]:
    """A row for each pair."""
    is_real, is_numeric = q <= SIGNIFICANCE, binned.is_numeric
    is_defined = ~np.isnan(pairs.gcor_adj)
    more, linear = details(binned, pairs), np.full(len(pairs), np.nan)
    may_bend = is_real & is_numeric[pairs.x] & is_numeric[pairs.y]
    bent = np.minimum(more.gcor_present, np.sqrt(more.explained_present))
    may_bend &= bent - np.nan_to_num(np.abs(more.trend)) > NONLINEAR_GAP
    # Pearson's r needs the columns' values again. Within strata it would need them whole.
    if not binned.strata:
        wanted = may_bend if brief else slice(None)
        linear[wanted] = correlations(binned, "pearson", pairs.x[wanted], pairs.y[wanted])
    flags: dict[Flag, Bools] = {
        "thin": is_thin(pairs),
        "few": pairs.few,
        "chance": ~is_real & is_defined,
        "missingness": is_real & (2 * np.nan_to_num(more.gcor_present) ** 2 < pairs.gcor_adj**2),
        "nonlinear": may_bend & ~(more.gcor_present - np.abs(linear) <= NONLINEAR_GAP),
        "coarse": pairs.coarse,
        "trend": ~is_real & (more.is_of_time > 0),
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
    return pl.DataFrame(columns, nan_to_null=True), more
