"""Which columns of a table depend on which: Suzuki's generalized correlation.

>>> import gcor_cli
>>> round(gcor_cli.matrix("sample_data/iris.csv")["Petal.Length", "Petal.Width"], 2)
0.95
"""

from typing import TYPE_CHECKING

from gcor_cli.core.errors import GcorError

if TYPE_CHECKING:
    from gcor_cli.api import (
        baseline,
        check,
        columns,
        diff,
        explain,
        groups,
        matrix,
        open,
        pairs,
        report,
        select,
    )

__version__ = "0.2.0"
__all__ = [
    "GcorError",
    "baseline",
    "check",
    "columns",
    "diff",
    "explain",
    "groups",
    "matrix",
    "open",
    "pairs",
    "report",
    "select",
]


def __getattr__(name: str) -> object:
    # The API loads on first use, so that `gcor --help` does not wait for polars.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import gcor_cli.api

    return getattr(gcor_cli.api, name)
