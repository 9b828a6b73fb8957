"""Experiments on direct links, and for the tests on weights and given columns."""

import time

import numpy as np
import polars as pl

import gcor_cli
from benchmarks.harness import heading, row

LINKS = {
    "straight": lambda z, noise: z + noise,
    "close": lambda z, noise: z + 0.2 * noise,
    "curved": lambda z, noise: np.sin(2 * z) + 0.5 * noise,
    "curved, with long tails": lambda z, noise: z**2 + noise,
    "with very long tails": lambda z, noise: z**3 + noise,
    "exponential": lambda z, noise: np.exp(1.5 * z) + noise,
}


def weighted_false_alarms(rows, columns, spread=1.0):
    random = np.random.default_rng(rows)
    table = pl.DataFrame(random.normal(size=(rows, columns))).with_columns(
        w=random.lognormal(0, spread, rows)
    )
    return (gcor_cli.pairs(table, weight="w").table["p_value"] < 0.05).mean()


def tied_through_z(link, rows, columns, seed=0):
    random = np.random.default_rng(seed)
    z = random.normal(size=rows)
    table = pl.DataFrame({f"c{i}": LINKS[link](z, random.normal(size=rows)) for i in range(columns)})
    found = gcor_cli.pairs(table.with_columns(z=z), given="z").table
    return found["gcor_adj"].mean(), (found["p_value"] < 0.05).mean()


def partial_score(rows, seed):
    z, a, b = np.random.default_rng(seed).normal(size=(3, rows))
    table = pl.DataFrame({"x": z + a, "y": z + 0.5 * a + 0.75**0.5 * b, "z": z})
    return gcor_cli.pairs(table, given="z").table["gcor_adj"].item()


def tree(seed, rows=10_000, columns=30):
    """Each column is a noisy, curved function of an earlier one. Some are text, and some are rounded."""
    random = np.random.default_rng(seed)
    bends = [lambda v: v, np.abs, lambda v: np.sin(2 * v), np.tanh, lambda v: np.exp(v / 2), lambda v: -v]
    values, table, edges = [], {}, set()
    for index in range(columns):
        own = random.normal(size=rows)
        if index:
            parent = random.integers(index)
            bent = bends[random.integers(len(bends))](values[parent])
            own = bent / bent.std() + random.uniform(0.4, 1.2) * own
            edges.add((f"c{parent}", f"c{index}"))
        own = (own - own.mean()) / own.std()
        values.append(
            own.clip(-2, 2).round() if index % 3 == 1 else (2 * own).round() / 2 if index % 6 == 2 else own
        )
        table[f"c{index}"] = (
            np.char.add("v", values[-1].astype(int).astype(str)) if index % 3 == 1 else values[-1]
        )
    return pl.DataFrame(table), edges


def direct_links(table):
    return gcor_cli.pairs(table, direct=True).table.select("x", "y").rows()


def precision_and_recall(found, true):
    found, true = ({frozenset(pair) for pair in pairs} for pairs in (found, true))
    return len(found & true) / len(found), len(found & true) / len(true)


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def direct():
    heading("Direct links, 10,000 rows", "Network", "Method", "Precision", "Recall", "Seconds")
    trees = [tree(seed) for seed in range(100, 120)]
    runs = [(*timed(direct_links, table), edges) for table, edges in trees]
    shares = np.array([precision_and_recall(found, edges) for found, _, edges in runs])
    row("20 trees of 30 columns, mean", "`--direct`", *shares.mean(axis=0), np.mean([run[1] for run in runs]))
    row("The same, worst", "`--direct`", *shares.min(axis=0), "")
    from benchmarks.peers import alarm, pc_links

    table, edges = alarm(10_000)
    for method, call in (("`--direct`", direct_links), ("PC, causal-learn", pc_links)):
        found, seconds = timed(call, table)
        row("ALARM", method, *precision_and_recall(found, edges), seconds)
