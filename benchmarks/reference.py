"""`make reference`: docs/cli.md, from the commands' own help, and the table of docs/statistics.md."""

import click

from benchmarks.harness import BUILD
from gcor_cli.cli.commands import gcor
from gcor_cli.gate.statistics import STATISTICS

PAGE = BUILD.parent / "docs" / "cli.md"
STATISTICS_PAGE = PAGE.with_name("statistics.md")


def reference():
    root = click.Context(gcor, info_name="gcor", terminal_width=100, **gcor.context_settings)
    contexts = {name: click.Context(command, root, name) for name, command in gcor.commands.items()}
    records = {
        name: [
            record
            for option in context.command.get_params(context)
            if (record := option.get_help_record(context))
        ]
        for name, context in contexts.items()
    }
    shared = [record for record in records["matrix"] if sum(record in own for own in records.values()) > 5]

    def listing(formatter, options):
        with formatter.section("Options"):
            formatter.write_dl(options)
        return formatter.getvalue().strip()

    sections = {"gcor": gcor.get_help(root)}
    for name, context in contexts.items():
        formatter = context.make_formatter()
        context.command.format_usage(context, formatter)
        context.command.format_help_text(context, formatter)
        sections[f"gcor {name}"] = listing(
            formatter, [record for record in records[name] if record not in shared]
        )
    sections["Options that most commands take"] = listing(root.make_formatter(), shared)
    head = "# Command line\n\n`make reference` writes this from `--help-all`. "
    head += "`python -m gcor_cli` also runs it.\n"
    return head + "".join(f"\n## {title}\n\n```text\n{text}\n```\n" for title, text in sections.items())


def with_statistics():
    """The page, with its table made anew."""
    rows = [
        "| Statistic | For each batch | Cause | Fails if it | Least effect | Reveals |",
        "|---|---|---|---|--:|---|",
    ]
    for name, own in STATISTICS.items():
        is_judged = own.least is not None
        way = {1: "rises", -1: "falls", 0: "moves"}[own.direction] * is_judged + ", in `diff` only" * (
            is_judged and not own.in_check
        )
        least = (
            f"{own.least:g}" + (f"; {own.least_new:.0%} if it was always 0" if own.least_new else "")
            if is_judged
            else ""
        )
        cause = f"`{own.cause}`" if hasattr(own, "cause") else ""
        cells = f"`{name}`", own.__doc__, cause, way + ", even slowly" * bool(own.harm), least, own.reveals
        rows.append(f"| {' | '.join(cells)} |")
    head, _, rest = STATISTICS_PAGE.read_text().partition("<!-- statistics -->\n")
    return head + "<!-- statistics -->\n\n" + "\n".join(rows) + "\n\n" + rest[rest.index("<!-- end -->") :]


if __name__ == "__main__":
    STATISTICS_PAGE.write_text(with_statistics())
    PAGE.write_text(reference())
