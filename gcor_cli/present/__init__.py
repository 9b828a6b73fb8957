"""A finished result in, bytes out. There is a module for each format, loaded only when it is used."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Literal

from gcor_cli.core.errors import missing_extra
lazy from gcor_cli.present import charts, terminal

Format = Literal["table", "csv", "json", "markdown", "junit", "github", "drop", "names", "png", "svg", "html"]
IMAGE_FORMATS: tuple[Format, ...] = ("png", "svg")
DATA_FORMATS: tuple[Format, ...] = ("table", "csv", "json", "markdown")
# A result is known by the name of its class, since importing the classes would load every command.
FORMATS: dict[str, tuple[Format, ...]] = {
    **dict.fromkeys(("Matrix", "Pairs", "Explanation"), DATA_FORMATS + IMAGE_FORMATS),
    **dict.fromkeys(("Columns", "Groups", "Structure", "Diff", "ByGroup"), DATA_FORMATS),
    "Selection": (*DATA_FORMATS, "names"),
    "Verdict": ("table", "json", "markdown", "junit", "github", "csv", "html"),
    "Report": ("html",),
    "Baseline": ("json",),
}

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


def class_of(result: object) -> str:
    return type(result).__name__


def require_installed(output_format: Format) -> None:
    if output_format in IMAGE_FORMATS and find_spec("matplotlib") is None:
        raise missing_extra("An image", "plot")


def render(result: object, output_format: Format, is_terminal: bool = False) -> Iterable[bytes]:
    if output_format in IMAGE_FORMATS:
        return charts.render(result, output_format)
    if output_format == "table":
        return terminal.render(result, is_terminal)
    chunks: Iterable[bytes] = import_module(f"{__name__}.as_{output_format}").render(result)
    return chunks
