"""GitHub Actions annotations for `check`."""

from collections.abc import Iterator
from itertools import zip_longest

from gcor_cli.gate.results import Verdict
from gcor_cli.present.findings import details, explain_command, rule_title, verdict_line
from gcor_cli.present.text import printable

IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(verdict: Verdict) -> Iterator[bytes]:
    # GitHub shows only ten annotations of each level for a step, so the rules take turns.
    for turn in zip_longest(*(outcome.findings for outcome in verdict.outcomes)):
        for outcome, finding in zip(verdict.outcomes, turn, strict=True):
            if finding is not None:
                title = printable(f"gcor: {rule_title(outcome)}").translate(IN_PROPERTY)
                message = "\n".join(map(printable, (details(finding), explain_command(verdict, finding))))
                level = "error" if verdict.fails_on(finding) else "warning"
                yield f"::{level} title={title}::{message.translate(IN_MESSAGE)}\n".encode()
    yield f"{verdict_line(verdict)}\n".encode()
