"""Seeded experiments on the statistics, through the public API. The tests run small versions of them."""

import numpy as np
import polars as pl

import gcor_cli
from gcor_cli.stats.rho import normal_excess

RHOS = np.arange(20) * 0.05


def _categories(codes):
    return "c" + pl.Series(codes).cast(pl.String)


UNRELATED = {
    "normal": lambda random, n: random.normal(size=n),
    "95% zeros": lambda random, n: np.where(random.random(n) < 0.05, random.random(n), 0),
    "30% missing": lambda random, n: np.where(random.random(n) < 0.3, np.nan, random.normal(size=n)),
    "1,000 levels": lambda random, n: _categories(random.integers(1000, size=n)),
    "Zipf levels": lambda random, n: _categories(np.minimum(random.zipf(1.5, n), 1000)),
}


def false_alarms(kinds, n, columns, **options):
    """The shares of independent pairs with p < 0.05 and with p < 0.001."""
    random = np.random.default_rng(n)
    table = pl.DataFrame({f"c{i}": UNRELATED[kinds[i % len(kinds)]](random, n) for i in range(columns)})
    text = [name for name, dtype in table.schema.items() if dtype == pl.String]
    p = gcor_cli.pairs(table, categorical=text, **options).table["p_value"]
    return (p < 0.05).mean(), (p < 0.001).mean()


def normal_draws(n, draws, **options):
    """`draws` independent samples of a bivariate normal at each of `RHOS`, as listed by `pairs`."""
    random = np.random.default_rng(n)
    listings = []
    for _ in range(draws):
        x, noise = random.normal(size=n), random.normal(size=(len(RHOS), n))
        table = pl.DataFrame(
            {f"{rho:.2f}": rho * x + np.sqrt(1 - rho**2) * e for rho, e in zip(RHOS, noise, strict=True)}
        )
        listings.append(gcor_cli.pairs(table.with_columns(target=x), target="target", **options).table)
    return pl.concat(listings).with_columns(true_rho=pl.col("x").cast(pl.Float64))


def coverage(draws):
    """For each ρ, the share of intervals that hold the population's gCor at the k used."""
    cases = draws.select("k", "true_rho").unique().rows()
    excess = {(k, rho): normal_excess(k, k, np.array([rho]))[0] for k, rho in cases}
    own = pl.Series([excess[case] for case in draws.select("k", "true_rho").rows()])
    truth = (own / (1 + own) / (1 - 1 / draws["k"])).sqrt()
    covered = draws.with_columns(covered=(pl.col("ci_low") <= truth) & (truth <= pl.col("ci_high")))
    return covered.group_by("true_rho").agg(pl.mean("covered")).sort("true_rho")["covered"]


def error(draws, field):
    return ((draws[field] - draws["true_rho"]) ** 2).mean() ** 0.5


def parabola_score(seed, **options):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, 100)
    table = pl.DataFrame({"x": x, "y": x**2 + random.normal(0, 0.1, 100)})
    return gcor_cli.pairs(table, **options).table["gcor_adj"].item()


def rare_target_score(seed, **options):
    x = np.random.default_rng(seed).normal(size=10_000)
    table = pl.DataFrame({"x": x, "top": x > np.quantile(x, 0.99)})
    return gcor_cli.pairs(table, target="top", **options).table["pred_xy_adj"].item()


def shape(name, random, n, noise=1.0):
    """Points of a shape, blurred by `noise` times a small default."""
    u, v = random.uniform(-1, 1, (2, n))
    x, y = {
        "line": (u, u),
        "wave": (u, np.cos(3 * np.pi * u)),
        "parabola": (u, 2 * u**2),
        "diamond": ((u + v) / 2, (u - v) / 2),
        "cross": (u, u * np.sign(v)),
        "ring": (np.cos(np.pi * u), np.sin(np.pi * u)),
    }[name]
    blur = random.normal(0, 0.1, (2, n))
    return x + blur[0] * (name == "ring"), y + noise * blur[1]


# The noise at which each shape is hard but not hopeless to see in 500 rows.
POWER_NOISE = {"line": 45, "parabola": 30, "wave": 25, "diamond": 2, "cross": 9, "ring": 9}
POWER_ROWS = 500


def shape_samples(name, draws):
    random = np.random.default_rng(1)
    return [shape(name, random, POWER_ROWS, POWER_NOISE[name]) for _ in range(draws)]


def p_value(x, y, **options):
    return gcor_cli.pairs(pl.DataFrame({"x": x, "y": y}), **options).table["p_value"].item()
