"""The columns that `groups` suggests dropping, one on each line, for a pipe."""

from collections.abc import Iterator

from gcor_cli.analyses.groups import Groups
from gcor_cli.present.text import printable


def render(groups: Groups) -> Iterator[bytes]:
    return (f"{printable(name)}\n".encode() for name in groups.drop)
