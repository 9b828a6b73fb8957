"""One question put to each group of rows, and the pairs on which the groups disagree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import polars as pl

from gcor_cli.analyses.pairs import Pairs, Query, list_pairs
from gcor_cli.core import names
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import TOP_PAIRS
from gcor_cli.core.result import Result
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.engine.split import split


class HasRun(Protocol):
    @property
    def run(self) -> Run: ...


@dataclass(frozen=True)
class Contrast:
    x: str
    y: str
    scores: Sequence[float | None]
    """The adjusted score of all the rows, and then of each group."""
    directions: Sequence[str | None]
    ks: Sequence[int | None]
    flags: Sequence[Sequence[str] | None]
    reverses: bool
    """Whether the pair rises in one of those and falls in another."""


@dataclass(frozen=True, eq=False, repr=False)
class ByGroup[Answer: HasRun](Result):
    run: Run
    by: str
    groups: Mapping[str | None, Answer]
    """In the order of their values. None stands for missing."""
    contrasts: Sequence[Contrast]
    """The pairs that reverse, and then those that differ most."""


def by_group[Answer: HasRun](
    dataset: Dataset,
    by: str,
    ask: Callable[[Dataset], Answer],
    contrasted: Query | None = None,
    scored: Sequence[str | None] = (),
) -> ByGroup[Answer]:
    """A group that cannot be analysed is left out with a note, unless that holds for them all.

    `scored` are the columns that the question names. If it lists pairs, it has the filters of `contrasted`.
    """
    by = dataset.find(by, "`by`")
    named = [*scored, contrasted and contrasted.target]
    if by in (names.tidy(name) for name in named if isinstance(name, str)):
        raise GcorError(f"{by!r} is named by `by`, so it cannot also be scored.")
    dataset = dataset.for_groups(by)
    parts, answers, errors = split(dataset, by), dict[str | None, Answer](), {}
    for label, part in parts.items():
        try:
            answers[label] = ask(part)
        except GcorError as error:
            errors[label] = error
    if not answers:
        raise next(iter(errors.values()))
    runs = [answer.run for answer in answers.values()]
    notes = [f"Left out the group {group_title(label)!r}. {error}" for label, error in errors.items()]
    run = replace(
        max(runs, key=lambda own: own.n),
        n=sum(own.n for own in runs),
        skipped=list(dict.fromkeys(column for own in runs for column in own.skipped)),
        constant=[name for name in runs[0].constant if all(name in own.constant for own in runs)],
        notes=list(dict.fromkeys([*notes, *(note for own in runs for note in own.notes)])),
        group_ks=[k for own in runs for k in (own.ladder if own.method.k == "scan" else [own.k])],
    )
    if contrasted is None:
        return ByGroup(run, by, answers, [])
    whole = replace(dataset, table=replace(dataset.table, selected=next(iter(parts.values())).table.selected))
    listings = [_listings(parts[label], answer, contrasted) for label, answer in answers.items()]
    return ByGroup(run, by, answers, _contrasts(whole, listings, contrasted))


def group_title(label: str | None) -> str:
    return names.MISSING_LABEL if label is None else label


def _listings(part: Dataset, answer: HasRun, query: Query) -> tuple[Pairs, Pairs]:
    """Every pair of a group, and all that pass the filters, which an answer has unless `top` cut it."""
    everything = Query(target=query.target, brief=True)
    filtered = replace(query, top=None, via=False, brief=True)
    if isinstance(answer, Pairs) and answer.table.height == answer.total:
        passing = answer
    else:
        passing = list_pairs(part, filtered)
    return passing if filtered == everything else list_pairs(part, everything), passing


def _contrasts(whole: Dataset, groups: Sequence[tuple[Pairs, Pairs]], query: Query) -> list[Contrast]:
    """Of the pairs that pass the filters in some group. A difference counts beyond the intervals."""
    listings = [list_pairs(whole, Query(target=query.target, brief=True)), *(every for every, _ in groups)]
    table = pl.concat(
        own.table.select(
            "x",
            "y",
            "direction",
            "k",
            "flags",
            score="pred_xy_adj" if query.target else "gcor_adj",
            part=pl.lit(number),
        ).hstack(pl.DataFrame({"low": own.bounds[0], "high": own.bounds[1]}, nan_to_null=True))
        for number, own in enumerate(listings)
    )
    if any(passing is not every for every, passing in groups):
        passed = pl.concat(passing.table.select("x", "y") for _, passing in groups)
        table = table.join(passed, on=["x", "y"], how="semi", maintain_order="left")
    in_a_group, direction = pl.col("part") > 0, pl.col("direction")
    ranked = (
        table.group_by("x", "y", maintain_order=True)
        .agg(
            "part",
            "score",
            "direction",
            "k",
            "flags",
            reverses=(direction == "rising").any() & (direction == "falling").any(),
            gap=(pl.col("low").filter(in_a_group).max() - pl.col("high").filter(in_a_group).min()).round(12),
        )
        .sort("reverses", "gap", descending=True, nulls_last=True, maintain_order=True)
    )

    def spread(row: dict[str, Any], field: str) -> list[Any]:
        found = dict(zip(row["part"], row[field], strict=True))
        return [found.get(part) for part in range(len(listings))]

    return [
        Contrast(
            row["x"],
            row["y"],
            scores=spread(row, "score"),
            directions=spread(row, "direction"),
            ks=spread(row, "k"),
            flags=spread(row, "flags"),
            reverses=row["reverses"],
        )
        for row in ranked.head(query.top or TOP_PAIRS).to_dicts()
    ]
