"""The learned gate on real streams, beside Evidently's drift preset. docs/gate-trials.md has the method."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import gcor_cli
from benchmarks.harness import BUILD, gcor, heading, race, row
from benchmarks.streams import FAULTS, HELD_OUT, TUNING, Faults
from gcor_cli.rules import Drift

BROKEN_BATCHES, NIGHTS = 20, 40
HEALTHY, NAMED = "Healthy batches that fail", "The first finding names it"
MODES = ("batches", "one table")
# Evidently is slow, so it gets fewer batches of each kind, evenly spread.
PEER_BATCHES = {HEALTHY: 10} | dict.fromkeys(FAULTS, 2)
PEER = """
import json, sys, pandas
from evidently import Report
from evidently.presets import DataDriftPreset

reference, drifted = pandas.read_parquet(sys.argv[1]), []
for path in sys.argv[2:]:
    try:
        result = Report([DataDriftPreset()]).run(pandas.read_parquet(path), reference).dict()
        drifted.append(result["metrics"][0]["value"]["share"] >= 0.5)
    except Exception:
        drifted.append(None)
print(json.dumps(drifted))
"""


def cases(stream, seed=0):
    """The history, and for each kind of batch: the tables, each with what is to blame."""
    batches = stream.batches()
    history, later = batches[: stream.history], batches[stream.history :]
    faults = Faults(stream, history, np.random.default_rng(seed))
    chosen = _spread(later, BROKEN_BATCHES, repeat=True)
    broken = {
        name: list(filter(None, (fault(faults, batch) for batch in chosen))) for name, fault in FAULTS.items()
    }
    return history, {HEALTHY: [(batch, set()) for batch in later], **broken}


def first_failures(path, tables):
    """A replay, in which each table is a batch."""
    verdict = gcor_cli.check(_stacked(tables), [Drift(path)], batch="_batch")
    return [batch.findings[0] if batch.passed is False else None for batch in verdict.batches]


def trial(history, kinds, mode, folder, **options):
    """For each kind of batch, whether each one failed."""
    table = _stacked(history)
    options |= {"batch": "_batch"} if mode == "batches" else {"exclude": ["_batch"]}
    gcor_cli.baseline(table, **options).save(path := folder / "baseline.json")
    results = defaultdict(list)
    for kind, own in kinds.items():
        if own and not (mode == "one table" and kind == "A third of the rows"):
            found = first_failures(path, [table for table, _ in own])
            results[kind] = [first is not None for first in found]
            results[NAMED] += [
                bool(blamed & {first.x, first.cause, first.group})
                for first, (_, blamed) in zip(found, own, strict=True)
                if first and blamed
            ]
    return results


def evidently(history, kinds, folder):
    """By its default, a table has drifted if half its columns have. A batch that it fails on is left out."""
    chosen = [(kind, table) for kind, own in kinds.items() for table, _ in _spread(own, PEER_BATCHES[kind])]
    paths = [folder / f"{at}.parquet" for at in range(len(chosen) + 1)]
    for path, table in zip(paths, [pl.concat(history), *(table for _, table in chosen)], strict=True):
        table.write_parquet(path)
    command = [_peer_python(), "-W", "ignore", "-c", PEER, *paths]
    output = subprocess.check_output(command, text=True, env=os.environ | {"DO_NOT_TRACK": "1"})
    results = defaultdict(list)
    for (kind, _), drifted in zip(chosen, json.loads(output.splitlines()[-1]), strict=True):
        results[kind] += [] if drifted is None else [drifted]
    return results


def gate_streams():
    methods = [*MODES, *["Evidently"] * _peer_python().exists()]
    for chosen, title in (
        (TUNING, "Streams that the limits were tuned on"),
        (HELD_OUT, "Streams that were held out"),
    ):
        totals, by_stream = {method: defaultdict(list) for method in methods}, []
        for stream in _available(chosen):
            history, kinds = cases(stream)
            with tempfile.TemporaryDirectory() as folder:
                results = {mode: trial(history, kinds, mode, Path(folder)) for mode in MODES}
                results |= {peer: evidently(history, kinds, Path(folder)) for peer in methods[2:]}
            by_stream.append((stream.name, results))
            for method, own in results.items():
                for kind, outcomes in own.items():
                    totals[method][kind] += outcomes
        heading(f"{title}", "", *methods)
        for kind in (HEALTHY, *FAULTS, NAMED):
            row(kind, *(_percent(totals[method][kind]) for method in methods))
        heading("By stream: false alarms; catches", "Stream", *methods)
        for name, results in by_stream:
            caught = {method: [hit for kind in FAULTS for hit in results[method][kind]] for method in methods}
            row(
                name, *(f"{_count(results[method][HEALTHY])}; {_count(caught[method])}" for method in methods)
            )


def gate_groups():
    """A fault in one group of 40 rows or more that holds under a fifth of the batch."""
    heading("With --by", "Stream", "By", "False alarms without; with", "Caught without; with", "Group named")
    for stream in (stream for stream in _available([*TUNING, *HELD_OUT]) if stream.by):
        history, kinds = cases(stream)
        random = np.random.default_rng(0)
        faults, broken = Faults(stream, [batch.drop(stream.by) for batch in history], random), []
        for batch, _ in _spread(kinds[HEALTHY], BROKEN_BATCHES, repeat=True):
            sizes = batch[stream.by].drop_nulls().value_counts().sort(stream.by)
            labels = sizes.filter(pl.col("count").is_between(40, batch.height / 5))[stream.by].to_list()
            for fault in (
                (Faults.bad_join, Faults.all_times_100, Faults.nulls, Faults.defaults) if labels else ()
            ):
                is_hit = pl.col(stream.by).eq_missing(label := labels[random.integers(len(labels))])
                if made := fault(faults, batch.filter(is_hit)):
                    broken.append((pl.concat([batch.filter(~is_hit), made[0]]), {str(label)}))
        with tempfile.TemporaryDirectory() as folder:
            own = {HEALTHY: kinds[HEALTHY], "broken": broken}
            plain, grouped = (trial(history, own, "batches", Path(folder), by=by) for by in (None, stream.by))
        alarms, caught = (f"{_count(plain[kind])}; {_count(grouped[kind])}" for kind in own)
        row(stream.name, stream.by, alarms, caught, _count(grouped[NAMED]))


def nightly_job():
    """From one batch on: check the next, then append it."""
    heading("Appending every batch: false alarms", "Stream", "With under 8 batches", "With 8 or more")
    for stream in _available([*TUNING, *HELD_OUT]):
        first, *later = stream.batches()[:NIGHTS]
        with tempfile.TemporaryDirectory() as folder:
            gcor_cli.baseline(first).save(path := Path(folder, "baseline.json"))
            failed = []
            for batch in later:
                failed.append(not gcor_cli.check(batch, [Drift(path)]).passed)
                gcor_cli.baseline(batch, append=path).save(path)
        row(stream.name, _count(failed[:7]), _count(failed[7:]))


def learning_time():
    path = BUILD / "flights.parquet"
    BUILD.mkdir(exist_ok=True)
    TUNING[0].table().with_columns(date=TUNING[0].batch).write_parquet(path)
    matrix, learning = race(gcor(path), gcor("baseline", path, "--batch", "date:day", output="flights.json"))
    heading("Learning 365 daily batches of the flights", "Matrix, s", "Learning, s", "Ratio")
    row(matrix.seconds, learning.seconds, learning.seconds / matrix.seconds)


def _available(chosen):
    return [own for own in chosen if "REAL_TABLES" in os.environ or not own.source.endswith(".csv")]


def _peer_python():
    return Path(os.environ.get("EVIDENTLY_PYTHON", BUILD / "evidently" / "bin" / "python"))


def _stacked(tables):
    return pl.concat(
        [table.with_columns(_batch=at) for at, table in enumerate(tables)], how="vertical_relaxed"
    )


def _spread(items, count, repeat=False):
    return [
        items[at]
        for at in np.linspace(0, len(items) - 1, count if repeat else min(count, len(items)), dtype=int)
    ]


def _count(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)}"


def _percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}% of {len(outcomes):,}" if outcomes else ""
