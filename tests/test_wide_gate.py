"""On a wide table, the gate holds `--memory` or is refused at once."""

import numpy as np
import polars as pl
import pytest
from conftest import ROOT

VERSION_1 = ROOT / "tests" / "data" / "baseline-v1.json"


@pytest.mark.parametrize(
    "command",
    [["baseline"], ["diff", "wide.parquet"], ["diff", VERSION_1]],
)
def test_comparing_every_pair_is_refused_with_the_size_that_it_needs(gcor, command):
    pl.DataFrame(np.zeros((40, 2000))).write_parquet("wide.parquet")
    assert gcor(*command, "wide.parquet", "--memory", "400M").is_refusal(
        "2,000 columns needs about", "--memory"
    )
