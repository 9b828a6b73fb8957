"""The view for people. Users' text reaches rich only as `Text`, which it never reads as markup."""

from collections.abc import Iterator
from importlib import import_module
from io import StringIO
from typing import Any

from rich.console import Console

from gcor_cli.present import class_of
from gcor_cli.present.terminal.parts import Unbroken

# The module whose `view` shows each class of result.
VIEWS = {
    "ByGroup": "by_group",
    "Columns": "columns",
    "Diff": "diff",
    "Explanation": "explanation",
    "Groups": "groups",
    "Matrix": "matrix",
    "Pairs": "pairs",
    "Selection": "selection",
    "Structure": "structure",
    "Verdict": "verdict",
}
# A file or a pipe has no width to fit, and rich would assume 80.
UNBOUNDED_WIDTH = 400


def render(result: object, is_terminal: bool) -> Iterator[bytes]:
    buffer = StringIO()
    console = Console(file=buffer, force_terminal=is_terminal, width=None if is_terminal else UNBOUNDED_WIDTH)
    for part in view_of(result, console.width):
        console.print(part, soft_wrap=isinstance(part, Unbroken))
    yield buffer.getvalue().encode()


def view_of(result: object, width: int) -> Iterator[Any]:
    yield from import_module(f"{__name__}.{VIEWS[class_of(result)]}").view(result, width)
