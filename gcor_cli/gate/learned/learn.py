"""Learning from a table's batches, anew or on top of what a baseline holds."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import MAX_GROUPS
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.learned.batches import Batches, as_one, by_values, in_parts
from gcor_cli.gate.learned.limits import FEW_BATCHES, MODERATE
from gcor_cli.gate.learned.measure import Measuring, Source
from gcor_cli.gate.learned.past import Grouping, Known, Past, Role
from gcor_cli.gate.learned.ranks import Ranked
from gcor_cli.gate.learned.relations import FOR_EACH_COLUMN, search
from gcor_cli.gate.learned.series import FEWEST_ROWS, ROWS, Key, Series, joined, known, taken
from gcor_cli.gate.learned.values import Values, read_values
from gcor_cli.read import Table

WINDOW, WIDEST_WINDOW = 60, 1000
PARTS, PART_ROWS = 8, 100
NEARLY_UNIQUE = 0.99
NEARLY_EXACT = 0.01
DAYS_IN_A_YEAR = 366
CALENDAR = re.compile(r"(?:^|[\W_])(?:year|yr|quarter|season|month|week|weekday|wday|dow|day|date)$", re.I)


def learn(dataset: Dataset, batches: Batches | None, by: str | None, old: Past | None) -> Past:
    """Without `batches`, from the table's consecutive parts and its whole."""
    table = dataset.table
    labels = {name for name, column in old.columns.items() if column.role == "label"} if old else set()
    labels |= {batches.column} if batches and batches.column else set()
    if not (wanted := sorted(set(table.selected) - labels)):
        raise GcorError("A baseline needs a column beside the one that names the batches.")
    grouped_by = old.by.column if old and old.by else None if by is None else dataset.find(by, "`by`")
    if grouped_by and grouped_by not in wanted:
        raise GcorError(f"`by`: {grouped_by!r} must be one of the columns that are learned.")
    source = Source(table, read_values(table, wanted), dataset.progress)
    cuts = [batches.with_short_ends_unfinished()] if batches else _stand_ins(table)
    measurings = [Measuring(source, cut) for cut in cuts]
    columns = {
        column.name: _known(column, measurings, column.name in table.forced, batches is None)
        for column in source.columns
    } | {name: Known(name, None, False, "label") for name in labels}
    columns = dict(sorted((_merged(old, columns) if old else columns).items()))

    followed = _followed(measurings[0], old.series if old else {}, columns)
    series = joined(*(_history(measuring, followed) for measuring in measurings))
    digests = [digest for measuring in measurings for digest in measuring.digests()]
    grouping = old.by if old else Grouping(grouped_by, digests[-1]) if grouped_by else None
    groups = _groups(source, cuts, grouping, followed) if grouping else {}

    is_new = np.concatenate([cut.sizes for cut in cuts]) >= FEWEST_ROWS
    if not is_new.any():
        raise GcorError(f"Too few rows to learn from: no batch has the {FEWEST_ROWS} that are needed.")
    # A job that runs twice must not count a batch twice.
    is_new &= ~np.isin(digests, old.digests if old else [])
    digests = [digest for digest, is_kept in zip(digests, is_new, strict=True) if is_kept]
    new = Past(
        columns=columns,
        series=taken(series, is_new),
        digests=digests,
        parts=0 if batches else len(digests),
        window=int(np.clip(len(digests), WINDOW, WIDEST_WINDOW)),
        by=grouping,
        groups={digest: taken(own, is_new) for digest, own in groups.items()},
    )
    return _appended(old, new) if old else new


def tidied(past: Past) -> Past:
    """Within its window, and without the statistics and groups that can judge nothing."""
    past = past.within_window()
    groups = {digest: own for digest, own in past.groups.items() if (own[ROWS] >= FEWEST_ROWS).any()}
    return replace(
        past,
        series=_useful(past.series),
        groups={digest: _useful(own) for digest, own in sorted(groups.items())},
    )


def _stand_ins(table: Table) -> list[Batches]:
    """For batches: the table's consecutive parts, if it is long enough, and then its whole."""
    parts = min(PARTS, table.rows // PART_ROWS)
    return [in_parts(table, parts), as_one(table)] if parts > 1 else [as_one(table)]


def _appended(old: Past, new: Past) -> Past:
    def group(past: Past, digest: str) -> Series:
        return past.groups.get(digest) or {ROWS: np.zeros(len(past.digests))}

    both = replace(
        old,
        columns=new.columns,
        series=joined(old.series, new.series),
        digests=[*old.digests, *new.digests],
        groups={name: joined(group(old, name), group(new, name)) for name in {*old.groups, *new.groups}},
    )
    # Batches that were held already bring no history for a column that has none.
    return both.forgetting(
        [name for name in both.judged if not len(known(both.series[Key("missing", name)]))]
    )


def _known(column: Values, measurings: Sequence[Measuring], forced: bool, is_one_table: bool) -> Known:
    if (ranked := measurings[0].ranked.get(column.name)) is None:
        return Known(column.name, column.kind, forced, "steady")
    is_moving = column.kind == "temporal" or _moves(ranked, measurings[-1], is_one_table)
    return Known(
        column.name, column.kind if len(ranked.order) else None, forced, "moving" if is_moving else "steady"
    )


def _moves(column: Ranked, coarsest: Measuring, is_one_table: bool) -> bool:
    """Whether it is a counter or a calendar column, or otherwise follows the batch."""
    distinct = known(column.statistics[Key("distinct", column.name)])
    if not len(distinct):
        return False
    if column.apart > 0.5 or np.median(distinct) == 1:
        return True
    # With too few batches to see it count on, any numeric key may be a counter.
    if (
        len(coarsest.batches) < FEW_BATCHES
        and column.is_ordered
        and _is_key(coarsest.ranked[column.name], coarsest)
    ):
        return True
    # One table does not show how long its batches will be, and a day may be one of them.
    return is_one_table and bool(distinct.max() <= DAYS_IN_A_YEAR and CALENDAR.search(column.name))


def _is_key(column: Ranked, measuring: Measuring) -> bool:
    sample = measuring.sample
    distinct = np.nansum(column.statistics[Key("distinct", column.name)])
    return column.is_whole and bool(distinct >= NEARLY_UNIQUE * max(len(column.order), len(sample.rows) / 2))


def _merged(old: Past, new: Mapping[str, Known]) -> dict[str, Known]:
    merged = dict(new)
    for name, before in old.columns.items():
        after = new.get(name)
        if not before.is_judged or (after and not after.is_judged):
            continue
        if after is None or (before.kind and after.kind and before.kind != after.kind):
            change = "is absent" if after is None else f"was {before.kind}, and is now {after.kind}"
            raise GcorError(f"Cannot append: {name!r} {change}. If that is right, name it in `forget`.")
        # One more batch says less about a column than a long history did.
        is_settled = before.kind and len(old.digests) - old.parts >= FEW_BATCHES
        role: Role = before.role if is_settled or before.role == "moving" else after.role
        merged[name] = replace(after, kind=after.kind or before.kind, role=role)
    return merged


def _followed(measuring: Measuring, old: Collection[Key], columns: Mapping[str, Known]) -> list[Key]:
    def is_accident(key: Key) -> bool:
        """A day of the month determines the month, until a batch is longer."""
        assert key.x and key.y
        if columns[key.x].role == "steady":
            return columns[key.y].role == "moving"
        x = measuring.ranked[key.x]
        distinct = known(x.statistics[Key("distinct", key.x)])
        if columns[key.x].kind == "temporal":
            # Rows that share an instant are mostly one event, and now and then two.
            return bool(distinct.sum() > len(x.order) / 2)
        return not x.is_whole or bool(distinct.max(initial=0) <= DAYS_IN_A_YEAR)

    def family(column: Ranked) -> str | None:
        """How a counter or a date goes with the rest depends on the season, and on how long a batch is."""
        if columns[column.name].role == "steady":
            return "steady"
        if columns[column.name].kind == "temporal":
            return "dates"
        return None if column.is_whole else "trending"

    ranked = list(measuring.ranked.values())
    found = search(ranked, measuring.sample, [family(column) for column in ranked])
    found = [key for key in found if not (key.statistic == "exceptions" and is_accident(key))]
    keys = [Key("repeats", name) for name, column in measuring.ranked.items() if _is_key(column, measuring)]
    return list(dict.fromkeys([*old, *found, *keys]))


def _history(measuring: Measuring, followed: Collection[Key]) -> Series:
    series = measuring.profile(followed).series
    is_small = series[ROWS] < FEWEST_ROWS
    rows = series[ROWS].copy()
    rows[list(measuring.batches.unfinished)] = np.nan
    return {key: np.where(is_small, np.nan, values) for key, values in series.items()} | {ROWS: rows}


def _groups(
    source: Source, cuts: Sequence[Batches], by: Grouping, followed: Collection[Key]
) -> dict[str, Series]:
    groups = by_values(source.table, by.column, "`by`").largest(MAX_GROUPS, source.table)
    runs = [
        (len(cut), _history(Measuring(source, cut.crossed(groups, source.table)), followed)) for cut in cuts
    ]
    return {
        by.digest(label): joined(*(taken(series, slice(at * size, (at + 1) * size)) for size, series in runs))
        for at, label in enumerate(groups.labels[:MAX_GROUPS])
    }


def _useful(series: Series) -> Series:
    """Relations are bounded for each column, however many batches have brought their own."""
    kept = {key: values for key, values in series.items() if len(known(values)) or key == ROWS}
    medians = {key: float(np.median(known(values))) for key, values in kept.items() if key.y}
    # Those with a history come first: a newcomer's one lucky batch must not push them out.
    best_first = sorted(medians, key=lambda key: (-min(len(known(kept[key])), FEW_BATCHES), -medians[key]))
    strong = [key for key in best_first if key.statistic == "strength" and medians[key] >= MODERATE]
    exact = [key for key in best_first if key.statistic == "exceptions" and medians[key] <= NEARLY_EXACT]
    chosen = {*_few(strong), *_few(sorted(exact, key=lambda key: medians[key] > 0))}

    def is_useful(key: Key) -> bool:
        if key.statistic in ("trend", "above"):
            return key._replace(statistic="strength") in chosen and bool(known(kept[key]).any())
        if key.statistic == "copy":
            return bool(known(kept[key]).any())
        return key.y is None or key in chosen

    return {key: kept[key] for key in sorted(filter(is_useful, kept), key=_place)}


def _few(best_first: Sequence[Key]) -> list[Key]:
    predicted, predicting, kept = Counter[str | None](), set(), []
    for key in best_first:
        if predicted[key.y] < FOR_EACH_COLUMN or key.x not in predicting:
            predicted[key.y] += 1
            predicting.add(key.x)
            kept.append(key)
    return kept


def _place(key: Key) -> tuple[bool, str, str, str]:
    return key.y is not None, key.x or "", key.y or "", key.statistic
