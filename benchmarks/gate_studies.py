"""Seeded experiments on the drift rule with a limit, for the tests."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import gcor_cli
from gcor_cli.core.options import MAX_DRIFT
from gcor_cli.rules import Drift

# A column counts as related if it scores this against some other.
RELATED = 0.3


def sample(population, rows, random):
    """30 columns of ten awkward kinds, tied to four hidden factors. `population` seeds how."""
    design = np.random.default_rng(population)
    factors, outage = random.normal(size=(4, rows)), random.random(rows) < 0.01
    kinds = [
        lambda v: v,
        lambda v: np.exp(2 * v),
        lambda v: v**2 + 0.3 * random.normal(size=rows),
        lambda v: np.maximum(v - design.uniform(0, 2), 0),
        lambda v: np.clip(np.round(v * 1.2), -2, 2),
        lambda v: np.char.add("c", np.clip(v * 2 + 6, 0, 11).astype(int).astype(str)),
        lambda v: np.char.add("z", np.minimum(np.exp(1.5 * v), 200).astype(int).astype(str)),
        lambda v: np.where(outage | (random.random(rows) < design.choice([0, 0.3])), np.nan, v),
        lambda v: np.datetime64("2025-01-01") + (v * 100).astype(int).astype("m8[D]"),
        lambda v: v > design.uniform(0, 2.3),
    ]
    columns = {}
    for index in range(30):
        loading = design.choice([0, 0.4, 0.7, 0.9, 0.98])
        hidden = loading * factors[design.integers(4)] + np.sqrt(1 - loading**2) * random.normal(size=rows)
        columns[f"c{index}"] = kinds[index % len(kinds)](hidden)
    return pl.DataFrame(columns)


def drift_findings(baseline, table):
    with tempfile.TemporaryDirectory() as folder:
        baseline.save(Path(folder, "baseline.json"))
        rule = Drift(Path(folder, "baseline.json"), limit=MAX_DRIFT)
        return [finding for finding in gcor_cli.check(table, [rule]).findings if not finding.is_warning]


def cries_wolf(seed, rows):
    """On a fresh sample, from a fifth to five times the size."""
    random = np.random.default_rng([seed, rows])
    baseline = gcor_cli.baseline(sample(seed, rows, random))
    fresh = sample(seed, int(rows * (0.2, 0.5, 1, 2, 5)[seed % 5]), random)
    return bool(drift_findings(baseline, fresh))


def catches_shuffle(seed, rows):
    """Whether a shuffled column is caught, and whether the first finding names it."""
    random = np.random.default_rng([seed, rows])
    old, new = sample(seed, rows, random), sample(seed, rows, random)
    baseline = gcor_cli.baseline(old)
    scores = baseline.scores
    related = np.unique(scores.places[scores.numbers[:, 0] >= RELATED])
    name = scores.used[random.choice(related)]
    findings = drift_findings(baseline, new.with_columns(new[name].gather(random.permutation(new.height))))
    if not findings:
        return False, False
    # Of a pair that is related to nothing else, no method could tell which side was shuffled.
    first = findings[0]
    return True, first.x == name or (
        len(first.changes) <= 1 and "more of its" not in first.message and first.y == name
    )
