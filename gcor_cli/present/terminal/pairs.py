"""The list of pairs, with a bar for the score that ranks them."""

from collections.abc import Collection, Iterator
from itertools import chain

from rich.text import Text

from gcor_cli.analyses.pairs import Pairs
from gcor_cli.core.options import ADJUSTED_FLAGS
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
    shortened_columns,
    width_of,
)
from gcor_cli.present.text import percent, printable

BAR_WIDTH = 10
SCORE_WIDTH = 4
ARROWS = {"rising": "↗", "falling": "↘"}
MARKS = {"chance": "~", "missingness": "m", "nonlinear": "n", "coarse": "+", "few": "f", "trend": "t"}


def view(pairs: Pairs, width: int) -> Iterator[Text]:
    yield from listing(pairs, width)
    yield from footer(pairs.run, legend(flags_in(pairs), marked_in(pairs, width)))


def flags_in(pairs: Pairs | None) -> set[str]:
    """With whatever else in the listing needs a legend."""
    if pairs is None or pairs.table.is_empty():
        return set()
    marks = {"arrows"} if pairs.table["direction"].is_in(list(ARROWS)).any() else set()
    marks |= {"via", "lag"}.intersection(pairs.table.columns)
    return {
        *chain(*map(_shown, pairs.table["flags"].to_list())),
        *marks,
        "shares" if pairs.target is None else "share",
    }


def marked_in(pairs: Pairs | None, width: int) -> set[str]:
    """The flags that the listing cuts to marks, since in words they would crowd the names."""
    if pairs is None or _spare(pairs, width, _flags(pairs, as_marks=False)) >= 0:
        return set()
    return set(chain(*map(_shown, pairs.table["flags"].to_list())))


def legend(flags: Collection[str], marked: Collection[str] = ()) -> list[str]:
    meanings = {
        "share": "expl: the share of the target's variation that the column explains.",
        "shares": "x→y, y→x: the share of y's variation that x explains, and the other way.",
        "arrows": "↗ ↘: one rises, or falls, as the other rises.",
        "via": "via: the column that accounts for the pair. left: the gCor that remains.",
        "few": "few: the score rests on few rows, so it is listed after the sound ones.",
        "chance": "chance (dimmed): unrelated columns could score this (q > 0.05).",
        "trend": "trend (dimmed): both drift or cycle with time, and that alone could give this score.",
        "lag": "x+3: x leads by 3 steps. y+3: y, or the target, leads. The scores are at that lag.",
        "missingness": "missingness: most of this score comes from which rows are missing.",
        "nonlinear": "nonlinear: Pearson and Spearman miss most of this.",
        "coarse": "coarse: the usual k hides much of this, so its adjusted scores use the k shown.",
    }
    return [
        f"{MARKS[flag]} {meaning}" if flag in marked else meaning
        for flag, meaning in meanings.items()
        if flag in flags
    ]


def _shown(flags: Collection[str]) -> list[str]:
    """A trend is a kind of chance."""
    return [flag for flag in flags if flag in ADJUSTED_FLAGS and (flag != "chance" or "trend" not in flags)]


def _flags(pairs: Pairs, as_marks: bool) -> list[str]:
    run, texts = pairs.run, []
    for row in pairs.table.iter_rows(named=True):
        k, lag, words = row["k"], row.get("lag"), _shown(row["flags"])
        shown = ["".join(map(MARKS.__getitem__, words))] if as_marks else words
        leads = [f"{'x' if lag > 0 else 'y'}+{abs(lag)}"] if lag else []
        texts.append(" ".join(leads + [f"k={k}"] * (k != run.k or run.method.k == "scan") + shown).rstrip())
    return texts


def _names(pairs: Pairs) -> dict[str, int]:
    """The fields that hold names, and the width that each wants."""
    fields = ["x", *["y"] * (pairs.target is None), *["via"] * ("via" in pairs.table.columns)]
    return {field: width_of([field, *pairs.table[field].drop_nulls()]) for field in fields}


def _scores(pairs: Pairs) -> dict[str, str]:
    """Fields and titles. The first ranks. Pred is much the same both ways, and the shares are not."""
    if pairs.target is None:
        scores = {"gcor_adj": "gCor", "explained_xy": "x→y", "explained_yx": "y→x"}
    else:
        scores = {"pred_xy_adj": "Pred", "gcor_adj": "gCor", "explained_xy": "expl"}
    return scores | ({"remains": "left"} if "remains" in pairs.table.columns else {})


def _figure(field: str, value: float | None) -> str:
    text = percent(value) if field.startswith("explained") else score(value)
    return ("" if field == "remains" and value is None else text).rjust(SCORE_WIDTH)


def _spare(pairs: Pairs, width: int, flags: list[str]) -> int:
    """The room that is left beside whole names and a short bar."""
    parts = [
        *_names(pairs).values(),
        BAR_WIDTH // 2,
        *[SCORE_WIDTH] * len(_scores(pairs)),
        1,
        width_of(flags),
    ]
    return width - sum(parts) - len(GAP) * (len(parts) - 1)


def listing(pairs: Pairs, width: int, remark: str | None = None) -> Iterator[Text]:
    rows = pairs.table.to_dicts()
    if not rows:
        yield heading("No pair to list")
        return
    scores = _scores(pairs)
    sides, flags = _names(pairs), _flags(pairs, as_marks=bool(marked_in(pairs, width)))
    spare = _spare(pairs, width, flags)
    bar_width = BAR_WIDTH if spare >= BAR_WIDTH // 2 else BAR_WIDTH // 2
    widths = share_width(sum(sides.values()) + spare, list(sides.values()))
    ranked = next(iter(scores))

    yield heading(f"{pairs.heading()}, by adjusted {scores[ranked]}")
    yield from (Text(printable(own)) for own in (remark, *pairs.remarks()) if own)
    titles = (title.rjust(SCORE_WIDTH) for title in scores.values())
    yield line(*map(fit, sides, widths, strict=True), " " * bar_width, *titles, style="dim")
    short = shortened_columns([[row[side] or "" for row in rows] for side in sides], widths)
    for row, row_flags, *names in zip(rows, flags, *short, strict=True):
        yield line(
            *map(fit, names, widths, strict=True),
            (bar(row[ranked], bar_width), ACCENT),
            *((_figure(field, row[field]), "bold" if field == ranked else "") for field in scores),
            ARROWS.get(row["direction"], " "),
            row_flags,
            style="dim" if "chance" in row["flags"] else "",
        )
