"""The commands of the nightly job."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.gate import checklist, exit_code, for_the_page, no_values, rule_options, say_where, strict
from gcor_cli.cli.helping import Command
from gcor_cli.cli.job import Job
from gcor_cli.cli.output import describe, say, spelt
from gcor_cli.cli.shared import OF_THE_GATE, shared
from gcor_cli.cli.tables import Watched
from gcor_cli.core.errors import GcorError
from gcor_cli.core.names import listed
from gcor_cli.core.progress import Progress
from gcor_cli.present import FORMATS
lazy from gcor_cli.gate.results import Verdict

tables = click.argument("files", nargs=-1, metavar="[TABLE]...")
baseline_file = click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="The baseline, in place of a table of gcor.toml."
)


@click.command(cls=Command)
@click.argument("files", nargs=-1, metavar="[SOURCE|TABLE]...", type=options.PATH)
@rule_options
@click.option(
    "--batch",
    metavar="file|COLUMN:day",
    help="Judge each file, or hour, day, week or month, that is new and complete.",
)
@options.by_option("COLUMN", "Also judge and learn the rows of each value of this column.")
@click.option(
    "--notify",
    multiple=True,
    metavar="URL",
    help="Send what is new or resolved to this Apprise URL. Repeatable.",
)
@click.option(
    "--save-labels",
    is_flag=True,
    help="Save the common labels, so that a finding can name one that has gone.",
)
@options.together(strict, no_values)
@shared(FORMATS["Verdict"], in_a_pipe="table", takes=OF_THE_GATE - {"sample", "seed"}, needs_input=False)
def watch(job: Job) -> int:
    """Check a delivery and learn from it, night after night.

    Exits 1 until each finding is fixed or accepted. With no source, it takes the tables of gcor.toml.

    \b
    Examples:
      gcor watch today.csv --baseline orders.json -q
      gcor watch orders.parquet --baseline orders.json --batch date:day
      gcor watch
    """
    job = for_the_page(job)
    is_configured = job.config.tables and "baseline" not in job.arguments
    if is_configured and (not job.has_files or {*job.files} <= job.config.tables.keys()):
        chosen = _chosen(job)
        verdict = job.run(
            lambda _, progress, **__: Verdict.of_tables([*_each(job, chosen, progress)]),
            job.is_silent,
            inputs=[],
        )
    else:
        rules = checklist(job)
        if not (paths := [rule.baseline_file for rule in rules["rules"] if rule.baseline_file]):
            raise GcorError("Name a source and its --baseline FILE, or put [tables.NAME] in gcor.toml.")
        job.require_input()
        path = Path(paths[0]) if "baseline" in job.given else job.config.origin.to_write(Path(paths[0]))
        _require_no_output(job, path)
        notify = job.arguments.pop("notify", None) or job.config.places("notify", job.config.notify)
        verdict = job.run(gcor_cli.watch, job.is_silent, baseline=paths[0], notify=notify, **rules)
    for table in verdict.parts:
        for problem in table.problems:
            say(f"{table.table}: {problem}")
    say_where(job, verdict)
    return exit_code(verdict)


def _each(job: Job, tables: Sequence[Watched], progress: Progress) -> Iterator[Verdict]:
    for table in tables:
        try:
            yield _watched(job, table, progress)
        except BaseException as error:  # A polars panic is not an Exception.
            yield Verdict.of_error(spelt(describe(error)), table.name)
        # The next table gets the whole budget, and nothing else collects in this process.
        gc.collect(1)


def _watched(job: Job, table: Watched, progress: Progress) -> Verdict:
    config, arguments = job.config, {**job.arguments, **table.arguments, **job.given}
    own = replace(config, entries=table.entries, allow=(*config.allow, *table.arguments.get("allow", ())))
    rules = checklist(replace(job, config=own, arguments=arguments))
    sources = config.places("source", table.sources)
    notify = arguments.pop("notify", None) or config.places(
        "notify", config.notify if table.notify is None else table.notify
    )
    job.require_apart_from(sources)
    _require_no_output(job, path := config.origin.to_write(table.baseline))
    return gcor_cli.watch(
        sources, path, name=table.name, notify=notify, progress=progress, **rules, **arguments
    )


def _require_no_output(job: Job, baseline: Path) -> None:
    for path in (own.path for own in job.outputs if own.path and own.path.resolve() == baseline.resolve()):
        raise GcorError(f"{path} is the baseline, and would be overwritten. Choose another -o.")


def _chosen(job: Job) -> list[Watched]:
    known = job.config.tables
    if not known:
        raise GcorError("Name the file with --baseline, or put [tables.NAME] in gcor.toml.")
    if unknown := [name for name in job.files if job.has_files and name not in known]:
        raise GcorError(f"{job.config.path} has no table {unknown[0]!r}. It has {listed([*known])}.")
    return [known[name] for name in (dict.fromkeys(job.files) if job.has_files else known)]


def _baselines(job: Job) -> dict[str | None, Path]:
    if (path := job.arguments.pop("baseline", None)) is not None:
        return {job.files[0] if job.has_files else None: Path(path)}
    named = (
        []
        if job.config.tables
        else [Path(rule.baseline_file) for rule in job.config.rules() if rule.baseline_file]
    )
    if named:
        return {None: job.config.origin.to_write(named[0])}
    return {table.name: job.config.origin.to_write(table.baseline) for table in _chosen(job)}


@click.command(cls=Command)
@tables
@baseline_file
@click.option(
    "--column", multiple=True, metavar="NAME", help="Accept only this column's findings. Repeatable."
)
@click.option(
    "--cause", multiple=True, metavar="CAUSE", help="Accept only these, such as rows or late. Repeatable."
)
@click.option(
    "--drop", multiple=True, metavar="BATCH", help="Instead, remove this batch from the history. Repeatable."
)
@shared(FORMATS["Verdict"], in_a_pipe="table", takes=frozenset(), needs_input=False)
def accept(job: Job) -> None:
    """Make the open findings of watch the new normal.

    \b
    Examples:
      gcor accept orders --column price
      gcor accept --baseline orders.json --drop 2026-03-02
    """
    (name, path), *others = _baselines(job).items()
    if others:
        raise GcorError(f"Name one table to accept the findings of: {listed([*job.config.tables])}.")
    job.run(
        lambda _, progress, **arguments: gcor_cli.accept(path, name=name, **arguments),
        lambda _: job.quiet,
        inputs=[],
    )


@click.command(cls=Command)
@tables
@baseline_file
@shared(FORMATS["Verdict"], in_a_pipe="table", takes=frozenset(), needs_input=False)
def status(job: Job) -> int:
    """Show the findings that are open, without reading any data.

    \b
    Examples:
      gcor status
      gcor status --baseline orders.json
    """

    def of(name: str | None, path: Path) -> Verdict:
        try:
            return gcor_cli.status(path, name=name)
        except GcorError as error:
            return Verdict.of_error(spelt(str(error)), name)

    paths = _baselines(job)

    def look(*_: Any, **__: Any) -> Verdict:
        return (
            gcor_cli.status(paths[None])
            if None in paths
            else Verdict.of_tables([of(*own) for own in paths.items()])
        )

    return exit_code(job.run(look, job.is_silent, inputs=[]))
