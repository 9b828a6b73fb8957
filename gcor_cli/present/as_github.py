"""GitHub Actions annotations for `check`."""

from collections.abc import Iterator

from gcor_cli.gate.results import Verdict
from gcor_cli.present.findings import details, explain_command, rule_title, verdict_line
from gcor_cli.present.text import printable

IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(verdict: Verdict) -> Iterator[bytes]:
    for outcome in verdict.outcomes:
        title = printable(f"gcor: {rule_title(outcome)}").translate(IN_PROPERTY)
        for finding in outcome.findings:
            message = "\n".join(map(printable, (details(finding), explain_command(verdict, finding))))
            level = "error" if verdict.fails_on(finding) else "warning"
            yield f"::{level} title={title}::{message.translate(IN_MESSAGE)}\n".encode()
    yield f"{verdict_line(verdict)}\n".encode()
