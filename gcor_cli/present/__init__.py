"""A finished result in, bytes out. There is a module for each format, loaded only when it is used."""

from collections.abc import Iterable
from importlib import import_module
from typing import Literal

Format = Literal["table", "csv", "json", "markdown", "junit", "github", "drop", "names", "png", "svg", "html"]
IMAGE_FORMATS: tuple[Format, ...] = ("png", "svg")
DATA_FORMATS: tuple[Format, ...] = ("table", "csv", "json", "markdown")

EXTENSIONS: dict[str, Format] = {
    ".txt": "table",
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".xml": "junit",
    ".png": "png",
    ".svg": "svg",
    ".html": "html",
}


def render(result: object, output_format: Format, is_terminal: bool = False) -> Iterable[bytes]:
    if output_format in IMAGE_FORMATS:
        from gcor_cli.present import charts

        return charts.render(result, output_format)
    if output_format == "table":
        from gcor_cli.present import terminal

        return terminal.render(result, is_terminal)
    chunks: Iterable[bytes] = import_module(f"{__name__}.as_{output_format}").render(result)
    return chunks
