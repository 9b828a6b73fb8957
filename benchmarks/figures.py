"""The talk's own studies, drawn for docs/simulations.md."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import gcor_cli
from benchmarks import studies
from gcor_cli.stats.rho import normal_excess

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SETTINGS = [(100, 2), (100, 4), (100, 10), (1000, 4), (1000, 10), (10000, 10), (10000, 14), (10000, 20)]
ESTIMATORS = {"gcor": ("plugin", "#0072b2"), "gcor_adj": ("adjusted", "#e69f00"), "rho": ("rho", "#009e73")}
SHAPES = ["wave", "parabola", "diamond", "cross", "ring", "four clusters"]


def save(figure, name):
    IMAGES.mkdir(parents=True, exist_ok=True)
    figure.savefig(IMAGES / name, dpi=90)


def bias():
    figure = Figure((12, 6.4), layout="constrained")
    for axes, (n, k) in zip(figure.subplots(2, 4, sharex=True, sharey=True).flat, SETTINGS, strict=True):
        draws = studies.normal_draws(n, 1000, k=k, estimator="plugin").sort("true_rho")
        axes.plot([0, 1], [0, 1], ":", color="grey", label="true |ρ|")
        for field, (name, colour) in ESTIMATORS.items():
            values = draws[field].to_numpy().reshape(len(studies.RHOS), -1)
            axes.plot(studies.RHOS, values.mean(axis=1), color=colour, label=name)
            axes.fill_between(
                studies.RHOS, *np.quantile(values, [0.05, 0.95], axis=1), color=colour, alpha=0.15, lw=0
            )
        axes.set(title=f"n = {n:,}, k = {k}", xlim=(0, 1), ylim=(0, 1))
    figure.axes[0].legend(frameon=False)
    figure.supxlabel("ρ")
    figure.supylabel("Mean and 90% band of 1,000 draws")
    save(figure, "bias.png")


def convergence():
    ks = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128]
    x, noise = np.random.default_rng(0).normal(size=(2, 4_000_000))
    table = pl.DataFrame({"x": x, "y": 0.5 * x + np.sqrt(0.75) * noise})
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(4 / 3, linestyle=":", color="grey", label="4/3")
    axes.plot(
        ks, [1 + normal_excess(k, k, np.array([0.5]))[0] for k in ks], color="#009e73", label="population"
    )
    sample = [gcor_cli.matrix(table, measure="psi", k=k)["x", "y"] for k in ks]
    axes.plot(ks, sample, "o", color="#0072b2", label="plugin, 4,000,000 rows")
    axes.set(xscale="log", xlabel="k", ylabel="ψ at ρ = 0.5")
    axes.set_xticks(ks[::2], map(str, ks[::2]))
    axes.minorticks_off()
    axes.legend(frameon=False)
    save(figure, "convergence.png")


def gallery():
    random = np.random.default_rng(0)
    figure = Figure((12, 2.5), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(SHAPES)), SHAPES, strict=True):
        x, y = studies.shape(name, random, 10_000)
        [pair] = gcor_cli.pairs(pl.DataFrame({"x": x, "y": y}), estimator="plugin").table.to_dicts()
        axes.plot(x[:2000], y[:2000], ".", markersize=1.5, color="#0072b2")
        scores = f"gCor {pair['gcor']:.2f}, adjusted {pair['gcor_adj']:.2f}"
        axes.set_title(f"{name}\nPearson {pair['pearson']:.2f}\n{scores}", fontsize=10)
        axes.set_axis_off()
    save(figure, "gallery.png")
