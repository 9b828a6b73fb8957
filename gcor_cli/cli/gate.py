"""The commands of the gate."""

from dataclasses import replace
from typing import Any

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.config import Config, make_rule
from gcor_cli.cli.job import Job
from gcor_cli.cli.output import say
from gcor_cli.errors import GcorError
from gcor_cli.present import DATA_FORMATS

CHECK_FAILED = 1


def take_rules(arguments: dict[str, Any], config: Config) -> dict[str, Any]:
    """The rules of the flags and of the file. A flag replaces the file's rule on the same subject."""
    from gcor_cli.rules import Drift, Leak

    entries = [{key: value} for key in ("require", "forbid") for value in arguments.pop(key, ())]
    entries += [{"target": name} for name in arguments.pop("targets", ())]
    entries += [{key: arguments.pop(key)} for key in ("max_gcor", "target", "baseline") if key in arguments]
    flagged = [make_rule(entry) for entry in entries]
    replaced = {rule.subject for rule in flagged}
    rules = [*flagged, *(rule for rule in config.rules if rule.subject not in replaced)]
    for key, kind in (("max_pred", Leak), ("max_drift", Drift)):
        if key in arguments:
            if not any(isinstance(rule, kind) for rule in rules):
                raise GcorError(f"--{key.replace('_', '-')} needs {kind.flag}.")
            limit = arguments.pop(key)
            rules = [replace(rule, limit=limit) if isinstance(rule, kind) else rule for rule in rules]
    allow = [*arguments.pop("allow", ()), *config.allow]
    return {"rules": rules, "allow": allow, "strict": arguments.pop("strict", config.strict)}


@click.command()
@options.files
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="NAME",
    help="Look for columns that leak this one. Repeatable.",
)
@options.rules
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.shared(("table", "json", "markdown", "junit", "github", "csv"), in_a_pipe="table")
def check(job: Job) -> int:
    """Hold a table to rules, for CI and cron.

    Exits 0 if it passes, 1 if the data fails, and 2 if it cannot be judged. Rules come from these
    flags and from gcor.toml. With -q, a pass prints nothing.

    \b
    Examples:
      gcor check data.csv --max-gcor 0.95 --target churned
      gcor check data.csv --baseline baseline.json -q
    """
    rules = take_rules(job.arguments, job.config)
    job.output.require_apart_from([rule.baseline for rule in rules["rules"] if rule.kind == "drift"])
    verdict = job.run(gcor_cli.check, is_silent=lambda verdict: job.quiet and not verdict.findings, **rules)
    if job.output.path and not verdict.passed:
        say(f"check failed: {verdict.findings[0].message}. {job.output.path} has the details.")
    return 0 if verdict.passed else CHECK_FAILED


@click.command()
@options.files
@options.shared(("json",), in_a_pipe="json")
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
@options.max_drift
@options.shared(DATA_FORMATS)
def diff(job: Job) -> None:
    """List what changed between two tables or baselines, largest first.

    \b
    Example:
      gcor diff baseline.json today.csv --max-drift 0.05
    """
    job.run(lambda files, **arguments: gcor_cli.diff(*files, **arguments))
