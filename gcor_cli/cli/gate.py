"""The commands of the gate."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.job import Job
from gcor_cli.cli.output import Output, say
from gcor_cli.cli.rules import KEYS, MAX_DRIFT_KEY, take_rules
from gcor_cli.cli.shared import shared
from gcor_cli.core.errors import GcorError
from gcor_cli.present import DATA_FORMATS, Format

CHECK_FAILED = 1
CHECK_FORMATS: tuple[Format, ...] = ("table", "json", "markdown", "junit", "github", "csv")


def checklist(job: Job) -> dict[str, Any]:
    """The arguments of a check, from the flags and the file."""
    arguments, config = job.arguments, job.config
    allow, strict = [*arguments.pop("allow", ()), *config.allow], arguments.pop("strict", config.strict)
    return {"rules": take_rules(arguments, config.rules()), "allow": allow, "strict": strict}


@click.command()
@options.files
@options.together(*(key.option() for key in KEYS.values()), options.allow)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@shared(CHECK_FORMATS, in_a_pipe="table")
def check(job: Job) -> int:
    """Hold a table to rules, for CI and cron.

    Exits 0 if it passes, 1 if the data fails, and 2 if it cannot be judged. Rules come from these
    flags and from gcor.toml. With -q, a pass prints nothing.

    \b
    Examples:
      gcor check data.csv --max-gcor 0.95 --target churned
      gcor check data.csv --baseline baseline.json -q
    """
    rules = checklist(job)
    if not rules["rules"]:
        raise GcorError("No rules to check. Give one, such as --max-gcor 0.95, or put them in gcor.toml.")
    job.require_apart_from([rule.baseline for rule in rules["rules"] if rule.kind == "drift"])
    verdict = job.run(gcor_cli.check, is_silent=lambda verdict: job.quiet and not verdict.findings, **rules)
    if all(output.path for output in job.outputs) and not verdict.passed:
        say(f"check failed: {verdict.findings[0].message}. {job.output.path} has the details.")
    return 0 if verdict.passed else CHECK_FAILED


def record_error(arguments: Sequence[str], message: str) -> None:
    """Puts the error in a check's JUnit files, or CI would show the last run's pass."""
    given = check.make_context(
        "check", list(arguments), resilient_parsing=True, ignore_unknown_options=True
    ).params
    with suppress(GcorError, OSError):
        for output in Output.each_of(given["output"] or (), given["output_format"], CHECK_FORMATS, "table"):
            if output.path and output.format == "junit" and not _holds_other_content(output.path):
                from gcor_cli.present.as_junit import render_error

                output.write(render_error(message))


def _holds_other_content(path: Path) -> bool:
    """The error may be that -o names an input."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool((start := file.read(200)) and b"<testsuite" not in start)


@click.command()
@options.files
@shared(("json",), in_a_pipe="json")
def baseline(job: Job) -> None:
    """Save what later runs are compared with.

    The file holds names and statistics but no values, so it is safe to commit.

    \b
    Example:
      gcor baseline data.csv -o baseline.json
    """
    run = job.run(gcor_cli.baseline).run
    # The reader's notes may quote values, so the file does not hold them.
    for note in run.notes if run and not job.quiet else ():
        say(f"note: {note}")


@click.command()
@click.argument("files", nargs=2, metavar="OLD NEW", type=options.PATH)
@MAX_DRIFT_KEY.option()
@shared(DATA_FORMATS)
def diff(job: Job) -> None:
    """List what changed between two tables or baselines, largest first.

    \b
    Example:
      gcor diff baseline.json today.csv --max-drift 0.05
    """
    job.run(lambda files, **arguments: gcor_cli.diff(*files, **arguments))
