"""The columns that `groups` suggests dropping, one on each line, for a pipe."""

from collections.abc import Iterator

from gcor_cli.present import Screen
from gcor_cli.present.text import printable
from gcor_cli.results import Groups


def render(groups: Groups, screen: Screen) -> Iterator[bytes]:
    return (f"{printable(name)}\n".encode() for name in groups.drop)
