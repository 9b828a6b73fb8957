"""The pieces that the terminal views share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, takewhile
from math import isnan

from rich.cells import cell_len, set_cell_size
from rich.text import Text
lazy from rich.table import Table

from gcor_cli.engine.run import Run
from gcor_cli.present import notes
from gcor_cli.present.text import printable

# Each shade sets both colours, so it reads on a light and on a dark terminal.
SHADES = [
    *(f"color(16) on color({background})" for background in (255, 195, 153, 117, 75)),
    *(f"color(231) on color({background})" for background in (33, 26, 19)),
]
ACCENT = "color(33)"
EIGHTHS = " ▏▎▍▌▋▊▉"
GAP = "  "
# A shortened name shows this many letters before the first that sets it apart.
SHARED_LETTERS = 2


class Unbroken(Text):
    """A line that must survive being copied, such as a command. The terminal wraps it, not rich."""


def shade(strength: float) -> str:
    return "" if isnan(strength) else SHADES[min(int(strength * len(SHADES)), len(SHADES) - 1)]


def bar(share: float | None, width: int) -> str:
    whole, part = divmod(round((share or 0) * width * 8), 8)
    return ("█" * whole + EIGHTHS[part].strip()).ljust(width)


def score(value: float | None) -> str:
    return "–" if value is None or isnan(value) else f"{value:.2f}"


def width_of(texts: Iterable[str]) -> int:
    return max((cell_len(printable(text)) for text in texts), default=0)


def fit(text: str, width: int, right: bool = False) -> str:
    """Exactly `width` cells. A long name loses its middle, since names often differ only at the end."""
    text = printable(text)
    if cell_len(text) > width:
        tail = set_cell_size(text[::-1], (width - 1) // 2)[::-1].lstrip()
        text = f"{set_cell_size(text, width - 1 - cell_len(tail)).rstrip()}…{tail}"
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Each within `width`. Names that `fit` would make alike keep the part in which they differ."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(fit(name, width).rstrip(), []).append(name)
    short = {name: text for text, own in alike.items() for name in own}
    for own in alike.values():
        head = set_cell_size(printable(own[0]), width // 4).rstrip() + "…"
        shared = list(takewhile(lambda letters: len(set(letters)) == 1, zip(*own, strict=False)))
        start, room = len(shared) - SHARED_LETTERS, width - cell_len(head)
        if len(own) > 1 and start > 0 and room > SHARED_LETTERS:
            rests = shortened([name[start:] for name in own], room)
            short |= {name: head + rest for name, rest in zip(own, rests, strict=True)}
    return [short[name] for name in names]


def shortened_columns(columns: Sequence[Sequence[str]], widths: Sequence[int]) -> list[list[str]]:
    """A name must also differ from those in the other columns."""
    names = list(chain(*columns))
    shorts = (dict(zip(names, shortened(names, width), strict=True)) for width in widths)
    return [[short[name] for name in column] for column, short in zip(columns, shorts, strict=True)]


def share_width(room: int, wanted: Sequence[int], least: int = 5) -> list[int]:
    """Widths for columns of names: the widest give way first."""
    limit = max(wanted)
    while limit > least and sum(min(width, limit) for width in wanted) > room:
        limit -= 1
    return [min(width, limit) for width in wanted]


def line(*cells: str | tuple[str, str], style: str = "") -> Text:
    text = Text(GAP, style=style, no_wrap=True, overflow="ellipsis").join(
        Text.assemble(cell) for cell in cells
    )
    text.rstrip()
    return text


def table(titles: Sequence[str], rows: Iterable[Sequence[str]], is_numeric: Callable[[str], bool]) -> Table:
    # The default view has no table, and need not wait for this.
    grid = Table(box=None, header_style="dim", pad_edge=False)
    for title in titles:
        grid.add_column(Text(title), justify="right" if is_numeric(title) else "left", overflow="fold")
    for cells in rows:
        grid.add_row(*(Text(printable(cell)) for cell in cells))
    return grid


def heading(text: str) -> Text:
    return Text(printable(text), style="bold")


def footer(run: Run, legend: Sequence[str] = ()) -> Iterator[Text]:
    yield Text()
    yield Text(notes.summary(run))
    yield from (Text(printable(note), style="dim") for note in legend)
    yield from (Text(printable(note)) for note in notes.run_notes(run))
