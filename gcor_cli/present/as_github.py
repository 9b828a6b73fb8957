"""GitHub Actions annotations for `check`."""

from collections.abc import Iterator
from itertools import zip_longest

from gcor_cli.gate.results import Verdict
from gcor_cli.present.findings import commands, details, title_of, verdict_line
from gcor_cli.present.text import printable

IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(verdict: Verdict) -> Iterator[bytes]:
    for table in verdict.parts:
        yield from _annotations(table, f"gcor: {table.table}" if verdict.tables else "gcor")
    yield f"{printable(verdict_line(verdict))}\n".encode()


def _annotations(verdict: Verdict, name: str) -> Iterator[bytes]:
    if verdict.error:
        title, message = printable(name).translate(IN_PROPERTY), printable(verdict_line(verdict))
        yield f"::error title={title}::{message.translate(IN_MESSAGE)}\n".encode()
    # GitHub shows only ten annotations of each level for a step, so the rules take turns.
    for turn in zip_longest(*(outcome.findings for outcome in verdict.outcomes)):
        for outcome, finding in zip(verdict.outcomes, turn, strict=True):
            if finding is not None:
                title = printable(f"{name}: {title_of(outcome.rule)}").translate(IN_PROPERTY)
                message = "\n".join(map(printable, (details(finding), *commands(verdict, finding))))
                level = "error" if verdict.fails_on(finding) else "warning"
                yield f"::{level} title={title}::{message.translate(IN_MESSAGE)}\n".encode()
