"""JUnit XML for `check`: a test case for each rule."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from gcor_cli.core.names import distinct_names
from gcor_cli.gate.results import Outcome, Verdict
from gcor_cli.present.findings import commands, details, labelled, title_of
from gcor_cli.present.text import printable

MOST_LISTED = 100


def render(verdict: Verdict) -> Iterator[bytes]:
    cases = []
    for table in verdict.parts:
        prefix = f"{table.table}: " * bool(verdict.tables)
        # GitLab keeps only the first case of a name.
        names = distinct_names(printable(prefix + title_of(outcome.rule)) for outcome in table.outcomes)
        cases += [_case(table, *named) for named in zip(table.outcomes, names, strict=True)]
        if table.error:
            cases.append(
                ElementTree.Element("testcase", name=printable(f"{prefix}could not run"), classname="gcor")
            )
            ElementTree.SubElement(cases[-1], "error", message=printable(table.error)).text = printable(
                table.error
            )
    return _document(cases)


def _case(verdict: Verdict, outcome: Outcome, name: str) -> ElementTree.Element:
    case = ElementTree.Element("testcase", name=name, classname=f"gcor.{outcome.rule.kind}")
    if not (findings := sorted(outcome.findings, key=lambda finding: not verdict.fails_on(finding))):
        return case
    if verdict.fails_on(findings[0]):
        body = ElementTree.SubElement(
            case, "failure", message=printable(labelled(findings[0])), type=outcome.rule.kind
        )
    else:
        body = ElementTree.SubElement(case, "system-out")
    lines = [
        line
        for found in findings[:MOST_LISTED]
        for line in (details(found), *(f"  {command}" for command in commands(verdict, found)))
    ]
    if (rest := len(findings) - MOST_LISTED) > 0:
        lines.append(f"and {rest:,} more; --format json lists them all")
    body.text = "\n".join(map(printable, lines))
    return case


def _document(cases: Sequence[ElementTree.Element]) -> Iterator[bytes]:
    counts = {"tests": str(len(cases))} | {
        f"{tag}s": str(sum(case.find(tag) is not None for case in cases)) for tag in ("failure", "error")
    }
    root = ElementTree.Element("testsuites", counts)
    ElementTree.SubElement(root, "testsuite", counts, name="gcor check").extend(cases)
    ElementTree.indent(root)
    yield ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
