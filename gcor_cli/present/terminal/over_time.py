"""A pair over time: its two series, and its score at each lag, each as a line of blocks."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from rich.text import Text

from gcor_cli.analyses.over_time import OverTime
from gcor_cli.present.terminal.parts import ACCENT, heading, line

BLOCKS = "▁▂▃▄▅▆▇█"
TITLE_WIDTH = 7
LONGEST_LINE = 72


def drawings(over_time: OverTime, width: int) -> Iterator[Text]:
    room, series, lags = min(width - TITLE_WIDTH - 2, LONGEST_LINE), over_time.series, over_time.lags
    if series.height > 1:
        size = min(series.height, room)
        means = series.group_by(pl.int_range(pl.len()) * size // pl.len(), maintain_order=True).agg(
            pl.col("x", "y").mean()
        )
        yield from (Text(), heading("Over time"))
        for name in "xy":
            values = means[name] - means[name].min()
            yield _blocks(name, values / (values.max() or 1), room // size)
        yield _ends(series["time"][0], "", series["time"][-1], room // size * size)
    if 0 < lags.height <= room:
        wide = min(room // lags.height, 2)
        yield from (Text(), heading("Adjusted gCor by lag, from 0 to 1"))
        for title, name in (("values", "gcor_adj"), ("changes", "changes")):
            if lags[name].count():
                yield _blocks(title, lags[name], wide)
        most = lags.height // 2
        yield _ends(f"y leads by {most}", "0", f"x leads by {most}", wide * lags.height)


def _blocks(title: str, shares: pl.Series, wide: int) -> Text:
    heights = np.clip(shares.to_numpy() * len(BLOCKS), 0, len(BLOCKS) - 1)
    drawn = "".join((" " if np.isnan(own) else BLOCKS[int(own)]) * wide for own in heights)
    return line(title.rjust(TITLE_WIDTH), (drawn, ACCENT))


def _ends(left: str, middle: str, right: str, width: int) -> Text:
    gap = width - len(left) - len(right)
    between = middle.center(gap) if gap > len(middle) + 1 else " … "
    return line(" " * TITLE_WIDTH, left + between + right, style="dim")
