"""What comes first, what is kept, and which rows are drawn."""

import numpy as np
import polars as pl
import pytest

import gcor_cli
from gcor_cli.rules import Leak, Redundant

ROWS = np.arange(1200)


def blurred(values, every):
    """Of 0s and 1s, with one in `every` flipped."""
    return values ^ (ROWS % every == 0)


def test_a_target_ranks_by_pred():
    # `fine` decides y, but y tells little of it, so its gCor is the lower.
    table = pl.DataFrame({"near": blurred(ROWS % 2, 25), "fine": ROWS % 12, "y": ROWS % 2})
    listed = gcor_cli.pairs(table, target="y", k=12).table
    assert listed["x"].to_list() == ["fine", "near"]
    assert listed["gcor_adj"][0] < listed["gcor_adj"][1]


@pytest.mark.parametrize("rule", [Leak("y", limit=0.5), Redundant(limit=0.5)], ids=["leak", "redundant"])
def test_findings_come_strongest_first(rule):
    y = ROWS % 2
    table = pl.DataFrame({"fair": blurred(y, 11), "best": blurred(y, 101), "poor": blurred(y, 5), "y": y})
    findings = gcor_cli.check(table, [rule], k=2).findings
    assert [finding.x for finding in findings if finding.y == "y"] == ["best", "fair", "poor"]


def test_a_group_keeps_the_column_that_predicts_the_others():
    table = pl.DataFrame({"coarse": ROWS % 6, "fine": ROWS % 12})
    assert gcor_cli.groups(table, k=12).drop == ["coarse"]


def test_a_tie_goes_to_the_fuller_column():
    table = pl.DataFrame({"gappy": [None, 1, 2] * 400, "full": [0, 1, 2] * 400})
    assert gcor_cli.groups(table, k=3).drop == ["gappy"]


def test_the_seed_chooses_the_sample():
    table = pl.DataFrame({"x": blurred(ROWS % 2, 5), "y": ROWS % 2})
    first, again, other = (gcor_cli.matrix(table, k=2, sample=300, seed=seed)["x", "y"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_brief_list_has_the_same_flags(random):
    x = random.normal(size=4_000)
    # An outlier makes Pearson's r of the last pair high, though its ranks show only a parabola.
    wild = np.append(x[1:], 1e6)
    table = pl.DataFrame(
        {"x": x, "line": x + random.normal(size=4_000), "bend": x**2, "u": wild, "v": wild**2}
    )
    full, brief = (gcor_cli.pairs(table, brief=brief).table for brief in (False, True))
    assert brief.equals(full.drop("pearson", "rho"))
    flagged = full.filter(pl.col("flags").list.contains("nonlinear")).select("x", "y").rows()
    assert ("x", "bend") in flagged and ("u", "v") not in flagged
