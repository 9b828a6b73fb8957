"""`make reference`: docs/cli.md, from the help and the rules, and the table of docs/statistics.md."""

import inspect
import re
from collections import Counter, defaultdict

import click

from benchmarks.harness import BUILD
from gcor_cli import rules
from gcor_cli.cli.commands import gcor
from gcor_cli.cli.rules import KEYS, RULES
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.present.text import flag_for

PAGE = BUILD.parent / "docs" / "cli.md"
STATISTICS_PAGE = PAGE.with_name("statistics.md")
REPEATABLE = " Repeatable."
HEAD = """# Command line

`make reference` writes this page from the code. A command's `--help` has examples and names the shared
options that it takes, and `--help-all` describes them. `-f` or `--format` chooses among its formats. An
option marked `...` can be repeated.

With no command, `matrix` is meant. `gcor --version` prints the release, and `python -m gcor_cli` also works.
"""
RULES_HEAD = """
## Rules

`check`, `watch` and `report` take these. The first flag makes the rule, and its SCORE or the second flag is
its `limit`. A finding names its rule by the Python class, in small letters.
"""


def reference():
    root = click.Context(gcor, info_name="gcor", terminal_width=120, **gcor.context_settings)
    page, shared = HEAD, defaultdict(dict)
    uses = Counter(getattr(own, "help", "") for command in gcor.commands.values() for own in command.params)
    for name, command in gcor.commands.items():
        context, own, formats = click.Context(command, root, name), [], ""
        for option in command.params:
            if not isinstance(option, click.Option) or option.is_eager or option.hidden:
                continue
            if "--format" in option.opts:
                formats = f" Formats: {', '.join(option.type.choices)}."
            elif not (section := getattr(option, "section", "Other" if uses[option.help] > 3 else "")):
                own.append(_record(option, context))
            elif option.name not in KEYS or section != "Rules":
                shared[section].setdefault(option.name, _record(option, context))
        usage = " ".join([f"gcor {name}", *command.collect_usage_pieces(context)[1:]])
        summary = command.get_short_help_str(limit=200)
        page += f"\n## {name}\n\n`{usage}`: {summary}{formats}\n{_listing(root, own)}"
    page += RULES_HEAD + _table(("Flags", "Python", "What must hold"), map(_rule, RULES))
    page += _listing(root, list(shared.pop("Rules", {}).values()))
    return (
        page
        + "\n## Shared options\n"
        + "".join(
            f"\n### {section}\n{_listing(root, list(records.values()))}"
            for section, records in sorted(shared.items())
        )
    )


def _record(option, context):
    flags, text = option.get_help_record(context)
    # Some options are `multiple` only so as to refuse a second value, so the help decides.
    return flags + "..." * (REPEATABLE in text), text.replace(REPEATABLE, "")


def _listing(context, records):
    if not records:
        return ""
    formatter = context.make_formatter()
    formatter.write_dl(records)
    return f"\n```text\n{formatter.getvalue()}```\n"


def _table(heads, rows):
    lines = [f"| {' | '.join(cells)} |\n" for cells in (heads, *rows)]
    return "".join(["\n", lines[0], "|---" * len(heads) + "|\n", *lines[1:]])


def _rule(kind):
    rule = getattr(rules, kind)
    flags = ", ".join(
        f"`{flag_for(key.name)} {key.metavar}{'...' * key.is_repeatable}`" for key in RULES[kind]
    )
    parameters = inspect.signature(rule).parameters
    subject = ", ".join(name for name, own in parameters.items() if own.kind is not own.KEYWORD_ONLY)
    default = parameters["limit"].default
    limit = f" By default, `limit` is {default:g}." if RULES[kind][1:] and default is not None else ""
    return flags, f"`{kind}({subject})`", re.sub(r"\s+", " ", rule.__doc__).strip() + limit


def with_statistics():
    """The page, with its table made anew."""
    heads = ("Statistic", "For each batch", "Fails if it", "Least effect")
    table = _table(heads, (_statistic(name, own) for name, own in STATISTICS.items()))
    head, mark, rest = STATISTICS_PAGE.read_text().partition("<!-- statistics -->\n")
    return f"{head}{mark}{table}\n{rest[rest.index('<!-- end -->') :]}"


def _statistic(name, own):
    cause = getattr(own, "cause", name)
    title = f"`{name}`" + f" (`{cause}`)" * (cause != name)
    meaning = own.__doc__
    if own.reveals:
        meaning += f". Reveals {own.reveals[0].lower()}{own.reveals[1:]}"
    if own.least is None:
        return title, meaning, "", ""
    way = {1: "rises", -1: "falls", 0: "moves"}[own.direction]
    way += ", in `diff` only" * (not own.in_check) + ", even slowly" * bool(own.harm)
    return title, meaning, way, f"{own.least:g}" + (f"; {own.least_new:.0%}" if own.least_new else "")


if __name__ == "__main__":
    STATISTICS_PAGE.write_text(with_statistics())
    PAGE.write_text(reference())
