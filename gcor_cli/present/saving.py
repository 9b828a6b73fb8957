"""Saving a result from Python, in the formats of its command."""

import os
from importlib.util import find_spec
from pathlib import Path

from gcor_cli.core.errors import GcorError, first_line, missing_extra
from gcor_cli.core.scratch import replace_file
from gcor_cli.present import DATA_FORMATS, EXTENSIONS, IMAGE_FORMATS, Format, render

# By the name of the result's class. Any other has the data formats.
FORMATS: dict[str, tuple[Format, ...]] = {
    "Matrix": DATA_FORMATS + IMAGE_FORMATS,
    "Pairs": DATA_FORMATS + IMAGE_FORMATS,
    "Explanation": DATA_FORMATS + IMAGE_FORMATS,
    "Verdict": (*DATA_FORMATS, "junit", "github", "html"),
    "Selection": (*DATA_FORMATS, "names"),
    "Report": ("html",),
    "Baseline": ("json",),
}


def formats_of(result: object) -> tuple[Format, ...]:
    return FORMATS.get(type(result).__name__, DATA_FORMATS)


def save(result: object, name: str | os.PathLike[str], chosen: Format | None) -> None:
    path, formats = Path(name), formats_of(result)
    output_format = chosen or (EXTENSIONS.get(path.suffix.lower()) if len(formats) > 1 else formats[0])
    if output_format is None or output_format not in formats:
        suffixes = " ".join(suffix for suffix, named in EXTENSIONS.items() if named in formats)
        raise GcorError(
            f"This result cannot be saved as {chosen or path.name!r}. "
            f"End the name in one of {suffixes}, or give a `format`: {', '.join(formats)}."
        )
    if output_format in IMAGE_FORMATS and find_spec("matplotlib") is None:
        raise missing_extra("An image", "plot")
    try:
        replace_file(path, render(result, output_format))
    except OSError as error:
        raise GcorError(f"Cannot write {path}: {first_line(error)}.") from error
