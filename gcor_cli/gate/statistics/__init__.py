"""What is watched. One module says how a statistic is measured, judged and spoken of."""

from gcor_cli.gate.statistics import (
    centre,
    commonest,
    copies,
    duplicates,
    extreme,
    formulas,
    labels,
    level,
    lookups,
    mapping,
    missing,
    moved,
    outside,
    relations,
    repeats,
    rows,
    shapes,
    signs,
    span,
    text,
    unreadable,
)
from gcor_cli.gate.statistics.statistic import Compared, Statistic

# Each can bring about those after it, so a finding speaks of a column's first.
_IN_ORDER = (
    *(duplicates.Duplicates, rows.Rows, copies.Copies, unreadable.Unreadable, missing.Missing),
    *(commonest.Commonest, signs.Zero, signs.Negative, level.Large, level.Small, level.Level),
    *(centre.Spread, centre.Centre, outside.Outside, extreme.Extreme, outside.FarDates, span.Span),
    *(text.Garbled, text.Capitals, text.SmallLetters, labels.New, labels.Gone, shapes.Spelling, text.Length),
    *(repeats.Repeats, labels.Mix, moved.Constant, commonest.Distinct),
    *(formulas.Formulas, formulas.CompositeKeys),
    *(lookups.Exceptions, relations.Trend, relations.Strength, relations.Above, mapping.Mapping, moved.Moved),
)
STATISTICS: dict[str, Statistic] = {kind.name: kind() for kind in _IN_ORDER}
STATISTICS |= {own.memory.name: own.memory for own in STATISTICS.values() if isinstance(own, Compared)}


def of_kind[Kind](kind: type[Kind]) -> list[Kind]:
    return [statistic for statistic in STATISTICS.values() if isinstance(statistic, kind)]
