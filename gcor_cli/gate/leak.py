"""The leak rule: how well each column predicts a target, through its values or its gaps."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from math import isnan

from gcor_cli.discretize import ladder_for_rare_targets
from gcor_cli.encode import Encoded, Plan, encode
from gcor_cli.gate.survey import require_rows
from gcor_cli.progress import Progress
from gcor_cli.rank import score_fields
from gcor_cli.read import Table
from gcor_cli.results import Finding
from gcor_cli.rules import Leak
from gcor_cli.score import best_of, score_pairs


def find_leaks(
    rule: Leak, target: str, allowed: Collection[str], table: Table, encoded: Encoded, progress: Progress
) -> tuple[list[Finding], int]:
    """The findings, strongest first, and how many columns were judged."""
    encoded = _with_missing_as_a_level(rule, target, table, encoded, progress)
    encoded = replace(encoded, columns=[*encoded.columns, *encoded.gaps])
    y, names = encoded.position(target, rule.role), encoded.names
    best: dict[str, tuple[float, int]] = {}
    for fields in score_pairs(encoded, y, score_fields, partial(best_of, by="pred_xy_adj"), progress):
        for x, value, k in zip(
            fields["x"], fields["pred_xy_adj"].tolist(), fields["k"].tolist(), strict=True
        ):
            if not (names[x] in allowed or names[x] == target or isnan(value)):
                best[names[x]] = max(best.get(names[x], (value, k)), (value, k))
    findings = []
    for name, (value, k) in sorted(best.items(), key=lambda entry: -round(entry[1][0], 12)):
        if value > rule.limit:
            message = f"{name!r} predicts {target!r} at {value:.3f}, over the limit of {rule.limit:g}"
            findings.append(Finding(rule, name, target, value, encoded.run.n, message, k))
    return findings, len(best)


def _with_missing_as_a_level(
    rule: Leak, target: str, table: Table, encoded: Encoded, progress: Progress
) -> Encoded:
    """Over the rows that have the target. The run's own encoding serves, unless its rows are others."""
    settings = replace(table.settings, missing="keep")
    ladder = partial(ladder_for_rare_targets, settings=settings)
    if (
        table.settings.missing != "casewise"
        and not encoded.levels()[encoded.position(target, rule.role)].has_missing
    ):
        encoded = encoded.at(ladder(encoded.run.n))
        return replace(encoded, run=replace(encoded.run, settings=settings))
    [has_target] = table.map(lambda column: column.presence(), [target])
    table = replace(table, settings=settings).keeping(has_target)
    require_rows(table.rows)
    return encode(table, table.selected, progress, Plan(ladder, keep_gaps=True))
