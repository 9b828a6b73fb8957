"""Which columns of a table depend on which: Suzuki's generalized correlation.

>>> import gcor_cli
>>> round(gcor_cli.matrix("sample_data/iris.csv")["Petal.Length", "Petal.Width"], 2)
0.95
"""

from gcor_cli.core.errors import GcorError
lazy from gcor_cli.api import (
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
    structure,
)
lazy from gcor_cli.nightly import accept, status, watch

__version__ = "0.3.0"
__all__ = [
    "GcorError",
    "accept",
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
    "status",
    "structure",
    "watch",
]
