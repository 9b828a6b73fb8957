"""PNG and SVG, through matplotlib: a heat map for a matrix, a dot chart for pairs, and a pair's grid."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from functools import singledispatch
from io import BytesIO
from typing import Any

import numpy as np

from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.core.arrays import Floats
from gcor_cli.present import notes
from gcor_cli.present.terminal.parts import fit, shortened, width_of
from gcor_cli.present.text import number
from gcor_cli.stats.measures import UNBOUNDED

# It complains on import when it has no folder to cache its fonts in, as under cron.
logging.getLogger("matplotlib").setLevel(logging.ERROR)
import matplotlib  # noqa: E402
from matplotlib import colors, font_manager  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

BLUE, GREY = "#0b62a4", "#8a939b"
LIFT_COLOURS = colors.LinearSegmentedColormap.from_list(
    "lift", ["#f6d3ae", "#fae8d5", "#f7f7f7", "#86b7dd", "#14508f"]
)
CJK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans JP",
    "Hiragino Sans",
    "Yu Gothic",
    "Meiryo",
    "IPAexGothic",
    "IPAGothic",
)
LONGEST_LABEL = 32
INCHES_PER_LETTER = 0.075
MOST_LABELS = 120
MOST_NUMBERS = 25
MOST_DOTS = 200


def render(result: object, image_format: str) -> Iterator[bytes]:
    image, lacks_glyphs = _draw(result, image_format)
    if lacks_glyphs and image_format == "png":
        # matplotlib lists the fonts once, and never sees one that is installed later.
        font_manager.fontManager.ttflist = font_manager.FontManager().ttflist
        image, lacks_glyphs = _draw(result, image_format)
        if lacks_glyphs:
            warnings.warn(
                "No font has some of the characters. Install Noto Sans CJK, or write SVG.", stacklevel=1
            )
    yield image


def _draw(result: object, image_format: str) -> tuple[bytes, bool]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    style: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(font for font in CJK_FONTS if font in installed)],
        "font.size": 9,
        # Names stay text: a dollar sign starts no formula, and an SVG's text can be searched.
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "gcor",
    }
    image = BytesIO()
    with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        chart(result).savefig(
            image, format=image_format, dpi=144, metadata={"Date": None}, bbox_inches="tight"
        )
    return image.getvalue(), any("Glyph" in str(complaint.message) for complaint in complaints)


@singledispatch
def chart(result: object) -> Figure:
    raise NotImplementedError(type(result))


@chart.register
def _matrix(matrix: Matrix) -> Figure:
    is_signed = matrix.measure in ("pearson", "spearman")
    values = np.where(np.eye(len(matrix.columns), dtype=bool), np.nan, matrix.values)
    norm = colors.Normalize(-is_signed, None if matrix.measure in UNBOUNDED else 1)
    palette = "RdBu" if is_signed else "Blues_r" if matrix.measure == "distance" else "Blues"
    texts = [
        [f"{value:.{0 if value >= 100 else 2}f}" + "*" * thin for value, thin in zip(*row, strict=True)]
        for row in (zip(values, matrix.is_thin.tolist(), strict=True) if len(values) <= MOST_NUMBERS else ())
    ]
    axes = _heat_map(values, texts, matrix.columns, matrix.columns, palette, norm)
    thin = f"\n*: {matrix.thin_meaning}" * bool(texts and matrix.is_thin.any())
    return _titled(axes, matrix.title, notes.summary(matrix.run) + thin)


@chart.register
def _explanation(explanation: Explanation) -> Figure:
    grid, pair = explanation.overview, explanation.pair
    lift, counts = grid.lift.T[::-1], grid.counts.T[::-1]
    texts = [[f"{count:,}" if count < 10**5 else f"{count / 1000:,.0f}k" for count in row] for row in counts]
    axes = _heat_map(
        lift.clip(1 / 8, 8), texts, grid.x_labels, grid.y_labels[::-1], LIFT_COLOURS, colors.LogNorm(1 / 8, 8)
    )
    if scale := axes.images[0].colorbar:
        scale.set_ticks([1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8], labels=["≤ ⅛", "¼", "½", "1", "2", "4", "≥ 8"])
        scale.minorticks_off()
        scale.set_label("Lift: rows ÷ what independence would give")
    x, y = shortened([pair["x"], pair["y"]], LONGEST_LABEL)
    axes.set(xlabel=x, ylabel=y)
    title = f"Rows in each cell. Adjusted gCor {number(pair['gcor_adj'], 2)}"
    return _titled(axes, title, notes.summary(explanation.run))


@chart.register
def _pairs(pairs: Pairs) -> Figure:
    table = pairs.table.head(MOST_DOTS)
    rows = np.arange(table.height)
    xs, ys = (shortened(table[side].to_list(), LONGEST_LABEL) for side in "xy")
    labels = xs if pairs.target else [f"{x} · {y}" for x, y in zip(xs, ys, strict=True)]
    axes = _axes(5.5, 0.26 * max(table.height, 3))
    shades = [GREY if "chance" in flags else BLUE for flags in table["flags"].to_list()]
    ranked, title = ("pred_xy_adj", "Pred") if pairs.target else ("gcor_adj", "gCor")
    low, high = pairs.bounds[:, :MOST_DOTS]
    axes.hlines(rows, low, high, shades, linewidth=3, alpha=0.4)
    axes.scatter(table[ranked].to_numpy(), rows, 22, shades, zorder=3, clip_on=False)
    for row, flags in enumerate(table["flags"].to_list()):
        axes.text(1.02, row, " ".join(flag for flag in flags if flag != "thin"), color=GREY, va="center")
    axes.set(
        xlim=(0, 1),
        ylim=(max(table.height, 1) - 0.4, -0.6),
        xlabel=f"Adjusted {title}, with its 95% interval",
    )
    axes.set_yticks(rows, labels)
    axes.tick_params(length=0)
    axes.grid(color="#e8ebee")
    axes.set_axisbelow(True)
    return _titled(
        axes, pairs.head(MOST_DOTS).heading(), "\n".join([notes.summary(pairs.run), *pairs.remarks()])
    )


def _heat_map(
    values: Floats,
    texts: Sequence[Sequence[str]],
    x_labels: Sequence[str],
    y_labels: Sequence[str],
    palette: str | colors.Colormap,
    norm: colors.Normalize,
) -> Axes:
    height, width = (max(side, 1) for side in values.shape)
    cell = min(max(0.5, 3.5 / max(height, width)), 14 / max(height, width))
    axes = _axes(width * cell, height * cell)
    colour_map = matplotlib.colormaps.get_cmap(palette).with_extremes(bad="#f1f3f5")
    image = axes.imshow(
        values if values.size else [[np.nan]], colour_map, norm, aspect="auto", interpolation="none"
    )
    for row, cells in enumerate(texts):
        for column, text in enumerate(cells):
            if not np.isnan(value := values[row, column]):
                is_dark = np.dot(colour_map(norm(value))[:3], (0.3, 0.6, 0.1)) < 0.52
                axes.text(
                    column,
                    row,
                    text,
                    ha="center",
                    va="center",
                    size=8,
                    color="white" if is_dark else "#1c2329",
                )
    step = -(-max(height, width) // MOST_LABELS)
    is_crowded = width_of(x_labels) * INCHES_PER_LETTER > cell
    slant: dict[str, Any] = (
        {"rotation": 45 if texts else 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
        if is_crowded
        else {}
    )
    size = 9 if max(height, width) <= 80 else 7
    axes.set_xticks(
        range(0, len(x_labels), step), shortened(x_labels[::step], LONGEST_LABEL), size=size, **slant
    )
    axes.set_yticks(range(0, len(y_labels), step), shortened(y_labels[::step], LONGEST_LABEL), size=size)
    axes.tick_params(length=0, pad=6)
    scale = axes.inset_axes(
        (1 + 0.2 / (width * cell), 0, 0.15 / (width * cell), min(1, 3.5 / (height * cell)))
    )
    axes.figure.colorbar(image, scale).outline.set_visible(False)
    return axes


def _axes(width: float, height: float) -> Axes:
    """The plot alone, in inches. Saving makes room for whatever lies around it."""
    axes = Figure((width, height)).add_axes((0, 0, 1, 1))
    axes.spines[:].set_visible(False)
    return axes


def _titled(axes: Axes, title: str, subtitle: str) -> Figure:
    place: dict[str, Any] = {
        "xy": (0, 1),
        "xycoords": "axes fraction",
        "textcoords": "offset points",
        "va": "bottom",
    }
    axes.annotate(subtitle, xytext=(0, 8), color="#5c6770", **place)
    axes.annotate(
        fit(title, 80).rstrip(), xytext=(0, 23 + 11 * subtitle.count("\n")), size=12, weight="bold", **place
    )
    assert isinstance(axes.figure, Figure)
    return axes.figure
