"""The Python API of the nightly job (docs/watch.md)."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gcor_cli.core.errors import GcorError, NoRowsError, first_line, redacted_url
from gcor_cli.core.options import as_texts, grouped
from gcor_cli.core.progress import Progress, no_progress
from gcor_cli.engine.dataset import open_dataset
from gcor_cli.execute.budget import Budget
from gcor_cli.gate.baseline.file import load
from gcor_cli.gate.baseline.model import Baseline, FileName
from gcor_cli.gate.baseline.state import State
from gcor_cli.gate.baseline.store import Locked, locked
from gcor_cli.gate.case import NamePair
from gcor_cli.gate.check import Checklist, with_batches
from gcor_cli.gate.results import Outcome, Verdict, no_run
from gcor_cli.gate.rules.drift import Drift
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.watch import accepting, feeds
from gcor_cli.gate.watch.issues import with_issues
from gcor_cli.gate.watch.night import Nights
from gcor_cli.gate.watch.notifying import Recipients, letter
from gcor_cli.read import Data
from gcor_cli.read.body import POLARS_ERRORS
from gcor_cli.read.sources import as_paths


def watch(
    data: Data,
    baseline: FileName,
    rules: Sequence[Rule] = (),
    *,
    batch: str | None = None,
    by: str | None = None,
    allow: Sequence[NamePair] = (),
    strict: bool = False,
    name: str | None = None,
    notify: Sequence[str] = (),
    save_labels: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> Verdict:
    """Checks a delivery against the file `baseline` and the `rules`, and then records it in that file.

    The file is started if there is none. With a `batch` of "file", or of a column and a period as in
    "date:day", only the batches that are new and complete are judged. `notify` has Apprise URLs, and its
    messages call the table `name`. The `options` are those of `open`, but no `sample` is taken.
    """
    options.pop("sample", None)
    reading, method, resources = grouped(options)
    path, recipients = Path(baseline), Recipients(as_texts("notify", notify))
    drift = next((replace(own, baseline=path) for own in rules if isinstance(own, Drift)), Drift(path))
    checklist = Checklist([drift, *(own for own in rules if not isinstance(own, Drift))], allow, strict)
    sources = [
        redacted_url(os.fspath(own)) for own in as_paths(data) or () if isinstance(own, str | os.PathLike)
    ]
    verdict = Verdict(
        no_run(reading, method),
        sources,
        [],
        strict,
        table=name or path.stem,
        baseline=path,
    )
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path) as file:
        before = load(path, Budget.of(resources)) if path.exists() else Baseline()
        if before.batches:
            before.require_grouped_by(by)
        nights = Nights(replace(before, saves_labels=before.saves_labels or save_labels), checklist, by)

        def opened(since: Any) -> Any:
            return open_dataset(data, options, progress, keep=True, since=since)

        try:
            if batch is None:
                feeds.one_delivery(nights, opened)
            elif batch == "file":
                feeds.new_files(nights, opened, data, path)
            else:
                feeds.ended_periods(nights, opened, batch)
        except NoRowsError as error:
            nights.find_no_rows(first_line(error))
        except (Exception, *POLARS_ERRORS):
            if before.batches:
                # Nothing of a run that broke is kept, but that it broke.
                broken = Nights(before, checklist, by)
                broken.fail(broken.moment, "error", "the check could not run")
                _finish(broken, verdict, file, recipients)
            raise
        return _finish(nights, verdict, file, recipients)


def _finish(nights: Nights, verdict: Verdict, file: Locked, recipients: Recipients) -> Verdict:
    state, ledger, baseline = nights.state, nights.ledger, nights.baseline
    if nights.has_news or not nights.is_prompt:
        outbox = [*state.outbox, *(letter(verdict.table or "", ledger.reported) if recipients else ())]
        state = replace(
            state,
            open=ledger.open,
            reported=ledger.reported,
            ran_at=nights.now.isoformat(timespec="seconds"),
            outbox=outbox,
        )
        # Before any message goes, so that none is lost if the run is killed.
        file.write(replace(baseline, state=state))
    problems: list[str] = []
    if state.outbox and recipients:
        outbox, problems = recipients.send(state.outbox, baseline)
        file.write(replace(baseline, state=replace(state, outbox=outbox)))
    verdict = replace(verdict, run=nights.run or verdict.run, problems=problems)
    if nights.judged:
        verdict = with_batches(verdict, nights.judged)
    else:
        verdict = replace(verdict, outcomes=[Outcome(rule, 0, []) for rule in nights.checklist.rules])
    return with_issues(verdict, baseline, state.reported, ledger.findings)


def status(baseline: FileName, *, name: str | None = None) -> Verdict:
    """The findings that are open in a baseline. No data is read."""
    return _status(load(baseline), Path(baseline), name)


def accept(
    baseline: FileName,
    *,
    column: Sequence[str] = (),
    cause: Sequence[str] = (),
    drop: Sequence[str] = (),
    name: str | None = None,
) -> Verdict:
    """Makes the open findings the new normal: all of them, or those of a `column` and of a `cause`.

    With `drop`, it removes those batches from the history instead. The result has the findings that are
    still open, and as `resolved` those that were accepted.
    """
    column, cause, drop = as_texts("column", column), as_texts("cause", cause), as_texts("drop", drop)
    if drop and (column or cause):
        raise GcorError("`drop` goes with neither `column` nor `cause`.")
    with locked(baseline) as file:
        before = load(baseline)
        issues = [] if drop else accepting.chosen(before, column, cause)
        after = accepting.dropping(before, drop) if drop else accepting.accepting(before, issues)
        if drop or issues:
            file.write(after)
    verdict = _status(after, Path(baseline), name)
    ended = with_issues(verdict, before, [replace(own, state="resolved") for own in issues], {}).resolved
    return replace(verdict, resolved=[replace(own, state="accepted") for own in ended])


def _status(baseline: Baseline, path: Path, name: str | None) -> Verdict:
    state = baseline.state or State()
    verdict = Verdict(
        no_run(*grouped({})[:2]), [], [], False, table=name or path.stem, baseline=path, time=state.ran_at
    )
    return with_issues(verdict, baseline, [own for own in state.open if own.state != "accepted"], {})
