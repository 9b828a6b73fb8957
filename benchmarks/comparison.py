"""What other tools make of a few plain cases. It runs in their environment."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import phik  # noqa: F401 - adds DataFrame.phik_matrix
import ppscore
from dython.nominal import associations

from benchmarks.harness import heading, row

ROWS = 10_000


def cases():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, ROWS))
    answers = np.where(np.arange(ROWS) < 5, "unknown", random.choice(["yes", "no"], (2, ROWS)))
    codes = random.integers(1000, size=ROWS)
    u, v = random.random((2, ROWS))
    return {
        "Unrelated numbers": (x, noise),
        "A correlation of 0.5": (x, 0.5 * x + 0.75**0.5 * noise),
        "A noisy parabola": (x, x**2 + 0.3 * noise),
        "1,000 random labels against unrelated numbers": ([f"c{code}" for code in codes], noise),
        "Unrelated answers, with 5 rows `unknown` in both": tuple(answers),
        "A pocket: y = x in the lowest tenth, and unrelated in the rest": (
            u,
            np.where(u < 0.1, u, 0.1 + 0.9 * v),
        ),
    }


def ours(table, gcor):
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder, "t.parquet"))
        [pair] = json.loads(subprocess.check_output([gcor, "pairs", path, "-f", "json"]))["pairs"]
    return pair["gcor_adj"], pair["explained_xy"]


if __name__ == "__main__":
    heading("Scores of 10,000 rows", "Case", "Adjusted gCor", "Explained share", "phik", "dython", "ppscore")
    for name, (x, y) in cases().items():
        table = pd.DataFrame({"x": x, "y": y})
        theirs = (
            table.phik_matrix(interval_cols=list(table.select_dtypes("number"))).iloc[0, 1],
            abs(associations(table, compute_only=True)["corr"].iloc[0, 1]),
            ppscore.score(table, "x", "y")["ppscore"],
        )
        row(name, *map(float, (*ours(table, sys.argv[1]), *theirs)))
