"""Learning from a table's batches, anew or on top of what a baseline holds."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gcor_cli.core import limits
from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import require_count
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.baseline.file import load
from gcor_cli.gate.baseline.model import (
    FEW_BATCHES,
    SETTLED,
    WHOLE,
    WIDEST_WINDOW,
    WINDOW,
    Baseline,
    FileName,
    Known,
    Record,
)
from gcor_cli.gate.batches import Batches, as_one, cut, in_parts
from gcor_cli.gate.delivery import Delivery, deliver, open_source
from gcor_cli.gate.limits import usual_end
from gcor_cli.gate.profile import members_of
from gcor_cli.gate.sample.ranks import FEWEST_VALUES
from gcor_cli.gate.sample.source import Source
from gcor_cli.gate.scores.snapshot import require_room
from gcor_cli.gate.scores.survey import take_snapshot
from gcor_cli.gate.series import FEWEST_ROWS, ROWS, Key, Series, known, taken
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.statistics.formulas import NEARLY_EXACT
from gcor_cli.gate.statistics.labels import COMMON_ROWS, MOST_LABELS, Labels, commonest
from gcor_cli.gate.statistics.search import FOR_EACH_COLUMN, WEAKEST
from gcor_cli.gate.statistics.statistic import UP, OfSeveral
from gcor_cli.gate.yardstick import with_anchors

PARTS, PART_ROWS = 8, 100
GROUP_WINDOW = 28
# So many values of a statistic that is being held aside outlive the window.
KEPT_WHILE_HELD = 14
# The scores are those of the largest of the latest few batches, in few enough bins to suit the smallest.
LATEST_BATCHES, MOST_BINS = 7, 16


def make_baseline(
    dataset: Dataset,
    batch: str | None,
    by: str | None,
    append: FileName | Baseline | None,
    forget: Sequence[str],
    window: int | None,
    save_labels: bool,
) -> Baseline:
    require_count("window", window, 2, WIDEST_WINDOW)
    if append is None and forget:
        raise GcorError("`forget` changes a baseline that exists, so it needs `append`.")
    table = dataset.table
    if append is None:
        baseline = started(dataset, by)
    else:
        baseline = (
            append if isinstance(append, Baseline) else load(append, table.executor.budget)
        ).forgetting(forget)
        baseline.require_grouped_by(by)
    baseline = replace(baseline, saves_labels=baseline.saves_labels or save_labels)
    dataset = baseline.pin(dataset)
    batches = None if batch is None and append is None else cut(dataset.table, batch)
    baseline = with_scores(learned_from(dataset, batches, baseline), dataset, batches)
    return tidied(replace(baseline, window=window or baseline.window))


def started(dataset: Dataset, by: str | None) -> Baseline:
    dataset.method.refuse("a baseline", "count", "weight", "given")
    limits.require_columns(
        width := len(dataset.selected()), limits.MAX_LISTED_COLUMNS, "a baseline", "`exclude`"
    )
    require_room(dataset.table.executor.budget, width, is_comparison=False)
    return Baseline(by=None if by is None else dataset.find(by, "`by`"))


def learned_from(dataset: Dataset, batches: Batches | None, baseline: Baseline) -> Baseline:
    """Without `batches`, from the table's consecutive parts and its whole."""
    table, is_first = dataset.table, not baseline.batches
    if batches and batches.column:
        labelled = baseline.forgetting([batches.column] if batches.column in baseline.judged else [])
        baseline = replace(
            labelled, known={**labelled.known, batches.column: Known(batches.column, None, False, "label")}
        )
    source = open_source(dataset, baseline, with_new=True)
    _require_fit(source, baseline)
    parts = min(PARTS, table.rows // PART_ROWS)
    cuts = (
        [batches.with_short_ends_unfinished()]
        if batches
        else [in_parts(table, parts)] * (parts > 1) + [as_one(table)]
    )
    for own in cuts:
        if own.sizes.max() < FEWEST_VALUES and is_first and len(own) > 1:
            raise GcorError(f"Too few rows to learn from: no batch has the {FEWEST_VALUES} that are needed.")
        delivery = deliver(
            source,
            own,
            baseline,
            is_searching=own is cuts[0],
            are_parts=not batches,
            latest_of_groups=GROUP_WINDOW,
        )
        for name, column in delivery.columns.items():
            if (
                (before := baseline.known.get(name))
                and before.is_judged
                and None is not before.kind != column.kind is not None
            ):
                raise _unfit(name, f"was {before.kind}, and is now {column.kind}")
        baseline = learned(baseline, delivery)
    if len(cuts) > 1:
        # What only some parts could tell, as of a sorted table, is not true of a delivery.
        whole = baseline.records[WHOLE].changed(
            lambda series: {key: own for key, own in series.items() if not np.isnan(own[-1])}
        )
        baseline = replace(baseline, records={**baseline.records, WHOLE: whole})
    window = int(np.clip(len(baseline.batches), WINDOW, WIDEST_WINDOW)) if is_first else baseline.window
    return replace(baseline, window=window, period=baseline.period or (batches and batches.period) or None)


def _require_fit(source: Source, baseline: Baseline) -> None:
    present = {column.name for column in source.columns}
    if not present:
        raise GcorError("A baseline needs a column beside the one that names the batches.")
    if baseline.by and baseline.by not in present:
        raise GcorError(f"`by`: {baseline.by!r} must be one of the columns that are learned.")
    if absent := [name for name in baseline.judged if name not in present]:
        raise _unfit(absent[0], "is absent")
    source.table.require_sure_names("A baseline")


def _unfit(name: str, change: str) -> GcorError:
    return GcorError(f"Cannot append: {name!r} {change}. If that is right, name it in `forget`.")


def learned(
    baseline: Baseline, delivery: Delivery, is_held: Callable[[str, Key], bool] | None = None
) -> Baseline:
    """With the delivery's batches. What `is_held`, of a group and a statistic, is kept aside."""
    # A job that runs twice must not count a batch twice, and one with no rows teaches nothing.
    is_new = np.full(len(delivery.batches), True)
    if is_held is None:
        digests = [batch.digest for batch in baseline.batches]
        is_new = ~np.isin([batch.digest for batch in delivery.batches], digests) & (
            delivery.whole.series[ROWS] > 0
        )
    if not is_new.any():
        return baseline
    profiles, labels = {WHOLE: delivery.whole}, dict[str, str]()
    for group in delivery.groups():
        profiles[group.digest] = group.profile
        labels |= (
            {group.digest: group.label}
            if group.label and group.profile.series[ROWS].max() >= COMMON_ROWS
            else {}
        )
    labels |= {name: text for own in delivery.whole.sets.values() for name, text in own.spelt.items()}
    records = {
        digest: own.extended({ROWS: np.full(is_new.sum(), np.nan)})
        for digest, own in baseline.records.items()
    }
    for digest, profile in profiles.items():
        record = baseline.records.get(digest, Record())
        # A group's history ends with the latest batch, and has no hole.
        if len(profile) < is_new.sum():
            record = Record()
        series = taken(profile.compared(record.series, is_learning=True).series, is_new[-len(profile) :])
        records[digest] = (
            record.extended(series, partial(is_held, digest)) if is_held else record.extended(series)
        )
    columns = {
        name: replace(
            own,
            kind=own.kind or baseline.known.get(name, own).kind,
            forced=own.forced or baseline.known.get(name, own).forced,
        )
        for name, own in delivery.columns.items()
    }
    return replace(
        baseline,
        known=dict(sorted({**baseline.known, **columns}.items())),
        batches=[
            *baseline.batches,
            *(batch for batch, own in zip(delivery.batches, is_new, strict=True) if own),
        ],
        records=records,
        salt=delivery.salt,
        forebears=baseline.forebears | {batch.digest for batch in baseline.batches},
        labels={**baseline.labels, **labels} if baseline.saves_labels else {},
    )


def with_scores(baseline: Baseline, dataset: Dataset, batches: Batches | None) -> Baseline:
    """Scores that a limit is held to stay as they are."""
    run, old = dataset.binned([]).run, baseline.scores
    if old.n:
        settings = {name: value for name, value in old.pinned.items() if name not in dataset.chosen}
        if any(batch.is_part for batch in baseline.batches):
            settings.pop("k", None)
        dataset = replace(dataset, method=replace(dataset.method, **settings))
    if batches:
        latest = np.flatnonzero(batches.sizes >= FEWEST_ROWS)[-LATEST_BATCHES:][::-1]
        if not len(latest) or (old.n and baseline.max_drift is not None):
            return replace(baseline, run=run)
        own = dataset.where(batches.rows_of(int(latest[batches.sizes[latest].argmax()])))
        k = own.method.k or min(own.ladder(own.table.rows, own.method)[0], MOST_BINS)
        dataset = replace(
            own,
            method=replace(own.method, k=k),
            table=replace(
                own.table, selected=[name for name in own.table.selected if name in baseline.judged]
            ),
        )
    elif dataset.table.rows < FEWEST_ROWS:
        return replace(baseline, run=run)
    scores, own_run = take_snapshot(dataset)
    return replace(baseline, scores=scores.strongest(), run=replace(own_run, n=run.n))


def tidied(baseline: Baseline) -> Baseline:
    """Within its window, anchored, and without the statistics and groups that can judge nothing."""
    count = len(baseline.batches)
    is_kept = np.arange(count) >= count - baseline.window
    # Real batches replace the parts that stood in for them.
    is_kept &= np.array(
        [not batch.is_part or baseline.real_batches < SETTLED for batch in baseline.batches], bool
    )
    for record in baseline.records.values():
        for key in (key for key in record.aside if key in record.series):
            is_kept[
                count - len(record) + np.flatnonzero(~np.isnan(record.series[key]))[-KEPT_WHILE_HELD:]
            ] = True
    baseline, records = baseline.keeping(is_kept), {}
    for digest, record in baseline.records.items():
        if digest != WHOLE and not record.aside:
            record = record.taken(np.arange(len(record)) >= len(record) - GROUP_WINDOW)
        record = replace(record.changed(_filled), series=_filled(record.series) | {ROWS: record.series[ROWS]})
        if digest == WHOLE or record.aside or (record.series[ROWS] >= FEWEST_ROWS).any():
            records[digest] = with_anchors(_useful(record), baseline)
    kept = {
        *records,
        *(key.member for series in (records[WHOLE].series, records[WHOLE].aside) for key in series),
    }
    return replace(
        baseline,
        records=records,
        labels={name: text for name, text in baseline.labels.items() if name in kept},
    )


def _filled(series: Series) -> dict[Key, Floats]:
    """What can be saved: finite values within their bounds, of the statistics that have any."""
    series = {
        key: np.where(np.isinf(own), np.nan, own).clip(*STATISTICS[key.statistic].scale.bounds)
        for key, own in series.items()
    }
    is_saved = {name: statistic.in_check for name, statistic in STATISTICS.items()}
    return {key: own for key, own in series.items() if is_saved[key.statistic] and not np.isnan(own).all()}


def _useful(record: Record) -> Record:
    """Relations and labels are bounded for each column, however many batches have brought their own."""
    series = record.series
    medians = {
        key: float(np.median(known(own)))
        for key, own in series.items()
        if key.statistic in ("strength", "exceptions", "repeats")
    }
    # Those with a history come first: a newcomer's one lucky batch must not push them out.
    best_first = sorted(
        medians, key=lambda key: (-min(len(known(series[key])), FEW_BATCHES), -medians[key], key)
    )
    strong = [key for key in best_first if key.statistic == "strength" and medians[key] >= WEAKEST]
    exact = sorted(
        (key for key in best_first if key.statistic != "strength" and medians[key] <= NEARLY_EXACT),
        key=lambda key: medians[key] > 0,
    )
    useless = medians.keys() - {*_few(strong), *_few(exact), *record.earlier}
    useless |= {
        key
        for key, own in series.items()
        if key.statistic in ("trend", "above")
        and (key._replace(statistic="strength") in useless or not known(own).any())
    }
    useless |= {
        key
        for key, own in series.items()
        if isinstance(STATISTICS[key.statistic], OfSeveral)
        and usual_end(own[None], UP)[0] > NEARLY_EXACT
        and key not in record.earlier
    }
    for key, names in members_of(series).items():
        if isinstance(STATISTICS[key.statistic], Labels):
            keys = [key._replace(member=name) for name in sorted(names)]
            useless |= {
                own
                for own, is_kept in zip(keys, commonest(np.array([series[own] for own in keys])), strict=True)
                if not is_kept
            }
    for own in (record.aside, record.earlier):
        useless |= {
            key._replace(member=name)
            for key, names in members_of(own).items()
            for name in names[: -3 * MOST_LABELS]
        } - series.keys()
    return record.changed(lambda own: {key: values for key, values in own.items() if key not in useless})


def _few(best_first: Sequence[Key]) -> list[Key]:
    predicted, predicting, kept = Counter[tuple[str, ...]](), set(), []
    for key in best_first:
        if (
            predicted[key.columns[1:]] < FOR_EACH_COLUMN
            or key.columns[0] not in predicting
            or len(key.columns) == 1
        ):
            predicted[key.columns[1:]] += 1
            predicting |= {key.columns[0]} if key.columns[1:] else set()
            kept.append(key)
    return kept
