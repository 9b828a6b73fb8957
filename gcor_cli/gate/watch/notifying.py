"""Telling people of new findings and of recoveries. A message holds no cell's value, mention or markup."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

lazy from apprise import Apprise, NotifyFormat

from gcor_cli.core.errors import GcorError, missing_extra
from gcor_cli.gate.baseline.model import Baseline
from gcor_cli.gate.baseline.state import Issue, Letter

MOST_LINES, LONGEST_LINE, MOST_LETTERS = 8, 240, 20
# What some chat or mail reader would act on. Each becomes its full-width twin, which reads the same.
ACTIVE = re.compile(
    r"[@<>*`\[\]&#|~\\$!{}]|(?<![^\W_])_|_(?![^\W_])|:(?=[^\s\d])|(?<=[^\W\d])\.(?=[^\W\d]{2})"
)


class Recipients:
    def __init__(self, urls: Sequence[str]) -> None:
        """Refuses a bad URL before any work is done. No message repeats one, since it may hold a token."""
        logging.getLogger("apprise").setLevel(logging.CRITICAL)
        try:
            self._services = {url: Apprise() for url in urls}
        except ImportError as error:
            raise missing_extra("`notify`", "notify") from error
        for number, (url, service) in enumerate(self._services.items(), start=1):
            if not service.add(url):
                raise GcorError(
                    f"`notify`: URL {number} is not one that Apprise knows. A webhook of your own is "
                    "written json://HOST/PATH, or jsons:// for HTTPS."
                )

    def __bool__(self) -> bool:
        return bool(self._services)

    def send(self, letters: Sequence[Letter], baseline: Baseline) -> tuple[list[Letter], list[str]]:
        """The letters that are left, and a sentence for each recipient that was not reached."""
        left, problems, everyone = list(letters), [], set()
        for number, (url, service) in enumerate(self._services.items(), start=1):
            everyone.add(digest := baseline.group_digest(url))
            if not (due := [own.text for own in left if digest not in own.reached]):
                continue
            if service.notify(title="gcor", body="\n\n".join(due), body_format=NotifyFormat.TEXT):
                left = [replace(own, reached=sorted({*own.reached, digest})) for own in left]
            else:
                problems.append(
                    f"The message to `notify` URL {number} was not delivered. The next run tries again."
                )
        return [own for own in left if not everyone <= {*own.reached}][-MOST_LETTERS:], problems


def letter(table: str, issues: Sequence[Issue]) -> list[Letter]:
    """None if nothing is new or over."""
    lines = [
        f"Resolved after {own.until}: {_about(own)}"
        if own.state == "resolved"
        else f"New in {own.since}: {_about(own)}"
        for own in issues
        if own.state in ("new", "resolved")
    ]
    rest = [f"and {len(lines) - MOST_LINES:,} more"] * (len(lines) > MOST_LINES)
    return [Letter("\n".join(map(_inert, [f"Table {table}", *lines[:MOST_LINES], *rest])))] if lines else []


def _about(issue: Issue) -> str:
    return (
        "warning: " * (issue.severity != "error")
        + "in one group, " * (issue.group is not None)
        + issue.message
    )


def _inert(line: str) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in line[:LONGEST_LINE])
    return ACTIVE.sub(lambda sign: chr(ord(sign[0]) + 0xFEE0), line)
