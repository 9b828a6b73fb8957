"""How each column was read."""

from collections.abc import Iterator
from math import ceil

from rich.text import Text

from gcor_cli.analyses.columns import Columns
from gcor_cli.present.terminal.parts import ACCENT, GAP, fit, footer, line, share_width, shortened, width_of
from gcor_cli.present.text import in_flags, printable

HEIGHTS = " ▁▂▃▄▅▆▇█"
SHAPE_WIDTH = 10
COUNTS = ("missing", "distinct", "levels")


def view(columns: Columns, width: int) -> Iterator[Text]:
    rows = columns.table.to_dicts()
    titles = ["kind", "status", *COUNTS]
    cells = [
        [
            row["kind"] or "–",
            row["status"],
            *("–" if row[name] is None else f"{row[name]:,}" for name in COUNTS),
        ]
        for row in rows
    ]
    widths = [width_of(column) for column in zip(titles, *cells, strict=True)]
    room = width - sum(part + len(GAP) for part in (*widths, SHAPE_WIDTH))
    [name_width] = share_width(room, [width_of(["name", *columns.table["name"]])])

    def aligned(texts: list[str]) -> list[str]:
        return [
            fit(text, size, title in COUNTS) for text, size, title in zip(texts, widths, titles, strict=True)
        ]

    yield line(fit("name", name_width), *aligned(titles), "shape", style="dim")
    names = shortened([row["name"] for row in rows], name_width)
    for row, name, texts in zip(rows, names, cells, strict=True):
        style = {"used": "", "ambiguous": "bold"}.get(row["status"], "dim")
        yield line(
            fit(name, name_width), *aligned(texts), (_sparkline(row["histogram"]), ACCENT), style=style
        )
        yield from (Text(f"  ↳ {printable(in_flags(guess))}", style="dim") for guess in row["guesses"])
    yield from footer(columns.run)


def _sparkline(counts: list[int] | None) -> str:
    return "".join(HEIGHTS[ceil(8 * count / max(counts))] for count in counts) if counts else ""
