"""What the page's scripts read. scripts/data.js is the other side of it."""

from collections.abc import Iterable, Mapping
from math import isnan
from typing import Any

from gcor_cli.analyses.contrasts import Contrast
from gcor_cli.analyses.grouping import group_title
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.analyses.portraits import Profile
from gcor_cli.analyses.report import TESTED_LINKS, Comparison, Report
from gcor_cli.analyses.select import Step
from gcor_cli.core.names import listed
from gcor_cli.core.options import ADJUSTED_FLAGS
from gcor_cli.core.result import counted
from gcor_cli.engine.run import Run
from gcor_cli.present import notes
from gcor_cli.present.page.packing import DIRECTIONS, packed_grids, packed_pairs
from gcor_cli.present.page.verdict import verdict_data
from gcor_cli.present.text import in_flags, printable


def payload(result: Report) -> dict[str, Any]:
    run = result.run
    shared = {
        "rows": run.n,
        "weighting": _weighting(run),
        "given": run.method.given,
        "method": notes.summary(run),
        "notes": notes.run_notes(run),
        "flags": ADJUSTED_FLAGS,
        "directions": DIRECTIONS,
    }
    return dict(_printable(shared | _of_report(result)))


def _of_report(report: Report) -> dict[str, Any]:
    position, groups = {name: at for at, name in enumerate(report.columns)}, report.groups
    labels, grids = packed_grids(report.grids, position)
    subset = _subset(report.run, report.with_values)
    if report.left_out:
        subset.append(f"It leaves out {counted(len(report.left_out), 'column')}: {listed(report.left_out)}.")
    titles = _group_titles(report.comparison, report.with_values) if report.comparison else {}
    return {
        "title": report.title,
        "subset": subset,
        "names": report.columns,
        "order": report.order,
        "profiles": list(map(_profile, report.profiles)),
        "pairs": packed_pairs(report.pairs, report.columns),
        "labels": labels,
        "grids": grids,
        "testedLinks": TESTED_LINKS,
        "groupsFrom": groups.least,
        "groups": [{"keep": group.keep, "drop": group.drop} for group in groups.groups],
        "tree": {
            "order": groups.tree.order,
            "merges": [(left, right, round(gcor, 3)) for left, right, gcor in groups.tree.merges],
        },
        "target": report.predictors and _target(report.predictors, position),
        "steps": report.selection and list(map(_step, report.selection.steps)),
        "by": report.comparison and _by_groups(report.comparison, titles),
        "families": report.folded
        and {
            "texts": [family.text for family in report.folded.families],
            "pairs": [[position[x], position[y]] for x, y in report.folded.pairs.table["x", "y"].rows()],
        },
        "overTime": _over_time(report, position),
        "verdict": report.verdict and verdict_data(report.verdict, report.with_values, titles),
    }


def _over_time(report: Report, position: Mapping[str, int]) -> dict[str, object]:
    pairs, series, ends = {}, {}, []
    for (x, y), own in report.over_time.items():
        pairs[f"{position[x]},{position[y]}"] = {
            "views": [
                [view, *_rounded([gcor, trend]), float(f"{p:.2g}")]
                for view, _, gcor, trend, p in own.views.iter_rows()
                if p is not None
            ],
            "values": _rounded(own.lags["gcor_adj"]),
            "changes": _rounded(own.lags["changes"]),
            "lag": own.lag,
        }
        if report.with_values and own.series.height > 1:
            ends = own.series["time"].gather([0, -1]).to_list()
            for name, side in ((x, "x"), (y, "y")):
                series[str(position[name])] = own.series[side].round_sig_figs(5).to_list()
    is_recent = any(own.is_recent for own in report.over_time.values())
    return {"pairs": pairs, "series": series, "ends": ends, "isRecent": is_recent}


def _profile(profile: Profile) -> dict[str, object]:
    why = profile.why_skipped and in_flags(profile.why_skipped)
    return vars(profile) | {"remarks": list(map(in_flags, profile.remarks)), "why_skipped": why}


def _subset(run: Run, with_values: bool) -> list[str]:
    """A sentence for each way in which rows were left out."""
    where, sample, sentences = run.reading.where, run.reading.sample, []
    if where is not None:
        sentences.append(
            f"It keeps only the rows {f'where {where}' if with_values else 'that meet a condition'}."
        )
    if sample is not None and (run.n >= sample or run.method.missing == "casewise" or run.method.weight):
        sentences.append(f"It takes a random sample of {counted(sample, 'row')}.")
    if run.method.missing != "keep":
        scope = "any column" if run.method.missing == "casewise" else "either column of a pair"
        sentences.append(f"It drops the rows with a missing value in {scope}.")
    return sentences


def _weighting(run: Run) -> str | None:
    if run.method.weight is not None:
        return (
            f"Rows are weighted by {run.method.weight}. Counts are scaled to the effective size: "
            "the number of equal rows that would be as precise."
        )
    return run.method.count and f"Each row stands for as many as its {run.method.count} says."


def _rounded(scores: Iterable[float | None]) -> list[float | None]:
    return [None if score is None or isnan(score) else round(score, 2) for score in scores]


def _step(step: Step) -> dict[str, object]:
    return vars(step) | {"gain": round(step.gain, 3), "explained": round(step.explained, 3)}


def _group_titles(comparison: Comparison, with_values: bool) -> dict[str, str]:
    """What the page calls each group, wherever it appears."""
    labels = map(group_title, comparison.labels)
    return {label: label if with_values else f"group {at}" for at, label in enumerate(labels, start=1)}


def _by_groups(comparison: Comparison, titles: Mapping[str, str]) -> dict[str, object]:
    result = comparison.results
    has_target = any(pairs.target for pairs in result.groups.values())
    score = "pred_xy_adj" if has_target else "gcor_adj"
    groups = [
        {
            "label": titles[group_title(label)],
            "rows": pairs.run.n,
            "strongest": [
                (x, y, *_rounded([value]), _shown(flags))
                for x, y, value, flags in pairs.table["x", "y", score, "flags"].rows()
            ],
        }
        for label, pairs in result.groups.items()
    ]
    return {
        "column": result.by,
        "columns": comparison.columns,
        "measure": "Adjusted Pred" if has_target else "Adjusted gCor",
        "groups": groups,
        "unscored": [titles[group_title(label)] for label in comparison.labels if label not in result.groups],
        "fewestRows": result.run.method.min_support,
        "k": result.compared[0].ks[0] if result.compared else None,
        "contrasts": list(map(_contrast, comparison.contrasts)),
        "hasMore": comparison.has_more,
    }


def _shown(flags: Iterable[str] | None) -> list[str]:
    return [flag for flag in flags or () if flag in ADJUSTED_FLAGS]


def _contrast(own: Contrast) -> dict[str, object]:
    shown = {field: getattr(own, field) for field in ("x", "y", "directions", "reverses", "odd")}
    return shown | {"scores": _rounded(own.scores), "flags": list(map(_shown, own.flags))}


def _target(predictors: Pairs, position: Mapping[str, int]) -> dict[str, object]:
    bounds = map(_rounded, predictors.bounds.tolist())
    return {
        "column": position[predictors.target or ""],
        "predictors": list(zip(map(position.get, predictors.table["x"]), *bounds, strict=True)),
    }


def _printable(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _printable(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_printable, data))
    return printable(data) if isinstance(data, str) else data
