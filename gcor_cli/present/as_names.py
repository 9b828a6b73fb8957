"""The columns that `select` chose, one on each line, for a pipe."""

from collections.abc import Iterator

from gcor_cli.analyses.select import Selection
from gcor_cli.present.text import printable


def render(selection: Selection) -> Iterator[bytes]:
    return (f"{printable(name)}\n".encode() for name in selection.selected)
