"""The page of a check, a replay or a watch, for someone on call. It is plain HTML, with no script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from string import Template

from gcor_cli.core.errors import GcorError
from gcor_cli.core.result import counted
from gcor_cli.gate.results import BatchVerdict, Finding, Verdict
from gcor_cli.present import findings, notes
from gcor_cli.present.text import as_html
from gcor_cli.present.timeline import timeline

ASSETS = files("gcor_cli.present.page")
MOST_CAUSES, MOST_CHARTS = 500, 40
# Each is defined only on a page that uses it.
TERMS = {
    "batch": "One delivery of a table, such as a day's rows.",
    "baseline": "A file that records what earlier batches were like.",
    "limit": "The furthest that a figure may go and pass.",
    "warning": "A finding that does not fail the check.",
    "ongoing": "An earlier run found it too.",
    "accept": "To say that a change is right, so that it becomes the new normal.",
    "lookup": "One column that always determined another, as a postcode does a city.",
    "relation": "How well one column foretells another, from 0 to 1.",
    "score": "How strongly two columns depend on each other, from 0 to 1.",
}

type Cause = Sequence[Finding]
"""One fault, in each batch that had it."""


def render(verdict: Verdict) -> Iterator[bytes]:
    if not verdict.with_values and (doubt := next(filter(None, (own.doubt for own in verdict.parts)), None)):
        raise GcorError(
            f"`values=False` shows the column names, and those on {doubt} may be data. "
            "Use `header=True` if they are the names."
        )
    tables = sorted(verdict.parts, key=lambda table: (table.passed, not table.findings))
    tables = [own if verdict.with_values else _without_values(own) for own in tables]
    causes = [(table, cause) for table in tables for cause in _causes(table)]
    line = findings.verdict_line(verdict if verdict.tables else tables[0])
    body = "".join(
        [
            f'<h1 class="{"passed" if verdict.passed else "failed"}">{as_html(line)}</h1>',
            f'<p class="muted">{as_html(verdict.table or "")} checked at '
            f"<time>{as_html((verdict.time or '').replace('T', ' '))}</time></p>",
            *(
                f'<p class="problem"><b>{as_html(own.table or "")}</b> {as_html(own.error)}</p>'
                for own in tables
                if own.error and verdict.tables
            ),
            _summary(causes, verdict.with_values),
            *(_chart(table, cause, at) for at, (table, cause) in enumerate(causes[:MOST_CHARTS])),
            *(_table(own) for own in tables if not own.error),
        ]
    )
    used = "".join(
        f"<dt>{term}</dt><dd>{escape(meaning)}</dd>" for term, meaning in TERMS.items() if term in body
    )
    page = Template((ASSETS / "on_call.html").read_text("utf-8")).substitute(
        title=as_html(": ".join(filter(None, [verdict.table, line.partition(":")[0]]))),
        style="\n".join(
            (ASSETS / "styles" / f"{name}.css").read_text("utf-8") for name in ("theme", "on_call")
        ),
        body=body + f"<h2>Terms</h2><dl>{used}</dl>" * bool(used),
    )
    yield page.encode()


def _without_values(table: Verdict) -> Verdict:
    """Periods and files keep their names. A batch that a column's value names is given a number."""
    batches = {
        own.label: f"batch {at}" for at, own in enumerate(table.batches, start=1) if table.are_batches_values
    }
    groups: dict[str, str] = {}

    def plain(finding: Finding) -> Finding:
        history = None if not finding.history or finding.history.tells_values else finding.history
        return replace(
            finding,
            message="not judged" if finding.cause == "unjudged" else finding.message,
            batch=batches.get(finding.batch or "", finding.batch),
            group=finding.group and groups.setdefault(finding.group, str(len(groups) + 1)),
            history=history
            and replace(
                history,
                track=[own._replace(batch=batches.get(own.batch, own.batch)) for own in history.track]
                if batches
                else history.track,
            ),
            examples=(),
            detail=None,
        )

    return replace(
        table,
        with_values=False,
        run=replace(table.run, notes=[]),
        error=table.error and "The command's own output says why.",
        outcomes=[replace(own, findings=list(map(plain, own.findings))) for own in table.outcomes],
        resolved=list(map(plain, table.resolved)),
        batches=[replace(own, label=batches.get(own.label, own.label)) for own in table.batches],
    )


def _causes(table: Verdict) -> list[Cause]:
    causes: dict[object, list[Finding]] = {}
    for own in table.findings:
        subject = own.x if own.rule.kind == "drift" else (own.x, own.y)
        causes.setdefault((own.rule.subject, own.rule.name, own.cause, subject, own.group), []).append(own)
    return list(causes.values())


def _summary(causes: Sequence[tuple[Verdict, Cause]], with_values: bool) -> str:
    if not causes:
        return ""
    items = []
    for at, (table, cause) in enumerate(causes[:MOST_CAUSES]):
        first, last = cause[0], cause[-1]
        status = "failed" if any(map(table.fails_on, cause)) else "warning"
        span = " to ".join(dict.fromkeys(filter(None, (first.since or first.batch, last.batch))))
        facts = [
            table.table,
            last.state and last.state + ", and already over" * (not last.is_open),
            span and (f"{span}, in {len(cause):,} batches" if cause[1:] else span),
            None if last.rule.kind == "drift" else findings.title_of(last.rule, with_values),
        ]
        link = f' · <a href="#cause-{at}">timeline</a>' * (at < MOST_CHARTS and last.history is not None)
        # A command that shows the fault repeats options, which may hold values.
        steps = {
            "See it": with_values and findings.explain_command(table, last),
            "If it is right": findings.accept_command(table, last),
        }
        items.append(
            f'<li><p><span class="tag {status}">{status}</span> '
            f"{as_html(findings.labelled(replace(last, batch=None)))}</p>"
            f'<p class="muted">{" · ".join(map(as_html, filter(None, facts)))}{link}</p>'
            + "".join(
                f'<p class="step"><span>{name}</span><code>{as_html(own)}</code></p>'
                for name, own in steps.items()
                if own
            )
            + "</li>"
        )
    rest = f"<p>and {len(causes) - MOST_CAUSES:,} more; --format json lists them all</p>" * (
        len(causes) > MOST_CAUSES
    )
    return f'<h2>What broke</h2><ul class="causes">{"".join(items)}</ul>{rest}'


def _chart(table: Verdict, cause: Cause, at: int) -> str:
    if (history := (last := cause[-1]).history) is None:
        return ""
    subject = " and ".join(map(repr, filter(None, (last.x, last.y))))
    title = ": ".join(
        filter(None, (table.table, last.group and f"group {last.group!r}", subject, history.statistic))
    )
    return f'<section id="cause-{at}"><h2>{as_html(title)}</h2>{timeline(history)}</section>'


def _table(table: Verdict) -> str:
    judged = {own.label for own in table.batches}
    lines = [
        *(f"Resolved after {findings.labelled(own)}" for own in table.resolved),
        *(
            f"{findings.title_of(own.rule, table.with_values)}: {counted(own.judged, own.unit)} judged, "
            f"{counted(len(own.findings), 'finding')}"
            + (f". Nearest: {findings.details(own.nearest)}" if own.nearest else "")
            for own in table.outcomes
        ),
        *findings.remarks(table),
        *notes.run_notes(table.run),
    ]
    status = "passed" if table.passed else "failed"
    return (
        f'<section><h2><span class="tag {status}">{status}</span> {as_html(table.table or "The table")}</h2>'
        f"{_strip([*(own for own in table.past if own.label not in judged), *table.batches])}"
        f"<ul>{''.join(f'<li>{as_html(line)}</li>' for line in lines)}</ul></section>"
    )


def _strip(batches: Sequence[BatchVerdict]) -> str:
    """Every batch in order, and then the names of the runs of those that did not pass."""
    if not batches:
        return ""
    names = ["unjudged" if own.passed is None else "passed" if own.passed else "failed" for own in batches]
    runs: dict[str, list[list[str]]] = {}
    for at, (name, batch) in enumerate(zip(names, batches, strict=True)):
        if not at or names[at - 1] != name:
            runs.setdefault(name, []).append([])
        runs[name][-1].append(batch.label)
    lists = ""
    for name in ("failed", "unjudged"):
        spans = "; ".join(" to ".join(dict.fromkeys((run[0], run[-1]))) for run in runs.get(name, ()))
        lists += f"<p><b>{name.capitalize()}:</b> {as_html(spans)}</p>" * (name in runs)
    cells = "".join(f'<i class="{name}"></i>' for name in names)
    ends = (batches[0].label, f"{len(batches):,} in all", batches[-1].label)
    return (
        f'<div class="strip" role="img" aria-label="Each batch in order">{cells}</div>'
        f'<p class="ends">{"".join(f"<span>{as_html(own)}</span>" for own in ends)}</p>{lists}'
    )
