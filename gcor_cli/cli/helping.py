"""Help in sections. `--help` describes a command's own options and names the rest. `--help-all` has all."""

from collections.abc import Callable
from typing import Any

import click

OWN = "Options"


class InSection(click.Option):
    def __init__(self, *declarations: Any, section: str, **attributes: Any) -> None:
        super().__init__(*declarations, **attributes)
        self.section = section


def option(section: str, *declarations: str, **attributes: Any) -> Callable[[Any], Any]:
    return click.option(*declarations, cls=InSection, section=section, **attributes)


class Command(click.Command):
    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params.append(
            InSection(
                ["--help-all"],
                section="",
                is_flag=True,
                is_eager=True,
                expose_value=False,
                callback=_show_all,
            )
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[click.Option]] = {}
        for own in self.params:
            if isinstance(own, click.Option) and (title := getattr(own, "section", OWN)):
                sections.setdefault(title, []).append(own)
        is_all = ctx.meta.get(__name__, False)
        described = [title for title in sections if is_all or title in self.described]
        for title in sorted(described, key=lambda title: title != OWN):
            with formatter.section(title):
                formatter.write_dl(list(filter(None, (own.get_help_record(ctx) for own in sections[title]))))
        if named := [title for title in sections if title not in described]:
            with formatter.section("More, which --help-all describes"):
                # A line may break at a hyphen, but not at this stand-in for one.
                formatter.write_dl(
                    [
                        (title, " ".join(own.opts[-1] for own in sections[title]).replace("-", "\0"))
                        for title in named
                    ]
                )
            formatter.buffer[:] = [text.replace("\0", "-") for text in formatter.buffer]

    @property
    def described(self) -> tuple[str, ...]:
        """Rules are the very subject of `check`, and only an extra of other commands."""
        return (OWN, "Rules") if self.name == "check" else (OWN, "Output")


def _show_all(context: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given and not context.resilient_parsing:
        context.meta[__name__] = True
        click.echo(context.get_help())
        context.exit()
