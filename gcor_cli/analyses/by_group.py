"""One question put to each group of rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import polars as pl

from gcor_cli.analyses.contrasts import Contrast, compare
from gcor_cli.analyses.grouping import Grouping, group_title
from gcor_cli.analyses.pairs import Query
from gcor_cli.core import names
from gcor_cli.core.errors import GcorError
from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run

# In JSON, these lists of records are joined, with the group in each record. The rest stays with its group.
JOINED = ("pairs", "columns", "steps")


class Answer(Protocol):
    @property
    def run(self) -> Run: ...
    def document(self) -> Document: ...
    def as_rows(self) -> pl.DataFrame: ...


@dataclass(frozen=True, eq=False, repr=False)
class ByGroup[Each: Answer](Result):
    run: Run
    by: str
    groups: Mapping[str | None, Each]
    """In the order of their values. None stands for missing."""
    compared: Sequence[Contrast]
    """The `contrasts`, or if there are none, the strongest pairs."""

    @property
    def contrasts(self) -> list[Contrast]:
        """The pairs on which the groups differ beyond chance, with the greatest difference first."""
        return [own for own in self.compared if own.differences]

    def heading(self) -> str:
        return f"{counted(len(self.groups), 'group')} by {self.by}"

    def document(self) -> Document:
        groups, joined = [], dict[str, list[pl.DataFrame]]()
        for label, answer in self.groups.items():
            own = answer.document()
            for name in JOINED:
                if isinstance(table := own.get(name), pl.DataFrame):
                    joined.setdefault(name, []).append(_labelled(label, table))
                    del own[name]
            groups.append({"group": label, **answer.run.of_its_rows(), **own})
        members: Document = {"by": self.by, "groups": groups, "contrasts": list(map(vars, self.contrasts))}
        return members | {name: pl.concat(tables) for name, tables in joined.items()}

    def to_polars(self) -> pl.DataFrame:
        """The groups' tables in one, with the group in the first field."""
        return pl.concat(_labelled(label, answer.as_rows()) for label, answer in self.groups.items())


def _labelled(label: str | None, table: pl.DataFrame) -> pl.DataFrame:
    table = table.rename({"group": "number"}, strict=False)
    return table.insert_column(0, pl.Series("group", [label] * table.height, pl.String))


def by_group[Each: Answer](
    grouping: Grouping,
    ask: Callable[[Dataset], Each],
    contrasted: Query | None = None,
    scored: Sequence[str | None] = (),
) -> ByGroup[Each]:
    """A group that cannot be analysed is left out with a note, unless that holds for them all.

    `scored` are the columns that the question names. If it lists pairs, it has the filters of `contrasted`.
    """
    for name in (*scored, contrasted and contrasted.target):
        if isinstance(name, str) and names.tidy(name) in grouping.columns:
            raise GcorError(f"{names.tidy(name)!r} is named by `by`, so it cannot also be scored.")
    parts, answers, errors = dict[int, Dataset](), dict[str | None, Each](), {}
    for group, label in enumerate(grouping.labels):
        try:
            answers[label] = ask(part := grouping.rows_of(group))
            parts[group] = part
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
    return ByGroup(run, grouping.title, answers, compare(grouping, parts, contrasted) if contrasted else [])
