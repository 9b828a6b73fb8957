"""JUnit XML for `check`: a test case for each rule."""

from collections.abc import Iterator
from xml.etree import ElementTree

from gcor_cli.gate.results import Verdict
from gcor_cli.present.findings import details, explain_command, rule_title
from gcor_cli.present.text import printable


def render(verdict: Verdict) -> Iterator[bytes]:
    failed = [outcome for outcome in verdict.outcomes if any(map(verdict.fails_on, outcome.findings))]
    counts = {"tests": str(len(verdict.outcomes)), "failures": str(len(failed)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="gcor check")
    for outcome in verdict.outcomes:
        name = printable(rule_title(outcome))
        case = ElementTree.SubElement(suite, "testcase", name=name, classname=f"gcor.{outcome.rule.kind}")
        if outcome in failed:
            message = printable(outcome.findings[0].message)
            body = ElementTree.SubElement(case, "failure", message=message, type=outcome.rule.kind)
        elif outcome.findings:
            body = ElementTree.SubElement(case, "system-out")
        else:
            continue
        lines = (
            line
            for finding in outcome.findings
            for line in (details(finding), f"  {explain_command(verdict, finding)}")
        )
        body.text = "\n".join(map(printable, lines))
    ElementTree.indent(root)
    yield ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
