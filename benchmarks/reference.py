"""`make reference`: docs/cli.md, from the commands' own help."""

import click

from benchmarks.harness import BUILD
from gcor_cli.cli.commands import gcor

PAGE = BUILD.parent / "docs" / "cli.md"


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
    shared = [record for record in records["matrix"] if all(record in own for own in records.values())]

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
    sections["Every command"] = listing(root.make_formatter(), shared)
    head = (
        "# Command line\n\n`make reference` writes this from `--help`. `python -m gcor_cli` also runs it.\n"
    )
    return head + "".join(f"\n## {title}\n\n```text\n{text}\n```\n" for title, text in sections.items())


if __name__ == "__main__":
    PAGE.write_text(reference())
