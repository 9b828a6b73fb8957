"""`--memory` bounds what the process really holds."""

import subprocess
import sys

import polars as pl
import pytest

BUDGET = 400 * 10**6
# A child's peak starts from its parent's, so a small process stands between pytest and gcor.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "gcor_cli", *sys.argv[1:]], check=True)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def output_and_peak(*arguments):
    done = subprocess.run([sys.executable, "-c", LAUNCHER, *arguments], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    *output, peak = done.stdout.splitlines()
    return output, int(peak)


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
def test_the_peak_stays_within_the_budget(tmp_path):
    path, row = tmp_path / "long.parquet", pl.int_range(20_000_000)
    pl.select(x=row * 7919 % 1_000_003 / 7, y=row * 7919 % 500_009 / 3).write_parquet(path, compression="lz4")
    (tight, tight_peak), (roomy, roomy_peak) = (
        output_and_peak(path, "-k", "10", "--memory", size) for size in ("400M", "16G")
    )
    assert tight == roomy
    assert tight_peak <= BUDGET < roomy_peak
