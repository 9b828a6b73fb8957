"""Each number stands under its own title. The values are asymmetric, so that a swap shows."""

import csv
import json
import re

import numpy as np
import polars as pl
import pytest
import reference
from conftest import shops
from rich.text import Text
from test_process import on_a_terminal


def background(screen, cell):
    """The red, green and blue behind the first such text."""
    text = Text.from_ansi(screen.replace("\r", ""))
    at = text.plain.index(cell)
    [style] = [span.style for span in text.spans if span.start <= at < span.end]
    return style.bgcolor.get_truecolor()


@pytest.mark.parametrize(
    ("output_format", "rows"),
    [("table", {"shop · 0.74", "sale 0.64 ·"}), ("markdown", {"shop 1.000 0.741", "sale 0.642 1.000"})],
)
def test_the_row_predicts_the_column(gcor, shops_csv, output_format, rows):
    assert rows <= set(gcor(shops_csv, "-m", "pred", "-k", 3, "-f", output_format).lines)


def test_the_matrix_for_programs(gcor, shops_csv):
    arguments = [shops_csv, "-m", "pred", "-k", 3, "-f"]
    expected = pytest.approx(np.array([[1, 0.741], [0.642, 1]]), abs=5e-4)
    assert np.array(json.loads(gcor(*arguments, "json").out)["matrix"]) == expected
    assert pl.read_csv(gcor(*arguments, "csv").out.encode()).select("shop", "sale").to_numpy() == expected


def test_the_terminal_is_darker_where_stronger(write):
    # The shop decides the sale, but not the other way round.
    screen = on_a_terminal(write(shops([[60, 0], [60, 0], [0, 60]]).write_csv()), "-m", "pred", "-k", 3)
    assert sum(background(screen, "1.00")) < sum(background(screen, "0.87")) < 3 * 128


def test_scarce_cells_are_orange_and_crowded_ones_blue(shops_csv):
    screen = on_a_terminal("explain", shops_csv, "shop", "sale", "-k", 3)
    scarce, crowded = background(screen, " 0.4 "), background(screen, " 1.9 ")
    assert scarce.red > scarce.blue and crowded.blue > crowded.red


def test_a_listed_pair(gcor, shops_csv):
    lines = gcor("pairs", shops_csv, "-k", 3, "-f", "table").lines
    assert {"x y gCor x→y y→x", "shop sale ██████▊ 0.68 37% 22%"} <= set(lines)
    lines = gcor("pairs", shops_csv, "--target", "shop", "-k", 3, "-f", "table").lines
    assert {"x Pred gCor expl", "sale ██████▍ 0.64 0.68 22%"} <= set(lines)


@pytest.mark.parametrize("output_format", ["table", "markdown"])
def test_explain_scores(gcor, shops_csv, output_format):
    shop, sale = shops().to_dict(as_series=False).values()
    (both, forward), (_, backward) = (
        reference.scores(x, y, 3, "adjusted") for x, y in ((shop, sale), (sale, shop))
    )
    # By chance, ψ = 1 + 2/199.
    assert {
        "published by chance adjusted",
        f"gCor 0.681 0.130 {both:.3f}",
        f"Pred x→y 0.741 0.141 {forward:.3f}",
        f"Pred y→x 0.642 0.122 {backward:.3f}",
    } <= set(gcor("explain", shops_csv, "shop", "sale", "-k", 3, "-f", output_format).lines)


def test_explain_cells(gcor, shops_csv):
    arguments = ["explain", shops_csv, "shop", "sale", "-k", 3, "--details", "-f"]
    grid, driving = (
        {"v 0.2 1.7 1.9", "u 1.5 0.6 0.4"},
        {"x y rows expected lift share", "a u 90 60.0 1.5 20%"},
    )
    assert grid | driving <= set(gcor(*arguments, "table").lines)
    assert {"x u v", "a 90 10", "b 20 40", "c 10 30"} <= set(gcor(*arguments, "markdown").lines)
    cell = list(csv.DictReader(gcor(*arguments, "csv").lines))[1]
    assert [cell[name] for name in ("x", "y", "count", "expected", "lift")] == [
        "a",
        "v",
        "10",
        "40.0",
        "0.25",
    ]


def test_explain_a_numeric_pair(gcor, write):
    x = np.arange(100)
    path = write(pl.DataFrame({"x": x, "y": x**4}).write_csv())
    out = gcor("explain", path, "x", "y", "-k", 2, "-f", "table").out
    assert f"Pearson {np.corrcoef(x, x**4)[0, 1]:.3f} · Spearman 1.000" in out


def test_the_tree_joins_at_the_score(gcor, shops_csv):
    out = gcor("groups", shops_csv, "-k", 3, "--details", "-f", "table").out
    scale, branch = (re.search(f".*{mark}", out)[0] for mark in (r"0\.2", "┐"))
    assert scale.index("0.8") < branch.index("┐") < scale.index("0.6")


def test_a_described_column(gcor, write):
    table = pl.DataFrame({"size": [0] * 40 + [1] * 20 + [5] * 5 + [10] * 10 + [None] * 7}).with_row_index()
    lines = gcor("columns", write(table.write_csv()), "-k", 4, "-f", "table").lines
    assert {"name kind status missing distinct levels shape", "size numeric used 7 4 5 █▄ ▁ ▂"} <= set(lines)


def test_json_by_group_gives_the_k_of_the_largest(gcor, write):
    table = pl.DataFrame({"shop": ["a"] * 100 + ["b"] * 1300, "x": range(1400), "y": range(1400)})
    document = json.loads(gcor("pairs", write(table.write_csv()), "--by", "shop", "-f", "json").out)
    assert [group["k"] for group in document["groups"]] == [2, 5] and document["k"] == 5
