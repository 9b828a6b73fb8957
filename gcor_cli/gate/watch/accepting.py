"""Making open findings the new normal, and dropping a batch from the history."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from gcor_cli.core import names
from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Kind
from gcor_cli.gate.baseline.model import WHOLE, Baseline, Record
from gcor_cli.gate.baseline.state import Issue, State
from gcor_cli.gate.learn import tidied
from gcor_cli.gate.scores.snapshot import NO_SCORES
from gcor_cli.gate.series import Key, known
from gcor_cli.gate.statistics import STATISTICS, of_kind
from gcor_cli.gate.statistics.statistic import Compared, Memory
from gcor_cli.gate.tracks import batch_names


def chosen(baseline: Baseline, columns: Sequence[str], causes: Sequence[str]) -> list[Issue]:
    """Those of the columns and those of the causes, or else all."""
    issues = [own for own in (baseline.state or State()).open if own.state != "accepted"]
    if not columns and not causes:
        return issues

    def subjects(issue: Issue) -> set[str]:
        return {*filter(None, (issue.x, issue.y)), *issue.columns}

    def cause_of(issue: Issue) -> str:
        return issue.cause or issue.rule[0]

    for option, wanted, there in (
        ("column", map(names.tidy, columns), {name for issue in issues for name in subjects(issue)}),
        ("cause", causes, set(map(cause_of, issues))),
    ):
        if unknown := [name for name in wanted if name not in there]:
            others = f"Those open are of {names.listed(sorted(there))}." if there else "None is open."
            raise GcorError(f"`{option}`: no open finding is of {unknown[0]!r}. {others}")
    tidy = set(map(names.tidy, columns))
    return [
        own
        for own in issues
        if (not tidy or tidy & subjects(own)) and (not causes or cause_of(own) in causes)
    ]


def accepting(baseline: Baseline, issues: Sequence[Issue]) -> Baseline:
    gone = {own.x for own in issues if own.cause == "vanished"}
    for issue in issues:
        if issue.cause == "vanished" or issue.x not in gone:
            baseline = _accepting(baseline, issue)
    state = baseline.state or State()
    # A stated rule has no history to restart, so it is silenced for as long as it stays broken.
    stated = [replace(own, state="accepted") for own in issues if own.rule[0] != "drift"]
    rest = [own for own in state.open if own not in issues]
    reported = [
        own for own in state.reported if own.state != "resolved" and any(own.is_like(other) for other in rest)
    ]
    return tidied(replace(baseline, state=replace(state, open=[*rest, *stated], reported=reported)))


def _accepting(baseline: Baseline, issue: Issue) -> Baseline:
    state, name = baseline.state or State(), issue.x or ""
    match issue.cause:
        case "late":
            return replace(baseline, state=replace(state, delay=issue.value or 0))
        case "stale":
            return replace(baseline, state=replace(state, may_repeat=True))
        case "vanished":
            return baseline.without([name])
        case "moved" | "constant":
            baseline = replace(baseline, scores=NO_SCORES)
        case "added" | "kind":
            column = replace(
                baseline.known[name],
                role="steady",
                kind=cast("Kind", issue.kind) or baseline.known[name].kind,
            )
            records = {
                digest: replace(own.without([name]), aside=own.aside)
                for digest, own in baseline.records.items()
            }
            # A search for its relations is due.
            state = replace(state, nights=0)
            baseline = replace(
                baseline,
                known={
                    **baseline.known,
                    name: replace(column, role="moving") if column.kind == "temporal" else column,
                },
                records=records,
                state=state,
            )
    labels = batch_names(baseline)
    nights = len(labels) - (labels.index(issue.since) if issue.since in labels else 0)
    records = {
        digest: _restarted(record, issue, nights)
        if issue.group in (None, digest) or digest == WHOLE
        else record
        for digest, record in baseline.records.items()
    }
    return replace(baseline, records=records)


def _restarted(record: Record, issue: Issue, nights: int) -> Record:
    """With the values that the issue's latest `nights` held aside."""
    series, aside, earlier = map(dict, (record.series, record.aside, record.earlier))
    anchors = dict(record.anchors)
    is_since, never = np.arange(len(record)) >= len(record) - nights, np.full(len(record), np.nan)
    for key in [key for key in aside if key in issue.keys or {*issue.columns} & {*key.columns}]:
        held, old, statistic = (
            np.where(is_since, aside[key], np.nan),
            series.get(key, never),
            STATISTICS[key.statistic],
        )
        if not len(known(held)):
            continue
        aside[key] = np.where(is_since, np.nan, aside[key])
        if isinstance(statistic, Memory):
            series[key] = statistic.accepted(old, held, _has_misled(statistic, key, issue.keys))
        elif isinstance(statistic, Compared) and key in series:
            # One such night hardly matters. Several teach that labels come and go here.
            series[key] = np.where(np.arange(len(held)) == np.argmax(~np.isnan(held)), held, old)
        elif _is_within(held, earlier.get(key, never)) and not _is_within(held, old):
            # It has gone there and back, and both were accepted.
            series[key] = np.fmin.reduce([old, held, earlier.pop(key)])
            anchors.pop(key, None)
        elif key in issue.keys or not _is_within(held, old):
            series[key], earlier[key] = held, old
            anchors.pop(key, None)
        else:
            series[key] = np.fmin(old, held)
    return Record(series, aside, earlier, anchors)


def _is_within(held: Floats, history: Floats) -> bool:
    return bool(len(values := known(history))) and bool(
        values.min() <= np.median(known(held)) <= values.max()
    )


def _has_misled(memory: Memory, key: Key, failed: Collection[Key]) -> bool:
    return any(Key(own.name, key.columns) in failed for own in of_kind(Compared) if own.memory is memory)


def dropping(baseline: Baseline, batches: Sequence[str]) -> Baseline:
    labels = batch_names(baseline)
    if unknown := [name for name in batches if name not in labels]:
        raise GcorError(
            f"`drop`: the history has no batch {unknown[0]!r}. Its latest are {names.listed(labels[::-1])}."
        )
    if not (is_kept := ~np.isin(labels, batches)).any():
        raise GcorError("`drop` would leave no batch. Delete the baseline to start again.")
    state = baseline.state or State()
    if state.through is not None and state.through in baseline.times[~is_kept] and state.files is None:
        # The latest period may be loaded again, mended.
        state = replace(state, through=max(known(baseline.times[is_kept]).tolist(), default=None))
    rest, reported = (
        [own for own in issues if not {own.since, own.until} <= {*batches}]
        for issues in (state.open, state.reported)
    )
    return tidied(
        replace(
            baseline.keeping(is_kept), state=baseline.state and replace(state, open=rest, reported=reported)
        )
    )
