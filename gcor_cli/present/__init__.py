"""A finished result in, bytes out. There is a module for each format, loaded only when it is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

Format = Literal["table", "csv", "json", "markdown", "junit", "github", "drop", "png", "svg", "html"]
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


@dataclass(frozen=True, eq=False)
class Screen:
    """Where a table for people is going."""

    is_terminal: bool


def render(result: object, output_format: Format, screen: Screen) -> Iterable[bytes]:
    if output_format in IMAGE_FORMATS:
        from gcor_cli.present import charts

        return charts.render(result, output_format)
    module = "terminal" if output_format == "table" else f"as_{output_format}"
    chunks: Iterable[bytes] = import_module(f"{__name__}.{module}").render(result, screen)
    return chunks
