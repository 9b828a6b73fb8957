"""The numpy array types that pass between stages, and a few operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Fields = dict[str, NDArray[Any]]
"""Named arrays with an item for each pair."""


def select(fields: Fields, chosen: Ints | Bools | slice) -> Fields:
    return {name: values[chosen] for name, values in fields.items()}


def ratio(numerator: Floats | Bools, denominator: Floats, otherwise: float) -> Floats:
    """The quotient, and `otherwise` where the denominator is 0."""
    result = np.full(np.broadcast_shapes(numerator.shape, denominator.shape), float(otherwise))
    np.divide(numerator, denominator, out=result, where=denominator != 0)
    return result


def dot(left: Floats, right: Floats) -> Floats:
    """The dot product of each row with its counterpart."""
    products: Floats = np.einsum("pi,pi->p", left, right)
    return products


def recode(lookup: Ints, codes: Ints) -> Ints:
    """`lookup[codes]`, in pieces: numpy widens the codes to 64 bits first, which is cheap only in cache."""
    result = np.empty(len(codes), lookup.dtype)
    for start in range(0, len(codes), 2**15):
        lookup.take(codes[start : start + 2**15], out=result[start : start + 2**15], mode="wrap")
    return result
