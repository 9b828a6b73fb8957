"""Options that several commands share. `core.options` holds their defaults and checks their values."""

from collections.abc import Callable
from typing import Any, get_args

import click

from gcor_cli.cli.helping import option
from gcor_cli.core.options import DEFAULTS, Decimal, Engine, Estimator, Missing

type Decorator = Callable[[Any], Any]


PATH = click.Path(readable=False, allow_dash=True)


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _setting(flag: str, help_text: str, **attributes: Any) -> tuple[str, dict[str, Any]]:
    return flag, {"help": help_text, **attributes}


def _section(title: str, *settings: tuple[str, dict[str, Any]]) -> dict[str, Decorator]:
    section = {}
    for flag, attributes in settings:
        default = DEFAULTS[name := flag.split("/")[0].lstrip("-").replace("-", "_")]
        shown = default not in (None, ()) and default is not False
        section[name] = option(
            title, flag, default=default, multiple=default == (), show_default=shown, **attributes
        )
    return section


def _choice(literal: object) -> click.Choice[str]:
    return click.Choice(get_args(literal))


def _bins(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


files = click.argument("files", nargs=-1, metavar="[FILE]...", type=PATH)

SETTINGS = _section(
    "Method",
    _setting(
        "-k",
        "Bins for each numeric column; scan tries several.  [default: from the row count]",
        type=_bins,
        metavar="N|scan",
    ),
    _setting("--cell-size", "Rows for each cell that the automatic k aims at.", type=int, metavar="N"),
    _setting(
        "--missing", "Keep missing as a level, or drop its rows by pair or for all.", type=_choice(Missing)
    ),
    _setting("--estimator", "auto is plugin, but adjusted for thin pairs.", type=_choice(Estimator)),
    _setting("--min-support", "Adjusted scores discount levels with fewer rows.", type=int, metavar="N"),
    _setting("--count", "Each row stands for as many rows as this column says.", metavar="NAME"),
    _setting("--weight", "Weigh the rows by this column, as in a survey.", metavar="NAME"),
    _setting("--given", "Score what remains once this column is known. Repeatable.", metavar="NAME"),
    _setting(
        "--time", "The rows' time: a column, row or none. Repeatable.  [default: found]", metavar="NAME"
    ),
    _setting("--unit", "The column whose rows belong together, or none.  [default: found]", metavar="NAME"),
)
SETTINGS |= _section(
    "Rows and columns",
    _setting("--columns", "Use only these columns: a name or a glob. Repeatable.", metavar="NAME"),
    _setting("--exclude", "Leave these columns out. Repeatable.", metavar="NAME"),
    _setting("--categorical", "Give each value of these columns a level. Repeatable.", metavar="NAME"),
    _setting("--numeric", "Read these columns as numbers. Repeatable.", metavar="NAME"),
    _setting("--where", "Use the rows that satisfy this SQL condition.", metavar="SQL"),
    _setting("--sample", "Use N rows drawn at random.", type=int, metavar="N"),
    _setting("--seed", "Seed for --sample.", type=int, metavar="S"),
)
SETTINGS |= _section(
    "Reading",
    _setting("--separator", "Field separator, or 'tab'.  [default: found]", metavar="CHAR"),
    _setting("--header/--no-header", "Whether the first row holds the names."),
    _setting("--skip-rows", "Lines above the header.  [default: found]", type=int, metavar="N"),
    _setting(
        "--keep-rows",
        "Keep empty rows, and those that look like units, names, totals or notes.",
        is_flag=True,
    ),
    _setting("--encoding", "Any Python codec, such as cp932.  [default: utf-8]", metavar="CODEC"),
    _setting(
        "--null", "A value that means missing, in place of NA and the like. Repeatable.", metavar="TEXT"
    ),
    _setting("--null-in", "A code that means missing in one column only. Repeatable.", metavar="NAME=CODE"),
    _setting("--date-format", "A strftime format, such as %d/%m/%Y. Repeatable.", metavar="FORMAT"),
    _setting("--decimal", "The decimal mark.  [default: found for each column]", type=_choice(Decimal)),
    _setting(
        "--sheet", "A workbook's sheet, by name or number.  [default: the first visible]", metavar="NAME"
    ),
    _setting("--table", "A database's table or view.  [default: the only one]", metavar="NAME"),
    _setting("--query", "A SELECT statement to run in a database, in place of --table.", metavar="SQL"),
)
SETTINGS |= _section(
    "Running",
    _setting("--engine", "How cells are counted. The results are the same.", type=_choice(Engine)),
    _setting(
        "--memory",
        "A budget, such as 2G. The rest goes to temporary files.  [default: most of what is free]",
        metavar="SIZE",
    ),
    _setting(
        "--scheduler", "Run on this Dask cluster: tcp://HOST:PORT or tls://HOST:PORT.", metavar="ADDRESS"
    ),
    _setting("--threads", "Threads to use.  [default: one for each core]", type=int, metavar="N"),
)


allow = option(
    "Rules", "--allow", type=(str, str), multiple=True, metavar="X Y", help="Exempt this pair. Repeatable."
)


def _only_one(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    """For a flag that people may expect to repeat: click would keep the last in silence."""
    if len(values) > 1:
        raise click.BadParameter("this command takes only one.")
    return values[0] if values else None


def target(help_text: str, required: bool = False) -> Decorator:
    return click.option(
        "--target", metavar="NAME", required=required, multiple=True, callback=_only_one, help=help_text
    )


def by_option(metavar: str, help_text: str) -> Decorator:
    return click.option("--by", metavar=metavar, multiple=True, callback=_only_one, help=help_text)
