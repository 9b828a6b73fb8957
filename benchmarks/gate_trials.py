"""The gate on real streams and real incidents. docs/gate-trials.md has the method."""

import csv
import os
import re
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import gcor_cli
from benchmarks.harness import heading, row
from benchmarks.streams import FAULTS, HELD_OUT, SUBTLE_FAULTS, TUNING, Faults
from gcor_cli.rules import Drift

NIGHTS, BROKEN_NIGHTS = 60, 10
ALARMS, SUBTLE, NAMED = "Nights with an alarm", "All seven subtle faults", "The first finding names the fault"
GROUP_FAULTS = ("Bad join on 20%", "×100 on all", "40% nulls", "30% defaults")


def first_failure(table, path):
    verdict = gcor_cli.check(table, [Drift(path)])
    return None if verdict.passed else verdict.findings[0]


def nights(stream, path, **options):
    """Each batch after the history. It is appended to the baseline once the caller has checked it."""
    batches = stream.batches()
    history, later = batches[: stream.history], batches[stream.history :][:NIGHTS]
    table = pl.concat([batch.with_columns(_batch=at) for at, batch in enumerate(history)])
    gcor_cli.baseline(table, batch="_batch", **options).save(path, replace=True)
    for batch in later:
        yield history, batch
        gcor_cli.baseline(batch, append=path).save(path)


def trial(stream, path):
    results, faults = defaultdict(list), None
    every = -(-min(len(stream.batches()) - stream.history, NIGHTS) // BROKEN_NIGHTS)
    for night, (history, batch) in enumerate(nights(stream, path)):
        faults = faults or Faults(stream, history, np.random.default_rng(0))
        results[ALARMS].append(is_alarm := first_failure(batch, path) is not None)
        # A catch counts only if the healthy twin passes.
        for kind, fault in (FAULTS | SUBTLE_FAULTS).items() if night % every == 0 and not is_alarm else ():
            if made := fault(faults, batch):
                first = first_failure(made[0], path)
                for name in (kind, SUBTLE)[: 1 + (kind in SUBTLE_FAULTS)]:
                    results[name].append(first is not None)
                results[NAMED] += [bool(made[1] & {first.x, first.cause})] if first else []
    return results


def gate_streams():
    totals, by_stream = [defaultdict(list), defaultdict(list)], []
    for chosen, total in zip((HELD_OUT, TUNING), totals, strict=True):
        for stream in available(chosen):
            with tempfile.TemporaryDirectory() as folder:
                by_stream.append((stream, results := trial(stream, Path(folder, "baseline.json"))))
            for kind, outcomes in results.items():
                total[kind] += outcomes
    heading("Checking each batch, and then learning it", "", "Held out", "Tuned on")
    for kind in (ALARMS, *FAULTS, *SUBTLE_FAULTS, SUBTLE, NAMED):
        row(kind, *(percent(total[kind]) for total in totals))
    heading("By stream", "Stream", "Alarms", "Gross faults caught", "Subtle faults caught")
    for stream, results in by_stream:
        gross = [hit for kind in FAULTS for hit in results[kind]]
        row(stream.name, count(results[ALARMS]), count(gross), count(results[SUBTLE]))


def gate_groups():
    """A fault in one group of 40 rows or more that holds under a fifth of the batch."""
    heading("With --by", "Stream", "By", "Alarms without; with", "Caught without; with")
    for stream in (stream for stream in available(TUNING) if stream.by):
        with tempfile.TemporaryDirectory() as folder:
            both = [_group_trial(stream, Path(folder, "baseline.json"), by) for by in (None, stream.by)]
        row(stream.name, stream.by, *("; ".join(map(count, own)) for own in zip(*both, strict=True)))


def _group_trial(stream, path, by):
    alarms, caught, random, faults = [], [], np.random.default_rng(0), None
    for _, (history, batch) in zip(range(2 * BROKEN_NIGHTS), nights(stream, path, by=by), strict=False):
        faults = faults or Faults(stream, [own.drop(stream.by) for own in history], random)
        alarms.append(first_failure(batch, path) is not None)
        sizes = batch[stream.by].drop_nulls().value_counts().sort(stream.by)
        labels = sizes.filter(pl.col("count").is_between(40, batch.height / 5))[stream.by].to_list()
        for kind in GROUP_FAULTS if labels else ():
            is_hit = pl.col(stream.by).eq_missing(labels[random.integers(len(labels))])
            if (made := FAULTS[kind](faults, batch.filter(is_hit))) and not alarms[-1]:
                broken = pl.concat([batch.filter(~is_hit), made[0]], how="vertical_relaxed")
                caught.append(first_failure(broken, path) is not None)
    return alarms, caught


def deliveries():
    """For each archive in the folder INCIDENTS: its name, and each file with its role and cause."""
    for archive in (
        sorted(Path(os.environ["INCIDENTS"]).glob("*.tar.xz")) if "INCIDENTS" in os.environ else ()
    ):
        with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as packed:
            packed.extractall(folder)
            [labels] = Path(folder).glob("*/labels.txt")
            rows = list(csv.reader(labels.read_text().splitlines()))[1:]
            yield (
                labels.parent.name,
                [(labels.with_name(name), role, cause.split(" #")[0]) for name, role, cause in rows],
            )


def gate_incidents():
    heading(
        "Real incidents", "Source", "Caught", "Cause named first", "Of a few rows", "Healthy files that fail"
    )
    for name, files in deliveries():
        path, results = files[0][0].with_name("baseline.json"), defaultdict(list)
        base = [file for file, role, _ in files if role == "base"]
        gcor_cli.baseline(base, batch="file").save(path)
        for file, role, cause in files[len(base) :]:
            verdict = gcor_cli.check(file, [Drift(path)])
            results[role].append(not verdict.passed)
            if role == "incident" and not verdict.passed:
                results[NAMED].append(bool(re.search(cause, verdict.findings[0].message)))
            if role in ("healthy", "change"):
                changed = [
                    own.x for own in verdict.findings if own.x and own.cause != "added" and role == "change"
                ]
                gcor_cli.baseline(file, append=path, forget=changed).save(path)
        row(name, *(count(results[kind]) for kind in ("incident", NAMED, "few", "healthy")))


def watch_streams():
    """A finding that lasts into a second night counts as a real change, and is then accepted."""
    heading(
        "Through watch",
        "Streams",
        "Nights",
        "Alarms that ended at once",
        "Lasting changes",
        "Told again after accept",
    )
    for title, chosen in (("Held out", HELD_OUT), ("Tuned on", TUNING)):
        totals = np.zeros(4, int)
        for stream in available(chosen):
            with tempfile.TemporaryDirectory() as folder:
                totals += _watched(stream.batches()[: stream.history + NIGHTS], Path(folder, "baseline.json"))
        row(title, *totals.tolist())


def _watched(batches, path):
    """From the very first batch, with no history."""
    brief, lasting, again, accepted, was_new = 0, 0, 0, {}, False
    for night, batch in enumerate(batches):
        verdict = gcor_cli.watch(batch, path)
        states = {
            state: {own.x for own in verdict.findings if own.state == state and not own.is_warning}
            for state in ("new", "ongoing")
        }
        brief += was_new and not states["ongoing"]
        again += any(accepted.get(name) == night - 1 for name in states["new"])
        if states["ongoing"]:
            gcor_cli.accept(path)
            accepted |= dict.fromkeys(states["ongoing"], night)
            lasting += 1
        was_new = bool(states["new"]) and not states["ongoing"]
    return len(batches) - 1, brief + was_new, lasting, again


def watch_incidents():
    heading("Real incidents through watch", "Source", "Caught", "Healthy files that fail")
    for name, files in deliveries():
        path, results = files[0][0].with_name("baseline.json"), defaultdict(list)
        for file, role, _ in files:
            results[role].append(not gcor_cli.watch(file, path).passed)
            if role == "change" or (
                role in ("base", "healthy")
                and any(own.state == "ongoing" for own in gcor_cli.status(path).findings)
            ):
                gcor_cli.accept(path)
            elif role == "few" and results[role][-1] is False:
                gcor_cli.accept(path, drop=[gcor_cli.status(path).past[-1].label])
        row(name, count(results["incident"]), count(results["base"][1:] + results["healthy"]))


def available(streams):
    return [own for own in streams if "REAL_TABLES" in os.environ or not own.source.endswith(".csv")]


def count(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)}"


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}% of {len(outcomes):,}" if outcomes else ""
