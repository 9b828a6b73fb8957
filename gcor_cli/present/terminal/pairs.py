"""The list of pairs, with a bar for the score that ranks them."""

from collections.abc import Iterator
from itertools import chain

from rich.text import Text

from gcor_cli.analyses.pairs import Pairs
from gcor_cli.core.options import Estimator
from gcor_cli.present import notes
from gcor_cli.present.terminal.parts import (
    ACCENT,
    GAP,
    bar,
    fit,
    footer,
    heading,
    line,
    score,
    share_width,
    width_of,
)

BAR_WIDTH = 10
SCORE_WIDTH = 4
ARROWS = {"rising": "↗", "falling": "↘"}


def view(pairs: Pairs, width: int) -> Iterator[Text]:
    yield from listing(pairs, width)
    yield from footer(pairs.run, legend(pairs.run.method.estimator_in_use, flags_in(pairs)))


def flags_in(pairs: Pairs | None) -> set[str]:
    """With whatever else in the listing needs a legend."""
    if pairs is None:
        return set()
    marks = {"arrows"} if pairs.table["direction"].is_in(list(ARROWS)).any() else set()
    return {*chain(*pairs.table["flags"].to_list()), *marks, *["share"] * (pairs.target is not None)}


def legend(estimator: Estimator, flags: set[str]) -> list[str]:
    meanings = {
        "share": "expl: the share of the target's variation that the column explains.",
        "arrows": "↗ ↘: one rises, or falls, as the other rises.",
        "thin": f"* thin: {notes.thin_meaning(estimator)}.",
        "chance": "chance (dimmed): unrelated columns could score this (q > 0.05).",
        "missingness": "missingness: most of the published score comes from which rows are missing.",
        "nonlinear": "nonlinear: Pearson and Spearman miss most of this.",
        "coarse": "+ coarse: the usual k hides much of this, so its adjusted scores use the k shown.",
    }
    return [meaning for flag, meaning in meanings.items() if flag in flags]


def listing(pairs: Pairs, width: int) -> Iterator[Text]:
    rows = pairs.table.to_dicts()
    if not rows:
        yield heading("No pair to list")
        return
    if pairs.target is None:
        sides, scores = ["x", "y"], {"gcor_adj": "gCor", "pred_xy_adj": "x→y", "pred_yx_adj": "y→x"}
    else:
        sides, scores = ["x"], {"pred_xy_adj": "Pred", "gcor_adj": "gCor", "explained_xy": "expl"}
    run = pairs.run
    flags = [
        " ".join([f"k={row['k']}"] * (row["k"] != run.k or run.method.k == "scan") + row["flags"])
        for row in rows
    ]
    bar_width = BAR_WIDTH if width - width_of(flags) > 66 else BAR_WIDTH // 2
    fixed = sum(part + len(GAP) for part in (bar_width, *[SCORE_WIDTH] * len(scores), 1, width_of(flags)))
    widths = share_width(
        width - fixed - len(GAP) * (len(sides) - 1), [width_of(pairs.table[side]) for side in sides]
    )
    ranked = next(iter(scores))

    yield heading(f"{notes.pairs_heading(pairs)}, by adjusted {scores[ranked]}")
    above = ["adj." if field.endswith("_adj") else "" for field in scores]
    yield line(
        *(" " * part for part in (*widths, bar_width)),
        *(title.rjust(SCORE_WIDTH) for title in above),
        style="dim",
    )
    titles = (title.rjust(SCORE_WIDTH) for title in scores.values())
    yield line(*map(fit, sides, widths), " " * bar_width, *titles, style="dim")
    for row, row_flags in zip(rows, flags, strict=True):
        yield line(
            *(fit(row[side], side_width) for side, side_width in zip(sides, widths, strict=True)),
            (bar(row[ranked], bar_width), ACCENT),
            *((score(row[field]).rjust(SCORE_WIDTH), "bold" if field == ranked else "") for field in scores),
            ARROWS.get(row["direction"], " "),
            row_flags,
            style="dim" if "chance" in row["flags"] else "",
        )
