"""Which values of k a question tries. The first is always the one that the published scores use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isqrt, sqrt

from gcor_cli.core.limits import MAX_K
from gcor_cli.core.options import Method

Ladder = Callable[[int, Method], Sequence[int]]
"""The values of k for so many rows: those of the table, or of a typical stratum."""

# What a scan multiplies the automatic k by, while a bin still holds this many rows.
SCAN_FACTORS = (2, 4, 16, 64)
SCAN_BIN_ROWS = 20
SCAN_MOST_K = 4096
# An automatic k under the first is too coarse to trust alone. It is then doubled, up to the second.
COARSE_K = 8
FINE_K = 16


def ladder_of_k(rows: int, method: Method) -> list[int]:
    """The values of k to try: one, unless k is scanned."""
    if method.k not in (None, "scan"):
        return [int(method.k)]
    k = max(2, isqrt(rows // method.cell_size))
    if method.given:
        # Strata are pooled, so even narrow ones can afford a few bins.
        k = max(k, 3, min(round(sqrt(rows / 8)), 6))
    finer = [k * factor for factor in SCAN_FACTORS if method.k == "scan"]
    # Twice k is always tried, since 2 bins cannot see a U shape.
    return [k, *(rung for rung in finer if rung <= max(2 * k, min(rows // SCAN_BIN_ROWS, SCAN_MOST_K)))]


def ladder_for_rare_targets(rows: int, method: Method) -> list[int]:
    """A scan that goes on to the finest bins allowed, since a rare target hides inside any wider one."""
    ladder, finest = ladder_of_k(rows, replace(method, k="scan")), min(rows // SCAN_BIN_ROWS, MAX_K)
    ladder = sorted({*ladder, *ladder_for_ranking(rows, replace(method, k=None))})
    return [*ladder, finest] if finest > 1.2 * ladder[-1] else ladder


def ladder_for_ranking(rows: int, method: Method) -> list[int]:
    ladder = ladder_of_k(rows, method)
    if method.k is not None or method.given or ladder[0] >= COARSE_K:
        return ladder
    return [ladder[0] * factor for factor in (1, 2, 4) if ladder[0] * factor <= FINE_K]


def ladder_for_shares(rows: int, method: Method) -> list[int]:
    """In two bins, a class would seem to explain all of the measurement that it was cut from."""
    return ladder_for_ranking(rows, method)[-1:] if method.k is None else ladder_of_k(rows, method)


def joined(*ladders: Ladder) -> Ladder:
    """So that one reading serves them all. `Binned.on` then picks each."""
    return lambda rows, method: list(dict.fromkeys(k for ladder in ladders for k in ladder(rows, method)))
