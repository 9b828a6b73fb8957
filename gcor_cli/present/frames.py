"""The table, the document and the heading of a check, a diff or a baseline."""

import polars as pl

from gcor_cli.core.result import Document, counted
from gcor_cli.gate.baseline.model import Baseline
from gcor_cli.gate.results import Diff, Verdict
from gcor_cli.present import findings


def table_of(result: Verdict | Diff | Baseline) -> pl.DataFrame:
    if not isinstance(result, Baseline):
        return findings.as_frame(result)
    rows = [(column.name, column.kind, column.status) for column in result.scores.columns]
    return pl.DataFrame(rows, dict.fromkeys(("name", "kind", "status"), str), orient="row")


def document_of(result: Verdict | Diff) -> Document:
    return findings.members(result)


def heading_of(result: Verdict | Diff | Baseline) -> str:
    if isinstance(result, Verdict):
        return findings.verdict_line(result)
    return counted(table_of(result).height, "change" if isinstance(result, Diff) else "column")
