"""The sentences that go with a result, in whatever format."""

from typing import Any

import polars as pl

from gcor_cli.core.names import listed
from gcor_cli.core.result import counted
from gcor_cli.engine.run import SKIP_REASONS, Run
from gcor_cli.present.text import in_flags, number, percent, printable
lazy from gcor_cli.analyses.explain import Explanation

MOST_NOTES = 10
LABEL_TITLES = ("", "x", "y", "measure", "seen")
VIEWS = {"changes": "in changes", "within": "within units", "between": "between units"}

Rows = tuple[list[str], list[list[str]]]
"""Column titles, and the rows under them."""


def summary(run: Run) -> str:
    method = run.method
    k = ", ".join(map(str, run.ladder)) if method.k == "scan" else str(run.k)
    if ks := sorted(set(run.group_ks)):
        k = f"{ks[0]} to {ks[-1]}" if ks[1:] else str(ks[0])
    extras = {"counted by": method.count, "weighted by": method.weight, "given": ", ".join(method.given)}
    return " · ".join(
        [
            f"{'effective ' * bool(method.weight)}n = {run.n:,}",
            f"k = {k} · missing: {method.missing} · estimator: {method.estimator_in_use}",
            *(f"{role} {printable(names)}" for role, names in extras.items() if names),
        ]
    )


def run_notes(run: Run) -> list[str]:
    """As the command line spells them."""
    return [in_flags(note) for note in library_notes(run, "--format json")]


def library_notes(run: Run, place_of_all: str = "`run.notes`") -> list[str]:
    notes = [*[run.design.sentence] * bool(run.design), *run.notes[:MOST_NOTES]]
    if len(run.notes) > MOST_NOTES:
        notes.append(f"{counted(len(run.notes) - MOST_NOTES, 'more note')}; {place_of_all} has them all.")
    for reason, meaning in SKIP_REASONS.items():
        if names := [skipped.name for skipped in run.skipped if skipped.reason == reason]:
            notes.append(f"Skipped as {reason} ({meaning}): {listed(names)}.")
    if run.constant:
        notes.append(f"Constant, so never ranked: {listed(run.constant)}.")
    return notes


def respelt(table: pl.DataFrame) -> pl.DataFrame:
    """With the reader's guesses as the command line spells them."""
    if "guesses" not in table.columns:
        return table
    guesses = [list(map(in_flags, own)) for own in table["guesses"].to_list()]
    return table.with_columns(pl.Series("guesses", guesses, pl.List(pl.String)))


def side_notes(result: Any) -> list[str]:
    """For an output that has no place for notes or marks."""
    return [*run_notes(result.run), *result.remarks()]


def score_table(explanation: Explanation) -> Rows:
    pair = explanation.pair
    rows = [
        [title, *map(number, (explanation.published[name], explanation.chance[name], pair[f"{name}_adj"]))]
        for name, title in (("gcor", "gCor"), ("pred_xy", "Pred x→y"), ("pred_yx", "Pred y→x"))
    ]
    run = explanation.run
    if pair["k"] == run.k or run.method.k == "scan":
        return ["", "published", "by chance", "adjusted"], rows
    return ["", f"published, k = {run.k}", "by chance", f"adjusted, k = {pair['k']}"], rows


def why_adjusted(has_finer_bins: bool) -> str:
    return (
        f"discounts chance{', and has finer bins where k is shown' if has_finer_bins else ' and rare levels'}"
    )


def pair_remarks(explanation: Explanation) -> list[str]:
    pair, present, measures = explanation.pair, explanation.without_missing, explanation.measures
    p_value = "p < 1e-300" if pair["p_value"] == 0 else f"p = {number(pair['p_value'])}"
    remarks = [
        f"Explained share: x explains {percent(pair['explained_xy'])} of y, "
        f"and y {percent(pair['explained_yx'])} of x"
        + {"rising": " · y rises with x", "falling": " · y falls as x rises"}.get(pair["direction"], ""),
        f"Adjusted gCor, 95% interval: {number(pair['ci_low'])} to {number(pair['ci_high'])} · {p_value} · "
        f"{counted(pair['n'], 'row')}",
    ]
    if present["n"] != pair["n"]:
        remarks.append(
            f"Without missing rows: adjusted gCor {number(present['gcor_adj'])} on {present['n']:,} rows"
        )
    if (over_time := explanation.over_time) and over_time.lags.height:
        lag = "no lag stands out from chance" if over_time.lag is None else leader(over_time.lag, "x", "y")
        remarks.append(f"Of the lags up to {over_time.lags.height // 2}: {lag}")
    if over_time and over_time.is_recent:
        remarks.append("Lags, changes and units are shown for the latest part of this long table.")
    if measures["pearson"] is not None:
        remarks.append(f"Pearson {number(measures['pearson'])} · Spearman {number(measures['spearman'])}")
    if explanation.r_squared is not None and explanation.is_detailed:
        mse = "–" if explanation.mse is None else f"{explanation.mse:.7g}"
        remarks.append(f"Straight line of y on x: R² {explanation.r_squared:.7g} · MSE {mse}")
        remarks.append(
            "R² is a share of y's variance. The explained share is of its whole spread, and runs lower."
        )
    return remarks


def leader(lag: int, x: str, y: str) -> str:
    return f"{x if lag > 0 else y} leads by {counted(abs(lag), 'step')}" if lag else "neither leads"


def view_table(explanation: Explanation) -> Rows | None:
    """The pair as it stands, and then in changes, within units and between them."""
    if not explanation.over_time or not explanation.over_time.views.height:
        return None
    pair = explanation.pair
    whole = "as it stands", pair["n"], pair["gcor_adj"], explanation.trend, pair["p_value"]
    rows = [
        [VIEWS.get(view, view), f"{n:,}", *map(number, scores)]
        for view, n, *scores in (whole, *explanation.over_time.views.rows())
    ]
    return ["seen", "rows", "adjusted gCor", "rank correlation", "p"], rows


def explanation_tables(explanation: Explanation) -> dict[str, Rows]:
    cells = [
        [x, y, f"{count:,}", f"{expected:,.1f}", f"{lift:.1f}", f"{share:.0%}"]
        for x, y, count, expected, lift, share in explanation.cells.iter_rows()
    ]
    across_k = [[str(k), *map(number, scores)] for k, *scores in explanation.across_k.iter_rows()]
    told = ("gcor", "pred", "explained", "pearson", "spearman")
    measures = [[name, number(value)] for name, value in explanation.measures.items() if name not in told]
    tables: dict[str, Rows] = {
        "The cells that add most to the adjusted gCor": (
            ["x", "y", "rows", "expected", "lift", "share"],
            cells,
        ),
        "Across k": (["k", "published", "adjusted", "adj. x→y", "adj. y→x"], across_k),
        "Other measures": (["measure", "value"], measures),
    }
    return {title: table for title, table in tables.items() if len(table[1]) > 1}
