"""An estimate of ψ, and gCor and Pred from it."""

from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Floats, ratio

# Rounding leaves about this much of an exact 0 or 1, and a square root would blow it up to 1e-7.
ROUNDING = 2e-14


class Estimate(NamedTuple):
    excess: Floats
    """ψ − 1, which keeps the digits that ψ itself would lose near independence."""
    kx: Floats
    ky: Floats
    excess_xy: Floats
    excess_yx: Floats
    """The same for predicting y, and for predicting x. Only the adjusted estimator tells them apart."""

    @classmethod
    def symmetric(cls, excess: Floats, kx: Floats, ky: Floats) -> Estimate:
        return cls(excess, kx, ky, excess, excess)

    def gcor(self) -> Floats:
        return scaled(self.excess, np.sqrt(self.kx * self.ky))

    def pred_xy(self) -> Floats:
        return scaled(self.excess_xy, self.ky)

    def pred_yx(self) -> Floats:
        return scaled(self.excess_yx, self.kx)


def scaled(excess: Floats, levels: Floats) -> Floats:
    """√((1 − 1/ψ) / (1 − 1/levels)), and 1 for a single level."""
    share = ratio(excess * levels, (1 + excess) * (levels - 1), 1)
    share[share > 1 - 50 * ROUNDING] = 1
    share[np.isnan(excess)] = np.nan
    return np.sqrt(share)


def contingency(excess: Floats) -> Floats:
    return np.sqrt(excess / (1 + excess))


def snapped(excess: Floats) -> Floats:
    return np.where(excess < ROUNDING, 0.0, excess)
