"""The view for people. Users' text reaches rich only as `Text`, which it never reads as markup."""

from collections.abc import Iterator
from io import StringIO

from rich.console import Console

from gcor_cli.analyses.columns import Columns
from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.groups import Groups
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.gate.results import Diff, Verdict
from gcor_cli.present.terminal import columns, explanation, gate, groups, matrix, pairs
from gcor_cli.present.terminal.parts import Unbroken

VIEWS = {
    Groups: groups.view,
    Diff: gate.diff_view,
    Verdict: gate.verdict_view,
    Explanation: explanation.view,
    Columns: columns.view,
    Matrix: matrix.view,
    Pairs: pairs.view,
}
# A file or a pipe has no width to fit, and rich would assume 80.
UNBOUNDED_WIDTH = 400


def render(result: object, is_terminal: bool) -> Iterator[bytes]:
    buffer = StringIO()
    console = Console(file=buffer, force_terminal=is_terminal, width=None if is_terminal else UNBOUNDED_WIDTH)
    for part in VIEWS[type(result)](result, console.width):  # type: ignore[operator]
        console.print(part, soft_wrap=isinstance(part, Unbroken))
    yield buffer.getvalue().encode()
