"""Results in Python: a line for `repr`, a short table for a notebook, and data frames."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.report import Report
from gcor_cli.core.result import counted
from gcor_cli.present import notes, render
from gcor_cli.present.text import number, printable

MOST_ROWS = 20
LONGEST_HEADLINE = 200
# A larger page would bloat the notebook's file.
LARGEST_PAGE = 5 * 10**6


def headline(result: Any) -> str:
    text = printable(result.heading())
    text = text if len(text) <= LONGEST_HEADLINE else f"{text[:LONGEST_HEADLINE]}…"
    return f"{text} · {counted(result.run.n, 'row')}" if getattr(result, "run", None) else text


def as_pandas(result: Any) -> Any:
    table = result.to_polars().to_pandas()
    return table.set_axis(list(result.columns)) if isinstance(result, Matrix) else table


def as_html(result: Any) -> str:
    if isinstance(result, Report):
        return _page(result)
    if isinstance(result, Matrix):
        body = _matrix(result)
    elif isinstance(result, Explanation):
        body = _explanation(result)
    else:
        body = _frame(result.to_polars()) + _remarks(result.remarks())
    run = getattr(result, "run", None)
    remarks = _remarks([notes.summary(run), *notes.library_notes(run)]) if run else ""
    # The classes keep MathJax from reading the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{_text(headline(result))}</b>{body}{remarks}</div>'


def _page(report: Report) -> str:
    page = b"".join(render(report, "html"))
    if len(page) > LARGEST_PAGE:
        return _remarks([headline(report), "This page is too large to show here. Use save('report.html')."])
    return (
        '<iframe title="gcor report" sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" '
        f'srcdoc="{html.escape(page.decode())}"></iframe>'
    )


def _matrix(matrix: Matrix) -> str:
    names, corner = matrix.columns[:MOST_ROWS], np.s_[:MOST_ROWS, :MOST_ROWS]
    values, strengths, is_thin = matrix.values[corner], matrix.strengths()[corner], matrix.is_thin[corner]
    rows = [
        [
            _shaded(_two_places(value) + "†" * bool(thin), share)
            for value, share, thin in zip(*row, strict=True)
        ]
        for row in zip(values, strengths, is_thin, strict=True)
    ]
    remarks = [f"†: {matrix.thin_meaning}."] if is_thin.any() else []
    return _labelled(names, names, rows) + _remarks([*remarks, *_cut(len(matrix.columns), "columns")])


def _two_places(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1000 else number(value)


def _explanation(explanation: Explanation) -> str:
    grid = explanation.overview
    strengths = np.log2(np.fmax(grid.lift, 1)) / 3
    rows = [
        [_shaded(f"{count:,.0f}", strength) for count, strength in zip(*row, strict=True)]
        for row in zip(grid.counts.T[::-1], strengths.T[::-1], strict=True)
    ]
    titles, scores = notes.score_table(explanation)
    caption = "Rows in each cell, with x across and y upwards. Shaded cells hold more than chance would give."
    return (
        _table(titles, (map(_cell, row) for row in scores))
        + _labelled(grid.x_labels, grid.y_labels[::-1], rows)
        + _remarks([caption, *notes.pair_remarks(explanation)])
    )


def _frame(table: pl.DataFrame) -> str:
    rows = (map(_cell, row) for row in table.head(MOST_ROWS).iter_rows())
    return _table(table.columns, rows) + _remarks(_cut(table.height, "records")) if table.height else ""


def _cut(count: int, noun: str) -> list[str]:
    return [f"The first {MOST_ROWS} of {count:,} {noun}. to_polars() has them all."] * (count > MOST_ROWS)


def _labelled(across: Sequence[str], down: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    labelled = ([f"<th>{_text(label)}</th>", *row] for label, row in zip(down, rows, strict=True))
    return _table(["", *across], labelled)


def _table(titles: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{_text(title)}</th>" for title in titles)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return f"<td>{number(value) if value is None or isinstance(value, float) else _text(str(value))}</td>"


def _shaded(text: str, strength: float) -> str:
    """Translucent, so that the notebook's own ink reads on it in any theme."""
    opacity = 0.6 * min(np.nan_to_num(strength), 1)
    return f'<td style="background: rgba(58, 136, 191, {opacity:.2f})">{text}</td>'


def _remarks(sentences: Iterable[str]) -> str:
    return "".join(f"<div><small>{_text(sentence)}</small></div>" for sentence in sentences)


def _text(text: str) -> str:
    return html.escape(printable(text))
