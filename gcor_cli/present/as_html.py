"""The report: one page, with its data, styles and scripts inside it."""

import html
import json
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import asdict
from hashlib import sha256
from importlib.resources import files
from string import Template

import numpy as np
import polars as pl

from gcor_cli.analyses.report import Report
from gcor_cli.core.arrays import Floats
from gcor_cli.gate.results import Verdict
from gcor_cli.present import findings, notes
from gcor_cli.present.text import printable

ASSETS = files("gcor_cli.present") / "page"
SCRIPTS = ("common.js", "pair.js", "summary.js", "heatmap.js", "table.js", "structure.js", "main.js")
UNDEFINED = 2**16 - 1
MOST_FINDINGS = 200


def render(report: Report) -> Iterator[bytes]:
    script = "\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS)
    page = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        title=html.escape(printable(report.title)),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script=script,
        # The page's policy lets this one script run, and nothing load.
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=json.dumps(_data(report), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )
    yield page.encode()


def _data(report: Report) -> dict[str, object]:
    names, position = report.columns, {name: index for index, name in enumerate(report.columns)}
    predictors = report.predictors
    return {
        "summary": notes.summary(report.run),
        "notes": [printable(note) for note in notes.run_notes(report.run)],
        "names": [printable(name) for name in names],
        "kinds": report.kinds,
        "labels": [[printable(label) for label in labels] for labels in report.labels],
        "matrices": {
            "gcor": _packed(report.gcor),
            "adjusted": _packed(report.adjusted),
            "pred": _packed(report.pred),
        },
        "chance": b64encode(np.packbits(report.is_chance).tobytes()).decode(),
        "pairs": _columns(report.pairs),
        "flagCounts": report.flag_counts,
        "grids": {f"{x},{y}": counts.tolist() for (x, y), counts in report.grids.items()},
        "order": report.tree.order,
        "merges": [(left, right, round(gcor, 4)) for left, right, gcor in report.tree.merges],
        "points": report.points.round(4).tolist(),
        "groupsFrom": report.groups.least,
        "groups": [
            asdict(group)
            | {role: [position[name] for name in getattr(group, role)] for role in ("keep", "drop")}
            for group in report.groups.groups
        ],
        "target": predictors and position[predictors.target or ""],
        "predictors": predictors
        and _columns(
            predictors.table.with_columns(
                pl.col("x", "y").replace_strict(position),
                pred_low=pl.Series(predictors.bounds[0], nan_to_null=True),
                pred_high=pl.Series(predictors.bounds[1], nan_to_null=True),
            )
        ),
        "verdict": report.verdict and _verdict(report.verdict, report.with_values),
    }


def _packed(matrix: Floats) -> str:
    """In ten-thousandths, two bytes each."""
    return b64encode(np.nan_to_num(matrix * 10_000 + 0.5, nan=UNDEFINED).astype("<u2").tobytes()).decode()


def _columns(pairs: pl.DataFrame) -> dict[str, list[object]]:
    tiny = pl.col("p_value", "q_value")
    rounded = pairs.with_columns(
        pl.col(pl.Float64).exclude("p_value", "q_value").round(4), tiny.round_sig_figs(2).fill_nan(0)
    )
    return rounded.to_dict(as_series=False)


def _verdict(verdict: Verdict, with_values: bool) -> dict[str, object]:
    listed = [
        {
            "fails": verdict.fails_on(finding),
            "rule": printable(finding.rule.name or finding.rule.kind),
            "text": printable(findings.details(finding)),
            # The command repeats --where and --null, which may hold values.
            "command": printable(findings.explain_command(verdict, finding)) if with_values else "",
        }
        for finding in verdict.findings[:MOST_FINDINGS]
    ]
    return {"passed": verdict.passed, "line": findings.verdict_line(verdict), "findings": listed}
