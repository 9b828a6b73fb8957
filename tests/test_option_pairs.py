"""Any two options work together, unless they are named here."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import gcor_cli
from gcor_cli.rules import Independent, Leak

SHARED = [
    {"k": "scan"},
    {"k": 3},
    {"missing": "pairwise"},
    {"missing": "casewise"},
    {"estimator": "plugin"},
    {"count": "w"},
    {"weight": "w"},
    {"given": "z"},
    {"sample": 200},
    {"where": "w < 3"},
    {"by": "site"},
    {"time": "row"},
    {"unit": "w"},
]
COMMANDS = {
    "matrix": ({}, [{"measure": "pearson"}, {"measure": "spearman"}, {"order": "cluster"}, {"top": 3}]),
    "pairs": ({}, [{"target": "y"}, {"direct": True}, {"via": True}, {"flags": ["nonlinear"]}, {"top": 2}]),
    "explain": ({"x": "x", "y": "y"}, []),
    "select": ({"target": "y"}, []),
    "groups": ({"min_score": 0.5}, [{"target": "y"}]),
    "check": ({"rules": [Leak("y"), Independent("x", "y", limit=0.9)]}, []),
    "report": ({"target": "y", "select": True}, []),
}
INHERENT = [{"count", "weight"}, {"count", "sample"}]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, 300))
    y, site = np.where(noise > 1.8, np.nan, x + z + noise / 2), random.choice(["a", "b"], 300)
    gappy = np.where(z > 1.8, np.nan, x)
    return pl.DataFrame(
        {"x": gappy, "y": y, "z": z, "up": x > 0, "site": site, "w": random.integers(1, 4, 300)}
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_all_pairs_of_options(table, command):
    fixed, own = COMMANDS[command]
    for first, second in combinations([*SHARED, *own], 2):
        if set(both := first | second) in INHERENT:
            with pytest.raises(gcor_cli.GcorError, match="`count`"):
                getattr(gcor_cli, command)(table, **fixed, **both)
        elif len(both) == 2:
            assert getattr(gcor_cli, command)(table, **fixed, **both).run.n > 100, both


def test_partial_correlations(random):
    z, shared, a, b = random.normal(size=(4, 20_000))
    table = pl.DataFrame({"x": 3 * z + shared + a, "y": 3 * z - shared + b, "z": z})
    for measure in ("pearson", "spearman"):
        assert gcor_cli.matrix(table, measure=measure, given="z")["x", "y"] == pytest.approx(-0.5, abs=0.06)
    assert gcor_cli.pairs(table, given="z").table["direction"][0] == "falling"


def test_direct_links_and_leaks_once_a_column_is_given(random):
    z, a, b, c = random.normal(size=(4, 8000))
    table = pl.DataFrame({"a": a + z, "b": a + b + z, "c": a + b + c + z, "z": z})
    assert gcor_cli.pairs(table, given="z", direct=True).table["x", "y"].rows() == [("b", "c"), ("a", "b")]
    table = pl.DataFrame({"proxy": z + a / 30, "y": z + b / 30, "copy": z + b / 30, "z": z})
    found = (gcor_cli.check(table, [Leak("y")], given=given).findings for given in ([], ["z"]))
    assert [{own.x for own in findings} for findings in found] == [{"proxy", "copy", "z"}, {"copy"}]


def test_select_can_pass_over_gaps(random):
    y, x, noise = random.normal(size=(3, 4000))
    table = pl.DataFrame({"gappy": np.where(y > 0, np.nan, noise), "x": y + 2 * x, "y": y})
    assert [gcor_cli.select(table, "y", missing=own).selected for own in ("keep", "pairwise")] == [
        ["gappy", "x"],
        ["x"],
    ]
