"""The sentences that go with a result, in whatever format."""

from gcor_cli.names import listed
from gcor_cli.present.text import counted
from gcor_cli.results import SKIP_REASONS, Columns, Matrix, Pairs, Run

MOST_NOTES = 10


def summary(run: Run) -> str:
    settings = run.settings
    return f"n = {run.n:,} · k = {run.k} · missing: {settings.missing} · estimator: {settings.estimator}"


def run_notes(run: Run) -> list[str]:
    notes = list(run.notes[:MOST_NOTES])
    if len(run.notes) > MOST_NOTES:
        notes.append(f"{counted(len(run.notes) - MOST_NOTES, 'more note')}; --format json has them all.")
    for reason, meaning in SKIP_REASONS.items():
        if names := [skipped.name for skipped in run.skipped if skipped.reason == reason]:
            notes.append(f"Skipped as {reason} ({meaning}): {listed(names)}.")
    if run.constant:
        notes.append(f"Constant, so never ranked: {listed(run.constant)}.")
    return notes


def thin_meaning(run: Run) -> str:
    if run.settings.estimator in ("auto", "adjusted"):
        return "chance or rare levels inflate the published score, so the adjusted one is given"
    return "chance or rare levels inflate this score"


def pairs_heading(pairs: Pairs) -> str:
    shown = pairs.table.height
    noun = "pair" if pairs.target is None else "predictor"
    extent = (
        counted(shown, noun) if shown == pairs.total else f"Top {shown:,} of {counted(pairs.total, noun)}"
    )
    return extent if pairs.target is None else f"{extent} of {pairs.target}"


def matrix_heading(matrix: Matrix) -> str:
    return f"{matrix.title} (the row predicts the column)" if matrix.is_directed else matrix.title


def side_notes(result: Columns | Matrix | Pairs) -> list[str]:
    """What a format with no place for notes leaves unsaid."""
    notes = list(result.run.notes) if isinstance(result, Columns) else run_notes(result.run)
    if isinstance(result, Matrix) and (thin := int(result.is_thin.sum()) // 2):
        notes.append(f"{counted(thin, 'thin pair')}: {thin_meaning(result.run)}. gcor pairs flags them.")
    return notes
