"""The view for people. Users' text reaches rich only as `Text`, which it never reads as markup."""

from collections.abc import Callable, Iterator
from io import StringIO
from typing import Any

from rich.console import Console

from gcor_cli.analyses.by_group import ByGroup, group_title
from gcor_cli.analyses.columns import Columns
from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.groups import Groups
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.analyses.select import Selection
from gcor_cli.gate.results import Diff, Verdict
from gcor_cli.present.terminal import by_group, columns, explanation, gate, groups, matrix, pairs, selection
from gcor_cli.present.terminal.parts import Unbroken, footer, heading

VIEWS: dict[type, Callable[[Any, int], Iterator[Any]]] = {
    Groups: groups.view,
    Diff: gate.diff_view,
    Verdict: gate.verdict_view,
    Explanation: explanation.view,
    Columns: columns.view,
    Matrix: matrix.view,
    Pairs: pairs.view,
    Selection: selection.view,
}
# A file or a pipe has no width to fit, and rich would assume 80.
UNBOUNDED_WIDTH = 400


def render(result: object, is_terminal: bool) -> Iterator[bytes]:
    buffer = StringIO()
    console = Console(file=buffer, force_terminal=is_terminal, width=None if is_terminal else UNBOUNDED_WIDTH)
    for part in _parts(result, console.width):
        console.print(part, soft_wrap=isinstance(part, Unbroken))
    yield buffer.getvalue().encode()


def _parts(result: object, width: int) -> Iterator[Any]:
    if not isinstance(result, ByGroup):
        yield from VIEWS[type(result)](result, width)
    elif result.contrasts and getattr(next(iter(result.groups.values())), "measure", "gcor") == "gcor":
        yield from by_group.view(result, width)
    else:
        for label, answer in result.groups.items():
            yield from (heading(f"{result.by}: {group_title(label)}"), *_parts(answer, width), "")
        yield from footer(result.run)
