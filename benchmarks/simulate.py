"""`make simulate`: prints the tables of docs/simulations.md and docs/gate-trials.md."""

import numpy as np

from benchmarks import beyond_studies, gate_trials, real_studies, structure_studies, studies, time_studies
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


def _distance_correlation(x, y):
    """Its square, from the definition."""
    distances = (np.abs(own[:, None] - own) for own in (x, y))
    a, b = (own - own.mean(axis=0) - own.mean(axis=1)[:, None] + own.mean() for own in distances)
    return (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())


def _statistics():
    """Each grows with the evidence of dependence."""
    import phik
    from scipy import stats

    def ours(**options):
        return lambda x, y: -studies.p_value(x, y, **options)

    return {
        "gcor": ours(),
        "gcor -k scan": ours(k="scan"),
        "Pearson": lambda x, y: abs(np.corrcoef(x, y)[0, 1]),
        "Distance correlation": _distance_correlation,
        "Chatterjee's ξ": lambda x, y: stats.chatterjeexi(x, y).statistic,
        "phik": lambda x, y: phik.phik_from_array(x, y, num_vars=["x", "y"]),
    }


def power():
    heading(
        f"Percent detected at a 5% false alarm rate, n = {studies.POWER_ROWS}",
        "Method",
        *studies.POWER_NOISE,
    )
    for method, statistic in _statistics().items():
        cells = []
        for name in studies.POWER_NOISE:
            random, samples = np.random.default_rng(2), studies.shape_samples(name, POWER_DRAWS)
            threshold = np.quantile([statistic(x, random.permutation(y)) for x, y in samples], 0.95)
            # gcor is held to the false alarm rate that it states.
            threshold = -0.05 if method.startswith("gcor") else threshold
            cells.append(f"{100 * np.mean([statistic(x, y) > threshold for x, y in samples]):.0f}")
        row(method, *cells)


if __name__ == "__main__":
    main(
        [
            false_alarms,
            intervals,
            power,
            real_studies.real_tables,
            beyond_studies.direct,
            time_studies.rows_in_time,
            time_studies.peers_in_time,
            *structure_studies.SUITES,
            gate_trials.watch_streams,
            gate_trials.watch_incidents,
            gate_trials.gate_streams,
            gate_trials.gate_incidents,
            gate_trials.gate_groups,
        ]
    )
