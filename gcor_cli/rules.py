"""What `check` can be asked to hold the data to. A limit on a score is on the adjusted scale."""

from gcor_cli.gate.rules.drift import Drift
from gcor_cli.gate.rules.exact import Determines, Unique
from gcor_cli.gate.rules.expect import Expect
from gcor_cli.gate.rules.expected import Expected
from gcor_cli.gate.rules.independent import Independent
from gcor_cli.gate.rules.leak import Leak
from gcor_cli.gate.rules.redundant import Redundant
from gcor_cli.gate.rules.references import References
from gcor_cli.gate.rules.rule import Rule

__all__ = [
    "Determines",
    "Drift",
    "Expect",
    "Expected",
    "Independent",
    "Leak",
    "Redundant",
    "References",
    "Rule",
    "Unique",
]
