"""`make simulate`: prints the tables of docs/simulations.md and draws its figures."""

import os
import time
from pathlib import Path

import numpy as np

from benchmarks import (
    beyond_studies,
    figures,
    gate_studies,
    gate_trials,
    real_studies,
    selection_studies,
    structure_studies,
    studies,
)
from benchmarks.harness import heading, main, row

SIZES = (100, 1_000, 10_000, 100_000)
POWER_DRAWS = 200


def false_alarms():
    heading(
        "Percent of independent pairs with p < 0.05 / p < 0.001",
        "Columns",
        "k",
        *(f"n = {n:,}" for n in SIZES),
    )
    for name, kinds in {
        **{kind: [kind] for kind in studies.UNRELATED},
        "all of these": list(studies.UNRELATED),
    }.items():
        for k in (None, "scan") if not name.endswith("levels") else (None,):
            cells = []
            for n in SIZES:
                loose, strict = studies.false_alarms(kinds, n, 300 if n <= 1000 else 150, k=k)
                cells.append(f"{100 * loose:.1f} / {100 * strict:.2f}")
            row(name, k or "automatic", *cells)


def intervals():
    heading(
        "Bivariate normals",
        "n",
        "Draws at each ρ",
        "Least coverage, %",
        "Mean coverage, %",
        "RMSE: plugin",
        "adjusted",
        "rho",
    )
    for n, count in zip(SIZES, (1000, 1000, 1000, 200), strict=True):
        draws = studies.normal_draws(n, count, estimator="plugin")
        covered, rho_error = 100 * studies.coverage(draws), studies.error(draws, "rho")
        row(
            *(f"{n:,}", f"{count:,}"),
            *(f"{covered.min():.1f}", f"{covered.mean():.1f}"),
            *(f"{studies.error(draws, field):.3f}" for field in ("gcor", "gcor_adj")),
            f"{rho_error:.4f}",
        )


def scan():
    heading("Scanning k, 200 draws", "Case", "Default, median", "Scan, median", "Scan, least")
    for name, score in (
        ("Noisy parabola of 100 rows: adjusted gCor", studies.parabola_score),
        ("Target is the top 1% of x, 10,000 rows: adjusted Pred", studies.rare_target_score),
    ):
        plain, scanned = ([score(seed, k=k) for seed in range(200)] for k in (None, "scan"))
        row(name, np.median(plain), np.median(scanned), min(scanned))


def _statistics():
    """Each grows with the evidence of dependence."""
    import dcor
    import phik
    from scipy import stats

    def ours(**options):
        return lambda x, y: -studies.p_value(x, y, **options)

    return {
        "gcor": ours(),
        "gcor -k scan": ours(k="scan"),
        "Pearson": lambda x, y: abs(np.corrcoef(x, y)[0, 1]),
        "dcor": dcor.distance_correlation,
        "Chatterjee's ξ": lambda x, y: stats.chatterjeexi(x, y).statistic,
        "phik": lambda x, y: phik.phik_from_array(x, y, num_vars=["x", "y"]),
    }


def power():
    heading(
        f"Percent detected at a 5% false alarm rate, n = {studies.POWER_ROWS}",
        "Method",
        *studies.POWER_NOISE,
        "ms for a pair of 10,000 rows",
    )
    for method, statistic in _statistics().items():
        cells = []
        for name in studies.POWER_NOISE:
            random, samples = np.random.default_rng(2), studies.shape_samples(name, POWER_DRAWS)
            threshold = np.quantile([statistic(x, random.permutation(y)) for x, y in samples], 0.95)
            # gcor is held to the false alarm rate that it states.
            threshold = -0.05 if method.startswith("gcor") else threshold
            cells.append(f"{100 * np.mean([statistic(x, y) > threshold for x, y in samples]):.0f}")
        x, y = studies.shape("ring", random, 10_000)
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            statistic(x, y)
            seconds.append(time.perf_counter() - start)
        row(method, *cells, f"{1000 * min(seconds):.1f}")


def gate():
    shuffles = ("Shuffled column: caught in 50", "Leading the report")
    heading("Drift, on mixed tables of 30 columns", "Baseline rows", "False alarms in 200", *shuffles)
    for rows in (500, 2_000, 10_000):
        alarms = sum(gate_studies.cries_wolf(seed, rows) for seed in range(200))
        caught = [gate_studies.catches_shuffle(seed, rows) for seed in range(50 * (rows >= 2000))]
        shares = [sum(part) for part in zip(*caught, strict=True)] or ["", ""]
        row(f"{rows:,}", alarms, *shares)
    if folder := os.environ.get("REAL_TABLES"):
        heading("Drift, on random halves of real tables", "Table", "False alarms in 200", *shuffles)
        for path in sorted(Path(folder).iterdir()):
            table = gate_studies.real_table(path)
            alarms = sum(gate_studies.halves_cry_wolf(seed, table) for seed in range(200))
            caught = [
                gate_studies.halves_catch_shuffle(seed, table) for seed in range(50 * (table.height >= 4000))
            ]
            shares = [sum(part) for part in zip(*caught, strict=True)] or ["", ""]
            row(path.name, alarms, *shares)


def draw():
    figures.bias()
    figures.convergence()
    figures.gallery()


if __name__ == "__main__":
    main(
        [
            false_alarms,
            intervals,
            scan,
            power,
            real_studies.real_tables,
            beyond_studies.weights,
            beyond_studies.given,
            beyond_studies.direct,
            selection_studies.selection,
            selection_studies.selection_speed,
            *structure_studies.SUITES,
            gate,
            gate_trials.gate_streams,
            gate_trials.gate_incidents,
            gate_trials.gate_groups,
            gate_trials.watch_streams,
            gate_trials.watch_incidents,
            draw,
        ]
    )
