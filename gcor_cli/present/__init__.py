"""A finished result in, bytes out. There is a module for each format, loaded only when it is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

Format = Literal["table", "csv", "json", "markdown", "junit", "github"]
DATA_FORMATS: tuple[Format, ...] = ("table", "csv", "json", "markdown")

EXTENSIONS: dict[str, Format] = {
    ".txt": "table",
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".xml": "junit",
}


@dataclass(frozen=True)
class Screen:
    """Where a table for people is going."""

    is_terminal: bool


def render(result: object, output_format: Format, screen: Screen) -> Iterable[bytes]:
    module = "terminal" if output_format == "table" else f"as_{output_format}"
    chunks: Iterable[bytes] = import_module(f"{__name__}.{module}").render(result, screen)
    return chunks
