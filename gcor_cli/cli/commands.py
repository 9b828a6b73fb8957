"""The group of commands, and the rule that `matrix` is implied."""

import sys
from difflib import get_close_matches
from pathlib import Path

import click
lazy from click.shell_completion import CompletionItem

import gcor_cli
from gcor_cli.cli import explore, gate, structure, watch

HELP_FLAGS = ["-h", "--help"]


class MatrixByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[0] in (*self.commands, *HELP_FLAGS, "--version") if args else ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        if not args and (sys.stdin is None or sys.stdin.isatty()):
            return super().parse_args(ctx, ["--help"])
        is_word = args and not ctx.resilient_parsing and args[0].isalpha() and not Path(args[0]).exists()
        if is_word and (close := get_close_matches(args[0].lower(), self.commands, n=1)):
            ctx.fail(f"No such command or file: {args[0]!r}. Did you mean 'gcor {close[0]}'?")
        return super().parse_args(ctx, ["matrix", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=MatrixByDefault, context_settings={"help_option_names": HELP_FLAGS, "max_content_width": 100}
)
@click.version_option(gcor_cli.__version__, prog_name="gcor", message="%(prog)s %(version)s")
def gcor() -> None:
    """Find which columns of a table depend on which.

    Scores run from 0 (independent) to 1 (each determines the other), whatever the columns' types
    and however curved the relation. With no command, matrix is meant.

    \b
    Examples:
      gcor data.csv
      gcor pairs data.parquet --target price
      cat data.csv | gcor -o matrix.json
    """


for command in (
    explore.matrix,
    explore.pairs,
    explore.columns,
    explore.explain,
    structure.structure,
    watch.watch,
    watch.accept,
    watch.status,
    gate.check,
    gate.baseline,
    gate.diff,
    explore.groups,
    explore.select,
    explore.report,
):
    gcor.add_command(command)
