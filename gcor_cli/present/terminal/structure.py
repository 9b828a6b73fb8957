"""A table's facts, by kind."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from gcor_cli.analyses.structure import Structure
from gcor_cli.core.result import counted
from gcor_cli.facts.fact import Fact
from gcor_cli.present import notes
from gcor_cli.present.terminal.parts import ACCENT, heading
from gcor_cli.present.text import printable

TITLES = {"formula": "Formulas", "copy": "Copies", "key": "Keys", "lookup": "Lookups"}
LEGEND = {
    "→": "x → y: rows with the same x have the same y.",
    "↔": "x ↔ y: each value of one goes with just one value of the other.",
}


def view(structure: Structure, width: int) -> Iterator[Text]:
    if not structure.facts:
        yield heading("No formula, copy, key or lookup was found")
    for kind, facts in groupby(structure.facts, lambda own: own.kind):
        yield heading(TITLES[kind])
        yield from (_line(own, structure.run.n) for own in facts)
    if structure.hierarchies:
        yield heading("Hierarchies")
        yield from (Text(printable(f"{'':8}{' → '.join(chain)}")) for chain in structure.hierarchies)
    yield Text(f"\nn = {structure.run.n:,}")
    legend = [meaning for sign, meaning in LEGEND.items() if any(sign in own.text for own in structure.facts)]
    if any(own.rows < structure.run.n for own in structure.facts):
        legend.append("A share leaves out the rows with a gap, and those in which a formula is undefined.")
    if structure.bad_rows is None and any(own.exceptions for own in structure.facts):
        legend.append("--bad-rows FILE.csv writes the exceptions.")
    yield from (Text(own, style="dim") for own in legend)
    yield from (Text(printable(note)) for note in notes.run_notes(structure.run))


def _line(fact: Fact, rows: int) -> Text:
    # Only a fact without exceptions shows 100%.
    share = f"{min(fact.share, 0.999):.1%}" if fact.exceptions else "100%"
    remarks = [counted(fact.exceptions, "exception")] * bool(fact.exceptions)
    remarks += [f"in {counted(fact.rows, 'row')}"] * (fact.rows < rows)
    return Text.assemble(
        (f"{share:>6}  ", ACCENT), printable(fact.text), (f"  {' '.join(remarks)}" * bool(remarks), "dim")
    )
